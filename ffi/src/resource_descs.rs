//! Descriptions of a graph's resources, and of their uses

use std::ffi::c_char;

use ppgraph::{
    Access, GraphFrame, ImageDesc, Load, ResolveMode, Resource, ResourceOptions, Result, Stages,
    Subresources, Use, ViewKind,
};

use crate::formats::{count, format, optional_format, pp_format, stages};
use crate::geometry::unless_zero;
use crate::raw::{self, choose, error, require, tagged, word};

/// An image or a buffer in one graph, from pp_graph_begin() to its end.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_resource {
    pub(crate) id: u64,
}

/// An image that the library makes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_graph_image_desc {
    struct_size: u32,
    format: pp_format,
    /// By default the graph's size times `scale`, rounded up.
    width: u32,
    height: u32,
    /// Each is 1 by default.
    scale: f32,
    samples: u32,
    mips: u32,
    layers: u32,
    /// For errors, debuggers and the plan.
    pub(crate) name: *const c_char,
    /// The slices of a 3D image, which has one layer. By default it is 2D.
    depth: u32,
    /// VkImageUsageFlags and VkImageCreateFlags beyond those that follow from its uses and their views.
    extra_usage: u32,
    extra_flags: u32,
}

tagged!(pp_graph_image_desc);

/// How a pass touches a resource.
pub type pp_access = u32;
/// A colour attachment. They are numbered in the order of the uses.
pub const PP_ACCESS_COLOR: pp_access = 1;
/// Receives the resolved samples of the colour attachment numbered `resolves`.
pub const PP_ACCESS_RESOLVE: pp_access = 2;
/// The depth and stencil attachment.
pub const PP_ACCESS_DEPTH: pp_access = 3;
/// The same, tested and not written.
pub const PP_ACCESS_DEPTH_READ: pp_access = 4;
/// An input attachment. They are numbered in the order of the uses.
pub const PP_ACCESS_INPUT: pp_access = 5;
/// Sampled.
pub const PP_ACCESS_SAMPLED: pp_access = 6;
/// A storage image or buffer that is read.
pub const PP_ACCESS_STORAGE_READ: pp_access = 7;
/// One that is written; what the pass leaves alone stays.
pub const PP_ACCESS_STORAGE_WRITE: pp_access = 8;
/// One that is read and written.
pub const PP_ACCESS_STORAGE_READ_WRITE: pp_access = 9;
/// The source of a transfer.
pub const PP_ACCESS_TRANSFER_READ: pp_access = 10;
/// The destination of a transfer; what it leaves alone stays.
pub const PP_ACCESS_TRANSFER_WRITE: pp_access = 11;
/// A uniform buffer.
pub const PP_ACCESS_UNIFORM: pp_access = 12;
/// A vertex buffer.
pub const PP_ACCESS_VERTEX: pp_access = 13;
/// An index buffer.
pub const PP_ACCESS_INDEX: pp_access = 14;
/// Indirect arguments.
pub const PP_ACCESS_INDIRECT: pp_access = 15;
/// The depth and stencil attachment, tested and not written, and sampled too.
pub const PP_ACCESS_DEPTH_SAMPLED: pp_access = 16;
/// Receives the resolved samples of the depth and stencil attachment. `resolves` is a VkResolveModeFlagBits, by default
/// that for the first sample. It needs Vulkan 1.2, or VK_KHR_depth_stencil_resolve.
pub const PP_ACCESS_DEPTH_RESOLVE: pp_access = 17;

/// What a shader takes an image for.
pub type pp_view_kind = u64;
/// 3D if the image is; an array if the use has several layers; otherwise 2D.
pub const PP_VIEW_USUAL: pp_view_kind = 0;
/// An array, even of one layer.
pub const PP_VIEW_ARRAY: pp_view_kind = 1;
/// A cube, of six square layers.
pub const PP_VIEW_CUBE: pp_view_kind = 2;
/// An array of cubes.
pub const PP_VIEW_CUBE_ARRAY: pp_view_kind = 3;

/// What a pass wants to find in a colour or depth attachment.
pub type pp_load = u32;
/// What was there.
pub const PP_LOAD_KEEP: pp_load = 0;
/// The pass's clear value.
pub const PP_LOAD_CLEAR: pp_load = 1;
/// Anything: it writes all that will be read.
pub const PP_LOAD_DISCARD: pp_load = 2;

