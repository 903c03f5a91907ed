//! Holds dropped objects and memory until the frames that may use them are retired, and then destroys them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use gpu_allocator::AllocationError;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, Allocator};

use super::hooks::{HostMemory, MemoryAllocator, MemoryRequest};
use super::host::DeviceInfo;
use super::lock::lock;

pub(super) enum Remains {
    Object(vk::ObjectType, u64),
    Memory(Allocation),
    /// With its size.
    HostMemory(HostMemory, u64),
}

/// What has been dropped and may still be in use, and the allocator that it returns to.
pub(super) struct Graveyard {
    device: ash::Device,
    pub callbacks: Option<vk::AllocationCallbacks<'static>>,
    host_allocator: Option<Arc<dyn MemoryAllocator>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The latest frame that was begun.
    frame: u64,
    retired: u64,
    /// Oldest first, each with the last frame that may use it.
    waiting: VecDeque<(u64, Remains)>,
    /// Dropped with its last allocation, since it would otherwise keep an empty block.
    allocator: Option<Allocator>,
    allocations: usize,
    /// What the host's allocator has given.
    host_bytes: u64,
}

impl Graveyard {
    pub fn new(device: ash::Device, info: &DeviceInfo<'_>) -> Self {
        Self {
            device,
            callbacks: info.allocation_callbacks.copied(),
            host_allocator: info.allocator.cloned(),
            state: Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// From now on, what is dropped waits for this frame.
    pub fn begin_frame(&self, frame: u64) {
        self.lock().frame = frame;
    }

    pub fn allocated_bytes(&self) -> u64 {
        let state = self.lock();
        state.allocator.as_ref().map_or(0, Allocator::capacity) + state.host_bytes
    }

    /// Memory from the host's allocator, if it has one. It has to come back through [`Self::bury`].
    pub fn allocate_from_host(
        &self,
        request: impl FnOnce() -> MemoryRequest,
    ) -> Option<VkResult<HostMemory>> {
        let (allocator, request) = (self.host_allocator.as_ref()?, request());
        Some(allocator.allocate(&request).inspect(|_| self.lock().host_bytes += request.requirements.size))
    }

    /// Memory that has to come back through [`Self::bury`]. `new_allocator` is called if there is no allocator.
    pub fn allocate(
        &self,
        desc: &AllocationCreateDesc<'_>,
        new_allocator: impl FnOnce() -> Result<Allocator, AllocationError>,
    ) -> Result<Allocation, AllocationError> {
        let mut state = self.lock();
        let allocator = match &mut state.allocator {
            Some(allocator) => allocator,
            none => none.insert(new_allocator()?),
        };
        let allocation = allocator.allocate(desc)?;
        state.allocations += 1;
        Ok(allocation)
    }

    /// Destroys what waited for this frame or an earlier one.
    pub fn retire(&self, frame: u64) {
        let mut state = self.lock();
        state.retired = frame;
        let due = state.waiting.partition_point(|(last, _)| *last <= frame);
        for _ in 0..due {
            if let Some((_, remains)) = state.waiting.pop_front() {
                self.destroy(&mut state, remains);
            }
        }
    }

    /// The latest frame has recorded nothing, so what waited for it waits only for the one before.
    pub fn cancel_frame(&self) {
        let mut state = self.lock();
        state.frame -= 1;
        let (frame, retired) = (state.frame, state.retired);
        state
            .waiting
            .iter_mut()
            .rev()
            .take_while(|(last, _)| *last > frame)
            .for_each(|(last, _)| *last = frame);
        drop(state);
        self.retire(retired);
    }

    pub fn bury(&self, remains: Remains) {
        let mut state = self.lock();
        let frame = state.frame;
        if frame <= state.retired {
            self.destroy(&mut state, remains);
        } else {
            state.waiting.push_back((frame, remains));
        }
    }

    fn destroy(&self, state: &mut State, remains: Remains) {
        match remains {
            Remains::Object(kind, handle) => self.destroy_object(kind, handle),
            Remains::HostMemory(memory, size) => {
                self.host_allocator.iter().for_each(|allocator| allocator.free(memory));
                state.host_bytes -= size;
            }
            Remains::Memory(allocation) => {
                if let Some(Err(cause)) = state.allocator.as_mut().map(|it| it.free(allocation)) {
                    log::error!("cannot free device memory: {cause}");
                }
                state.allocations -= 1;
                if state.allocations == 0 {
                    state.allocator = None;
                }
            }
        }
    }

    fn destroy_object(&self, kind: vk::ObjectType, handle: u64) {
        macro_rules! destroy {
            ($($kind:ident => $function:ident,)+) => {
                match kind {
                    // SAFETY: its one owner has dropped it, and every frame that may use it is retired.
                    $(vk::ObjectType::$kind => unsafe { self.device.$function(Handle::from_raw(handle), self.callbacks.as_ref()) },)+
                    _ => unreachable!("the library makes no {kind:?}"),
                }
            };
        }
        destroy! {
            BUFFER => destroy_buffer,
            DESCRIPTOR_POOL => destroy_descriptor_pool,
            DESCRIPTOR_SET_LAYOUT => destroy_descriptor_set_layout,
            FRAMEBUFFER => destroy_framebuffer,
            IMAGE => destroy_image,
            IMAGE_VIEW => destroy_image_view,
            PIPELINE => destroy_pipeline,
            PIPELINE_LAYOUT => destroy_pipeline_layout,
            QUERY_POOL => destroy_query_pool,
            RENDER_PASS => destroy_render_pass,
            SAMPLER => destroy_sampler,
            SHADER_MODULE => destroy_shader_module,
        }
    }
}
