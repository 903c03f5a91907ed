//! What each [`Access`] implies, and the flat lists that keep the compiler's cost linear.

use bumpalo::Bump;

use crate::graph::{
    Access, Accesses, Graph, Layout, Load, ResourceDesc, ResourceId, Scope, Stages, State, Subresources,
    Usage, Use,
};

/// A list in the compiler's scratch memory.
pub type List<'a, T> = bumpalo::collections::Vec<'a, T>;

/// No index.
pub const NONE: u32 = u32::MAX;

pub const WRITES: Accesses = Accesses::SHADER_WRITE
    .union(Accesses::COLOR_WRITE)
    .union(Accesses::DEPTH_WRITE)
    .union(Accesses::TRANSFER_WRITE)
    .union(Accesses::MEMORY_WRITE);

impl Access {
    /// Whether the pass looks at what was there.
    pub(super) fn reads(self) -> bool {
        !self.replaces() && !matches!(self, Self::StorageWrite(_) | Self::TransferWrite)
    }

    /// Whether the pass changes the contents.
    pub(crate) fn writes(self) -> bool {
        use Access::*;
        matches!(
            self,
            Color(_)
                | Resolve(_)
                | Depth(_)
                | DepthResolve(_)
                | StorageWrite(_)
                | StorageReadWrite(_)
                | TransferWrite
        )
    }

    /// Whether nothing of the old contents is left.
    pub(super) fn replaces(self) -> bool {
        self.load().is_some_and(|load| load != Load::Keep)
    }

    /// What an attachment starts with; none for any other access.
    pub(crate) fn load(self) -> Option<Load> {
        match self {
            Self::Color(load) | Self::Depth(load) => Some(load),
            Self::Resolve(_) | Self::DepthResolve(_) => Some(Load::Discard),
            Self::DepthRead | Self::DepthSampled(_) | Self::Input => Some(Load::Keep),
            _ => None,
        }
    }

    /// Whether it is the attachment that fragments are tested against.
    pub(crate) fn tests_depth(self) -> bool {
        matches!(self, Self::Depth(_) | Self::DepthRead | Self::DepthSampled(_))
    }

    pub(super) fn is_attachment(self) -> bool {
        self.load().is_some()
    }

    pub(crate) fn usage(self) -> Usage {
        match self {
            Self::Color(_) | Self::Resolve(_) => Usage::COLOR,
            Self::Depth(_) | Self::DepthRead | Self::DepthResolve(_) => Usage::DEPTH,
            Self::DepthSampled(_) => Usage::DEPTH | Usage::SAMPLED,
            Self::Input => Usage::INPUT,
            Self::Sampled(_) => Usage::SAMPLED,
            Self::StorageRead(_) | Self::StorageWrite(_) | Self::StorageReadWrite(_) => Usage::STORAGE,
            Self::TransferRead => Usage::TRANSFER_SOURCE,
            Self::TransferWrite => Usage::TRANSFER_DESTINATION,
            Self::Uniform(_) => Usage::UNIFORM,
            Self::Vertex => Usage::VERTEX,
            Self::Index => Usage::INDEX,
            Self::Indirect => Usage::INDIRECT,
        }
    }

    /// The layout and scope of this access to a resource of shape `desc`.
    ///
    /// An attachment's scope takes in its load and store operations, which Vulkan 1.1 counts as a read and a
    /// write even where the pass only reads. It does not depend on which operations they are, so neither do
    /// subpass dependencies, which are part of render pass compatibility.
    #[inline]
    pub(crate) fn state(self, desc: &ResourceDesc) -> State {
        let storage = |stages, accesses| State::new(Layout::General, stages, accesses);
        let buffer = |stages, accesses| State::new(Layout::Undefined, stages, accesses);
        let input = Scope { stages: Stages::FRAGMENT_SHADER, accesses: Accesses::INPUT_READ };
        let state = match self {
            Self::Color(_) | Self::Resolve(_) => State::COLOR,
            Self::Depth(_) => State::DEPTH,
            Self::DepthRead => State { layout: Layout::DepthRead, ..State::DEPTH },
            Self::DepthSampled(stages) => State {
                layout: Layout::DepthRead,
                scope: State::DEPTH.scope | Scope { stages, accesses: Accesses::SHADER_READ },
            },
            // Vulkan resolves depth where it writes colour, and loads and stores it where it tests.
            Self::DepthResolve(_) => State { scope: State::DEPTH.scope | State::COLOR.scope, ..State::DEPTH },
            Self::Input if matches!(desc, ResourceDesc::Image(image) if image.format.is_color()) => {
                State { layout: Layout::ShaderRead, scope: State::COLOR.scope | input }
            }
            Self::Input => State { layout: Layout::DepthRead, scope: State::DEPTH.scope | input },
            Self::Sampled(stages) => State::new(Layout::ShaderRead, stages, Accesses::SHADER_READ),
            Self::StorageRead(stages) => storage(stages, Accesses::SHADER_READ),
            // Validation takes any storage that a shader binds as read, and being ready for that costs nothing.
            Self::StorageWrite(stages) | Self::StorageReadWrite(stages) => {
                storage(stages, Accesses::SHADER_READ | Accesses::SHADER_WRITE)
            }
            Self::TransferRead => State::TRANSFER_SOURCE,
            Self::TransferWrite => State::TRANSFER_DESTINATION,
            Self::Uniform(stages) => buffer(stages, Accesses::UNIFORM_READ),
            Self::Vertex => buffer(Stages::VERTEX_INPUT, Accesses::VERTEX_READ),
            Self::Index => buffer(Stages::VERTEX_INPUT, Accesses::INDEX_READ),
            Self::Indirect => buffer(Stages::DRAW_INDIRECT, Accesses::INDIRECT_READ),
        };
        desc.fit(state)
    }
}

