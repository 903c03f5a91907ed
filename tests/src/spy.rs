//! A `vkGetInstanceProcAddr` that watches the library's Vulkan calls, and can make them fail.
//!
//! Its state belongs to the calling thread, so tests that run side by side do not see each other.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, Handle};
use ppgraph::vulkan::DeviceInfo;

/// What the library has done on this thread since [`watch`].
#[derive(Default)]
pub struct Spy {
    /// How often each function was called, by its name with no `vk`.
    calls: HashMap<&'static str, u64>,
    /// Objects and allocations that were made, whether or not they are alive.
    pub made: u64,
    /// Those that are alive.
    pub alive: u64,
    /// Live allocations.
    pub memory: HashMap<vk::DeviceMemory, Allocation>,
    /// The flags and usage of each image that was made, once each.
    pub images: Vec<(vk::ImageCreateFlags, vk::ImageUsageFlags)>,
    /// The longest side of any of them.
    pub longest_side: u32,
    /// The source and destination stages of each barrier call, once a test puts a list here. Others count allocations.
    pub barrier_stages: Option<Vec<(u32, u32)>>,
    /// The labels that were begun.
    pub labels: Vec<String>,
    /// The names that objects were given.
    pub names: Vec<(vk::ObjectType, String)>,
    /// The cache that the latest pipeline was made through.
    pub pipeline_cache: vk::PipelineCache,
    /// The call that is to fail.
    pub fault: Option<Fault>,
    /// The functions that were made to fail.
    pub failed: Vec<&'static str>,
    /// Pose as a phone's GPU: coarse alignments, and a type of memory that is lazily allocated.
    pub tiler: bool,
    /// Pose as a device with this PCI vendor id.
    pub vendor: Option<u32>,
    /// That type's index, and the real one that stands in for it.
    lazy_type: Option<(u32, u32)>,
    last_image_is_transient: bool,
    real: Option<(vk::PFN_vkGetInstanceProcAddr, vk::Instance)>,
    functions: HashMap<&'static str, AnyFunction>,
}

/// One `VkDeviceMemory`.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// Its size.
    pub bytes: u64,
    /// Whether an image was ever bound to it.
    pub holds_images: bool,
    /// Whether it is dedicated to an image.
    pub dedicated: bool,
    /// Whether it is of the lazily allocated type.
    pub lazy: bool,
}

/// A failure that is to come.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// How many calls that can fail succeed first.
    pub after: u32,
    /// What the call returns. If it is a lost device, so do all later ones.
    pub result: vk::Result,
}

impl Spy {
    /// How often the function with this name, with no `vk`, was called.
    pub fn calls(&self, name: &str) -> u64 {
        *self.calls.get(name).unwrap_or_else(|| panic!("vk{name} is not watched"))
    }

    /// The bytes of the live allocations that hold images, lazy ones aside.
    pub fn image_bytes(&self) -> u64 {
        self.memory.values().filter(|it| it.holds_images && !it.lazy).map(|it| it.bytes).sum()
    }

    /// The bytes of all live allocations.
    pub fn bytes(&self) -> u64 {
        self.memory.values().map(|it| it.bytes).sum()
    }

    fn next_fault(&mut self, name: &'static str) -> Option<vk::Result> {
        let fault = self.fault.as_mut()?;
        if fault.after > 0 {
            fault.after -= 1;
            return None;
        }
        let result = fault.result;
        self.fault.take_if(|_| result != vk::Result::ERROR_DEVICE_LOST);
        self.failed.push(name);
        Some(result)
    }
}

thread_local! {
    static SPY: RefCell<Spy> = RefCell::default();
}

/// Reads or changes this thread's spy.
pub fn spy<T>(with: impl FnOnce(&mut Spy) -> T) -> T {
    SPY.with_borrow_mut(with)
}

/// Has the calls of a context that is made from `info`, and used on this thread, go through the spy.
pub fn watch(info: &mut DeviceInfo<'_>) {
    spy(|spy| spy.real = Some((info.get_instance_proc_addr, info.instance)));
    info.get_instance_proc_addr = get_instance_proc_addr;
}

type AnyFunction = unsafe extern "system" fn();
/// An argument that is only passed on.
type Pointer = *const c_void;

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let (real, _) = spy(|spy| spy.real)?;
    // SAFETY: the arguments are the caller's, and the two signatures are Vulkan's.
    unsafe {
        if CStr::from_ptr(name) == c"vkGetDeviceProcAddr" {
            return Some(std::mem::transmute::<vk::PFN_vkGetDeviceProcAddr, AnyFunction>(
                get_device_proc_addr,
            ));
        }
        Some(wrap(CStr::from_ptr(name), real(instance, name)?))
    }
}

unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let (real, instance) = spy(|spy| spy.real)?;
    // SAFETY: as above.
    unsafe {
        let real = real(instance, c"vkGetDeviceProcAddr".as_ptr())?;
        let real = std::mem::transmute::<AnyFunction, vk::PFN_vkGetDeviceProcAddr>(real);
        Some(wrap(CStr::from_ptr(name), real(device, name)?))
    }
}

/// Defines `wrap`. A function under `fallible` returns a `VkResult`. What is in square brackets runs before a
/// call, and the block after one that succeeded.
macro_rules! watched {
    (
        $spy:ident;
        fallible { $($fallible:ident($($argument:ident: $kind:ty),*) $([$($before:tt)*])? $after:block)* }
        infallible { $($infallible:ident($($parameter:ident: $type:ty),*) $then:block)* }
    ) => {
        /// The spy's function in place of `real`, if it has one.
        fn wrap(name: &CStr, real: AnyFunction) -> AnyFunction {
            let (name, wrapper) = match &name.to_str().expect("names are ASCII")[2..] {
                $(stringify!($fallible) => {
                    unsafe extern "system" fn wrapper($($argument: $kind),*) -> vk::Result {
                        type Real = unsafe extern "system" fn($($kind),*) -> vk::Result;
                        spy(|$spy| {
                            let real = called($spy, stringify!($fallible));
                            $($($before)*)?
                            // SAFETY: the signature is Vulkan's, and the arguments are valid for it.
                            $spy.next_fault(stringify!($fallible)).unwrap_or_else(|| unsafe {
                                let result = std::mem::transmute::<AnyFunction, Real>(real)($($argument),*);
                                if result == vk::Result::SUCCESS $after
                                result
                            })
                        })
                    }
                    (stringify!($fallible), wrapper as Pointer)
                })*
                $(stringify!($infallible) => {
                    unsafe extern "system" fn wrapper($($parameter: $type),*) {
                        type Real = unsafe extern "system" fn($($type),*);
                        // SAFETY: as above.
                        spy(|$spy| unsafe {
                            let real = called($spy, stringify!($infallible));
                            std::mem::transmute::<AnyFunction, Real>(real)($($parameter),*);
                            $then
                        })
                    }
                    (stringify!($infallible), wrapper as Pointer)
                })*
                _ => return real,
            };
            spy(|spy| {
                spy.functions.insert(name, real);
                spy.calls.entry(name).or_default();
            });
            // SAFETY: it is a function, which the caller casts back to its own type.
            unsafe { std::mem::transmute::<Pointer, AnyFunction>(wrapper) }
        }
    };
}

fn called(spy: &mut Spy, name: &'static str) -> AnyFunction {
    let count = spy.calls.get_mut(name).expect("it was loaded on this thread");
    *count += 1;
    if name.starts_with("Destroy") || name == "FreeMemory" {
        spy.alive -= 1;
    }
    spy.functions[name]
}

fn made(spy: &mut Spy) {
    spy.made += 1;
    spy.alive += 1;
}