/// Mip levels and array layers. All zero is the whole image; otherwise each count is 1 by default.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct pp_subresources {
    mip: u32,
    mips: u32,
    layer: u32,
    layers: u32,
}

/// One thing that a pass does with a resource.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_use {
    struct_size: u32,
    access: pp_access,
    resource: pp_resource,
    load: pp_load,
    /// VkPipelineStageFlags: the shaders that see it. By default all of the pass's; naming fewer lets more work
    /// overlap. Any bit but those of the vertex, fragment and compute shaders may widen a barrier to all stages.
    stages: u32,
    resolves: u32,
    /// An attachment is one level, and of a 3D image all its slices.
    range: pp_subresources,
    kind: pp_view_kind,
    /// The format to see an image in, with texels of the same size. By default its own.
    format: pp_format,
}

tagged!(pp_use);

impl From<pp_resource> for Resource {
    fn from(resource: pp_resource) -> Self {
        Self::from_bits(resource.id)
    }
}

impl pp_graph_image_desc {
    pub(crate) const WORDS: usize = 6;

    /// All that it says, but for its name.
    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; Self::WORDS] {
        let Self {
            struct_size,
            format,
            width,
            height,
            scale,
            samples,
            mips,
            layers,
            name: _,
            depth,
            extra_usage,
            extra_flags,
        } = *self;
        [
            word(struct_size, format),
            word(width, height),
            word(scale.to_bits(), samples),
            word(mips, layers),
            word(depth, extra_usage),
            extra_flags.into(),
        ]
    }

    pub(crate) fn options(&self) -> ResourceOptions {
        ResourceOptions {
            depth: self.depth,
            vulkan_usage: self.extra_usage,
            vulkan_flags: self.extra_flags,
            ..Default::default()
        }
    }

    pub(crate) fn read(&self, graph: &GraphFrame<'_>) -> Result<ImageDesc> {
        let (format, scale, size) =
            (format(self.format)?, unless_zero(self.scale), [self.width, self.height]);
        require!(scale.is_none() || size == [0; 2], InvalidArgument, "the image has both a size and a scale");
        let relative = || graph.relative(scale.unwrap_or(1.0), format);
        Ok(ImageDesc {
            samples: count("samples", self.samples)?,
            mips: count("mip levels", self.mips)?,
            layers: count("layers", self.layers)?,
            ..unless_zero(size).map_or_else(relative, |[width, height]| ImageDesc::new(width, height, format))
        })
    }
}

fn narrow<T: TryFrom<u32>>(what: &str, value: u32) -> Result<T> {
    T::try_from(value).map_err(|_| error!(InvalidArgument, "there is no {what} {value}"))
}

impl pp_subresources {
    fn read(self) -> Result<Subresources> {
        Ok(Subresources {
            mip: narrow("mip level", self.mip)?,
            mips: count("mip levels", self.mips)?,
            layer: narrow("layer", self.layer)?,
            layers: count("layers", self.layers)?,
        })
    }
}

/// One access of each kind, by its value less one.
#[cfg(feature = "vulkan")]
const ACCESSES: [Access; PP_ACCESS_DEPTH_RESOLVE as usize] = {
    use Access::*;
    let (load, stages) = (Load::Keep, Stages::ALL_COMMANDS);
    [
        Color(load),
        Resolve(0),
        Depth(load),
        DepthRead,
        Input,
        Sampled(stages),
        StorageRead(stages),
        StorageWrite(stages),
        StorageReadWrite(stages),
        TransferRead,
        TransferWrite,
        Uniform(stages),
        Vertex,
        Index,
        Indirect,
        DepthSampled(stages),
        DepthResolve(ResolveMode::SampleZero),
    ]
};

impl pp_use {
    pub(crate) const WORDS: usize = 8;

    /// All that it says, with `graph_bits` taken out of its handle.
    #[inline(always)]
    pub(crate) fn words(&self, graph_bits: u64) -> [u64; Self::WORDS] {
        let Self { struct_size, access, resource, load, stages, resolves, range, kind, format } = *self;
        [
            word(struct_size, access),
            resource.id ^ graph_bits,
            word(load, stages),
            word(resolves, range.mip),
            word(range.mips, range.layer),
            range.layers.into(),
            kind,
            format.into(),
        ]
    }

