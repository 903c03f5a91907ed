//! A compiled graph: plain data that a backend runs without deciding anything.

use std::ops::Range;

use smallvec::SmallVec;

use super::{
    Layout, Load, PassId, ResolveMode, ResourceDesc, ResourceId, ResourceOptions, Scope, State, Subresources,
    Usage,
};
use crate::format::Format;

slotmap::new_key_type! {
    /// Differs between any two plans of one context, so a backend can key its objects by it.
    pub(crate) struct PlanId;
}

/// A list that mostly has one item or two, and then costs no allocation.
pub(crate) type Few<T> = SmallVec<[T; 2]>;

/// What a resource takes, as its backend tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Requirements {
    /// Bytes.
    pub size: u64,
    /// A power of two.
    pub alignment: u64,
    /// Only resources of one class may share memory. In Vulkan it stands for a memory type, with buffers
    /// apart from images; in OpenGL for one description, so that placement becomes texture reuse.
    pub class: u32,
    /// The memory is lazily allocated: on a tiler it costs nothing.
    pub lazy: bool,
}

/// The memory that a plan needs of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heap {
    /// Only resources of one class may share memory: in Vulkan, those of one memory type.
    pub class: u32,
    /// Bytes.
    pub size: u64,
    /// The largest alignment of its tenants.
    pub alignment: u64,
    /// The memory is lazily allocated: on a tiler it costs nothing.
    pub lazy: bool,
}

/// Where a transient resource lives, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// An index into [`Plan::heaps`].
    pub heap: u32,
    /// Its first byte in that heap.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub alignment: u64,
    /// The first of [`Plan::steps`] that uses it.
    pub first_step: u32,
    /// The last.
    pub last_step: u32,
}

/// What the plan makes of one of the graph's resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedResource {
    /// Its shape.
    pub desc: ResourceDesc,
    /// Empty if no pass that runs uses it.
    pub usage: Usage,
    /// What was declared, with the flags that its views need.
    pub options: ResourceOptions,
    /// None if it is imported or unused.
    pub placement: Option<Placement>,
    /// The state that an imported resource is left in: what the next graph must be told.
    pub(crate) exit: State,
}

/// A dependency on part of one resource, with a change of layout if the two differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transition {
    /// The resource.
    pub resource: ResourceId,
    /// The part of it.
    pub range: Subresources,
    /// What must be done first. From `Undefined` it covers the memory's earlier tenants, last frame's too.
    pub from: State,
    /// What waits.
    pub to: State,
    /// It takes the contents over from the other queue, where [`Step::releases`] has the same transition.
    pub acquires: bool,
}

/// An attachment of a render pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attachment {
    /// The image.
    pub resource: ResourceId,
    /// One mip level of it.
    pub range: Subresources,
    /// The format that it is drawn to in.
    pub format: Format,
    pub(crate) samples: u8,
    /// What it starts with.
    pub load: Load,
    /// Whether its contents are wanted after the render pass.
    pub store: bool,
    /// Shaders sample it meanwhile. It is then always stored, or a tile that has ended could spoil what another reads.
    pub(crate) is_sampled: bool,
    /// Its layout before the render pass, and in the first subpass that uses it.
    pub(crate) first_layout: Layout,
    /// Its layout in the last subpass that uses it, and after the render pass.
    pub(crate) last_layout: Layout,
}

/// A subpass's use of an attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AttachmentRef {
    /// An index into [`RenderPass::attachments`].
    pub index: u32,
    /// Its layout during the subpass.
    pub layout: Layout,
}

/// One graphics pass of the graph, within a render pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subpass {
    /// The pass.
    pub pass: PassId,
    /// Its depth and stencil attachment.
    pub depth: Option<AttachmentRef>,
    /// Where that is resolved to, and how.
    pub depth_resolve: Option<(AttachmentRef, ResolveMode)>,
    /// Its contents are secondary command buffers.
    pub has_secondaries: bool,
    pub(crate) colors: Few<AttachmentRef>,
    pub(crate) resolves: Vec<Option<AttachmentRef>>,
    pub(crate) inputs: Vec<AttachmentRef>,
    /// Attachments that it leaves alone, and that must outlive it.
    pub(crate) preserves: Vec<u32>,
}

impl Subpass {
    #[inline(always)]
    pub(super) fn empty() -> Self {
        let (colors, resolves, inputs, preserves) = Default::default();
        Self {
            pass: PassId(0),
            depth: None,
            depth_resolve: None,
            has_secondaries: false,
            colors,
            resolves,
            inputs,
            preserves,
        }
    }

    /// Its colour attachments.
    pub fn colors(&self) -> &[AttachmentRef] {
        &self.colors
    }

    /// Empty, or where each colour attachment is resolved to.
    pub fn resolves(&self) -> &[Option<AttachmentRef>] {
        &self.resolves
    }

    /// Its input attachments.
    pub fn inputs(&self) -> &[AttachmentRef] {
        &self.inputs
    }
}

/// A dependency, pixel by pixel, between two subpasses of one render pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SubpassDependency {
    /// The earlier subpass.
    pub from_subpass: u32,
    /// The later one.
    pub to_subpass: u32,
    /// What must be done first.
    pub from: Scope,
    /// What waits.
    pub to: Scope,
}

