//! A context on a Vulkan device.

#![allow(unsafe_code)]

use ash::vk;

use super::api::Context;
use super::mode::Buffer;
use super::options::Options;
use crate::error::Result;
use crate::format::LayerFormat;
use crate::picture::Image;
use crate::vulkan::{BufferInfo, DeviceInfo, ImageInfo, VulkanBackend};

impl Context {
    /// Makes a context on a host's device, or on a [`crate::vulkan::Headless`] one.
    ///
    /// # Safety
    ///
    /// `info` is true, and its objects outlive the context. The context's frames are submitted to one queue of
    /// that family, in the order of recording. The GPU has finished a frame by the time it is retired, and all
    /// of them by the time the context is dropped.
    pub unsafe fn vulkan(info: &DeviceInfo<'_>, options: &Options) -> Result<Self> {
        // SAFETY: the caller's promise.
        let backend = unsafe { VulkanBackend::new(info, options.diagnostics())? };
        Ok(Self::new(Box::new(backend), options))
    }

    /// Imports an image of the host's, to draw to or to sample. Do it once, and not every frame.
    ///
    /// # Safety
    ///
    /// `info` is true of an image on the context's device. The image and its view live until the context is
    /// dropped, or until [`Context::release_image`] and the retiring of the frames before that.
    pub unsafe fn import_vulkan_image(&mut self, info: &ImageInfo) -> Result<Image> {
        // SAFETY: the caller's promise.
        let key = unsafe { self.engine.backend::<VulkanBackend>()?.import_image(info)? };
        Ok(self.engine.store.handle(key))
    }

    /// Imports a buffer, for graphs to use.
    ///
    /// # Safety
    ///
    /// `info` is true, and the buffer lives until it is released and the frames up to then are retired.
    pub unsafe fn import_vulkan_buffer(&mut self, info: &BufferInfo) -> Result<Buffer> {
        // SAFETY: the caller's promise is the same.
        let key = unsafe { self.engine.backend::<VulkanBackend>()?.import_buffer(info) }?;
        Ok(Buffer { key, owner: self.engine.store.owner })
    }

    /// Ends the life of a handle. A graph that has imported the buffer, and is not yet recorded, will fail.
    pub fn release_buffer(&mut self, buffer: Buffer) -> Result<()> {
        buffer.describe(&mut self.engine)?;
        self.engine.backend::<VulkanBackend>()?.release_buffer(buffer.key);
        Ok(())
    }

    /// A render pass that all layers of `format` are compatible with, for making pipelines. It is the context's,
    /// and lives as long. Under dynamic rendering, make pipelines from the format alone.
    pub fn vulkan_render_pass(&mut self, format: LayerFormat) -> Result<vk::RenderPass> {
        self.engine.backend::<VulkanBackend>()?.layer_pass(format)
    }
}
