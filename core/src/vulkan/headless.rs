//! A Vulkan device with no window, for tools and tests.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use ash::{ext, khr, vk};

use super::convert::failed;
use super::{DeviceInfo, Rendering};
use crate::error::{Result, ensure, error};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const NO_DRIVER: &str = "no driver has Vulkan 1.1 with a graphics queue; on Debian and Ubuntu, \
                         mesa-vulkan-drivers has one that needs no GPU";
/// `VK_KHR_dynamic_rendering`, with what it needs on Vulkan 1.1.
const DYNAMIC_RENDERING: [&CStr; 3] =
    [khr::dynamic_rendering::NAME, khr::depth_stencil_resolve::NAME, khr::create_renderpass2::NAME];
/// Those behind [`HeadlessOptions::graph_features`].
const GRAPH_EXTENSIONS: [&CStr; 6] = [
    khr::dynamic_rendering::NAME,
    khr::create_renderpass2::NAME,
    khr::depth_stencil_resolve::NAME,
    khr::buffer_device_address::NAME,
    khr::separate_depth_stencil_layouts::NAME,
    khr::synchronization2::NAME,
];
/// A fault that recurs every frame must not fill the memory.
const MAX_FINDINGS: usize = 100;

/// How to make a [`Headless`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeadlessOptions {
    /// Run the Khronos validation layer, with its synchronization checks. It must be installed.
    ///
    /// Older layers, such as Debian 12's 1.3.239, keep all of a process's instances and devices in one table with no
    /// lock, and every call reads it. So while such a device is made or dropped, no other thread may be using one.
    pub validate: bool,
    /// Enable dynamic rendering, and tell contexts to use it.
    pub dynamic_rendering: bool,
    /// Enable what graphs may ask for, as far as the device has it: multiview, depth resolve, buffers' addresses, the layouts
    /// of Vulkan 1.2 and 1.3, and every feature of Vulkan 1.0 but robust access.
    pub graph_features: bool,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// A Vulkan 1.1 instance, device and graphics queue: on the best GPU, or else on a software driver.
///
/// Whatever was made on the device must be dropped before it is.
pub struct Headless {
    device: ash::Device,
    physical_device: vk::PhysicalDevice,
    queue: vk::Queue,
    queue_family: u32,
    dynamic_rendering: bool,
    has_addresses: bool,
    instance: Instance,
}

impl Headless {
    /// Loads Vulkan and makes the device.
    pub fn new(options: HeadlessOptions) -> Result<Self> {
        let instance = Instance::new(options.validate)?;
        let extensions: &[&CStr] = if options.dynamic_rendering { &DYNAMIC_RENDERING } else { &[] };
        let (physical_device, queue_family) = instance.choose_device(extensions)?;

        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        // A device that is layered on another API must be told that this is known.
        let offered = instance.extensions_of(physical_device);
        let wanted =
            GRAPH_EXTENSIONS.into_iter().filter(|name| options.graph_features && !extensions.contains(name));
        let optional = wanted.chain([khr::portability_subset::NAME]).filter(|name| has(&offered, name));
        let names: Vec<_> = extensions.iter().copied().chain(optional).map(CStr::as_ptr).collect();
        let mut feature = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
        let mut info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        if options.dynamic_rendering {
            info = info.push_next(&mut feature);
        }
        let (mut views, mut addresses, mut layouts, mut barriers) = Default::default();
        let mut more = vk::PhysicalDeviceFeatures2::default();
        if options.graph_features {
            more = more.push_next::<vk::PhysicalDeviceMultiviewFeatures>(&mut views);
            if has(&offered, khr::buffer_device_address::NAME) {
                more = more.push_next::<vk::PhysicalDeviceBufferDeviceAddressFeatures>(&mut addresses);
            }
            if has(&offered, khr::separate_depth_stencil_layouts::NAME) {
                more = more.push_next::<vk::PhysicalDeviceSeparateDepthStencilLayoutsFeatures>(&mut layouts);
            }
            if has(&offered, khr::synchronization2::NAME) {
                more = more.push_next::<vk::PhysicalDeviceSynchronization2Features>(&mut barriers);
            }
            // SAFETY: it only queries, with structures that the device knows.
            unsafe { instance.raw.get_physical_device_features2(physical_device, &mut more) };
            more.features.robust_buffer_access = vk::FALSE;
            info = info.push_next(&mut more);
        }
        // SAFETY: the device has this family and these extensions, and the extension implies its feature.
        let device = unsafe { instance.raw.create_device(physical_device, &info, None) }
            .map_err(failed("vkCreateDevice"))?;
        // SAFETY: the device was made with this queue.
        let queue = unsafe { device.get_device_queue(queue_family, 0) };
        let (dynamic_rendering, has_addresses) =
            (options.dynamic_rendering, addresses.buffer_device_address == vk::TRUE);
        Ok(Self { device, physical_device, queue, queue_family, dynamic_rendering, has_addresses, instance })
    }

