//! Formats and image states

#![allow(missing_docs, reason = "the constants' names say it all")]

use ppgraph::{Accesses, Format, LayerFormat, Layout, Result, Stages, State};

use crate::geometry::unless_zero;
use crate::raw::{choose, error, require};

/// How an image stores its texels. The values are VkFormat's, so a Vulkan host passes its own: any that has
/// one plane. OpenGL has those that are named here.
pub type pp_format = u32;
pub const PP_FORMAT_NONE: pp_format = 0;
pub const PP_FORMAT_RGBA8_UNORM: pp_format = 37;
pub const PP_FORMAT_RGBA8_SRGB: pp_format = 43;
pub const PP_FORMAT_BGRA8_UNORM: pp_format = 44;
pub const PP_FORMAT_BGRA8_SRGB: pp_format = 50;
pub const PP_FORMAT_RGBA16_FLOAT: pp_format = 97;
pub const PP_FORMAT_RGB10A2_UNORM: pp_format = 64;
pub const PP_FORMAT_RG11B10_FLOAT: pp_format = 122;
pub const PP_FORMAT_RGB8_UNORM: pp_format = 23;
pub const PP_FORMAT_RGB565_UNORM: pp_format = 4;
pub const PP_FORMAT_R8_UNORM: pp_format = 9;
pub const PP_FORMAT_RG16_FLOAT: pp_format = 83;
pub const PP_FORMAT_R32_FLOAT: pp_format = 100;
pub const PP_FORMAT_DEPTH16: pp_format = 124;
pub const PP_FORMAT_DEPTH24: pp_format = 125;
pub const PP_FORMAT_DEPTH32_FLOAT: pp_format = 126;
pub const PP_FORMAT_DEPTH24_STENCIL8: pp_format = 129;
pub const PP_FORMAT_DEPTH32_FLOAT_STENCIL8: pp_format = 130;
pub const PP_FORMAT_STENCIL8: pp_format = 127;

/// The attachments of a layer: all that a pipeline has to know about where it draws.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct pp_layer_format {
    color: pp_format,
    /// Depth, stencil or both; by default none.
    depth: pp_format,
    /// By default 1.
    samples: u32,
}

/// How an image is laid out. The values are VkImageLayout's, and those of Vulkan 1.1 to 1.3 that have no name here may be
/// given too. With a layout of depth or of stencil alone, the other aspect is taken to be in its match. OpenGL heeds only whether it is undefined.
pub type pp_layout = u32;
pub const PP_LAYOUT_UNDEFINED: pp_layout = 0;
pub const PP_LAYOUT_GENERAL: pp_layout = 1;
pub const PP_LAYOUT_COLOR: pp_layout = 2;
pub const PP_LAYOUT_DEPTH: pp_layout = 3;
pub const PP_LAYOUT_DEPTH_READ: pp_layout = 4;
pub const PP_LAYOUT_SHADER_READ: pp_layout = 5;
pub const PP_LAYOUT_TRANSFER_SOURCE: pp_layout = 6;
pub const PP_LAYOUT_TRANSFER_DESTINATION: pp_layout = 7;
pub const PP_LAYOUT_PRESENT: pp_layout = 1000001002;
/// Not Vulkan's. As an `after` it says that nobody wants the contents, which a state that is left zero never does.
pub const PP_LAYOUT_DISCARDED: pp_layout = 0x7FFF_FFFF;

/// What the host does with an image just before a frame, or just after it. The library makes the barriers between.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct pp_state {
    layout: pp_layout,
    /// VkPipelineStageFlags. By default all that the layout is for. For one that shaders read, or that is undefined
    /// or presented, that is every stage, which chains with any semaphore; naming fewer lets more work overlap.
    stages: u32,
    /// VkAccessFlags. They need `stages`. By default all that the layout allows.
    accesses: u32,
}

const ANY_ACCESS: Accesses = Accesses::MEMORY_READ.union(Accesses::MEMORY_WRITE);

/// Any shader may read an image in `layout`.
const fn readable(layout: Layout) -> State {
    State::new(layout, Stages::ALL_COMMANDS, Accesses::MEMORY_READ)
}

/// Each layout, with what it is usually for.
const STATES: &[(pp_layout, State)] = &[
    (PP_LAYOUT_UNDEFINED, State::UNDEFINED),
    (PP_LAYOUT_GENERAL, State::new(Layout::General, Stages::ALL_COMMANDS, ANY_ACCESS)),
    (PP_LAYOUT_COLOR, State::COLOR),
    (PP_LAYOUT_DEPTH, State::DEPTH),
    (PP_LAYOUT_DEPTH_READ, readable(Layout::DepthRead)),
    (PP_LAYOUT_SHADER_READ, readable(Layout::ShaderRead)),
    (PP_LAYOUT_TRANSFER_SOURCE, State::TRANSFER_SOURCE),
    (PP_LAYOUT_TRANSFER_DESTINATION, State::TRANSFER_DESTINATION),
    (PP_LAYOUT_PRESENT, State::PRESENT),
    (1000117000, State::new(Layout::DepthReadStencilAttachment, Stages::ALL_COMMANDS, ANY_ACCESS)),
    (1000117001, State::new(Layout::DepthAttachmentStencilRead, Stages::ALL_COMMANDS, ANY_ACCESS)),
    (1000241000, State { layout: Layout::DepthOnly, ..State::DEPTH }),
    (1000241001, readable(Layout::DepthOnlyRead)),
    (1000241002, State { layout: Layout::StencilOnly, ..State::DEPTH }),
    (1000241003, readable(Layout::StencilOnlyRead)),
    (1000314000, readable(Layout::ReadOnly)),
    (1000314001, State::new(Layout::Attachment, Stages::ALL_COMMANDS, ANY_ACCESS)),
];

