//! C's hooks, as the traits of the Vulkan backend.

use std::ffi::c_void;
use std::sync::Arc;

use arrayvec::ArrayVec;
use ppgraph::vulkan::ash::prelude::VkResult;
use ppgraph::vulkan::ash::vk::{self, Handle};
use ppgraph::vulkan::{HostMemory, MemoryAllocator, MemoryRequest, PassHook};
use ppgraph::{Queue, Result};

use crate::raw::require;
use crate::vulkan_hooks::{pp_memory, pp_memory_request, pp_queue, pp_vulkan_hooks};

struct Hooks(pp_vulkan_hooks);

// SAFETY: the header lets the hooks be called on any thread.
unsafe impl Send for Hooks {}
// SAFETY: as above.
unsafe impl Sync for Hooks {}

impl std::fmt::Debug for Hooks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("pp_vulkan_hooks")
    }
}

type Traits = (Option<Arc<dyn MemoryAllocator>>, Option<Arc<dyn PassHook>>);

/// # Safety
///
/// The hooks keep the header's rules.
pub(super) unsafe fn adopt(hooks: pp_vulkan_hooks) -> Result<Traits> {
    let (allocates, marks) = (hooks.allocate.is_some(), hooks.begin_step.is_some());
    let are_pairs = allocates == hooks.free.is_some() && marks == hooks.end_step.is_some();
    require!(are_pairs, InvalidArgument, "the pp_vulkan_hooks has only one function of a pair");
    let hooks = Arc::new(Hooks(hooks));
    Ok((allocates.then(|| hooks.clone() as _), marks.then_some(hooks as _)))
}

fn pointer(value: u64) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(value as usize)
}

// SAFETY: the header asks the same of the host's function.
unsafe impl MemoryAllocator for Hooks {
    fn allocate(&self, request: &MemoryRequest) -> VkResult<HostMemory> {
        let vk::MemoryRequirements { size, alignment, memory_type_bits } = request.requirements;
        let request = pp_memory_request {
            struct_size: size_of::<pp_memory_request>() as u32,
            memory_type_bits,
            size,
            alignment,
            dedicated_to: request.dedicated_to.as_raw(),
            mapped: request.mapped.into(),
            device_address: request.device_address.into(),
        };
        let mut given = pp_memory { memory: 0, offset: 0, mapped: pointer(0), allocation: pointer(0) };
        let allocate = self.0.allocate.expect("it is an allocator only with both functions");
        // SAFETY: the promise made to `adopt`, here and below.
        vk::Result::from_raw(unsafe { allocate(&request, &mut given, self.0.user) }).result()?;
        let (memory, user) =
            (vk::DeviceMemory::from_raw(given.memory), given.allocation.expose_provenance() as u64);
        Ok(HostMemory { memory, offset: given.offset, mapped: given.mapped.cast(), user })
    }

    fn free(&self, HostMemory { memory, offset, mapped, user }: HostMemory) {
        let given =
            pp_memory { memory: memory.as_raw(), offset, mapped: mapped.cast(), allocation: pointer(user) };
        // SAFETY: as above.
        self.0.free.iter().for_each(|free| unsafe { free(&given, self.0.user) });
    }
}

impl PassHook for Hooks {
    fn begin(&self, name: &str, commands: vk::CommandBuffer, queue: Queue) {
        // A pass's name has at most 48 bytes.
        let name: ArrayVec<u8, 64> = name.bytes().take(63).chain([0]).collect();
        let (name, commands) = (name.as_ptr().cast(), pointer(commands.as_raw()));
        // SAFETY: as above.
        self.0
            .begin_step
            .iter()
            .for_each(|begin| unsafe { begin(name, commands, queue as pp_queue, self.0.user) });
    }

    fn end(&self, commands: vk::CommandBuffer) {
        // SAFETY: as above.
        self.0.end_step.iter().for_each(|end| unsafe { end(pointer(commands.as_raw()), self.0.user) });
    }
}
