//! Hides dynamic rendering from the library, and with it `STORE_OP_NONE`, as on a device with only Vulkan 1.1.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;

use ash::vk;
use ppgraph::vulkan::DeviceInfo;
use ppgraph_deferred::Gpu;

/// Each test has a process to itself, and so one loader.
static REAL: OnceLock<(vk::PFN_vkGetInstanceProcAddr, vk::PFN_vkGetDeviceProcAddr)> = OnceLock::new();

pub fn older_device(gpu: &Gpu) -> DeviceInfo<'static> {
    let info = gpu.host().info();
    REAL.get_or_init(|| (info.get_instance_proc_addr, gpu.host().instance().fp_v1_0().get_device_proc_addr));
    DeviceInfo { get_instance_proc_addr: instance_function, ..info }
}

unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the caller's, and the function has the type of its name.
    unsafe {
        match CStr::from_ptr(name) == c"vkGetDeviceProcAddr" {
            true => {
                Some(transmute::<vk::PFN_vkGetDeviceProcAddr, unsafe extern "system" fn()>(device_function))
            }
            false => REAL.get()?.0(instance, name),
        }
    }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the caller's.
    unsafe {
        REAL.get()?.1(device, name)
            .filter(|_| !CStr::from_ptr(name).to_bytes().starts_with(b"vkCmdBeginRendering"))
    }
}
