//! How passes touch resources, and the stages, accesses and layouts that follow from it.

use bitflags::bitflags;

use crate::format::Format;

bitflags! {
    /// Pipeline stages. The bits are Vulkan's. For one that has no name here, such as a mesh shader, use
    /// `ALL_COMMANDS`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Stages: u32 {
        /// Reading indirect arguments.
        const DRAW_INDIRECT = 0x2;
        /// Reading vertices and indices.
        const VERTEX_INPUT = 0x4;
        /// The vertex shader.
        const VERTEX_SHADER = 0x8;
        /// The fragment shader.
        const FRAGMENT_SHADER = 0x80;
        /// Depth and stencil tests before the fragment shader.
        const EARLY_TESTS = 0x100;
        /// Depth and stencil tests after it.
        const LATE_TESTS = 0x200;
        /// Blending, and loading, storing and resolving colour.
        const COLOR_OUTPUT = 0x400;
        /// The compute shader.
        const COMPUTE_SHADER = 0x800;
        /// Copies, blits and clears.
        const TRANSFER = 0x1000;
        /// The CPU, after a fence.
        const HOST = 0x4000;
        /// Anything on the queue.
        const ALL_COMMANDS = 0x10000;
    }

    /// Kinds of memory access. The bits are Vulkan's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Accesses: u32 {
        /// Reading indirect arguments.
        const INDIRECT_READ = 0x1;
        /// Reading indices.
        const INDEX_READ = 0x2;
        /// Reading vertices.
        const VERTEX_READ = 0x4;
        /// Reading uniforms.
        const UNIFORM_READ = 0x8;
        /// Reading an input attachment.
        const INPUT_READ = 0x10;
        /// Sampling, or reading storage.
        const SHADER_READ = 0x20;
        /// Writing storage.
        const SHADER_WRITE = 0x40;
        /// Loading or blending colour.
        const COLOR_READ = 0x80;
        /// Writing colour.
        const COLOR_WRITE = 0x100;
        /// Loading or testing depth and stencil.
        const DEPTH_READ = 0x200;
        /// Writing depth and stencil.
        const DEPTH_WRITE = 0x400;
        /// The source of a transfer.
        const TRANSFER_READ = 0x800;
        /// The destination of a transfer.
        const TRANSFER_WRITE = 0x1000;
        /// Reading on the CPU.
        const HOST_READ = 0x2000;
        /// Any read.
        const MEMORY_READ = 0x8000;
        /// Any write.
        const MEMORY_WRITE = 0x10000;
    }

    /// All that is done with a resource, which it must be created for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Usage: u16 {
        /// A colour or resolve attachment.
        const COLOR = 1;
        /// A depth and stencil attachment.
        const DEPTH = 1 << 1;
        /// An input attachment.
        const INPUT = 1 << 2;
        /// Sampled.
        const SAMPLED = 1 << 3;
        /// A storage image or buffer.
        const STORAGE = 1 << 4;
        /// The source of a transfer.
        const TRANSFER_SOURCE = 1 << 5;
        /// The destination of a transfer.
        const TRANSFER_DESTINATION = 1 << 6;
        /// A uniform buffer.
        const UNIFORM = 1 << 7;
        /// A vertex buffer.
        const VERTEX = 1 << 8;
        /// An index buffer.
        const INDEX = 1 << 9;
        /// Indirect arguments.
        const INDIRECT = 1 << 10;
        /// An attachment that lives within one render pass, so a tiler needs no memory for it.
        const TILE_ONLY = 1 << 11;
    }
}

/// How an image is laid out. Buffers are always `Undefined`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Its contents are of no value.
    #[default]
    Undefined,
    /// Good for anything; storage images need it.
    General,
    /// A colour attachment.
    Color,
    /// A depth and stencil attachment.
    Depth,
    /// Depth and stencil that are tested or read as an input attachment, and not written.
    DepthRead,
    /// Sampled, or a colour input attachment.
    ShaderRead,
    /// The source of a transfer.
    TransferSource,
    /// The destination of a transfer.
    TransferDestination,
    /// Ready to present.
    Present,
    /// Depth that is read beside stencil that is an attachment. This and the rest are only for the states of imports.
    DepthReadStencilAttachment,
    /// Depth that is an attachment beside stencil that is read.
    DepthAttachmentStencilRead,
    /// Vulkan 1.2's layout of a depth attachment. With this and the next three, an image that has both depth and stencil is
    /// taken to have the other aspect in its matching layout.
    DepthOnly,
    /// Vulkan 1.2's layout of depth that is read.
    DepthOnlyRead,
    /// Vulkan 1.2's layout of a stencil attachment.
    StencilOnly,
    /// Vulkan 1.2's layout of stencil that is read.
    StencilOnlyRead,
    /// Vulkan 1.3's layout of any image that is read.
    ReadOnly,
    /// Vulkan 1.3's layout of any attachment.
    Attachment,
}

/// One side of a barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The stages that are waited for, or that wait.
    pub stages: Stages,
    /// The accesses that are made available, or visible.
    pub accesses: Accesses,
}

impl std::ops::BitOr for Scope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { stages: self.stages | other.stages, accesses: self.accesses | other.accesses }
    }
}

