//! Between the library's API-neutral types and Vulkan's.

use ash::vk;

use crate::error::{Error, ErrorKind, Result, error};
use crate::format::Format;
use crate::geometry::{PixelRect, Viewport};
use crate::graph::{Accesses, Layout, Stages, Usage};

const FORMATS: [(Format, vk::Format); 18] = [
    (Format::Rgba8Unorm, vk::Format::R8G8B8A8_UNORM),
    (Format::Rgba8Srgb, vk::Format::R8G8B8A8_SRGB),
    (Format::Bgra8Unorm, vk::Format::B8G8R8A8_UNORM),
    (Format::Bgra8Srgb, vk::Format::B8G8R8A8_SRGB),
    (Format::Rgba16Float, vk::Format::R16G16B16A16_SFLOAT),
    (Format::Rgb10A2Unorm, vk::Format::A2B10G10R10_UNORM_PACK32),
    (Format::Rg11B10Float, vk::Format::B10G11R11_UFLOAT_PACK32),
    (Format::Rgb8Unorm, vk::Format::R8G8B8_UNORM),
    (Format::Rgb565Unorm, vk::Format::R5G6B5_UNORM_PACK16),
    (Format::R8Unorm, vk::Format::R8_UNORM),
    (Format::Rg16Float, vk::Format::R16G16_SFLOAT),
    (Format::R32Float, vk::Format::R32_SFLOAT),
    (Format::Depth16, vk::Format::D16_UNORM),
    (Format::Depth24, vk::Format::X8_D24_UNORM_PACK32),
    (Format::Depth32Float, vk::Format::D32_SFLOAT),
    (Format::Depth24Stencil8, vk::Format::D24_UNORM_S8_UINT),
    (Format::Depth32FloatStencil8, vk::Format::D32_SFLOAT_S8_UINT),
    (Format::Stencil8, vk::Format::S8_UINT),
];

const LAYOUTS: [(Layout, vk::ImageLayout); 9] = [
    (Layout::Undefined, vk::ImageLayout::UNDEFINED),
    (Layout::General, vk::ImageLayout::GENERAL),
    (Layout::Color, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL),
    (Layout::Depth, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
    (Layout::DepthRead, vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL),
    (Layout::ShaderRead, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL),
    (Layout::TransferSource, vk::ImageLayout::TRANSFER_SRC_OPTIMAL),
    (Layout::TransferDestination, vk::ImageLayout::TRANSFER_DST_OPTIMAL),
    (Layout::Present, vk::ImageLayout::PRESENT_SRC_KHR),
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

/// Converts both ways through a table that is in the order of the enum.
macro_rules! enum_conversions {
    ($ours:ty, $theirs:ty, $table:ident, $noun:literal) => {
        const _: () = {
            let mut index = 0;
            while index < $table.len() {
                assert!($table[index].0 as usize == index);
                index += 1;
            }
        };

        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                $table[value as usize].1
            }
        }

        impl TryFrom<$theirs> for $ours {
            type Error = Error;

            fn try_from(value: $theirs) -> Result<Self> {
                let found = $table.iter().find(|(_, theirs)| *theirs == value).map(|(ours, _)| *ours);
                found.ok_or_else(|| error!(Unsupported, "the {} {value:?} is not supported", $noun))
            }
        }
    };
}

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

enum_conversions!(Format, vk::Format, FORMATS, "format");
enum_conversions!(Layout, vk::ImageLayout, LAYOUTS, "layout");
usage_conversions!(vk::ImageUsageFlags, IMAGE_USAGES);
usage_conversions!(vk::BufferUsageFlags, BUFFER_USAGES);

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
