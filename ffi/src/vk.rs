//! The Vulkan types that `preamble.h` declares by hand.

use std::ffi::{c_char, c_void};

pub type pp_vk_instance = *mut c_void;
pub type pp_vk_physical_device = *mut c_void;
pub type pp_vk_device = *mut c_void;
pub type pp_vk_command_buffer = *mut c_void;
pub type pp_vk_subpass_dependency = c_void;
pub type pp_vk_allocation_callbacks = c_void;
pub type pp_vk_device_memory = u64;
pub type pp_vk_buffer = u64;
pub type pp_vk_image = u64;
pub type pp_vk_image_view = u64;
pub type pp_vk_render_pass = u64;
pub type pp_vk_pipeline_cache = u64;
pub type pp_vk_get_instance_proc_addr =
    Option<unsafe extern "system" fn(pp_vk_instance, *const c_char) -> Option<unsafe extern "system" fn()>>;
