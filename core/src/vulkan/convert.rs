//! Between the library's API-neutral types and Vulkan's.

use ash::vk;

use crate::error::{Error, ErrorKind, Result, error};
use crate::format::Format;
use crate::geometry::{PixelRect, Viewport};
use crate::graph::{Accesses, Layout, ResolveMode, Stages, Usage};

/// In the order of the enum.
const LAYOUTS: [(Layout, vk::ImageLayout); 17] = [
    (Layout::Undefined, vk::ImageLayout::UNDEFINED),
    (Layout::General, vk::ImageLayout::GENERAL),
    (Layout::Color, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL),
    (Layout::Depth, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
    (Layout::DepthRead, vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL),
    (Layout::ShaderRead, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL),
    (Layout::TransferSource, vk::ImageLayout::TRANSFER_SRC_OPTIMAL),
    (Layout::TransferDestination, vk::ImageLayout::TRANSFER_DST_OPTIMAL),
    (Layout::Present, vk::ImageLayout::PRESENT_SRC_KHR),
    (Layout::DepthReadStencilAttachment, vk::ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL),
    (Layout::DepthAttachmentStencilRead, vk::ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL),
    (Layout::DepthOnly, vk::ImageLayout::DEPTH_ATTACHMENT_OPTIMAL),
    (Layout::DepthOnlyRead, vk::ImageLayout::DEPTH_READ_ONLY_OPTIMAL),
    (Layout::StencilOnly, vk::ImageLayout::STENCIL_ATTACHMENT_OPTIMAL),
    (Layout::StencilOnlyRead, vk::ImageLayout::STENCIL_READ_ONLY_OPTIMAL),
    (Layout::ReadOnly, vk::ImageLayout::READ_ONLY_OPTIMAL),
    (Layout::Attachment, vk::ImageLayout::ATTACHMENT_OPTIMAL),
];

const IMAGE_USAGES: [(Usage, vk::ImageUsageFlags); 8] = [
    (Usage::COLOR, vk::ImageUsageFlags::COLOR_ATTACHMENT),
    (Usage::DEPTH, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT, vk::ImageUsageFlags::INPUT_ATTACHMENT),
    (Usage::SAMPLED, vk::ImageUsageFlags::SAMPLED),
    (Usage::STORAGE, vk::ImageUsageFlags::STORAGE),
    (Usage::TRANSFER_SOURCE, vk::ImageUsageFlags::TRANSFER_SRC),
    (Usage::TRANSFER_DESTINATION, vk::ImageUsageFlags::TRANSFER_DST),
    (Usage::TILE_ONLY, vk::ImageUsageFlags::TRANSIENT_ATTACHMENT),
];

const BUFFER_USAGES: [(Usage, vk::BufferUsageFlags); 7] = [
    (Usage::STORAGE, vk::BufferUsageFlags::STORAGE_BUFFER),
    (Usage::TRANSFER_SOURCE, vk::BufferUsageFlags::TRANSFER_SRC),
    (Usage::TRANSFER_DESTINATION, vk::BufferUsageFlags::TRANSFER_DST),
    (Usage::UNIFORM, vk::BufferUsageFlags::UNIFORM_BUFFER),
    (Usage::VERTEX, vk::BufferUsageFlags::VERTEX_BUFFER),
    (Usage::INDEX, vk::BufferUsageFlags::INDEX_BUFFER),
    (Usage::INDIRECT, vk::BufferUsageFlags::INDIRECT_BUFFER),
];

/// Converts both ways, dropping the flags that mean nothing on the other side.
macro_rules! usage_conversions {
    ($theirs:ty, $table:ident) => {
        impl From<Usage> for $theirs {
            fn from(usage: Usage) -> Self {
                let set = $table.iter().filter(|(ours, _)| usage.contains(*ours));
                set.fold(Self::empty(), |all, (_, theirs)| all | *theirs)
            }
        }

        impl From<$theirs> for Usage {
            fn from(usage: $theirs) -> Self {
                $table.iter().filter(|(_, theirs)| usage.contains(*theirs)).map(|(ours, _)| *ours).collect()
            }
        }
    };
}

usage_conversions!(vk::ImageUsageFlags, IMAGE_USAGES);
usage_conversions!(vk::BufferUsageFlags, BUFFER_USAGES);

const _: () = {
    let mut index = 0;
    while index < LAYOUTS.len() {
        assert!(LAYOUTS[index].0 as usize == index);
        index += 1;
    }
};

impl From<Layout> for vk::ImageLayout {
    fn from(layout: Layout) -> Self {
        LAYOUTS[layout as usize].1
    }
}

impl TryFrom<vk::ImageLayout> for Layout {
    type Error = Error;

    fn try_from(value: vk::ImageLayout) -> Result<Self> {
        let found = LAYOUTS.iter().find(|(_, theirs)| *theirs == value).map(|(ours, _)| *ours);
        found.ok_or_else(|| error!(Unsupported, "the layout {value:?} is not supported"))
    }
}

/// The layout for a barrier that names all aspects of an image. Vulkan defines each layout of depth with stencil as the
/// layouts of the two together.
pub(super) fn layout_of_all_aspects(layout: Layout, format: Format) -> vk::ImageLayout {
    match layout {
        _ if format.is_color() => layout,
        Layout::DepthOnly | Layout::StencilOnly if format.has_depth() && format.has_stencil() => {
            Layout::Depth
        }
        Layout::DepthOnlyRead | Layout::StencilOnlyRead if format.has_depth() && format.has_stencil() => {
            Layout::DepthRead
        }
        _ => layout,
    }
    .into()
}

impl From<Format> for vk::Format {
    fn from(format: Format) -> Self {
        Self::from_raw(format.vulkan_value().cast_signed())
    }
}

impl TryFrom<vk::Format> for Format {
    type Error = Error;

    fn try_from(value: vk::Format) -> Result<Self> {
        let found = Self::from_vulkan_value(value.as_raw().cast_unsigned());
        found.ok_or_else(|| error!(Unsupported, "the format {value:?} is not supported"))
    }
}

impl From<ResolveMode> for vk::ResolveModeFlags {
    fn from(mode: ResolveMode) -> Self {
        match mode {
            ResolveMode::SampleZero => Self::SAMPLE_ZERO,
            ResolveMode::Average => Self::AVERAGE,
            ResolveMode::Min => Self::MIN,
            ResolveMode::Max => Self::MAX,
        }
    }
}

impl From<Stages> for vk::PipelineStageFlags {
    fn from(stages: Stages) -> Self {
        Self::from_raw(stages.bits())
    }
}

impl From<Accesses> for vk::AccessFlags {
    fn from(accesses: Accesses) -> Self {
        Self::from_raw(accesses.bits())
    }
}

impl From<Format> for vk::ImageAspectFlags {
    fn from(format: Format) -> Self {
        match (format.has_depth(), format.has_stencil()) {
            (false, false) => Self::COLOR,
            (true, false) => Self::DEPTH,
            (false, true) => Self::STENCIL,
            (true, true) => Self::DEPTH | Self::STENCIL,
        }
    }
}

impl From<PixelRect> for vk::Rect2D {
    fn from(PixelRect { x, y, width, height }: PixelRect) -> Self {
        Self { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
    }
}

/// With the depth range 0..1.
impl From<Viewport> for vk::Viewport {
    fn from(Viewport { x, y, width, height }: Viewport) -> Self {
        Self { x, y, width, height, min_depth: 0.0, max_depth: 1.0 }
    }
}

/// Turns the result of the Vulkan function `call` into an error.
pub(super) fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| {
        let kind = match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_POOL_MEMORY
            | vk::Result::ERROR_FRAGMENTED_POOL
            | vk::Result::ERROR_FRAGMENTATION
            | vk::Result::ERROR_MEMORY_MAP_FAILED
            | vk::Result::ERROR_TOO_MANY_OBJECTS => ErrorKind::OutOfMemory,
            vk::Result::ERROR_DEVICE_LOST => ErrorKind::DeviceLost,
            vk::Result::ERROR_FORMAT_NOT_SUPPORTED
            | vk::Result::ERROR_FEATURE_NOT_PRESENT
            | vk::Result::ERROR_EXTENSION_NOT_PRESENT
            | vk::Result::ERROR_LAYER_NOT_PRESENT
            | vk::Result::ERROR_INCOMPATIBLE_DRIVER => ErrorKind::Unsupported,
            _ => ErrorKind::Backend,
        };
        Error::new(kind, format!("{call} failed with VK_{result:?}"))
    }
}
