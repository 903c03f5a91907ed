//! Tests of the compiler and the verifier, with no GPU.

mod mistakes;
mod mutations;
mod packing;
mod queues;
mod random;
mod schedules;

use std::fmt;

use super::*;
use crate::format::Format;

const ALL: CompileOptions = CompileOptions { cull: true, alias: true, merge: true };
const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);
const CLEAR: Access = Access::Color(Load::Clear);
const KEEP: Access = Access::Color(Load::Keep);
const RGBA: ImageDesc = ImageDesc::new(64, 64, Format::Rgba8Unorm);

fn compile(
    graph: &Graph,
    names: &dyn Names,
    options: CompileOptions,
    memory: &mut dyn Memory,
) -> Result<Plan> {
    super::compile(graph, names, options, memory, &mut Scratch::default())
}

/// Made-up memory requirements.
#[derive(Clone, Copy, Debug)]
enum Device {
    /// One memory type and tiny alignments.
    Software,
    /// 64 KiB alignments for all but small images, and memory types of their own for depth and buffers.
    Desktop,
    /// Lazily allocated memory.
    Tiler,
    /// A class for each description.
    Gl,
}

impl Memory for Device {
    fn requirements(
        &mut self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements> {
        use std::hash::BuildHasher;
        let (bytes, kind) = match desc {
            ResourceDesc::Buffer { size } => (*size, 1),
            ResourceDesc::Image(image) => {
                let level = |mip: u8| {
                    u64::from((image.width >> mip).max(1)) * u64::from((image.height >> mip).max(1))
                };
                let texel = u64::from(image.format.texel_bytes()) * u64::from(image.samples);
                let kind = if image.format.is_color() { 0 } else { 2 };
                (
                    (0..image.mips).map(level).sum::<u64>()
                        * texel
                        * u64::from(options.depth.max(image.layers.into())),
                    kind,
                )
            }
        };
        let lazy = matches!(self, Self::Tiler) && usage.contains(Usage::TILE_ONLY);
        let (size, alignment, class) = match self {
            Self::Software => (bytes, 16, kind & 1),
            Self::Desktop if bytes < 1 << 14 => (bytes, 256, kind),
            Self::Desktop => (bytes.next_multiple_of(1 << 16), 1 << 16, kind),
            Self::Tiler => (bytes.next_multiple_of(4096), 4096, if lazy { 2 } else { kind & 1 }),
            Self::Gl => (bytes, 1, foldhash::quality::FixedState::default().hash_one((desc, options)) as u32),
        };
        Ok(Requirements { size, alignment, class, lazy })
    }
}

/// A graph with its names.
struct Sketch {
    graph: Graph,
    passes: Vec<String>,
    resources: Vec<String>,
}

impl Default for Sketch {
    fn default() -> Self {
        Self {
            graph: Graph { order: Order::Best, ..Graph::default() },
            passes: Vec::new(),
            resources: Vec::new(),
        }
    }
}

impl Names for Sketch {
    fn pass(&self, pass: PassId) -> &dyn fmt::Display {
        &self.passes[pass.index()]
    }

    fn resource(&self, resource: ResourceId) -> &dyn fmt::Display {
        &self.resources[resource.index()]
    }
}

impl Sketch {
    fn add_resource(&mut self, name: &str, desc: ResourceDesc, import: Option<Import>) -> ResourceId {
        self.resources.push(name.into());
        self.graph.add_resource(desc, import)
    }

    fn image(&mut self, name: &str, desc: ImageDesc) -> ResourceId {
        self.add_resource(name, ResourceDesc::Image(desc), None)
    }

    fn import(&mut self, name: &str, before: State, after: Option<State>) -> ResourceId {
        self.add_resource(name, ResourceDesc::Image(RGBA), Some(Import { before, after, preserve: true }))
    }

    fn swapchain(&mut self) -> ResourceId {
        self.import("swapchain", State::UNDEFINED, Some(State::PRESENT))
    }

    /// Adds a pass that uses the whole of each resource.
    fn add_pass(&mut self, name: &str, kind: PassKind, uses: &[(ResourceId, Access)]) -> PassId {
        self.passes.push(name.into());
        let pass = self.graph.add_pass(kind, false);
        self.graph.passes[pass.index()].merges = true;
        for &(resource, access) in uses {
            self.graph.add_use(resource, self.graph.resources[resource.index()].desc.whole(), access);
        }
        pass
    }

    fn draw(&mut self, name: &str, uses: &[(ResourceId, Access)]) -> PassId {
        self.add_pass(name, PassKind::Graphics, uses)
    }

    fn plan_in(&mut self, order: Order, device: Device) -> Plan {
        self.graph.order = order;
        self.plan(ALL, device)
    }

    /// A plan that has passed the verifier.
    fn plan(&self, options: CompileOptions, mut device: Device) -> Plan {
        let plan = compile(&self.graph, self, options, &mut device).unwrap();
        verify(&self.graph, self, &plan).unwrap();
        plan
    }
}

fn render_passes(plan: &mut Plan) -> impl Iterator<Item = &mut RenderPass> {
    plan.steps.iter_mut().filter_map(|step| match &mut step.work {
        Work::Render(render_pass) => Some(render_pass),
        _ => None,
    })
}

/// The barrier calls that are not empty.
fn calls(plan: &mut Plan) -> impl Iterator<Item = &mut Few<Transition>> {
    let steps = plan.steps.iter_mut().map(|step| &mut step.transitions);
    steps.chain([&mut plan.exit_transitions]).filter(|call| !call.is_empty())
}
