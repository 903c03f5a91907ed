//! Vulkan objects and memory that are destroyed once they are dropped and the frames so far are retired.
//!
//! So any cache may drop anything at any time: a handle that a frame has seen stays valid for that frame.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::convert::failed;
use super::device::Device;
use crate::error::{Error, Result, error};

/// The blocks that small images share: the least that the allocator allows.
const SHARED_BLOCK_BYTES: u64 = 4 << 20;

/// An object that the library made.
pub(super) struct Owned<H: Handle + Copy> {
    handle: H,
    device: Arc<Device>,
}

impl<H: Handle + Copy> Owned<H> {
    /// Takes what the Vulkan function `call` has just made.
    pub fn new(device: &Arc<Device>, call: &'static str, made: VkResult<H>) -> Result<Self> {
        Ok(Self { handle: made.map_err(failed(call))?, device: Arc::clone(device) })
    }

    pub fn raw(&self) -> H {
        self.handle
    }
}

impl<H: Handle + Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        self.device.bury(Remains::Object(H::TYPE, self.handle.as_raw()));
    }
}

/// Device memory that the library allocated.
pub(super) struct Block {
    allocation: Allocation,
    device: Arc<Device>,
}

/// What a [`Block`] is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Placing transient resources: exactly that much memory, of the one type that the requirements allow.
    Heap,
    /// One image, which may share an allocation with others.
    Image,
    /// A buffer that the CPU writes: mapped and coherent.
    Upload,
}

impl Block {
    pub fn new(device: &Arc<Device>, requirements: vk::MemoryRequirements, purpose: Purpose) -> Result<Self> {
        // An allocation that is dedicated to no image is an ordinary one to Vulkan, and the only way to get
        // one of an exact size from the allocator.
        let exact = AllocationScheme::DedicatedImage(vk::Image::null());
        let (location, allocation_scheme) = match purpose {
            Purpose::Heap => (MemoryLocation::Unknown, exact),
            Purpose::Image => (MemoryLocation::GpuOnly, AllocationScheme::GpuAllocatorManaged),
            Purpose::Upload => (MemoryLocation::CpuToGpu, exact),
        };
        let linear = purpose == Purpose::Upload;
        let desc =
            AllocationCreateDesc { name: "ppgraph", requirements, location, linear, allocation_scheme };
        let refused = |cause| allocation_error(&cause, requirements.size);

        let mut state = device.graveyard.lock();
        let allocator = match &mut state.allocator {
            Some(allocator) => allocator,
            none => none.insert(new_allocator(device).map_err(refused)?),
        };
        let allocation = allocator.allocate(&desc).map_err(refused)?;
        state.allocations += 1;
        Ok(Self { allocation, device: Arc::clone(device) })
    }

    /// The memory, and where in it the block starts.
    pub fn place(&self) -> (vk::DeviceMemory, u64) {
        // SAFETY: callers only bind resources to it, within the block.
        (unsafe { self.allocation.memory() }, self.allocation.offset())
    }

    pub fn size(&self) -> u64 {
        self.allocation.size()
    }

    /// The bytes of a block for [`Purpose::Upload`].
    pub fn bytes(&mut self) -> &mut [u8] {
        self.allocation.mapped_slice_mut().expect("memory for uploads is mapped")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.device.bury(Remains::Memory(std::mem::take(&mut self.allocation)));
    }
}

fn new_allocator(device: &Device) -> Result<Allocator, AllocationError> {
    Allocator::new(&AllocatorCreateDesc {
        instance: device.instance.clone(),
        device: device.raw.clone(),
        physical_device: device.physical,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(SHARED_BLOCK_BYTES, SHARED_BLOCK_BYTES),
    })
}

fn allocation_error(cause: &AllocationError, size: u64) -> Error {
    const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;
    match cause {
        AllocationError::NoCompatibleMemoryTypeFound => error!(Unsupported, "the device has no such memory"),
        // The allocator passes results on only as text.
        AllocationError::FailedToMap(text) if *text == LOST.to_string() => failed("vkMapMemory")(LOST),
        AllocationError::Internal(text) if text.contains(&format!("{LOST:?}")) => {
            failed("vkAllocateMemory")(LOST)
        }
        _ => error!(OutOfMemory, "cannot allocate {size} bytes of device memory: {cause}"),
    }
}

enum Remains {
    Object(vk::ObjectType, u64),
    Memory(Allocation),
}

/// What has been dropped and may still be in use, and the allocator that it returns to.
#[derive(Default)]
pub(super) struct Graveyard(Mutex<State>);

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
}

impl Graveyard {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on, what is dropped waits for this frame.
    pub fn begin_frame(&self, frame: u64) {
        self.lock().frame = frame;
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.lock().allocator.as_ref().map_or(0, Allocator::capacity)
    }
}

impl Device {
    /// Destroys what waited for this frame or an earlier one.
    pub fn retire(&self, frame: u64) {
        let mut state = self.graveyard.lock();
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
        let mut state = self.graveyard.lock();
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

    fn bury(&self, remains: Remains) {
        let mut state = self.graveyard.lock();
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
                    $(vk::ObjectType::$kind => unsafe { self.raw.$function(Handle::from_raw(handle), None) },)+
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
