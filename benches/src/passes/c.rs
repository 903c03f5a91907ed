//! The run of passes through the shared library, as `benches/c/passes.c` declares it.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use ash::vk;
use libloading::Library;
use ppgraph_harness::Contender;
use ppgraph_player::HostOptions;

use super::engine::{Engine, Painter};

#[repr(C)]
struct Setup {
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    instance: vk::Instance,
    physical_device: vk::PhysicalDevice,
    device: vk::Device,
    target: vk::Image,
    queue_family: u32,
    size: [u32; 2],
    usage: vk::ImageUsageFlags,
    count: u32,
}

type Run = *mut c_void;
type Draw = unsafe extern "C" fn(&mut Painter<'_>, u32, u64, vk::ImageView);
type Record = unsafe extern "C" fn(Run, vk::CommandBuffer, u64, bool, Draw, &mut Painter<'_>) -> u64;

pub struct CPasses {
    /// Each frame's graph differs from all before it.
    fresh: bool,
    /// The number of the latest frame.
    frame: u64,
    run: Run,
    record: Record,
    destroy: unsafe extern "C" fn(Run),
    engine: Engine,
    _library: Library,
}

impl CPasses {
    /// The loader has to find `libpasses.so`, which the program `targets` builds.
    pub fn new(passes: usize, fresh: bool, options: &HostOptions) -> Result<Self> {
        let engine = Engine::new(passes, options)?;
        let (info, target) = (engine.gpu.info(), &engine.target);
        let setup = Setup {
            get_instance_proc_addr: info.get_instance_proc_addr,
            instance: info.instance,
            physical_device: info.physical_device,
            device: info.device,
            target: target.info.image,
            queue_family: info.queue_family,
            size: target.size(),
            usage: target.info.usage.into(),
            count: passes as u32,
        };
        // SAFETY: these are the C file's types, and the device outlives the run.
        unsafe {
            let library = Library::new("libpasses.so")?;
            let run = library.get::<unsafe extern "C" fn(&Setup) -> Run>(b"passes_create")?(&setup);
            ensure!(!run.is_null(), "the C library made no context");
            let (record, destroy) = (*library.get(b"passes_record")?, *library.get(b"passes_destroy")?);
            Ok(Self { fresh, frame: 0, run, record, destroy, engine, _library: library })
        }
    }
}

unsafe extern "C" fn draw(painter: &mut Painter<'_>, pass: u32, serial: u64, view: vk::ImageView) {
    // SAFETY: the C file calls it from that pass, with the view of its use.
    unsafe { painter.draw(pass as usize, serial, || view) }
}

impl Contender for CPasses {
    fn frame(&mut self) -> Result<()> {
        let (commands, finished) = (self.engine.frames.begin()?, self.engine.frames.finished);
        let painter = &mut self.engine.painter(self.frame, commands);
        // SAFETY: the run lives, and the commands are recording.
        self.frame = unsafe { (self.record)(self.run, commands, finished, self.fresh, draw, painter) };
        ensure!(self.frame != 0, "the C library recorded no graph");
        self.engine.frames.submit(Some(self.frame))
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        self.engine.picture()
    }
}

impl Drop for CPasses {
    fn drop(&mut self) {
        if self.engine.frames.wait_for_all().is_ok() {
            // SAFETY: its frames are finished.
            unsafe { (self.destroy)(self.run) }
        }
    }
}