impl ResourceDesc {
    /// Every mip level and layer.
    pub(crate) fn whole(&self) -> Subresources {
        match self {
            Self::Image(image) => Subresources { mip: 0, mips: image.mips, layer: 0, layers: image.layers },
            Self::Buffer { .. } => Subresources::FIRST,
        }
    }

    /// What all samples of a pixel nominally take. A buffer has no pixels.
    pub(crate) fn pixel_bytes(&self) -> u32 {
        match self {
            Self::Image(image) => image.format.texel_bytes() * u32::from(image.samples),
            Self::Buffer { .. } => 0,
        }
    }

    /// Drops the layout from a buffer's state.
    pub(super) fn fit(&self, state: State) -> State {
        match self {
            Self::Image(_) => state,
            Self::Buffer { .. } => State { layout: Layout::Undefined, ..state },
        }
    }

    /// Whether a resource in `state` has contents.
    pub(super) fn is_defined_in(&self, state: State) -> bool {
        matches!(self, Self::Buffer { .. }) || state.layout != Layout::Undefined
    }
}

impl Graph {
    pub(super) fn desc_of(&self, used: &Use) -> &ResourceDesc {
        &self.resources[used.resource.index()].desc
    }

    pub(super) fn state_of(&self, used: &Use) -> State {
        used.access.state(self.desc_of(used))
    }

    /// The size of the first mip level that an image's use takes in.
    pub(super) fn size_of(&self, used: &Use) -> [u32; 2] {
        match self.desc_of(used) {
            ResourceDesc::Image(image) => image.size_at(used.range.mip),
            ResourceDesc::Buffer { .. } => [0; 2],
        }
    }

    pub(super) fn is_preserved(&self, resource: ResourceId) -> bool {
        self.resources[resource.index()].import.is_some_and(|import| import.preserve)
    }
}

/// A stable sort. It goes through pairs of words, since each type that is sorted costs kilobytes of code.
pub fn sort_by<T: Copy>(items: &mut [T], key: impl Fn(&T) -> u64) {
    if !items.is_sorted_by_key(&key) {
        let mut keys: Vec<(u64, u64)> = items.iter().map(key).zip(0..).collect();
        keys.sort_unstable();
        let sorted: Vec<T> = keys.iter().map(|&(_, index)| items[index as usize]).collect();
        items.copy_from_slice(&sorted);
    }
}

/// Many short lists of indices in two allocations.
pub struct Lists<'a> {
    starts: List<'a, u32>,
    items: List<'a, u32>,
}

impl<'a> Lists<'a> {
    #[inline]
    pub fn with_capacity(lists: usize, scratch: &'a Bump) -> Self {
        let mut starts = List::with_capacity_in(lists + 1, scratch);
        starts.push(0);
        Self { starts, items: List::with_capacity_in(lists, scratch) }
    }

    /// Adds to the list that is being built.
    pub fn push(&mut self, item: u32) {
        self.items.push(item);
    }

    /// The list that is being built.
    pub fn open(&mut self) -> &mut [u32] {
        let start = self.starts[self.starts.len() - 1];
        &mut self.items[start as usize..]
    }

    /// Ends the list that is being built.
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, list: u32) -> &[u32] {
        &self.items[self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize]
    }
}
