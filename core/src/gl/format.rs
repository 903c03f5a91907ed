//! Formats in OpenGL's terms, and the format of a framebuffer that the host did not describe.

use glow::HasContext;

use super::api::Api;
use super::state::is_enabled;
use crate::error::{Result, ensure, error};
use crate::format::{Format, LayerFormat};

/// What `glTexImage2D` takes. `sized` is also what a renderbuffer takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct GlFormat {
    pub sized: u32,
    pub channels: u32,
    pub scalar: u32,
}

impl GlFormat {
    /// Fails if the context cannot draw to `format`. The order of channels in memory is GL's own affair.
    pub fn of(api: &Api, format: Format) -> Result<Self> {
        use glow::*;
        const BYTE: u32 = UNSIGNED_BYTE;
        let es2 = api.version.is_es2();
        let half = if es2 { HALF_FLOAT_OES } else { HALF_FLOAT };
        let (sized, channels, scalar) = match format {
            Format::Rgba8Unorm | Format::Bgra8Unorm => (RGBA8, RGBA, BYTE),
            Format::Rgba8Srgb | Format::Bgra8Srgb => {
                (SRGB8_ALPHA8, if es2 { SRGB_ALPHA } else { RGBA }, BYTE)
            }
            Format::Rgba16Float => (RGBA16F, RGBA, half),
            Format::Rgb10A2Unorm => (RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV),
            Format::Rg11B10Float => (R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV),
            Format::Rgb565Unorm if api.version.at_least(41, 20) => (RGB565, RGB, UNSIGNED_SHORT_5_6_5),
            Format::Rgb565Unorm | Format::Rgb8Unorm => (RGB8, RGB, BYTE),
            Format::R8Unorm => (R8, RED, BYTE),
            Format::Rg16Float => (RG16F, RG, half),
            Format::R32Float => (R32F, RED, FLOAT),
            Format::Depth16 => (DEPTH_COMPONENT16, DEPTH_COMPONENT, UNSIGNED_SHORT),
            Format::Depth24 => (DEPTH_COMPONENT24, DEPTH_COMPONENT, UNSIGNED_INT),
            Format::Depth32Float => (DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT),
            Format::Depth24Stencil8 => (DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8),
            Format::Depth32FloatStencil8 => {
                (DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV)
            }
            Format::Stencil8 => (STENCIL_INDEX8, STENCIL_INDEX, BYTE),
            _ => return Err(error!(Unsupported, "the OpenGL backend has no images in {format:?}")),
        };
        ensure!(
            is_drawable(api, format),
            Unsupported,
            "this {} context cannot draw to {format:?}",
            api.version
        );
        Ok(Self { sized, channels, scalar })
    }
}

pub(super) fn is_drawable(api: &Api, format: Format) -> bool {
    const FLOAT: &str = "GL_EXT_color_buffer_float";
    const HALF_FLOAT: &str = "GL_EXT_color_buffer_half_float";
    let (desktop, es, extensions): (_, _, &[&str]) = match format {
        Format::Rgba8Srgb | Format::Bgra8Srgb => (21, 30, &["GL_EXT_sRGB"]),
        Format::Rgba16Float => (30, 32, &["GL_ARB_texture_float", FLOAT, HALF_FLOAT]),
        Format::Rg16Float => (30, 32, &["GL_ARB_texture_rg", FLOAT, HALF_FLOAT]),
        Format::Rg11B10Float => (30, 32, &["GL_EXT_packed_float", FLOAT]),
        Format::R32Float => (30, 32, &["GL_ARB_texture_rg", FLOAT]),
        Format::Rgb10A2Unorm => (21, 30, &[]),
        Format::R8Unorm => (30, 30, &["GL_ARB_texture_rg", "GL_EXT_texture_rg"]),
        Format::Depth24 => (21, 30, &["GL_OES_depth24"]),
        Format::Depth24Stencil8 => (21, 30, &["GL_OES_packed_depth_stencil"]),
        Format::Depth32Float | Format::Depth32FloatStencil8 => (30, 30, &["GL_ARB_depth_buffer_float"]),
        _ => return format as u8 <= Format::Stencil8 as u8,
    };
    // In ES 2.0, being able to draw to a format does not mean that a texture can have it.
    let has_texture = !api.version.is_es2()
        || match format {
            Format::Rgba16Float => api.offers("GL_OES_texture_half_float"),
            Format::Rg16Float => is_drawable(api, Format::Rgba16Float) && is_drawable(api, Format::R8Unorm),
            Format::Rg11B10Float | Format::R32Float => false,
            _ => true,
        };
    has_texture
        && (api.version.at_least(desktop, es) || extensions.iter().any(|extension| api.offers(extension)))
}