    /// What a context needs to run on this device.
    pub fn info(&self) -> DeviceInfo<'static> {
        let (loader, instance) =
            (self.instance.entry.static_fn().get_instance_proc_addr, self.instance.raw.handle());
        DeviceInfo {
            debug_utils: self.instance.debug_utils,
            buffer_device_address: self.has_addresses,
            rendering: if self.dynamic_rendering { Rendering::Dynamic } else { Rendering::default() },
            ..DeviceInfo::new(loader, instance, self.physical_device, self.device.handle(), self.queue_family)
        }
    }

    /// The instance.
    pub fn instance(&self) -> &ash::Instance {
        &self.instance.raw
    }

    /// The physical device.
    pub fn physical_device(&self) -> vk::PhysicalDevice {
        self.physical_device
    }

    /// The device.
    pub fn device(&self) -> &ash::Device {
        &self.device
    }

    /// Its one queue.
    pub fn queue(&self) -> vk::Queue {
        self.queue
    }

    /// That queue's family.
    pub fn queue_family(&self) -> u32 {
        self.queue_family
    }

    /// The errors and warnings that the validation layer has reported since the last call, up to a hundred.
    pub fn take_findings(&self) -> Vec<String> {
        self.instance.findings.take()
    }

    /// Destroys the device, and returns the last findings: objects that were leaked are among them.
    pub fn finish(self) -> Vec<String> {
        let findings = Arc::clone(&self.instance.findings);
        drop(self);
        findings.take()
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // SAFETY: the wait ends all work, also if it fails because the device is lost.
        unsafe {
            let _ = self.device.device_wait_idle();
            self.device.destroy_device(None);
        }
    }
}

#[derive(Default)]
struct Findings(Mutex<Vec<String>>);

impl Findings {
    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    findings: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the `Findings` that outlive the messenger.
    let (id, message, findings) = unsafe {
        ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*findings.cast::<Findings>())
    };
    let mut findings = findings.0.lock().unwrap_or_else(PoisonError::into_inner);
    if findings.len() < MAX_FINDINGS {
        let [id, message] = [id, message].map(|text| text.unwrap_or_default().to_string_lossy());
        findings.push(format!("{id}: {message}"));
    }
    vk::FALSE
}

struct Instance {
    raw: ash::Instance,
    debug_utils: bool,
    messenger: vk::DebugUtilsMessengerEXT,
    findings: Arc<Findings>,
    entry: ash::Entry,
}

