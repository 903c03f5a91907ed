//! The least that an engine needs around a graph: a device, a command buffer, and a way to read results.

use anyhow::{Context as _, Result, ensure};
use ash::vk;
use ppgraph::vulkan::{BufferInfo, Headless, HeadlessOptions};
use ppgraph::{Accesses, Context, Layout, Options, Stages, State, Usage};

/// Descriptor sets between two submissions, and descriptors of each type.
const POOL_SIZE: u32 = 1024;

/// A headless device that records, submits and waits.
pub struct Gpu {
    headless: Headless,
    command_pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    pub(crate) descriptors: vk::DescriptorPool,
    pub(crate) sampler: vk::Sampler,
    readback: BufferInfo,
    memory: vk::DeviceMemory,
}

impl Gpu {
    /// The state of the readback buffer outside a graph.
    pub const READBACK: State = State::new(Layout::Undefined, Stages::HOST, Accesses::HOST_READ);

    /// Makes the device, with a buffer of `readback_size` bytes that the CPU can read.
    pub fn new(options: HeadlessOptions, readback_size: u64) -> Result<Self> {
        use vk::DescriptorType as Type;
        let headless = Headless::new(options)?;
        let device = headless.device();
        let types = [
            Type::COMBINED_IMAGE_SAMPLER,
            Type::INPUT_ATTACHMENT,
            Type::STORAGE_IMAGE,
            Type::STORAGE_BUFFER,
            Type::UNIFORM_BUFFER,
        ];
        let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: POOL_SIZE });
        // SAFETY: each object is made from valid descriptions and from objects of this device.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(headless.queue_family());
            let command_pool = device.create_command_pool(&info, None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(command_pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(POOL_SIZE).pool_sizes(&sizes);
            let descriptors = device.create_descriptor_pool(&info, None)?;
            let sampler =
                device.create_sampler(&vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE), None)?;

            let usage = Usage::TRANSFER_DESTINATION;
            let buffer = device.create_buffer(
                &vk::BufferCreateInfo::default().size(readback_size).usage(usage.into()),
                None,
            )?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let memories =
                headless.instance().get_physical_device_memory_properties(headless.physical_device());
            let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && memories.memory_types[index as usize].property_flags.contains(visible)
            };
            let index = (0..memories.memory_type_count).find(suits).context("the CPU can see no memory")?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let readback = BufferInfo::new(buffer, readback_size, usage);
            Ok(Self { headless, command_pool, commands, descriptors, sampler, readback, memory })
        }
    }

    /// The device.
    pub fn device(&self) -> &ash::Device {
        self.headless.device()
    }

    /// A context on the device, and its handle to the readback buffer.
    ///
    /// # Safety
    ///
    /// The context is dropped before the device, and records only within [`Gpu::run`].
    pub unsafe fn context(&self, options: &Options) -> Result<(Context, ppgraph::Buffer)> {
        // SAFETY: the device and the buffer are as described, and `run` waits for all that it submits.
        unsafe {
            let mut context = Context::vulkan(&self.headless.info(), options)?;
            let readback = context.import_vulkan_buffer(&self.readback)?;
            Ok((context, readback))
        }
    }

    /// Has `record` fill a command buffer, submits it and waits. Fails on any finding of the validation layer.
    ///
    /// # Safety
    ///
    /// `record` records only valid commands, and does not call this.
    pub unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<()> {
        let (device, commands) = (self.device(), [self.commands]);
        // SAFETY: the last submission was waited for, so the pools are idle.
        unsafe {
            device.reset_command_pool(self.command_pool, Default::default())?;
            device.reset_descriptor_pool(self.descriptors, Default::default())?;
            device.begin_command_buffer(self.commands, &Default::default())?;
            record(self.commands)?;
            device.end_command_buffer(self.commands)?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(self.headless.queue(), &[submission], vk::Fence::null())?;
            device.queue_wait_idle(self.headless.queue())?;
        }
        let findings = self.headless.take_findings();
        ensure!(findings.is_empty(), "the validation layer found:\n{}", findings.join("\n"));
        Ok(())
    }

    /// What the readback buffer holds.
    pub fn read(&self) -> Result<Vec<u8>> {
        // SAFETY: the memory is coherent and at least this large, and the GPU is idle.
        unsafe {
            let start = self.device().map_memory(self.memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let bytes = std::slice::from_raw_parts(start.cast::<u8>(), self.readback.size as usize).to_vec();
            self.device().unmap_memory(self.memory);
            Ok(bytes)
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let device = self.device();
        // SAFETY: the GPU is idle outside `run`.
        unsafe {
            device.destroy_buffer(self.readback.buffer, None);
            device.free_memory(self.memory, None);
            device.destroy_sampler(self.sampler, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            device.destroy_command_pool(self.command_pool, None);
        }
    }
}
