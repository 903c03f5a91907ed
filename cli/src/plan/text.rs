//! The schedule as plain text.

use std::fmt;

use super::{Bytes, Dump, Placement, Transition};

/// Displays a plan as text.
pub struct Text<'a>(pub &'a Dump);

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dump = self.0;
        let barrier = |out: &mut fmt::Formatter<'_>, transitions: &[Transition]| {
            transitions.iter().enumerate().try_for_each(|(index, transition)| {
                writeln!(
                    out,
                    "      {:8} {}",
                    if index == 0 { "barrier" } else { "" },
                    dump.describe(transition)
                )
            })
        };
        writeln!(out, "{}\n\nSchedule", dump.summary().join("\n"))?;
        for (index, step) in dump.steps.iter().enumerate() {
            barrier(out, &step.transitions)?;
            let kind = step.passes.first().map_or("", |&pass| &dump.passes[pass].kind.0);
            writeln!(out, "{index:4}  {:8} {}", kind.to_lowercase(), dump.step_name(step))?;
            for attachment in &step.attachments {
                let (name, load) =
                    (&dump.resources[attachment.resource].name, attachment.load.0.to_lowercase());
                let store = if attachment.store { "stored" } else { "not stored" };
                writeln!(out, "{:17}{name}: {load}, {store}", "")?;
            }
        }
        barrier(out, &dump.exit_transitions)?;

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