/// What is done with a resource just before a graph, or just after it.
///
/// Before a graph, a scope with no write in it says that the contents are already visible to those reads. The default
/// says nothing, and whatever takes a state does the safe thing in its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// The image's layout.
    pub layout: Layout,
    /// Where and how it is accessed.
    pub scope: Scope,
}

impl State {
    /// Contents of no value, perhaps still in use by any earlier command. A swapchain image starts so.
    pub const UNDEFINED: Self = Self::new(Layout::Undefined, Stages::ALL_COMMANDS, Accesses::MEMORY_WRITE);
    /// Drawn to as a colour attachment.
    pub const COLOR: Self =
        Self::new(Layout::Color, Stages::COLOR_OUTPUT, Accesses::COLOR_READ.union(Accesses::COLOR_WRITE));
    /// Drawn to as a depth and stencil attachment.
    pub const DEPTH: Self = Self::new(
        Layout::Depth,
        Stages::EARLY_TESTS.union(Stages::LATE_TESTS),
        Accesses::DEPTH_READ.union(Accesses::DEPTH_WRITE),
    );
    /// Sampled by fragment shaders.
    pub const SAMPLED: Self = Self::new(Layout::ShaderRead, Stages::FRAGMENT_SHADER, Accesses::SHADER_READ);
    /// Copied from.
    pub const TRANSFER_SOURCE: Self =
        Self::new(Layout::TransferSource, Stages::TRANSFER, Accesses::TRANSFER_READ);
    /// Copied to.
    pub const TRANSFER_DESTINATION: Self =
        Self::new(Layout::TransferDestination, Stages::TRANSFER, Accesses::TRANSFER_WRITE);
    /// Presented, with a semaphore between that and the graph.
    pub const PRESENT: Self = Self::new(Layout::Present, Stages::ALL_COMMANDS, Accesses::empty());

    /// The state of an image in `layout` that `stages` access.
    pub const fn new(layout: Layout, stages: Stages, accesses: Accesses) -> Self {
        Self { layout, scope: Scope { stages, accesses } }
    }

    /// Any access in any stage of the GPU.
    pub(crate) const fn any(layout: Layout) -> Self {
        Self::new(layout, Stages::ALL_COMMANDS, Accesses::MEMORY_READ.union(Accesses::MEMORY_WRITE))
    }

    /// Where an image with this usage is left when its owner does not say.
    pub(crate) fn resting(usage: Usage) -> Self {
        match (usage.contains(Usage::COLOR), usage.contains(Usage::DEPTH)) {
            (true, _) => Self::COLOR,
            (_, true) => Self::DEPTH,
            _ => Self::any(Layout::General),
        }
    }

    /// `other`, if this is the default.
    pub(crate) fn or(self, other: Self) -> Self {
        if self == Self::default() { other } else { self }
    }
}

/// What a pass wants to find in an attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Load {
    /// What was there.
    Keep,
    /// A clear value.
    Clear,
    /// Anything: it writes all that will be read.
    Discard,
}

/// How a pass touches a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// A colour attachment, numbered in the order of declaration.
    Color(Load),
    /// Receives the resolved samples of the colour attachment with this number.
    Resolve(u8),
    /// The depth and stencil attachment.
    Depth(Load),
    /// The depth and stencil attachment, tested and not written.
    DepthRead,
    /// An input attachment, numbered in the order of declaration.
    Input,
    /// Sampled in these shader stages.
    Sampled(Stages),
    /// Storage that these shader stages read.
    StorageRead(Stages),
    /// Storage that these shader stages write; what they leave alone stays.
    StorageWrite(Stages),
    /// Storage that these shader stages read and write.
    StorageReadWrite(Stages),
    /// The source of a transfer.
    TransferRead,
    /// The destination of a transfer; what it leaves alone stays.
    TransferWrite,
    /// A uniform buffer of these shader stages.
    Uniform(Stages),
    /// A vertex buffer.
    Vertex,
    /// An index buffer.
    Index,
    /// Indirect arguments.
    Indirect,
    /// The depth and stencil attachment, tested and not written, which these shader stages also sample.
    DepthSampled(Stages),
    /// Receives the resolved samples of the depth and stencil attachment. It needs Vulkan 1.2, or
    /// `VK_KHR_depth_stencil_resolve`.
    DepthResolve(ResolveMode),
}

/// How the samples of a depth become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResolveMode {
    /// The first. Only this one is sure to be there.
    #[default]
    SampleZero,
    /// Their mean.
    Average,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

/// What a shader takes an image for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewKind {
    /// 3D if the image is; an array if the use has several layers; otherwise 2D.
    #[default]
    Usual,
    /// An array, even of one layer.
    Array,
    /// A cube, of six square layers.
    Cube,
    /// An array of cubes.
    CubeArray,
}

/// How a use sees an image.
#[derive(Clone, Copy, Debug, Default, Eq)]
#[repr(C)]
pub(crate) struct ViewDesc {
    /// None is the image's own.
    pub format: Option<Format>,
    pub kind: ViewKind,
}

impl ViewDesc {
    #[inline]
    fn packed(self) -> u16 {
        u16::from_le_bytes([self.format.map_or(Format::COUNT, |format| format as u8), self.kind as u8])
    }
}

impl PartialEq for ViewDesc {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.packed() == other.packed()
    }
}

impl std::hash::Hash for ViewDesc {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u16(self.packed());
    }
}