impl Instance {
    fn new(validate: bool) -> Result<Self> {
        // SAFETY: the system's Vulkan loader is trusted, and `entry` outlives all that is loaded from it.
        let entry = unsafe { ash::Entry::load() }.map_err(|cause| {
            error!(
                Unsupported,
                "there is no Vulkan loader (on Debian and Ubuntu, install libvulkan1): {cause}"
            )
        })?;
        let extensions_of = |layer| {
            // SAFETY: it only lists.
            unsafe { entry.enumerate_instance_extension_properties(layer) }
        };
        let offered = extensions_of(None).map_err(failed("vkEnumerateInstanceExtensionProperties"))?;
        let debug_utils = validate || has(&offered, ext::debug_utils::NAME);
        let mut extensions = Vec::from_iter(debug_utils.then_some(ext::debug_utils::NAME.as_ptr()));

        let application =
            vk::ApplicationInfo::default().engine_name(c"ppgraph").api_version(vk::API_VERSION_1_1);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if has(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }

        let layers = [VALIDATION_LAYER.as_ptr()];
        let settings = [
            c"validate_sync",
            c"syncval_shader_accesses_heuristic",
            c"syncval_load_op_after_store_op_validation",
        ]
        .map(|name| vk::LayerSettingEXT {
            value_count: 1,
            p_values: std::ptr::from_ref(&vk::TRUE).cast(),
            ..vk::LayerSettingEXT::default()
                .layer_name(VALIDATION_LAYER)
                .setting_name(name)
                .ty(vk::LayerSettingTypeEXT::BOOL32)
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut features = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        if validate {
            let of_layer = extensions_of(Some(VALIDATION_LAYER)).map_err(|_| {
                error!(
                    Unsupported,
                    "the Vulkan validation layer is missing; on Debian and Ubuntu, install vulkan-validationlayers"
                )
            })?;
            info = info.enabled_layer_names(&layers);
            // Layers that have settings leave their finer checks off unless they are asked that way.
            if has(&of_layer, ext::layer_settings::NAME) {
                // The layer reads them all the same, and an older loader refuses the extension's name.
                info = info.push_next(&mut settings);
            } else {
                extensions.push(ext::validation_features::NAME.as_ptr());
                info = info.push_next(&mut features);
            }
        }

        // SAFETY: all that `info` points to is alive.
        let raw = unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
            .map_err(|result| match result {
                vk::Result::ERROR_INCOMPATIBLE_DRIVER => error!(Unsupported, "{NO_DRIVER}"),
                _ => failed("vkCreateInstance")(result),
            })?;
        let mut instance =
            Self { raw, debug_utils, messenger: Default::default(), findings: Arc::default(), entry };
        if validate {
            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::ERROR | Severity::WARNING)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(collect))
                .user_data(Arc::as_ptr(&instance.findings).cast_mut().cast());
            // SAFETY: the extension is on, and the messenger is destroyed before the findings are.
            instance.messenger = unsafe { instance.debug().create_debug_utils_messenger(&info, None) }
                .map_err(failed("vkCreateDebugUtilsMessengerEXT"))?;
        }
        Ok(instance)
    }

    fn debug(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }

    fn extensions_of(&self, device: vk::PhysicalDevice) -> Vec<vk::ExtensionProperties> {
        // SAFETY: it only queries.
        unsafe { self.raw.enumerate_device_extension_properties(device) }.unwrap_or_default()
    }

    /// The best device that has `extensions`, with its graphics queue family.
    fn choose_device(&self, extensions: &[&CStr]) -> Result<(vk::PhysicalDevice, u32)> {
        use vk::PhysicalDeviceType as Type;
        const PREFERENCE: [Type; 4] =
            [Type::DISCRETE_GPU, Type::INTEGRATED_GPU, Type::VIRTUAL_GPU, Type::CPU];

        let mut usable = Vec::new();
        // SAFETY: these only query a live instance. A loader whose drivers find no device fails the first.
        unsafe {
            for device in self.raw.enumerate_physical_devices().unwrap_or_default() {
                let properties = self.raw.get_physical_device_properties(device);
                let families = self.raw.get_physical_device_queue_family_properties(device);
                let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS));
                let offered = self.extensions_of(device);
                if let Some(family) = family.filter(|_| properties.api_version >= vk::API_VERSION_1_1) {
                    let rank = PREFERENCE.iter().position(|&it| it == properties.device_type);
                    let complete = extensions.iter().all(|name| has(&offered, name));
                    usable.push((!complete, rank.unwrap_or(PREFERENCE.len()), device, family as u32));
                }
            }
        }
        let best = usable.into_iter().min_by_key(|&(lacking, rank, ..)| (lacking, rank));
        let (lacking, _, device, family) = best.ok_or_else(|| error!(Unsupported, "{NO_DRIVER}"))?;
        ensure!(!lacking, Unsupported, "no Vulkan device has dynamic rendering");
        Ok((device, family))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device is gone, and nothing else was made from the instance.
        unsafe {
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                self.debug().destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn has(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_is_a_finding_and_a_clean_device_has_none() {
        let options = HeadlessOptions { validate: true, dynamic_rendering: true, ..Default::default() };
        assert_eq!(Headless::new(options).unwrap().finish(), [""; 0]);

        let leaky = Headless::new(options).unwrap();
        // SAFETY: the description is valid, and leaking is the point.
        unsafe { leaky.device().create_fence(&vk::FenceCreateInfo::default(), None) }.unwrap();
        assert!(leaky.finish().concat().contains("VkFence"));
    }
}
