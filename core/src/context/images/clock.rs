//! Counts frames, and the ticks that they belong to: an engine may begin hundreds of frames for one.

use crate::cache::LONGEST_TICK;

/// Frames in a row with one time are one tick. If the host gives no time, each frame is one.
#[derive(Debug, Default)]
pub(in crate::context) struct Clock {
    /// Those that have ended, well or not.
    pub frames: u64,
    pub ticks: u64,
    time: f64,
    /// The first frame of the tick before this one, and of this one.
    starts: [u64; 2],
}

impl Clock {
    pub fn begin_frame(&mut self, time: f64) {
        if time == 0.0 || time != self.time {
            self.ticks += 1;
            self.starts = [self.starts[1], self.frames];
        }
        self.time = time;
    }

    /// The frames of this tick and of the one before. A paused game's tick never ends, so there is a limit.
    pub fn recent_frames(&self) -> u64 {
        (self.frames - self.starts[0]).min(2 * LONGEST_TICK)
    }

    /// The same, but if the host gives no time, as many as a tick could have.
    pub fn possibly_recent_frames(&self) -> u64 {
        if self.time == 0.0 { LONGEST_TICK } else { self.recent_frames() }
    }
}