/// One or more graphics passes that stay on the tile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderPass {
    /// The attachments' width.
    pub width: u32,
    /// Their height.
    pub height: u32,
    /// Their layers.
    pub layers: u32,
    /// Each layer is a view.
    pub multiview: bool,
    /// Its render area is all of its attachments, in every frame.
    pub(crate) is_whole: bool,
    pub(crate) attachments: Few<Attachment>,
    pub(crate) subpasses: SmallVec<[Subpass; 1]>,
    /// Empty if there is one subpass: all other ordering is done by transitions.
    pub(crate) dependencies: Vec<SubpassDependency>,
}

impl RenderPass {
    /// It has one subpass, which is empty.
    #[inline(always)]
    pub(super) fn empty() -> Self {
        Self {
            width: 0,
            height: 0,
            layers: 1,
            multiview: false,
            is_whole: false,
            attachments: Few::new(),
            subpasses: SmallVec::from_buf([Subpass::empty()]),
            dependencies: Vec::new(),
        }
    }

    /// A bit for each view; 0 without multiview.
    pub fn view_mask(&self) -> u32 {
        if self.multiview { u32::MAX >> (32 - self.layers) } else { 0 }
    }

    /// By subpass, and within one: colours, depth, resolves, inputs.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// One or more.
    pub fn subpasses(&self) -> &[Subpass] {
        &self.subpasses
    }
}

/// What a step records.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "nearly every step is a render pass")]
pub enum Work {
    /// A render pass.
    Render(RenderPass),
    /// A compute or transfer pass.
    Commands(PassId),
    /// A hosted frame's draws inside the host's own render pass. It is the last step.
    External(PassId),
    /// No work. A plan for two queues starts and ends with one on the first, where it forks and joins.
    Junction,
}

impl Work {
    /// Its passes, in their order.
    pub fn passes(&self) -> impl Iterator<Item = PassId> {
        let (subpasses, alone) = match self {
            Self::Render(render_pass) => (&render_pass.subpasses[..], None),
            Self::Commands(pass) | Self::External(pass) => (&[][..], Some(*pass)),
            Self::Junction => (&[][..], None),
        };
        subpasses.iter().map(|subpass| subpass.pass).chain(alone)
    }
}

/// At most one barrier call, and then some work.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    pub(crate) transitions: Few<Transition>,
    /// The work.
    pub work: Work,
    /// The queue that it runs on.
    pub queue: Queue,
    pub(crate) releases: Vec<Transition>,
}

/// One of a context's queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Queue {
    /// The one for graphics.
    #[default]
    First,
    /// The one for compute and transfers that may run beside it.
    Second,
}

/// A run of steps on one queue, which waits for the other queue only at its start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedSubmission {
    /// Its steps.
    pub steps: Range<u32>,
    /// The index of an earlier submission on the other queue, which must have ended before any of this one starts.
    pub waits_for: Option<u32>,
}

impl Step {
    /// The barrier call; none if this is empty.
    pub fn transitions(&self) -> &[Transition] {
        &self.transitions
    }

    /// What it hands over to the other queue, after its work.
    pub fn releases(&self) -> &[Transition] {
        &self.releases
    }
}

/// What a plan moves between memory and a tiler's tiles, but for the chains' areas, which change from frame to frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traffic {
    /// The bytes that the host's own passes load and store. They cover their attachments.
    pub whole: [u64; 2],
    /// The pass of each other render pass, with the bytes that it loads and stores for a pixel of its area.
    pub render_passes: Vec<(PassId, [u32; 2])>,
    /// The passes that may hold copies.
    pub transfers: Vec<PassId>,
}

/// The schedule, the barriers and the memory of one graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    pub(crate) id: PlanId,
    /// The passes of all steps, in order.
    pub(crate) passes: Vec<PassId>,
    pub(crate) traffic: Traffic,
    /// What is recorded, in order.
    pub steps: Vec<Step>,
    /// Empty if all steps are on the first queue. Otherwise all steps, in runs. The second queue starts after the first
    /// step and ends before the last, so that other frames need to know only of the first queue.
    pub submissions: Vec<PlannedSubmission>,
    pub(crate) exit_transitions: Few<Transition>,
    /// One for each of the graph's resources.
    pub resources: Vec<PlannedResource>,
    /// At most one of each class.
    pub heaps: Vec<Heap>,
    /// All that is done to transient resources: what another plan in the same memory must wait for.
    pub(crate) heap_scope: Scope,
    /// What the heaps would take, lazy memory aside, if nothing shared memory.
    pub unaliased_bytes: u64,
    /// The most bytes alive at once, lazy memory aside: no placement can do with less.
    pub peak_live_bytes: u64,
}

impl Plan {
    /// The last barrier call, which leaves imported resources as they are wanted. Empty if the last step is
    /// [`Work::External`]: nothing can follow that, so these are then among its own transitions.
    pub fn exit_transitions(&self) -> &[Transition] {
        &self.exit_transitions
    }

    /// The queue of the barrier call before the step with this index, or after the last.
    #[cfg(feature = "vulkan")]
    pub(crate) fn queue_of(&self, step: usize) -> Queue {
        self.steps.get(step).map_or(Queue::First, |step| step.queue)
    }

    /// What the heaps take, lazy memory aside.
    pub fn transient_bytes(&self) -> u64 {
        self.heaps.iter().filter(|heap| !heap.lazy).map(|heap| heap.size).sum()
    }
}
