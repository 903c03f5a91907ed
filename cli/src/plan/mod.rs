//! Shows the JSON dump of a plan as text, as Graphviz, and as a chart.

mod dot;
mod svg;
mod text;

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub use dot::Dot;
pub use svg::Svg;
pub use text::Text;

/// The version of the dump that this reads.
const VERSION: u32 = 1;

/// A plan, as the library dumps it. Every index in it is in range.
#[derive(Debug, Deserialize)]
pub struct Dump {
    transient_bytes: u64,
    unaliased_bytes: u64,
    peak_live_bytes: u64,
    heaps: Vec<Heap>,
    resources: Vec<Resource>,
    passes: Vec<Pass>,
    steps: Vec<Step>,
    /// None unless there are two queues.
    #[serde(default)]
    submissions: Vec<Submission>,
    exit_transitions: Vec<Transition>,
    fusions: Vec<Fusion>,
}

/// Text from the dump, with what no terminal or XML file can hold spelt out as escapes.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
#[serde(from = "String")]
struct Label(String);

impl From<String> for Label {
    fn from(raw: String) -> Self {
        let mut text = String::new();
        for character in raw.chars() {
            if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
        Self(text)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[derive(Debug, Deserialize)]
struct Heap {
    size: u64,
    lazy: bool,
}

#[derive(Debug, Deserialize)]
struct Resource {
    name: Label,
    #[serde(flatten)]
    shape: Shape,
    imported: bool,
    usage: Vec<Label>,
    placement: Option<Placement>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Image {
        width: u32,
        height: u32,
        format: Label,
        samples: u8,
        mips: u8,
        layers: u16,
        #[serde(default)]
        depth: u32,
    },
    Buffer {
        size: u64,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Placement {
    heap: usize,
    offset: u64,
    size: u64,
    first_step: usize,
    last_step: usize,
}

#[derive(Debug, Deserialize)]
struct Pass {
    name: Label,
    kind: Label,
    uses: Vec<Use>,
}

#[derive(Debug, Deserialize)]
struct Use {
    resource: usize,
    access: Label,
    writes: bool,
}

#[derive(Debug, Deserialize)]
struct Step {
    transitions: Vec<Transition>,
    passes: Vec<usize>,
    attachments: Vec<Attachment>,
    queue: Option<Label>,
    #[serde(default)]
    releases: Vec<Transition>,
}

#[derive(Debug, Deserialize)]
struct Submission {
    first_step: usize,
    waits_for: Option<usize>,
}

#[derive(Debug, Deserialize)]
struct Attachment {
    resource: usize,
    load: Label,
    store: bool,
}

#[derive(Debug, Deserialize)]
struct Transition {
    resource: usize,
    range: Range,
    from: State,
    to: State,
}

#[derive(Debug, Deserialize)]
struct Range {
    mip: u8,
    mips: u8,
    layer: u16,
    layers: u16,
}

#[derive(Debug, Deserialize)]
struct State {
    layout: Label,
    stages: Vec<Label>,
}

#[derive(Debug, Deserialize)]
struct Fusion {
    chain: Label,
    first: Label,
    second: Label,
    unfused: Option<Label>,
}

/// Just enough of a file to tell a dump from a scene.
#[derive(Deserialize)]
struct Header {
    ppgraph_plan: u32,
}

impl Dump {
    /// Reads a dump. Returns none if `json` does not claim to be one.
    pub fn parse(json: &[u8]) -> Result<Option<Self>> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let Ok(Header { ppgraph_plan: version }) = serde_json::from_slice(json) else { return Ok(None) };
        ensure!(
            version == VERSION,
            "the plan is of version {version}, and this command reads version {VERSION}"
        );
        let dump: Self = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json))?;
        dump.check().context("the plan is damaged")?;
        Ok(Some(dump))
    }

    fn check(&self) -> Result<()> {
        let within = |what: &str, index: usize, count: usize| {
            ensure!(index < count, "it names {what} {index}, and has {count}");
            Ok(())
        };
        let uses = self.passes.iter().flat_map(|pass| &pass.uses).map(|used| used.resource);
        let attached = self.steps.iter().flat_map(|step| &step.attachments).map(|attached| attached.resource);
        let moved = self
            .calls()
            .flatten()
            .chain(self.steps.iter().flat_map(|step| &step.releases))
            .map(|transition| transition.resource);
        for resource in uses.chain(attached).chain(moved) {
            within("resource", resource, self.resources.len())?;
        }
        for &pass in self.steps.iter().flat_map(|step| &step.passes) {
            within("pass", pass, self.passes.len())?;
        }
        for placement in self.resources.iter().filter_map(|resource| resource.placement) {
            within("heap", placement.heap, self.heaps.len())?;
            within("step", placement.last_step, self.steps.len())?;
            within("first step", placement.first_step, placement.last_step + 1)?;
        }
        Ok(())
    }

    /// The transitions before each step, and after the last.
    fn calls(&self) -> impl Iterator<Item = &[Transition]> {
        self.steps.iter().map(|step| &step.transitions[..]).chain([&self.exit_transitions[..]])
    }

    fn culled(&self) -> impl Iterator<Item = (usize, &Pass)> {
        let mut runs = vec![false; self.passes.len()];
        self.steps.iter().flat_map(|step| &step.passes).for_each(|&pass| runs[pass] = true);
        self.passes.iter().enumerate().filter(move |(index, _)| !runs[*index])
    }

    fn step_name(&self, step: &Step) -> String {
        if step.passes.is_empty() {
            return "(the queues meet)".into();
        }
        join(step.passes.iter().map(|&pass| &self.passes[pass].name), " + ")
    }

    fn summary(&self) -> [String; 2] {
        let render_passes = self.steps.iter().filter(|step| !step.attachments.is_empty()).count();
        let calls = self.calls().filter(|call| !call.is_empty()).count();
        let saved = self.unaliased_bytes.saturating_sub(self.transient_bytes);
        [
            format!("steps: {}, render passes: {render_passes}, barrier calls: {calls}", self.steps.len()),
            format!(
                "transient memory: {}, unaliased: {}, saved: {} ({:.0}%), lower bound: {}",
                Bytes(self.transient_bytes),
                Bytes(self.unaliased_bytes),
                Bytes(saved),
                100.0 * saved as f64 / self.unaliased_bytes.max(1) as f64,
                Bytes(self.peak_live_bytes)
            ),
        ]
    }

    fn describe(&self, transition: &Transition) -> String {
        let Transition { resource, range: Range { mip, mips, layer, layers }, from, to } = transition;
        let Resource { name, shape, .. } = &self.resources[*resource];
        let [before, after] = [from, to].map(|state| join(&state.stages, "|").to_lowercase());
        let part = match shape {
            Shape::Buffer { .. } => return format!("{name}: {before} -> {after}"),
            Shape::Image { mips: all_mips, layers: all_layers, .. }
                if (mips, layers) == (all_mips, all_layers) =>
            {
                String::new()
            }
            Shape::Image { .. } => format!(" (levels {mip}+{mips}, layers {layer}+{layers})"),
        };
        format!("{name}{part}: {} ({before}) -> {} ({after})", from.layout, to.layout)
    }

    /// A line for each pair of effects. Chains that fare alike share one.
    fn fusion_lines(&self) -> Vec<String> {
        let mut line_of = HashMap::new();
        let mut lines: Vec<(&Fusion, usize)> = Vec::new();
        for fusion in &self.fusions {
            let line =
                *line_of.entry((&fusion.first, &fusion.second, &fusion.unfused)).or_insert(lines.len());
            match lines.get_mut(line) {
                Some((_, more)) => *more += 1,
                None => lines.push((fusion, 0)),
            }
        }
        let line = |(Fusion { chain, first, second, unfused }, more): (&Fusion, usize)| {
            let others = if more == 0 { String::new() } else { format!(" and {more} more") };
            let verdict = unfused.as_ref().map_or("fused".into(), |reason| format!("not fused, as {reason}"));
            format!("{first} -> {second}: {verdict} (in {chain}{others})")
        };
        lines.into_iter().map(line).collect()
    }
}

impl Resource {
    fn is_tile_only(&self) -> bool {
        self.usage.iter().any(|usage| usage.0 == "TILE_ONLY")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Buffer { size } => write!(formatter, "buffer of {}", Bytes(size)),
            Self::Image { width, height, ref format, samples, mips, layers, depth } => {
                write!(formatter, "{width}x{height} {format}")?;
                let counts = [
                    (samples.into(), "samples"),
                    (mips.into(), "levels"),
                    (layers.into(), "layers"),
                    (depth, "slices"),
                ];
                let mut several = counts.into_iter().filter(|(count, _)| *count > 1);
                several.try_for_each(|(count, what)| write!(formatter, ", {count} {what}"))
            }
        }
    }
}

struct Bytes(u64);

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes @ ..0x400 => write!(formatter, "{bytes} B"),
            bytes @ ..0x10_0000 => write!(formatter, "{:.1} KiB", bytes as f64 / 1024.0),
            bytes => write!(formatter, "{:.1} MiB", bytes as f64 / 1_048_576.0),
        }
    }
}

fn join(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
