//! The engine's device and images.

use std::cell::RefCell;
use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::{Headless, HeadlessOptions, ImageInfo};
use ppgraph::{ImageDesc, State, Usage};

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// A device that fails the test, as it is dropped, if validation has found anything: leaks too.
pub struct Gpu {
    headless: Option<Headless>,
    cleanup: RefCell<Vec<Cleanup>>,
}

impl std::ops::Deref for Gpu {
    type Target = Headless;

    fn deref(&self) -> &Headless {
        self.headless.as_ref().expect("it is taken only in drop")
    }
}

impl Gpu {
    /// Panics if there is no driver, or no layer to validate with.
    pub fn new(options: HeadlessOptions) -> Rc<Self> {
        Self::on(Headless::new(options).unwrap())
    }

    /// On a device that another thread may have made.
    pub fn on(headless: Headless) -> Rc<Self> {
        Rc::new(Self { headless: Some(headless), cleanup: RefCell::default() })
    }

    /// With validation and `VkRenderPass`.
    pub fn validated() -> Rc<Self> {
        Self::new(HeadlessOptions { validate: true, ..Default::default() })
    }

    /// Panics if validation has found anything.
    pub fn assert_clean(&self) {
        let findings = self.take_findings();
        assert!(findings.is_empty(), "validation found:\n{}", findings.join("\n"));
    }

    /// Keeps an object until the device goes.
    pub fn keep<T: Copy + 'static>(&self, made: ash::prelude::VkResult<T>, destroy: Destroy<T>) -> T {
        let handle = made.unwrap();
        // SAFETY: it runs once, when the device is idle.
        self.cleanup.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        handle
    }

    pub(super) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> vk::DeviceMemory {
        // SAFETY: it only queries.
        let memory = unsafe { self.instance().get_physical_device_memory_properties(self.physical_device()) };
        let mut types = (0..).zip(memory.memory_types_as_slice());
        let found = types.find(|(index, it)| {
            needs.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(flags)
        });
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(found.unwrap().0);
        // SAFETY: the device has that type.
        unsafe { self.device().allocate_memory(&info, None) }.unwrap()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let headless = self.headless.take().expect("it is dropped once");
        self.cleanup.take().into_iter().rev().for_each(|destroy| destroy(headless.device()));
        let findings = headless.finish();
        assert!(
            std::thread::panicking() || findings.is_empty(),
            "validation found:\n{}",
            findings.join("\n")
        );
    }
}

/// An image of the engine's. The GPU must be done with it when it is dropped.
pub struct Surface {
    /// What the library needs to import it.
    pub info: ImageInfo,
    memory: vk::DeviceMemory,
    gpu: Rc<Gpu>,
}

impl Surface {
    /// Makes an image with a view of all of it.
    pub fn new(gpu: &Rc<Gpu>, desc: ImageDesc, usage: Usage) -> Self {
        let device = gpu.device();
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format.into())
            .extent(vk::Extent3D { width: desc.width, height: desc.height, depth: 1 })
            .mip_levels(desc.mips.into())
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(desc.samples.into()))
            .usage(usage.into());
        // SAFETY: tests ask only for images that the device has, and the memory meets the requirements.
        unsafe {
            let image = device.create_image(&info, None).unwrap();
            let memory =
                gpu.allocate(device.get_image_memory_requirements(image), vk::MemoryPropertyFlags::empty());
            device.bind_image_memory(image, memory, 0).unwrap();
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(info.format)
                .subresource_range(whole(&desc));
            let view = device.create_image_view(&info, None).unwrap();
            Self {
                info: ImageInfo { view, ..ImageInfo::new(image, desc, usage) },
                memory,
                gpu: Rc::clone(gpu),
            }
        }
    }

    /// Records a barrier.
    ///
    /// # Safety
    ///
    /// `commands` is recording, outside a render pass.
    pub unsafe fn transition(&self, commands: vk::CommandBuffer, from: State, to: State) {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(self.info.image)
            .subresource_range(whole(&self.info.desc))
            .src_access_mask(from.scope.accesses.into())
            .dst_access_mask(to.scope.accesses.into())
            .old_layout(from.layout.into())
            .new_layout(to.layout.into());
        let [from, to] = [from, to].map(|state| state.scope.stages.into());
        // SAFETY: the caller's promise.
        unsafe {
            self.gpu.device().cmd_pipeline_barrier(
                commands,
                from,
                to,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        };
    }

    /// Returns the texels of a colour image that is ready to be copied from. `run` runs commands to their end.
    pub(super) fn download(&self, run: impl FnOnce(&dyn Fn(vk::CommandBuffer))) -> Vec<u8> {
        use vk::{AccessFlags as Access, MemoryPropertyFlags as Memory, PipelineStageFlags as Stage};
        let (device, ImageDesc { width, height, .. }) = (self.gpu.device(), self.info.desc);
        // Enough for any format.
        let size = u64::from(width * height) * 8;
        let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers);
        let region = [region.image_extent(vk::Extent3D { width, height, depth: 1 })];
        let to_host = [vk::MemoryBarrier::default()
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_access_mask(Access::HOST_READ)];
        // SAFETY: the buffer holds the whole image, and is read and destroyed after the commands have run.
        unsafe {
            let buffer = device.create_buffer(&info, None).unwrap();
            let needs = device.get_buffer_memory_requirements(buffer);
            let memory = self.gpu.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT);
            device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped = device.map_memory(memory, 0, size, Default::default()).unwrap().cast::<u8>();
            mapped.write_bytes(0, size as usize);
            run(&|commands| {
                let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
                device.cmd_copy_image_to_buffer(commands, self.info.image, layout, buffer, &region);
                device.cmd_pipeline_barrier(
                    commands,
                    Stage::TRANSFER,
                    Stage::HOST,
                    Default::default(),
                    &to_host,
                    &[],
                    &[],
                );
            });
            let bytes = std::slice::from_raw_parts(mapped, size as usize).to_vec();
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
            bytes
        }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        let device = self.gpu.device();
        // SAFETY: they are this surface's alone, and the engine waits before it lets go of one.
        unsafe {
            device.destroy_image_view(self.info.view, None);
            device.destroy_image(self.info.image, None);
            device.free_memory(self.memory, None);
        }
    }
}

fn whole(desc: &ImageDesc) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(desc.format.into())
        .level_count(desc.mips.into())
        .layer_count(1)
}
