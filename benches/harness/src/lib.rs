//! How a contender is timed, counted and checked, whichever library it uses.
//!
//! Each measurement is a process of its own, `PROGRAM TASK KIND SUBJECT`, which answers on standard output.

mod callgrind;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cpu_time::ProcessTime;

/// The frames that the task `count` counts.
pub const COUNTED_FRAMES: u32 = 4;
const WARM_UP_FRAMES: u32 = 6;
const BATCHES: usize = 3;
const BATCH_TIME: Duration = Duration::from_millis(300);

/// One way to draw a frame.
pub trait Contender {
    /// Draws the next frame. It may return while a few are still in flight.
    fn frame(&mut self) -> Result<()>;
    /// Waits for the latest frame, and returns its premultiplied RGBA8 pixels.
    fn picture(&mut self) -> Result<Vec<u8>>;
}

/// Draws enough frames to fill every cache, and the ring of frames in flight.
pub fn warm_up(contender: &mut dyn Contender) -> Result<()> {
    (0..WARM_UP_FRAMES).try_for_each(|_| contender.frame())
}

/// Does one of these tasks:
///
/// - `picture` writes the first frame's pixels.
/// - `count` has callgrind count the calling thread over [`COUNTED_FRAMES`] steady frames.
/// - `time` writes the seconds that a steady frame takes: by the clock, then in CPU time of the whole process.
pub fn serve(task: &str, contender: &mut dyn Contender) -> Result<()> {
    match task {
        "picture" => {
            contender.frame()?;
            Ok(std::io::stdout().write_all(&contender.picture()?)?)
        }
        "count" => {
            warm_up(contender)?;
            callgrind::count(|| (0..COUNTED_FRAMES).try_for_each(|_| contender.frame()))
        }
        "time" => {
            warm_up(contender)?;
            let batches = (0..BATCHES).map(|_| time_batch(contender)).collect::<Result<Vec<_>>>()?;
            // Whatever else the machine does can only add time.
            let least = |which: usize| batches.iter().map(|batch| batch[which]).fold(f64::MAX, f64::min);
            Ok(writeln!(std::io::stdout(), "{} {}", least(0), least(1))?)
        }
        _ => bail!("there is no task `{task}`"),
    }
}

/// As many frames are in flight at its end as at its start, so it needs no wait.
fn time_batch(contender: &mut dyn Contender) -> Result<[f64; 2]> {
    let (clock, cpu, mut frames) = (Instant::now(), ProcessTime::now(), 0);
    while frames < 2 || clock.elapsed() < BATCH_TIME {
        contender.frame()?;
        frames += 1;
    }
    Ok([clock.elapsed(), cpu.elapsed()].map(|time| time.as_secs_f64() / f64::from(frames)))
}
