//! The host's textures and framebuffers, as images.

use std::num::NonZeroU32;

use super::images::Storage;
use super::state::{bind_framebuffers, keeping_framebuffers};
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
        let (desc, storage) = texture(info)?;
        let attachment = if info.format.is_color() { Usage::COLOR } else { Usage::DEPTH };
        let usage = attachment | Usage::SAMPLED | Usage::TRANSFER_SOURCE | Usage::TRANSFER_DESTINATION;
        Ok(self.images.import(desc, usage, storage))
    }

    /// Makes an imported texture's key stand for another texture.
    pub(crate) fn replace_texture(&mut self, key: ImageKey, info: &TextureInfo) -> Result<()> {
        let (desc, storage) = texture(info)?;
        let old =
            self.images.get_mut(key).filter(|image| !image.owned && image.usage.contains(Usage::SAMPLED));
        ensure!(
            old.is_some_and(|old| old.desc.format.is_color() == desc.format.is_color()),
            InvalidArgument,
            "only an imported texture can be replaced, colour by colour and depth by depth"
        );
        self.framebuffers.detach(&self.api, key);
        self.images.replace(key, desc, storage);
        Ok(())
    }

    pub(crate) fn import_framebuffer(&mut self, info: &FramebufferInfo) -> Result<FramebufferKeys> {
        let [width, height] = info.size;
        ensure!(width > 0 && height > 0, InvalidArgument, "a framebuffer of {width}x{height} is empty");
        let LayerFormat { color, depth, samples } = match info.format {
            Some(format) => format,
            None => self.framebuffer_format(info.name)?,
        };
        ensure!(
            color.is_color() && depth.is_none_or(|depth| !depth.is_color()) && samples > 0,
            InvalidArgument,
            "a framebuffer cannot have colour {color:?}, depth {depth:?} and {samples} samples"
        );
        // ES 2.0 makes no multisampled layers, and resolves the host's samples unasked.
        let samples = if self.api.has.blit { samples } else { 1 };
        let storage = Storage::Framebuffer { name: info.name, multisampled: samples > 1 };
        let mut import = |format, samples, usage| {
            self.images.import(ImageDesc { samples, ..ImageDesc::new(width, height, format) }, usage, storage)
        };
        let color_usage = Usage::COLOR | Usage::TRANSFER_SOURCE;
        Ok(FramebufferKeys {
            color: import(color, samples, color_usage),
            depth: depth.map(|depth| import(depth, samples, Usage::DEPTH)),
            resolve: (samples > 1).then(|| import(color, 1, color_usage)),
        })
    }

    fn framebuffer_format(&self, name: Option<u32>) -> Result<LayerFormat> {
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

fn texture(info: &TextureInfo) -> Result<(ImageDesc, Storage)> {
    let [width, height] = info.size;
    let name =
        NonZeroU32::new(info.name).ok_or_else(|| error!(InvalidArgument, "0 is not a texture's name"))?;
    ensure!(width > 0 && height > 0, InvalidArgument, "a texture of {width}x{height} is empty");
    Ok((ImageDesc::new(width, height, info.format), Storage::Texture(name)))
}
