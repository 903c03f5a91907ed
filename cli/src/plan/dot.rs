//! The passes and the resources between them, for Graphviz.

use std::fmt;

use super::Dump;

/// Displays a plan in the DOT language.
pub struct Dot<'a>(pub &'a Dump);

/// A quoted label of some lines. Graphviz gives meaning to backslashes, and to entities even outside HTML.
fn label(lines: &[&dyn fmt::Display]) -> String {
    let escape = |line: &&dyn fmt::Display| {
        line.to_string().replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("label=\"{}\"", super::join(lines.iter().map(escape), r"\n"))
}

impl fmt::Display for Dot<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dump = self.0;
        let [counts, memory] = dump.summary();
        writeln!(
            out,
            "digraph plan {{\n  graph [fontname=sans, labelloc=t, {}]",
            label(&[&counts, &memory])
        )?;
        writeln!(out, "  node [fontname=sans, shape=box]\n  edge [fontname=sans, fontsize=10]")?;
        for (index, step) in dump.steps.iter().enumerate() {
            writeln!(
                out,
                "  subgraph cluster_{index} {{\n    graph [color=gray, {}]",
                label(&[&format_args!("step {index}")])
            )?;
            for &pass in &step.passes {
                let text = label(&[&dump.passes[pass].name, &dump.passes[pass].kind]);
                writeln!(out, "    pass{pass} [style=filled, fillcolor=lightblue, {text}]")?;
            }
            writeln!(out, "  }}")?;
        }
        for (index, pass) in dump.culled() {
            writeln!(out, "  pass{index} [style=dashed, {}]", label(&[&pass.name, &"culled"]))?;
        }

        // Each write makes a new node of its resource, so the picture has no cycles.
        let mut versions = vec![None; dump.resources.len()];
        for (index, pass) in dump.passes.iter().enumerate() {
            for used in &pass.uses {
                let (id, resource) = (used.resource, &dump.resources[used.resource]);
                let earlier: Option<u32> = versions[id];
                let version = earlier.map_or(0, |version| version + u32::from(used.writes));
                if earlier != Some(version) {
                    let (rings, text) =
                        (1 + u8::from(resource.imported), label(&[&resource.name, &resource.shape]));
                    writeln!(out, "  resource{id}_{version} [style=rounded, peripheries={rings}, {text}]")?;
                }
                versions[id] = Some(version);
                let text = label(&[&used.access]);
                if !used.writes {
                    writeln!(out, "  resource{id}_{version} -> pass{index} [{text}]")?;
                    continue;
                }
                if let Some(earlier) = earlier {
                    writeln!(out, "  resource{id}_{earlier} -> pass{index} [style=dotted]")?;
                }
                writeln!(out, "  pass{index} -> resource{id}_{version} [{text}]")?;
            }
        }
        writeln!(out, "}}")
    }
}