/// Whether RGBA16F can be drawn to, and filtered by the context itself.
pub(super) fn has_half_float_layers(api: &Api) -> bool {
    api.has.filtered_float_bits >= 16 && is_drawable(api, Format::Rgba16Float)
}

/// The bits of each channel if they are half or full floats, and otherwise 0.
pub(super) fn float_bits(format: Format) -> u8 {
    match format {
        Format::R32Float => 32,
        Format::Rgba16Float | Format::Rg16Float => 16,
        _ => 0,
    }
}

/// [`float_bits`], from the bits of red. No other colour that ES has is as wide as a half float, or if it is, no
/// harm comes of taking it for one.
pub(super) fn float_bits_of_red(bits: i32) -> u8 {
    if bits >= 16 { bits.min(32) as u8 } else { 0 }
}

/// A property of an attachment of the framebuffer that is bound for drawing.
pub(super) fn of_attachment(api: &Api, point: u32, property: u32) -> i32 {
    // SAFETY: the context is current.
    unsafe { api.get_framebuffer_attachment_parameter_i32(glow::FRAMEBUFFER, point, property) }
}

/// The colour format of the framebuffer that is bound in an ES context, if [`Format`] has no name for it.
pub(super) fn unnamed_of_bound_framebuffer(api: &Api) -> Option<GlFormat> {
    let (sized, scalar) = match [glow::RED_BITS, glow::ALPHA_BITS].map(|name| api.integer(name)) {
        [4, 4] => (glow::RGBA4, glow::UNSIGNED_SHORT_4_4_4_4),
        [5, 1] => (glow::RGB5_A1, glow::UNSIGNED_SHORT_5_5_5_1),
        [32, 32] => (glow::RGBA32F, glow::FLOAT),
        _ => return None,
    };
    Some(GlFormat { sized, channels: glow::RGBA, scalar })
}

/// Whether an image of `format` can be a texture.
pub(super) fn is_sampleable(api: &Api, format: Format) -> bool {
    match format {
        Format::Stencil8 => false,
        _ => format.is_color() || !api.version.is_es2() || api.offers("GL_OES_depth_texture"),
    }
}

pub(super) fn is_srgb(format: Format) -> bool {
    matches!(format, Format::Rgba8Srgb | Format::Bgra8Srgb)
}

/// The attachment points of a framebuffer object that an image of `format` fills.
pub(super) fn attachment_points(format: Format) -> &'static [u32] {
    match (format.has_depth(), format.has_stencil()) {
        (false, false) => &[glow::COLOR_ATTACHMENT0],
        (true, false) => &[glow::DEPTH_ATTACHMENT],
        (false, true) => &[glow::STENCIL_ATTACHMENT],
        (true, true) => &[glow::DEPTH_ATTACHMENT, glow::STENCIL_ATTACHMENT],
    }
}

/// What GL tells of a framebuffer's attachments.
#[derive(Clone, Copy, Default)]
struct Bits {
    red: i32,
    alpha: i32,
    depth: i32,
    stencil: i32,
    float: bool,
    srgb: bool,
}

