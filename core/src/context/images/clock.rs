//! Counts frames, and the pictures that they belong to: an engine may begin hundreds of frames for one.

use crate::cache::LONGEST_PICTURE;

/// Frames in a row with one time are one picture. If the host gives no time, each frame is one.
#[derive(Debug, Default)]
pub(in crate::context) struct Clock {
    /// Those that have ended, well or not.
    pub frames: u64,
    pub pictures: u64,
    time: f64,
    /// The first frame of the picture before this one, and of this one.
    starts: [u64; 2],
}

impl Clock {
    pub fn begin_frame(&mut self, time: f64) {
        if time == 0.0 || time != self.time {
            self.pictures += 1;
            self.starts = [self.starts[1], self.frames];
        }
        self.time = time;
    }

    /// The frames of this picture and of the one before. A paused game's picture never ends, so there is a limit.
    pub fn recent_frames(&self) -> u64 {
        (self.frames - self.starts[0]).min(2 * LONGEST_PICTURE)
    }

    /// The same, but if the host gives no time, as many as a picture could have.
    pub fn possibly_recent_frames(&self) -> u64 {
        if self.time == 0.0 { LONGEST_PICTURE } else { self.recent_frames() }
    }
}
