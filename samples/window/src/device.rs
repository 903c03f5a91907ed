//! A Vulkan 1.1 device that can present to a window.

use anyhow::{Context, Result};
use ash::{khr, vk};
use ppgraph::Format;
use ppgraph::vulkan::DeviceInfo;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

pub struct Device {
    pub raw: ash::Device,
    pub queue: vk::Queue,
    pub queue_family: u32,
    pub physical: vk::PhysicalDevice,
    pub surface: vk::SurfaceKHR,
    /// The surface's.
    pub format: Format,
    pub surfaces: khr::surface::Instance,
    pub instance: ash::Instance,
    pub window: Window,
    entry: ash::Entry,
}

fn offers(extensions: &[vk::ExtensionProperties], name: &std::ffi::CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

impl Device {
    pub fn new(window: Window) -> Result<Self> {
        let (display, handle) = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
        // SAFETY: the descriptions are complete, and the window outlives its surface.
        unsafe {
            let entry = ash::Entry::load().context("there is no Vulkan loader")?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let mut extensions = ash_window::enumerate_required_extensions(display)?.to_vec();
            let mut info = vk::InstanceCreateInfo::default().application_info(&application);
            // The loader shows a driver that is not wholly conformant, such as MoltenVK, only to those who ask.
            if offers(
                &entry.enumerate_instance_extension_properties(None)?,
                khr::portability_enumeration::NAME,
            ) {
                extensions.push(khr::portability_enumeration::NAME.as_ptr());
                info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
            }
            let info = info.enabled_extension_names(&extensions);
            let instance =
                entry.create_instance(&info, None).context("there is no Vulkan driver for this window")?;
            let surface = ash_window::create_surface(&entry, &instance, display, handle, None)?;
            let surfaces = khr::surface::Instance::new(&entry, &instance);

            let mut usable = Vec::new();
            for physical in instance.enumerate_physical_devices()? {
                let properties = instance.get_physical_device_properties(physical);
                for (index, family) in
                    (0..).zip(instance.get_physical_device_queue_family_properties(physical))
                {
                    if properties.api_version >= vk::API_VERSION_1_1
                        && family.queue_flags.contains(vk::QueueFlags::GRAPHICS)
                        && surfaces.get_physical_device_surface_support(physical, index, surface)?
                    {
                        usable.push((properties.device_type == vk::PhysicalDeviceType::CPU, physical, index));
                    }
                }
            }
            let best = usable.into_iter().min_by_key(|(is_software, ..)| *is_software);
            let (_, physical, queue_family) = best.context("no Vulkan 1.1 device can draw to this window")?;

            let offered = surfaces.get_physical_device_surface_formats(physical, surface)?;
            let is_offered = |&format: &Format| offered.iter().any(|offer| offer.format == format.into());
            let format = [Format::Bgra8Unorm, Format::Rgba8Unorm].into_iter().find(is_offered);
            let format = format.context("the window has no 8-bit format")?;

            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            let mut extensions = vec![khr::swapchain::NAME.as_ptr()];
            if offers(
                &instance.enumerate_device_extension_properties(physical)?,
                khr::portability_subset::NAME,
            ) {
                extensions.push(khr::portability_subset::NAME.as_ptr());
            }
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let raw = instance.create_device(physical, &info, None)?;
            let queue = raw.get_device_queue(queue_family, 0);
            Ok(Self {
                raw,
                queue,
                queue_family,
                physical,
                surface,
                format,
                surfaces,
                instance,
                window,
                entry,
            })
        }
    }

    /// What the library needs to run on it.
    pub fn info(&self) -> DeviceInfo<'static> {
        let loader = self.entry.static_fn().get_instance_proc_addr;
        DeviceInfo::new(loader, self.instance.handle(), self.physical, self.raw.handle(), self.queue_family)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: all that was made on the device is gone.
        unsafe {
            self.raw.destroy_device(None);
            self.surfaces.destroy_surface(self.surface, None);
            self.instance.destroy_instance(None);
        }
    }
}
