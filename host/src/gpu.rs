//! A device with its memory, and objects that destroy themselves.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationSizes, MemoryLocation};
use ppgraph::vulkan::{Headless, HeadlessOptions};

const BLOCK_BYTES: u64 = 16 << 20;

/// A headless device that several hosts can share.
pub struct Gpu {
    allocator: RefCell<Allocator>,
    headless: Headless,
    pub(crate) limits: vk::PhysicalDeviceLimits,
}

impl std::ops::Deref for Gpu {
    type Target = Headless;

    fn deref(&self) -> &Headless {
        &self.headless
    }
}

impl Gpu {
    /// Makes the device.
    pub fn new(options: HeadlessOptions) -> Result<Rc<Self>> {
        Self::on(Headless::new(options)?)
    }

    /// Takes a device that another thread may have made.
    pub fn on(headless: Headless) -> Result<Rc<Self>> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: headless.instance().clone(),
            device: headless.device().clone(),
            physical_device: headless.physical_device(),
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        })?;
        // SAFETY: it only queries.
        let limits =
            unsafe { headless.instance().get_physical_device_properties(headless.physical_device()) }.limits;
        Ok(Rc::new(Self { allocator: allocator.into(), headless, limits }))
    }

    /// What the driver calls it.
    pub fn name(&self) -> String {
        let (instance, device) = (self.headless.instance(), self.headless.physical_device());
        // SAFETY: it only queries.
        let properties = unsafe { instance.get_physical_device_properties(device) };
        properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Fails if the validation layer has found anything since the last call.
    pub fn check(&self) -> Result<()> {
        expect_none(&self.take_findings())
    }

    /// Destroys the device, and fails if the validation layer has anything left to say, such as a leak.
    pub fn close(self) -> Result<()> {
        drop(self.allocator);
        expect_none(&self.headless.finish())
    }

    /// Takes charge of an object that was just made on this device.
    pub fn own<T: Copy>(self: &Rc<Self>, handle: T, destroy: Destroy<T>) -> Owned<T> {
        Owned { gpu: Rc::clone(self), handle, destroy }
    }

    pub(crate) fn allocate(
        self: &Rc<Self>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
    ) -> Result<Memory> {
        let allocation = self.allocator.borrow_mut().allocate(&AllocationCreateDesc {
            name: "host",
            requirements,
            location,
            // Only buffers are seen by the CPU.
            linear: location != MemoryLocation::GpuOnly,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        });
        let allocation = allocation.with_context(|| format!("allocating {} bytes", requirements.size))?;
        Ok(Memory { gpu: Rc::clone(self), allocation })
    }
}

fn expect_none(findings: &[String]) -> Result<()> {
    ensure!(findings.is_empty(), "the validation layer found:\n{}", findings.join("\n"));
    Ok(())
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// A Vulkan object. The GPU must be done with it when it is dropped.
pub struct Owned<T: Copy> {
    gpu: Rc<Gpu>,
    handle: T,
    destroy: Destroy<T>,
}

impl<T: Copy> std::ops::Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is this device's and has no other owner, and the host waits before it lets go.
        unsafe { (self.destroy)(self.gpu.device(), self.handle, None) }
    }
}

pub(crate) struct Memory {
    gpu: Rc<Gpu>,
    pub allocation: Allocation,
}

impl Drop for Memory {
    fn drop(&mut self) {
        // It fails only for another allocator's memory.
        let _ = self.gpu.allocator.borrow_mut().free(std::mem::take(&mut self.allocation));
    }
}
