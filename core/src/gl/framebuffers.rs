//! Framebuffer objects, one for each pair of attachments. Each goes when one of its images does.

use std::num::NonZeroU32;

use foldhash::HashMap;
use glow::HasContext;

use super::api::Api;
use super::format::attachment_points;
use super::images::{Image, Images, Storage, no_name};
use super::state::keeping_framebuffers;
use crate::draw::ImageKey;
use crate::error::{Result, ensure, error};

#[derive(Default)]
pub(super) struct Framebuffers {
    objects: HashMap<(ImageKey, Option<ImageKey>), glow::NativeFramebuffer>,
    /// The one that the frame began on.
    pub found: u32,
    /// Has no attachment, but while a texture is being looked at.
    scratch: Option<glow::NativeFramebuffer>,
}

impl Framebuffers {
    /// The name of a framebuffer with these attachments.
    pub fn get(
        &mut self,
        api: &Api,
        images: &Images,
        color: ImageKey,
        depth: Option<ImageKey>,
    ) -> Result<u32> {
        let color_image = images.get(color)?;
        let depth_image = depth.map(|key| images.get(key)).transpose()?;
        let is_hosts = |image: &Image| matches!(image.storage, Storage::Framebuffer { .. });
        if let Some(depth) = depth_image
            && (is_hosts(color_image) || is_hosts(depth))
        {
            ensure!(
                depth.storage == color_image.storage,
                Unsupported,
                "OpenGL cannot mix the attachments of an imported framebuffer with other images"
            );
        }
        if let Storage::Framebuffer { name, .. } = color_image.storage {
            return Ok(name.unwrap_or(self.found));
        }
        if let Some(object) = self.objects.get(&(color, depth)) {
            return Ok(object.0.get());
        }
        let object = keeping_framebuffers(api, || create(api, color_image, depth_image))?;
        self.objects.insert((color, depth), object);
        Ok(object.0.get())
    }

    /// Runs `ask` while a framebuffer is bound that has a texture for its colour. It need not be complete.
    pub fn with_attached<T>(&mut self, api: &Api, texture: NonZeroU32, ask: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: the context is current, the texture is alive, and the framebuffer is the library's.
        unsafe {
            if self.scratch.is_none() {
                self.scratch = Some(api.create_framebuffer().map_err(no_name)?);
            }
            let attach = |texture| {
                api.framebuffer_texture_2d(
                    glow::FRAMEBUFFER,
                    glow::COLOR_ATTACHMENT0,
                    glow::TEXTURE_2D,
                    texture,
                    0,
                );
            };
            Ok(keeping_framebuffers(api, || {
                api.bind_framebuffer(glow::FRAMEBUFFER, self.scratch);
                attach(Some(glow::NativeTexture(texture)));
                let answer = ask();
                attach(None);
                answer
            }))
        }
    }

    /// Deletes the one that goes with no image.
    pub fn trim(&mut self, api: &Api) {
        // SAFETY: the context is current, and the object is the library's.
        self.scratch.take().into_iter().for_each(|object| unsafe { api.delete_framebuffer(object) });
    }

    /// Deletes those that hold an image.
    pub fn detach(&mut self, api: &Api, image: ImageKey) {
        for (_, object) in
            self.objects.extract_if(|&(color, depth), _| color == image || depth == Some(image))
        {
            // SAFETY: the context is current, and the object is the library's.
            unsafe { api.delete_framebuffer(object) };
        }
    }
}

#[cold]
fn create(api: &Api, color: &Image, depth: Option<&Image>) -> Result<glow::NativeFramebuffer> {
    const TARGET: u32 = glow::FRAMEBUFFER;
    // SAFETY: the context is current, and the images are alive.
    unsafe {
        let object = api.create_framebuffer().map_err(no_name)?;
        api.bind_framebuffer(TARGET, Some(object));
        for image in std::iter::once(color).chain(depth) {
            for &point in attachment_points(image.desc.format) {
                match image.storage {
                    Storage::Texture(name) => {
                        let texture = Some(glow::NativeTexture(name));
                        api.framebuffer_texture_2d(TARGET, point, glow::TEXTURE_2D, texture, 0);
                    }
                    Storage::Renderbuffer(name) => {
                        let renderbuffer = Some(glow::NativeRenderbuffer(name));
                        api.framebuffer_renderbuffer(TARGET, point, glow::RENDERBUFFER, renderbuffer);
                    }
                    Storage::Framebuffer { .. } | Storage::Lost => {}
                }
            }
        }
        let status = api.check_framebuffer_status(TARGET);
        if status == glow::FRAMEBUFFER_COMPLETE {
            return Ok(object);
        }
        api.delete_framebuffer(object);
        let (desc, depth) = (color.desc, depth.map(|image| image.desc.format));
        Err(error!(
            Unsupported,
            "this {} context cannot draw to {}x{} of {:?} with depth {depth:?} and {} samples, or is out of \
             memory: the framebuffer's status is {status:#06x}",
            api.version,
            desc.width,
            desc.height,
            desc.format,
            desc.samples
        ))
    }
}
