//! What a steady frame asks of a GPU: render passes, draws, and the area that the passes cover.
//!
//! The area is taken from the library's calls of `vkCmdBeginRenderPass`, so it is what a driver would be given.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::transmute;

use anyhow::{Result, ensure};
use ash::vk;
use ppgraph::Stats;
use ppgraph::vulkan::DeviceInfo;
use ppgraph_player::{HostOptions, Mode, Player, Scene};

use crate::recorder::Recorder;

/// The frames that are played first. The library's pages and caches settle within them.
const WARM_UP_FRAMES: u32 = 6;
/// The frames that are counted after that. Sprites move, so frames can differ.
const COUNTED_FRAMES: u32 = 4;

/// The most that any of a scene's steady frames takes, in planned mode on Vulkan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameCost {
    /// The library's render passes.
    pub passes: u32,
    /// The library's own draws.
    pub draws: u32,
    /// The render areas of those passes together, over the area of the frame.
    pub screens: f64,
}

impl FrameCost {
    /// Records some frames of `scene`, and submits none.
    pub fn of(scene: Scene) -> Result<Self> {
        let screen = f64::from(scene.size[0]) * f64::from(scene.size[1]);
        let mut host = Recorder::with_device_info(&HostOptions::default(), watch)?;
        let (mut player, mut most) = (Player::new(scene, &mut host, Default::default())?, Self::default());
        for frame in 0..WARM_UP_FRAMES + COUNTED_FRAMES {
            BEGUN.take();
            player.play(Mode::Planned)?;
            let (stats, Begun { passes, pixels }) = (player.host().context().stats(), BEGUN.get());
            ensure!(passes == stats.render_passes, "{passes} of {} passes were seen", stats.render_passes);
            if frame >= WARM_UP_FRAMES {
                most = Self {
                    passes: most.passes.max(passes),
                    draws: most.draws.max(stats.draws),
                    screens: most.screens.max(pixels as f64 / screen),
                };
            }
        }
        Ok(most)
    }
}

/// The statistics of a steady frame of `scene` on Vulkan, whose chains have ids if `retain`. It submits no frame.
pub fn steady_stats(scene: Scene, mode: Mode, retain: bool) -> Result<Stats> {
    let mut host = Recorder::new(&HostOptions::default())?;
    let mut player = Player::new(scene, &mut host, Default::default())?.retaining(retain);
    for _ in 0..WARM_UP_FRAMES + COUNTED_FRAMES {
        player.play(mode)?;
    }
    Ok(player.host().context().stats())
}

#[derive(Clone, Copy, Default)]
struct Begun {
    passes: u32,
    pixels: u64,
}

type AnyFunction = unsafe extern "system" fn();

// Vulkan's functions carry no pointer of the caller's, so the real ones and the sums belong to the thread.
thread_local! {
    static GET_INSTANCE_PROC: Cell<Option<vk::PFN_vkGetInstanceProcAddr>> = const { Cell::new(None) };
    static GET_DEVICE_PROC: Cell<Option<vk::PFN_vkGetDeviceProcAddr>> = const { Cell::new(None) };
    static BEGIN_RENDER_PASS: Cell<Option<vk::PFN_vkCmdBeginRenderPass>> = const { Cell::new(None) };
    static BEGUN: Cell<Begun> = Cell::default();
}

/// Has a context that is made from `info`, and used on this thread, add its render passes to `BEGUN`.
fn watch(info: &mut DeviceInfo<'_>) {
    GET_INSTANCE_PROC.set(Some(info.get_instance_proc_addr));
    info.get_instance_proc_addr = get_instance_proc;
}

unsafe extern "system" fn get_instance_proc(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<AnyFunction> {
    // SAFETY: the arguments are valid for the real function, and the signatures are those that the name has.
    unsafe {
        let real = GET_INSTANCE_PROC.get()?(instance, name)?;
        if CStr::from_ptr(name) != c"vkGetDeviceProcAddr" {
            return Some(real);
        }
        GET_DEVICE_PROC.set(Some(transmute::<AnyFunction, vk::PFN_vkGetDeviceProcAddr>(real)));
        Some(transmute::<vk::PFN_vkGetDeviceProcAddr, AnyFunction>(get_device_proc))
    }
}

unsafe extern "system" fn get_device_proc(device: vk::Device, name: *const c_char) -> Option<AnyFunction> {
    // SAFETY: as in `get_instance_proc`.
    unsafe {
        let real = GET_DEVICE_PROC.get()?(device, name)?;
        if CStr::from_ptr(name) != c"vkCmdBeginRenderPass" {
            return Some(real);
        }
        BEGIN_RENDER_PASS.set(Some(transmute::<AnyFunction, vk::PFN_vkCmdBeginRenderPass>(real)));
        Some(transmute::<vk::PFN_vkCmdBeginRenderPass, AnyFunction>(begin_render_pass))
    }
}

unsafe extern "system" fn begin_render_pass(
    commands: vk::CommandBuffer,
    info: *const vk::RenderPassBeginInfo<'_>,
    contents: vk::SubpassContents,
) {
    let real = BEGIN_RENDER_PASS.get().expect("the context is used on the thread that made it");
    // SAFETY: the arguments are valid for the real function, which needs `info` to point to its struct.
    let vk::Extent2D { width, height } = unsafe {
        real(commands, info, contents);
        (*info).render_area.extent
    };
    let Begun { passes, pixels } = BEGUN.get();
    BEGUN.set(Begun { passes: passes + 1, pixels: pixels + u64::from(width) * u64::from(height) });
}
