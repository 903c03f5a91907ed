//! The host's textures and framebuffers, as images.

use std::num::NonZeroU32;

use glow::HasContext;

use super::images::{Image, Storage};
use super::state::{HostState, bind_framebuffers, keeping_framebuffers};
use super::{FramebufferInfo, Gl, TextureInfo, format};
use crate::draw::ImageKey;
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::graph::{ImageDesc, Usage};

/// The images that stand for one framebuffer.
pub(crate) struct FramebufferKeys {
    pub color: ImageKey,
    pub depth: Option<ImageKey>,
    /// Only if it is multisampled. It takes no memory, and resolving into it does nothing.
    pub resolve: Option<ImageKey>,
}

impl Gl {
    pub(crate) fn import_texture(&mut self, info: &TextureInfo) -> Result<ImageKey> {
        let image = self.texture(info)?;
        Ok(self.images.import(image))
    }

    /// Makes an imported texture's key stand for another texture.
    pub(crate) fn replace_texture(&mut self, key: ImageKey, info: &TextureInfo) -> Result<()> {
        let new = self.texture(info)?;
        let old =
            self.images.get_mut(key).filter(|old| !old.owned && old.usage == new.usage).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "only an imported texture can be replaced, colour by colour and depth by depth"
                )
            })?;
        *old = new;
        self.framebuffers.detach(&self.api, key);
        Ok(())
    }

    fn texture(&mut self, info: &TextureInfo) -> Result<Image> {
        let [width, height] = info.size;
        let name =
            NonZeroU32::new(info.name).ok_or_else(|| error!(InvalidArgument, "0 is not a texture's name"))?;
        ensure!(width > 0 && height > 0, InvalidArgument, "a texture of {width}x{height} is empty");
        let attachment = if info.format.is_color() { Usage::COLOR } else { Usage::DEPTH };
        let usage = attachment | Usage::SAMPLED | Usage::TRANSFER_SOURCE | Usage::TRANSFER_DESTINATION;
        let mut image =
            Image::of_host(ImageDesc::new(width, height, info.format), usage, Storage::Texture(name));
        // Any colour may be described as RGBA8, so where it matters GL is asked.
        if info.format.is_color() && self.api.has.texture_float_bits > self.api.has.filtered_float_bits {
            image.float_bits = image.float_bits.max(self.texture_float_bits(name)?);
        }
        Ok(image)
    }

    /// The [`format::float_bits`] of a texture in an ES context, or 32 if it might have them.
    fn texture_float_bits(&mut self, texture: NonZeroU32) -> Result<u8> {
        let api = &self.api;
        let ask = |property| format::of_attachment(api, glow::COLOR_ATTACHMENT0, property);
        let red = match api.version.number {
            31.. => {
                let mut state = HostState::default();
                state.edit_texture(api, 0, texture.get());
                // SAFETY: the context is current and has the call, and the texture is bound.
                let red =
                    unsafe { api.get_tex_level_parameter_i32(glow::TEXTURE_2D, 0, glow::TEXTURE_RED_SIZE) };
                state.give_back(api);
                red
            }
            30 => self
                .framebuffers
                .with_attached(api, texture, || ask(glow::FRAMEBUFFER_ATTACHMENT_RED_SIZE))?,
            _ => self.framebuffers.with_attached(api, texture, || {
                // SAFETY: the context is current.
                if unsafe { api.check_framebuffer_status(glow::FRAMEBUFFER) } == glow::FRAMEBUFFER_COMPLETE {
                    return api.integer(glow::RED_BITS);
                }
                let is_fixed_point = api.offers("GL_EXT_color_buffer_half_float")
                    && ask(glow::FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) != glow::FLOAT as i32;
                if is_fixed_point { 8 } else { 32 }
            })?,
        };
        Ok(format::float_bits_of_red(red))
    }

    pub(crate) fn import_framebuffer(&mut self, info: &FramebufferInfo) -> Result<FramebufferKeys> {
        let [width, height] = info.size;
        ensure!(width > 0 && height > 0, InvalidArgument, "a framebuffer of {width}x{height} is empty");
        let (LayerFormat { color, depth, samples }, float_bits) = match info.format {
            Some(format) => (format, format::float_bits(format.color)),
            None => self.framebuffer_format(info.name)?,
        };
        ensure!(
            color.is_color() && depth.is_none_or(|depth| !depth.is_color()) && samples > 0,
            InvalidArgument,
            "a framebuffer cannot have colour {color:?}, depth {depth:?} and {samples} samples"
        );
        let storage = Storage::Framebuffer { name: info.name, multisampled: samples > 1 };
        // ES 2.0 makes no multisampled layers, so there only copies know of the host's samples.
        let samples = if self.api.version.is_es2() { 1 } else { samples };
        let mut import = |format, samples, usage| {
            let desc = ImageDesc { samples, ..ImageDesc::new(width, height, format) };
            self.images.import(Image { float_bits, ..Image::of_host(desc, usage, storage) })
        };
        let color_usage = Usage::COLOR | Usage::TRANSFER_SOURCE;
        Ok(FramebufferKeys {
            color: import(color, samples, color_usage),
            depth: depth.map(|depth| import(depth, samples, Usage::DEPTH)),
            resolve: (samples > 1).then(|| import(color, 1, color_usage)),
        })
    }

    fn framebuffer_format(&self, name: Option<u32>) -> Result<(LayerFormat, u8)> {
        let api = &self.api;
        let bound = api.integer(glow::DRAW_FRAMEBUFFER_BINDING) as u32;
        match name.filter(|&name| name != bound) {
            None => format::of_bound_framebuffer(api, bound),
            Some(name) => keeping_framebuffers(api, || {
                bind_framebuffers(api, [name; 2]);
                format::of_bound_framebuffer(api, name)
            }),
        }
    }
}
