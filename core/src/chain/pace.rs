//! How fast frames come, for shaders that ask.

/// The step of the first frame, and of one whose time has jumped.
const USUAL_STEP: f32 = 1.0 / 60.0;
/// In seconds. A longer step is a pause or a seek, which a shader should not simulate in one go.
const LONGEST_STEP: f64 = 1.0;
/// Shaders get the count as a float, which holds every whole number below this.
const FRAME_PERIOD: u32 = 1 << 24;

/// It changes only when the time does, so whatever tells that the time has changed tells that too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    /// How often the time has changed.
    pub frame: u32,
    /// The seconds that it last moved by. It is never 0.
    pub step: f32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { frame: 0, step: USUAL_STEP }
    }
}

/// Works the pace out from the times of a context's frames.
#[derive(Debug, Default)]
pub(crate) struct Pacer {
    time: Option<f64>,
    pace: Pace,
}

impl Pacer {
    /// The pace of a frame with this time, which comes after all that were shown before.
    pub fn advance(&mut self, time: f64) -> Pace {
        if let Some(before) = self.time.replace(time).filter(|&before| before != time) {
            let is_step = (1e-6..=LONGEST_STEP).contains(&(time - before));
            let step = if is_step { (time - before) as f32 } else { USUAL_STEP };
            self.pace = Pace { frame: (self.pace.frame + 1) % FRAME_PERIOD, step };
        }
        self.pace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_time_is_a_new_frame_and_a_jump_is_a_usual_step() {
        let mut pacer = Pacer::default();
        let paces = [5.0, 5.0, 5.25, 5.25, 9.0, 1.0, 1.5].map(|time| pacer.advance(time));
        assert_eq!(paces.map(|pace| pace.frame), [0, 0, 1, 1, 2, 3, 4]);
        let usual = USUAL_STEP;
        assert_eq!(paces.map(|pace| pace.step), [usual, usual, 0.25, 0.25, usual, usual, 0.5]);
    }
}