/// The format of the framebuffer `name`, which is bound for drawing, and the [`float_bits`] that it really has.
pub(super) fn of_bound_framebuffer(api: &Api, name: u32) -> Result<(LayerFormat, u8)> {
    // SAFETY: the context is current.
    let status = unsafe { api.check_framebuffer_status(glow::FRAMEBUFFER) };
    ensure!(
        status == glow::FRAMEBUFFER_COMPLETE,
        InvalidArgument,
        "framebuffer {name} is not complete: its status is {status:#06x}"
    );
    let bits = bits(api, name);
    let color = match bits {
        Bits { float: true, alpha: 0, red: 11, .. } => Format::Rg11B10Float,
        Bits { float: true, .. } => Format::Rgba16Float,
        Bits { srgb: true, .. } => Format::Rgba8Srgb,
        Bits { alpha: 0, red: ..=5, .. } => Format::Rgb565Unorm,
        Bits { alpha: 0, .. } => Format::Rgb8Unorm,
        Bits { red: 10, .. } => Format::Rgb10A2Unorm,
        _ => Format::Rgba8Unorm,
    };
    let depth = match (bits.depth, bits.stencil) {
        (0, 0) => None,
        (0, _) => Some(Format::Stencil8),
        (32.., 0) if is_drawable(api, Format::Depth32Float) => Some(Format::Depth32Float),
        (17.., 0) if is_drawable(api, Format::Depth24) => Some(Format::Depth24),
        (_, 0) => Some(Format::Depth16),
        _ => Some(Format::Depth24Stencil8),
    };
    let samples = api.integer(glow::SAMPLES).clamp(1, 255) as u8;
    Ok((LayerFormat { color, depth, samples }, float_bits_of_red(bits.red)))
}

fn bits(api: &Api, name: u32) -> Bits {
    let ask = |point, property| of_attachment(api, point, property);
    let [color, depth, stencil] = match name {
        1.. => [glow::COLOR_ATTACHMENT0, glow::DEPTH_ATTACHMENT, glow::STENCIL_ATTACHMENT],
        0 if api.version.es => [glow::BACK, glow::DEPTH, glow::STENCIL],
        0 if api.integer(glow::DOUBLEBUFFER) != 0 => [glow::BACK_LEFT, glow::DEPTH, glow::STENCIL],
        0 => [glow::FRONT_LEFT, glow::DEPTH, glow::STENCIL],
    };
    // An empty attachment point has no other property.
    let attached = |point| ask(point, glow::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != glow::NONE as i32;
    let modern = api.version.at_least(30, 30);
    // Before version 3, only framebuffer objects answer, and only through extensions.
    let has_color = (modern || name != 0) && attached(color);
    let mut bits = if api.version.es || api.has.fixed_function {
        let [red, alpha, depth, stencil] =
            [glow::RED_BITS, glow::ALPHA_BITS, glow::DEPTH_BITS, glow::STENCIL_BITS]
                .map(|name| api.integer(name));
        Bits { red, alpha, depth, stencil, ..Bits::default() }
    } else {
        let size = |present: bool, point, property| if present { ask(point, property) } else { 0 };
        Bits {
            red: size(has_color, color, glow::FRAMEBUFFER_ATTACHMENT_RED_SIZE),
            alpha: size(has_color, color, glow::FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE),
            depth: size(attached(depth), depth, glow::FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE),
            stencil: size(attached(stencil), stencil, glow::FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE),
            ..Bits::default()
        }
    };
    bits.float = bits.red > 10;
    // Drivers call many windows sRGB, and encode only for a host that switches it on.
    let encodes =
        || if api.has.srgb_switch { is_enabled(api, glow::FRAMEBUFFER_SRGB) } else { api.version.es };
    bits.srgb = has_color
        && is_drawable(api, Format::Rgba8Srgb)
        && encodes()
        && ask(color, glow::FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == glow::SRGB as i32;
    bits
}
