//! The schedule as plain text.

use std::fmt;

use super::{Bytes, Dump, Placement, Transition};

/// Displays a plan as text.
pub struct Text<'a>(pub &'a Dump);

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dump = self.0;
        let barrier = |out: &mut fmt::Formatter<'_>, title: &str, transitions: &[Transition]| {
            transitions.iter().enumerate().try_for_each(|(index, transition)| {
                writeln!(out, "      {:8} {}", if index == 0 { title } else { "" }, dump.describe(transition))
            })
        };
        writeln!(out, "{}\n\nSchedule", dump.summary().join("\n"))?;
        let mut submissions = dump.submissions.iter().enumerate().peekable();
        for (index, step) in dump.steps.iter().enumerate() {
            if let Some((number, submission)) = submissions.next_if(|(_, it)| it.first_step == index) {
                let queue = step.queue.as_ref().map_or("first".into(), |queue| queue.0.to_lowercase());
                let wait =
                    submission.waits_for.map_or(String::new(), |other| format!(", after submission {other}"));
                writeln!(out, "  submission {number}, to the {queue} queue{wait}")?;
            }
            barrier(out, "barrier", &step.transitions)?;
            let kind = step.passes.first().map_or("", |&pass| &dump.passes[pass].kind.0);
            writeln!(out, "{index:4}  {:8} {}", kind.to_lowercase(), dump.step_name(step))?;
            for attachment in &step.attachments {
                let (name, load) =
                    (&dump.resources[attachment.resource].name, attachment.load.0.to_lowercase());
                let store = if attachment.store { "stored" } else { "not stored" };
                writeln!(out, "{:17}{name}: {load}, {store}", "")?;
            }
            barrier(out, "release", &step.releases)?;
        }
        barrier(out, "barrier", &dump.exit_transitions)?;

        let memory = dump.resources.iter().filter_map(|resource| {
            let Placement { heap, offset, size, first_step, last_step } = resource.placement?;
            let note = match (dump.heaps[heap].lazy, resource.is_tile_only()) {
                (true, _) => ", lazily allocated",
                (false, true) => ", never leaves the tile",
                (false, false) => "",
            };
            let (name, shape, size) = (&resource.name, &resource.shape, Bytes(size));
            Some(format!("{name}: {shape}; {size} at {offset:#x} of heap {heap}, steps {first_step} to {last_step}{note}"))
        });
        let culled = dump.culled().map(|(_, pass)| pass.name.to_string());
        for (title, lines) in
            [("Culled", culled.collect()), ("Memory", memory.collect()), ("Fusion", dump.fusion_lines())]
        {
            if !lines.is_empty() {
                writeln!(out, "\n{title}\n  {}", lines.join("\n  "))?;
            }
        }
        Ok(())
    }
}