watched! {
    spy;
    fallible {
        AllocateMemory(d: Pointer, info: &vk::MemoryAllocateInfo, a: Pointer, out: *mut vk::DeviceMemory) [
            let lazy = spy.lazy_type.filter(|(index, _)| *index == info.memory_type_index);
            let info = &info.memory_type_index(lazy.map_or(info.memory_type_index, |(_, real)| real));
        ] {
            made(spy);
            let (bytes, lazy) = (info.allocation_size, lazy.is_some());
            // The library's allocator chains nothing else.
            let dedicated = info.p_next.cast::<vk::MemoryDedicatedAllocateInfo>().as_ref();
            let dedicated = dedicated.is_some_and(|it| !it.image.is_null());
            spy.memory.insert(*out, Allocation { bytes, holds_images: false, dedicated, lazy });
        }
        BindImageMemory(d: Pointer, image: u64, memory: vk::DeviceMemory, offset: u64) {
            // What a host's allocator gave is not listed.
            spy.memory.entry(memory).and_modify(|allocation| allocation.holds_images = true);
        }
        CreateImage(d: Pointer, info: &vk::ImageCreateInfo, a: Pointer, out: Pointer) {
            made(spy);
            spy.last_image_is_transient = info.usage.contains(vk::ImageUsageFlags::TRANSIENT_ATTACHMENT);
            spy.longest_side = spy.longest_side.max(info.extent.width).max(info.extent.height);
            if !spy.images.contains(&(info.flags, info.usage)) {
                spy.images.push((info.flags, info.usage));
            }
        }
        CreateGraphicsPipelines(d: Pointer, cache: u64, count: u32, info: Pointer, a: Pointer, out: Pointer) {
            made(spy);
            spy.pipeline_cache = vk::PipelineCache::from_raw(cache);
        }
        SetDebugUtilsObjectNameEXT(d: Pointer, info: &vk::DebugUtilsObjectNameInfoEXT) {
            let name = info.object_name_as_c_str().unwrap_or_default();
            spy.names.push((info.object_type, name.to_string_lossy().into()));
        }
        CreateBuffer(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateDescriptorPool(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateDescriptorSetLayout(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateFramebuffer(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateImageView(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreatePipelineLayout(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateQueryPool(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateRenderPass(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateSampler(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        CreateShaderModule(d: Pointer, info: Pointer, a: Pointer, out: Pointer) { made(spy) }
        AllocateDescriptorSets(d: Pointer, info: Pointer, out: Pointer) { spy.made += 1 }
        BindBufferMemory(d: Pointer, buffer: u64, memory: u64, offset: u64) {}
        MapMemory(d: Pointer, memory: u64, offset: u64, size: u64, flags: u32, out: Pointer) {}
        GetPhysicalDeviceImageFormatProperties(d: Pointer, f: i32, k: i32, t: i32, u: u32, c: u32, out: Pointer) {}
        GetQueryPoolResults(d: Pointer, pool: u64, first: u32, n: u32, size: usize, out: Pointer, stride: u64, f: u32) {}
        QueueSubmit(queue: Pointer, count: u32, submits: Pointer, fence: u64) {}
        QueueWaitIdle(queue: Pointer) {}
        DeviceWaitIdle(d: Pointer) {}
    }
    infallible {
        FreeMemory(d: Pointer, memory: vk::DeviceMemory, a: Pointer) { spy.memory.remove(&memory); }
        CmdBeginDebugUtilsLabelEXT(commands: Pointer, label: &vk::DebugUtilsLabelEXT) {
            spy.labels.push(label.label_name_as_c_str().unwrap_or_default().to_string_lossy().into());
        }
        GetPhysicalDeviceProperties(d: Pointer, out: *mut vk::PhysicalDeviceProperties) {
            (*out).vendor_id = spy.vendor.unwrap_or((*out).vendor_id);
            if spy.tiler {
                (*out).limits.min_uniform_buffer_offset_alignment = 256;
            }
        }
        GetPhysicalDeviceMemoryProperties(d: Pointer, out: *mut vk::PhysicalDeviceMemoryProperties) {
            if spy.tiler {
                let (index, flags) = ((*out).memory_type_count, vk::MemoryPropertyFlags::LAZILY_ALLOCATED);
                let property_flags = flags | vk::MemoryPropertyFlags::DEVICE_LOCAL;
                (*out).memory_types[index as usize] = vk::MemoryType { property_flags, heap_index: 0 };
                (*out).memory_type_count += 1;
                spy.lazy_type.get_or_insert((index, 0));
            }
        }
        GetImageMemoryRequirements(d: Pointer, image: u64, out: *mut vk::MemoryRequirements) {
            if let Some((index, real)) = spy.lazy_type.as_mut().filter(|_| spy.last_image_is_transient) {
                *real = (*out).memory_type_bits.trailing_zeros();
                (*out).memory_type_bits |= 1 << *index;
            }
            if spy.tiler {
                (*out).alignment = (*out).alignment.max(1 << 16);
                (*out).size = (*out).size.next_multiple_of(1 << 12) + (1 << 12);
            }
        }
        DestroyBuffer(d: Pointer, object: u64, a: Pointer) {}
        DestroyDescriptorPool(d: Pointer, object: u64, a: Pointer) {}
        DestroyDescriptorSetLayout(d: Pointer, object: u64, a: Pointer) {}
        DestroyFramebuffer(d: Pointer, object: u64, a: Pointer) {}
        DestroyImage(d: Pointer, object: u64, a: Pointer) {}
        DestroyImageView(d: Pointer, object: u64, a: Pointer) {}
        DestroyPipeline(d: Pointer, object: u64, a: Pointer) {}
        DestroyPipelineLayout(d: Pointer, object: u64, a: Pointer) {}
        DestroyQueryPool(d: Pointer, object: u64, a: Pointer) {}
        DestroyRenderPass(d: Pointer, object: u64, a: Pointer) {}
        DestroySampler(d: Pointer, object: u64, a: Pointer) {}
        DestroyShaderModule(d: Pointer, object: u64, a: Pointer) {}
        CmdBeginRenderPass(commands: Pointer, info: Pointer, contents: i32) {}
        CmdDraw(commands: Pointer, vertices: u32, instances: u32, vertex: u32, instance: u32) {}
        CmdEndDebugUtilsLabelEXT(commands: Pointer) {}
        CmdPipelineBarrier(c: Pointer, s: u32, d: u32, f: u32, l: u32, x: Pointer, m: u32, y: Pointer, n: u32, z: Pointer) {
            spy.barrier_stages.iter_mut().for_each(|stages| stages.push((s, d)));
        }
    }
}
