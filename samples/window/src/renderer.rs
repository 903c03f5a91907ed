//! A frame, from acquiring an image to presenting it. The library only records: all waiting is done here.

use anyhow::Result;
use ash::vk;
use ppgraph::{
    Accesses, Attachment, Commands, Context, Layout, Options, Rotation, Stages, State, Target, View,
};
use winit::window::Window;

use crate::device::Device;
use crate::discs::Discs;
use crate::scene::{SKY, Scene, UNITS};
use crate::swapchain::Swapchain;

const FRAMES_IN_FLIGHT: u32 = 2;
/// The submission waits for the image at this stage, so the library's first barrier must start there.
const ACQUIRED: State = State::new(Layout::Undefined, Stages::COLOR_OUTPUT, Accesses::empty());
const ROTATIONS: [Rotation; 4] = [Rotation::None, Rotation::Cw90, Rotation::Cw180, Rotation::Cw270];

struct Slot {
    commands: vk::CommandBuffer,
    acquired: vk::Semaphore,
    done: vk::Fence,
    /// The library's number for the frame that was last submitted from it.
    frame: u64,
}

pub struct Renderer {
    /// Quarter turns beyond the surface's own, to see on a desktop what a phone is given.
    pub extra_turns: usize,
    context: Context,
    discs: Discs,
    swapchain: Swapchain,
    pool: vk::CommandPool,
    /// The one that was submitted longest ago comes first.
    slots: Vec<Slot>,
    /// Last, so that it is dropped after all that was made on it.
    device: Device,
}

impl Renderer {
    pub fn new(window: Window) -> Result<Self> {
        let device = Device::new(window)?;
        // SAFETY: the device outlives all of this, and `drop` waits for the GPU.
        unsafe {
            let mut context = Context::vulkan(&device.info(), &Options::default())?;
            let discs = Discs::new(&device.raw, context.vulkan_render_pass(device.format.into())?)?;
            let (raw, flags) = (&device.raw, vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let info =
                vk::CommandPoolCreateInfo::default().flags(flags).queue_family_index(device.queue_family);
            let pool = raw.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(FRAMES_IN_FLIGHT);
            let mut slots = Vec::new();
            for commands in raw.allocate_command_buffers(&info)? {
                let acquired = raw.create_semaphore(&Default::default(), None)?;
                let done = raw.create_fence(
                    &vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED),
                    None,
                )?;
                slots.push(Slot { commands, acquired, done, frame: 0 });
            }
            device.window.request_redraw();
            Ok(Self {
                extra_turns: 0,
                context,
                discs,
                swapchain: Swapchain::new(&device),
                pool,
                slots,
                device,
            })
        }
    }

    pub fn resize(&mut self) {
        self.swapchain.is_stale = true;
        self.device.window.request_redraw();
    }

    /// Draws a frame and asks for the next, unless the window is minimised.
    pub fn draw(&mut self, scene: &mut Scene) -> Result<()> {
        if self.swapchain.is_stale && !self.swapchain.renew(&self.device, &mut self.context)? {
            return Ok(());
        }
        self.device.window.request_redraw();
        let Slot { commands, acquired, done, frame } = self.slots[0];
        // SAFETY: once its fence is signalled, the GPU is done with all that the slot holds.
        unsafe {
            self.device.raw.wait_for_fences(&[done], true, u64::MAX)?;
            self.context.retire(frame);
            let Some(image) = self.swapchain.acquire(acquired)? else { return Ok(()) };

            self.device.raw.begin_command_buffer(commands, &Default::default())?;
            self.record(scene, image.handle, commands)?;
            self.device.raw.end_command_buffer(commands)?;

            let (waits, buffers, signals) = ([acquired], [commands], [image.drawn]);
            let submit = vk::SubmitInfo::default()
                .wait_semaphores(&waits)
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT])
                .command_buffers(&buffers)
                .signal_semaphores(&signals);
            self.device.raw.reset_fences(&[done])?;
            self.device.raw.queue_submit(self.device.queue, &[submit], done)?;
            self.slots[0].frame = self.context.frame_number();
            self.slots.rotate_left(1);
            self.swapchain.present(&self.device, image)
        }
    }

    /// # Safety
    ///
    /// `commands` is recording, and will wait until `image` is acquired.
    unsafe fn record(
        &mut self,
        scene: &mut Scene,
        image: ppgraph::Image,
        commands: vk::CommandBuffer,
    ) -> Result<()> {
        let turns = (self.swapchain.turns + self.extra_turns) % 4;
        let mut upright = self.swapchain.size.map(|side| side as f32);
        upright.rotate_left(turns % 2);
        let scale = upright[0].min(upright[1]) / UNITS;
        let size = upright.map(|side| side / scale);

        let color = Attachment { image, before: ACQUIRED, after: State::PRESENT };
        let target = Target { clear_color: Some(SKY), ..Target::new(color) };
        let view =
            View { rotation: ROTATIONS[turns], scale: [scale; 2], time: scene.advance(), ..View::default() };
        let mut frame = self.context.begin_frame(&target, &view)?;
        scene.describe(&mut frame, size)?;

        // The engine's projection is the one that it would have without the library.
        let turned = |vector| (0..turns).fold(vector, |[x, y]: [f32; 2], _| [-y, x]);
        let projection = [[2.0 / size[0], 0.0], [0.0, 2.0 / size[1]], [-1.0, -1.0]].map(turned);
        // SAFETY: the caller's promise; and the callback only draws.
        unsafe {
            frame.record(Commands::Vulkan(commands), |tag, layer| {
                self.discs.draw(commands, &scene.discs[tag as usize], projection, layer);
            })?;
        }
        Ok(())
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: the wait ends all work, also if it fails because the device is lost.
        unsafe {
            let _ = raw.device_wait_idle();
            for slot in &self.slots {
                raw.destroy_semaphore(slot.acquired, None);
                raw.destroy_fence(slot.done, None);
            }
            raw.destroy_command_pool(self.pool, None);
        }
    }
}