    /// Its resource and its kind of access, if it is valid and takes the whole resource as it is.
    #[cfg(feature = "vulkan")]
    #[inline(always)]
    pub(crate) fn whole(&self) -> Option<(Resource, Access)> {
        let [_, _, _, rest @ ..] = self.words(0);
        let access = *ACCESSES.get(self.access.wrapping_sub(1) as usize)?;
        let is_plain = rest.into_iter().fold(0, |all, word| all | word) == 0 && self.load <= PP_LOAD_DISCARD;
        is_plain.then(|| (self.resource.into(), access))
    }

    /// `usual` is the default of its stages.
    #[inline(always)]
    pub(crate) fn read(&self, usual: Stages) -> Result<Use> {
        let load = match self.load {
            PP_LOAD_KEEP => Load::Keep,
            PP_LOAD_CLEAR => Load::Clear,
            PP_LOAD_DISCARD => Load::Discard,
            other => return Err(error!(InvalidArgument, "{other} is not a pp_load")),
        };
        let stages = unless_zero(self.stages).map_or(usual, stages);
        let access = match self.access {
            PP_ACCESS_COLOR => Access::Color(load),
            PP_ACCESS_RESOLVE => Access::Resolve(narrow("colour attachment", self.resolves)?),
            PP_ACCESS_DEPTH => Access::Depth(load),
            PP_ACCESS_DEPTH_READ => Access::DepthRead,
            PP_ACCESS_INPUT => Access::Input,
            PP_ACCESS_SAMPLED => Access::Sampled(stages),
            PP_ACCESS_STORAGE_READ => Access::StorageRead(stages),
            PP_ACCESS_STORAGE_WRITE => Access::StorageWrite(stages),
            PP_ACCESS_STORAGE_READ_WRITE => Access::StorageReadWrite(stages),
            PP_ACCESS_TRANSFER_READ => Access::TransferRead,
            PP_ACCESS_TRANSFER_WRITE => Access::TransferWrite,
            PP_ACCESS_UNIFORM => Access::Uniform(stages),
            PP_ACCESS_VERTEX => Access::Vertex,
            PP_ACCESS_INDEX => Access::Index,
            PP_ACCESS_INDIRECT => Access::Indirect,
            PP_ACCESS_DEPTH_SAMPLED => Access::DepthSampled(stages),
            PP_ACCESS_DEPTH_RESOLVE => {
                use ResolveMode::*;
                let modes = [(1, SampleZero), (2, Average), (4, Min), (8, Max)];
                Access::DepthResolve(choose("VkResolveModeFlagBits", self.resolves.max(1), &modes)?)
            }
            other => return Err(error!(InvalidArgument, "{other} is not a pp_access")),
        };
        let range = unless_zero(self.range).map(pp_subresources::read).transpose()?;
        let kind = match self.kind {
            PP_VIEW_USUAL => ViewKind::Usual,
            PP_VIEW_ARRAY => ViewKind::Array,
            PP_VIEW_CUBE => ViewKind::Cube,
            PP_VIEW_CUBE_ARRAY => ViewKind::CubeArray,
            other => return Err(error!(InvalidArgument, "{other} is not a pp_view_kind")),
        };
        Ok(Use {
            range,
            kind,
            format: optional_format(self.format)?,
            ..Resource::from(self.resource).used(access)
        })
    }
}

/// Replaces what `list` holds.
pub(crate) unsafe fn read_uses(
    what: &str,
    (first, count): (*const pp_use, u32),
    usual: Stages,
    list: &mut Vec<Use>,
) -> Result<()> {
    list.clear();
    // SAFETY: the caller's array keeps the header's rules.
    for used in unsafe { raw::read_all(what, first, count) }? {
        list.push(used?.read(usual)?);
    }
    Ok(())
}

#[cfg(feature = "vulkan")]
#[test]
fn the_quick_reading_of_a_use_agrees_with_the_full_one() {
    for access in 0..=PP_ACCESS_DEPTH_RESOLVE + 1 {
        let used = pp_use { access, ..raw::Tagged::zeroed() };
        let read = used.read(Stages::ALL_COMMANDS).ok().map(|used| (used.resource, used.access));
        assert_eq!(used.whole(), read);
    }
}
