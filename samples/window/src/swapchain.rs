//! The swapchain, whose images the library knows by handles.

use anyhow::Result;
use ash::{khr, vk};
use ppgraph::vulkan::ImageInfo;
use ppgraph::{Context, ImageDesc, Usage};

use crate::device::Device;

const OUT_OF_DATE: vk::Result = vk::Result::ERROR_OUT_OF_DATE_KHR;

#[derive(Clone, Copy)]
pub struct SwapchainImage {
    pub handle: ppgraph::Image,
    /// Presenting waits for it.
    pub drawn: vk::Semaphore,
    index: u32,
}

pub struct Swapchain {
    /// It must be renewed before the next frame.
    pub is_stale: bool,
    /// That of its images.
    pub size: [u32; 2],
    /// The pre-rotation: how many quarter turns clockwise the picture must have in them.
    pub turns: usize,
    raw: vk::SwapchainKHR,
    images: Vec<SwapchainImage>,
    swapchains: khr::swapchain::Device,
    device: ash::Device,
}

impl Swapchain {
    pub fn new(device: &Device) -> Self {
        let (swapchains, device) =
            (khr::swapchain::Device::new(&device.instance, &device.raw), device.raw.clone());
        Self {
            is_stale: true,
            size: [0; 2],
            turns: 0,
            raw: Default::default(),
            images: Vec::new(),
            swapchains,
            device,
        }
    }

    /// Makes it anew, for the window as it is now. Returns false if the window has no area.
    pub fn renew(&mut self, device: &Device, context: &mut Context) -> Result<bool> {
        use vk::{CompositeAlphaFlagsKHR as Alpha, SurfaceTransformFlagsKHR as Transform};
        // SAFETY: nothing is destroyed before the wait, and the library lets go of the old images first.
        unsafe {
            self.device.device_wait_idle()?;
            let surface =
                device.surfaces.get_physical_device_surface_capabilities(device.physical, device.surface)?;
            self.size = match surface.current_extent {
                vk::Extent2D { width: u32::MAX, .. } => device.window.inner_size().into(),
                vk::Extent2D { width, height } => [width, height],
            };
            if self.size.contains(&0) {
                return Ok(false);
            }
            // Drawing in the display's own orientation saves a phone from turning every frame.
            let transforms =
                [Transform::IDENTITY, Transform::ROTATE_90, Transform::ROTATE_180, Transform::ROTATE_270];
            self.turns = transforms.iter().position(|it| *it == surface.current_transform).unwrap_or(0);
            self.size.rotate_left(self.turns % 2);

            let [width, height] = self.size;
            let most = if surface.max_image_count == 0 { u32::MAX } else { surface.max_image_count };
            let opaque = surface.supported_composite_alpha.contains(Alpha::OPAQUE);
            let info = vk::SwapchainCreateInfoKHR::default()
                .surface(device.surface)
                .min_image_count(most.min(surface.min_image_count + 1))
                .image_format(device.format.into())
                .image_extent(vk::Extent2D { width, height })
                .image_array_layers(1)
                .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
                .pre_transform(transforms[self.turns])
                .composite_alpha(if opaque { Alpha::OPAQUE } else { Alpha::INHERIT })
                .present_mode(vk::PresentModeKHR::FIFO)
                .clipped(true)
                .old_swapchain(self.raw);
            let new = self.swapchains.create_swapchain(&info, None)?;
            self.images.iter().try_for_each(|image| context.release_image(image.handle))?;
            context.retire(context.frame_number());
            self.destroy();
            self.raw = new;

            let desc = ImageDesc::new(width, height, device.format);
            for (index, image) in (0..).zip(self.swapchains.get_swapchain_images(new)?) {
                let info = ImageInfo::new(image, desc, Usage::COLOR);
                let handle = context.import_vulkan_image(&info)?;
                let drawn = self.device.create_semaphore(&Default::default(), None)?;
                self.images.push(SwapchainImage { handle, drawn, index });
            }
        }
        self.is_stale = false;
        Ok(true)
    }

    /// Returns none if the swapchain no longer suits the window.
    ///
    /// # Safety
    ///
    /// The swapchain is not stale, and `acquired` is not in use.
    pub unsafe fn acquire(&mut self, acquired: vk::Semaphore) -> Result<Option<SwapchainImage>> {
        // SAFETY: the caller's promise.
        let result =
            unsafe { self.swapchains.acquire_next_image(self.raw, u64::MAX, acquired, vk::Fence::null()) };
        self.is_stale = result == Err(OUT_OF_DATE);
        Ok(if self.is_stale { None } else { Some(self.images[result?.0 as usize]) })
    }

    /// # Safety
    ///
    /// A submission leaves `image` ready to present, and signals its semaphore.
    pub unsafe fn present(&mut self, device: &Device, image: SwapchainImage) -> Result<()> {
        let (waits, swapchains, indices) = ([image.drawn], [self.raw], [image.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the caller's promise.
        let suboptimal = unsafe { self.swapchains.queue_present(device.queue, &info) };
        // Being suboptimal is how Android says that the phone was turned.
        self.is_stale = suboptimal == Err(OUT_OF_DATE) || suboptimal?;
        Ok(())
    }

    fn destroy(&mut self) {
        // SAFETY: its callers have waited for the GPU.
        unsafe {
            self.images.drain(..).for_each(|image| self.device.destroy_semaphore(image.drawn, None));
            self.swapchains.destroy_swapchain(std::mem::take(&mut self.raw), None);
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.destroy();
    }
}
