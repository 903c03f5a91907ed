//! The least that an engine needs around a graph: a device, a command buffer, and a way to read results.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use ppgraph::vulkan::{DeviceInfo, HeadlessOptions};
use ppgraph::{Accesses, Context, Layout, Options, Stages, State};
use ppgraph_host::{Buffer, CommandBuffer, Owned};

/// Descriptor sets between two submissions, and descriptors of each type.
const POOL_SIZE: u32 = 1024;

/// A headless device that records, submits and waits.
pub struct Gpu {
    commands: CommandBuffer,
    pub(crate) descriptors: Owned<vk::DescriptorPool>,
    pub(crate) sampler: Owned<vk::Sampler>,
    readback: Buffer,
    pub(crate) host: Rc<ppgraph_host::Gpu>,
}

impl Gpu {
    /// The state of the readback buffer outside a graph.
    pub const READBACK: State = State::new(Layout::Undefined, Stages::HOST, Accesses::HOST_READ);

    /// Makes the device, with a buffer of `readback_size` bytes that the CPU can read.
    pub fn new(options: HeadlessOptions, readback_size: u64) -> Result<Self> {
        use vk::DescriptorType as Type;
        let host = ppgraph_host::Gpu::new(options)?;
        let types = [
            Type::COMBINED_IMAGE_SAMPLER,
            Type::INPUT_ATTACHMENT,
            Type::STORAGE_IMAGE,
            Type::STORAGE_BUFFER,
            Type::UNIFORM_BUFFER,
        ];
        Ok(Self {
            commands: CommandBuffer::new(&host)?,
            descriptors: host.descriptor_pool(POOL_SIZE, &types)?,
            sampler: host.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT)?,
            readback: Buffer::readback(&host, readback_size)?,
            host,
        })
    }

    /// The device.
    pub fn device(&self) -> &ash::Device {
        self.host.device()
    }

    /// The device with its queue.
    pub fn host(&self) -> &Rc<ppgraph_host::Gpu> {
        &self.host
    }

    /// A context on the device, and its handle to the readback buffer.
    ///
    /// # Safety
    ///
    /// The context is dropped before the device, and records only within [`Gpu::run`].
    pub unsafe fn context(&self, options: &Options) -> Result<(Context, ppgraph::Buffer)> {
        // SAFETY: the caller's promise.
        unsafe { self.context_from(&self.host.info(), options) }
    }

    /// The same from a description of the device that says more.
    ///
    /// # Safety
    ///
    /// As for [`Gpu::context`], and `info` is true.
    pub unsafe fn context_from(
        &self,
        info: &DeviceInfo<'_>,
        options: &Options,
    ) -> Result<(Context, ppgraph::Buffer)> {
        // SAFETY: the device and the buffer are as described, and `run` waits for all that it submits.
        unsafe {
            let mut context = Context::vulkan(info, options)?;
            let readback = context.import_vulkan_buffer(&self.readback.info)?;
            Ok((context, readback))
        }
    }

    /// Has `record` fill a command buffer, submits it and waits. Fails on any finding of the validation layer.
    ///
    /// # Safety
    ///
    /// `record` records only valid commands, and does not call this.
    pub unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<()> {
        let commands = self.commands.begin()?;
        // SAFETY: beginning has waited for the last submission, so the pool is idle; and the caller's promise.
        unsafe {
            self.device().reset_descriptor_pool(*self.descriptors, Default::default())?;
            record(commands)?;
            self.commands.end()?;
            self.commands.submit()?;
        }
        self.commands.wait()?;
        self.host.check()
    }

    /// What the readback buffer holds.
    pub fn read(&self) -> Result<Vec<u8>> {
        self.readback.read()
    }
}