pub(crate) fn format(value: pp_format) -> Result<Format> {
    Format::from_vulkan_value(value).ok_or_else(|| error!(InvalidArgument, "{value} is not a pp_format"))
}

/// None for `PP_FORMAT_NONE`.
pub(crate) fn optional_format(value: pp_format) -> Result<Option<Format>> {
    unless_zero(value).map(format).transpose()
}

/// A count of samples or levels, of which 0 means 1.
pub(crate) fn count<T: TryFrom<u32>>(what: &str, value: u32) -> Result<T> {
    T::try_from(value.max(1)).map_err(|_| error!(InvalidArgument, "no image has {value} {what}"))
}

impl pp_layer_format {
    pub(crate) fn read(self) -> Result<LayerFormat> {
        require!(self.color != PP_FORMAT_NONE, InvalidArgument, "the pp_layer_format has no colour");
        let (color, depth) = (format(self.color)?, optional_format(self.depth)?);
        Ok(LayerFormat { color, depth, samples: count("samples", self.samples)? })
    }

    /// None if it was left zero.
    #[inline]
    pub(crate) fn read_optional(self) -> Result<Option<LayerFormat>> {
        unless_zero(self).map(Self::read).transpose()
    }
}

impl From<LayerFormat> for pp_layer_format {
    fn from(LayerFormat { color, depth, samples }: LayerFormat) -> Self {
        Self {
            color: color.vulkan_value(),
            depth: depth.map_or(PP_FORMAT_NONE, Format::vulkan_value),
            samples: samples.into(),
        }
    }
}

/// Vulkan has more stages than the graph does, and keeps adding them. Waiting for everything covers any.
pub(crate) fn stages(bits: u32) -> Stages {
    Stages::from_bits(bits).unwrap_or(Stages::ALL_COMMANDS)
}

impl pp_state {
    /// As a state to leave an image in.
    pub(crate) fn read(self) -> Result<State> {
        let layout = if self.layout == PP_LAYOUT_DISCARDED { PP_LAYOUT_UNDEFINED } else { self.layout };
        let usual = choose("pp_layout", layout, STATES)?;
        if self.stages == 0 {
            require!(self.accesses == 0, InvalidArgument, "the pp_state has accesses and no stages");
            return Ok(usual);
        }
        // Only the two accesses that stand for all others suit any stage.
        let (stages, accesses) = match Accesses::from_bits(self.accesses) {
            None => (Stages::ALL_COMMANDS, ANY_ACCESS),
            Some(accesses) if !accesses.is_empty() => (stages(self.stages), accesses),
            Some(none) if usual.layout == Layout::Present => (stages(self.stages), none),
            Some(_) if is_read_only(usual.layout) => (stages(self.stages), Accesses::MEMORY_READ),
            Some(_) => (stages(self.stages), ANY_ACCESS),
        };
        Ok(State::new(usual.layout, stages, accesses))
    }

    /// As the state that an image is found in. Reads in it would say that the contents are visible to them already,
    /// which only the host can know.
    pub(crate) fn read_before(self) -> Result<State> {
        let mut state = self.read()?;
        if self.accesses == 0 && state.scope.accesses == Accesses::MEMORY_READ {
            state.scope.accesses = Accesses::empty();
        }
        Ok(state)
    }

    /// As [`Self::read`], but if it was left zero the graph's own default, which keeps the contents.
    pub(crate) fn read_or_default(self) -> Result<State> {
        unless_zero(self).map_or(Ok(State::default()), Self::read)
    }

    pub(crate) fn has_contents(self) -> bool {
        !matches!(self.layout, PP_LAYOUT_UNDEFINED | PP_LAYOUT_DISCARDED)
    }
}

fn is_read_only(layout: Layout) -> bool {
    use Layout::*;
    matches!(layout, ShaderRead | DepthRead | TransferSource | DepthOnlyRead | StencilOnlyRead | ReadOnly)
}

impl From<State> for pp_state {
    fn from(State { layout, scope }: State) -> Self {
        let found = STATES.iter().find(|(_, usual)| usual.layout == layout);
        let layout = found.map_or(PP_LAYOUT_GENERAL, |(value, _)| *value);
        Self { layout, stages: scope.stages.bits(), accesses: scope.accesses.bits() }
    }
}

#[cfg(feature = "vulkan")]
#[test]
fn the_values_are_vulkan_s() {
    use ppgraph::vulkan::ash::vk;
    let lines =
        include_str!("formats.rs").lines().filter_map(|line| line.strip_prefix("pub const PP_FORMAT_"));
    for (name, value) in lines.filter_map(|line| line.split_once(": pp_format = ")).skip(1) {
        let found = format(value.trim_end_matches(';').parse().unwrap()).unwrap();
        assert_eq!(format!("{found:?}").to_uppercase(), name.replace('_', ""));
    }
    for &(value, state) in STATES {
        assert_eq!(vk::ImageLayout::from(state.layout).as_raw() as u32, value);
    }
}
