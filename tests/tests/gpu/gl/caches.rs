//! Programs and images stay while frames use them, and idle ones are bounded.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use ppgraph::gl::FramebufferInfo;
use ppgraph::{ChainDesc, Context, ErrorKind, Instance, Options, Rect, WarmDesc};
use ppgraph_player::Mode;
use ppgraph_tests::MODES;
use ppgraph_tests::effects::distinct_effects;

use super::Driver;
use super::stage::*;

const BOUNDS: Rect = Rect::new(8.0, 8.0, 8.0, 8.0);
const MIB: u64 = 1 << 20;

static PROGRAMS: Counted = Counted::new();
static TEXTURES: Counted = Counted::new();

/// A function of the driver's, and how often it was called.
struct Counted(OnceLock<usize>, AtomicU32);

impl Counted {
    const fn new() -> Self {
        Self(OnceLock::new(), AtomicU32::new(0))
    }

    fn call(&self) -> usize {
        self.1.fetch_add(1, Ordering::Relaxed);
        *self.0.get().unwrap()
    }

    fn take(&self) -> u32 {
        self.1.swap(0, Ordering::Relaxed)
    }
}

/// It counts the programs and textures that are made. It draws nothing, for a CPU driver is slow to draw with a new
/// program.
fn counting_stage(driver: Driver) -> Stage {
    unsafe extern "system" fn link_program(program: u32) {
        unsafe { std::mem::transmute::<usize, unsafe extern "system" fn(u32)>(PROGRAMS.call())(program) }
    }
    unsafe extern "system" fn gen_textures(count: i32, names: *mut u32) {
        type Real = unsafe extern "system" fn(i32, *mut u32);
        unsafe { std::mem::transmute::<usize, Real>(TEXTURES.call())(count, names) }
    }
    extern "system" fn draw_arrays(_: u32, _: i32, _: i32) {}

    let egl = full_window(driver);
    PROGRAMS.0.get_or_init(|| egl.find(c"glLinkProgram") as usize);
    TEXTURES.0.get_or_init(|| egl.find(c"glGenTextures") as usize);
    let find = |name: &CStr| match name.to_bytes() {
        b"glLinkProgram" => link_program as _,
        b"glGenTextures" => gen_textures as _,
        b"glDrawArrays" => draw_arrays as _,
        _ => egl.find(name),
    };
    Stage::with(unsafe { Context::gl(find, &Options::default()) }.unwrap(), egl)
}

fn draw(stage: &mut Stage, effects: &[Instance]) -> ppgraph::Result<()> {
    let lists = Vec::from_iter(effects.iter().map(|effect| [effect]));
    let calls =
        lists.iter().flat_map(|it| [Call::Begin(chain(it, BOUNDS), 0.5), Call::Fill(BOUNDS, RED), Call::End]);
    stage.play(Mode::Planned, &Vec::from_iter(calls), &mut |_| {})
}

/// A frame of `depth` chains, one in another, that cover a window of this size.
fn nest(stage: &mut Stage, mode: Mode, size: [u32; 2], depth: usize) {
    stage.context.release_gl_framebuffer(&stage.target).unwrap();
    let info = FramebufferInfo { format: Some(Default::default()), ..FramebufferInfo::new(size) };
    stage.target = unsafe { stage.context.import_gl_framebuffer(&info) }.unwrap();
    let begins = vec![Call::Begin(ChainDesc::default(), 0.5); depth];
    let calls = [begins, vec![Call::Fill(BOUNDS, RED)], vec![Call::End; depth]].concat();
    stage.play(mode, &calls, &mut |_| {}).unwrap();
}

on_drivers!(programs_stay_while_they_are_used_or_warmed: es2);
fn programs_stay_while_they_are_used_or_warmed(driver: Driver) {
    let (mut stage, effects) = (counting_stage(driver), distinct_effects(0..1041));
    let (warmed, crowd) = effects.split_at(1);
    stage.context.warmer().warm_chain(&chain(&[&warmed[0]], BOUNDS), &WarmDesc::default()).unwrap();
    stage.context.finish_gl_warming(usize::MAX).unwrap();
    PROGRAMS.take();

    let linked = [crowd.len(), crowd.len(), 1, 1].map(|in_a_frame| {
        stage.view.time += 1.0;
        crowd.chunks(in_a_frame).for_each(|effects| draw(&mut stage, effects).unwrap());
        PROGRAMS.take()
    });
    assert_eq!(linked, [crowd.len() as u32, 0, 0, 0]);

    stage.view.forbid_compiling = true;
    for _ in 0..200 {
        stage.view.time += 1.0;
        draw(&mut stage, &[]).unwrap();
    }
    assert_eq!(draw(&mut stage, &crowd[..1]).unwrap_err().kind(), ErrorKind::NotWarm);
    stage.context.trim().unwrap();
    assert_eq!(draw(&mut stage, &crowd[1039..]).unwrap_err().kind(), ErrorKind::NotWarm);
    draw(&mut stage, warmed).unwrap();
    assert_eq!(PROGRAMS.take(), 0);
}

on_drivers!(a_dragged_window_leaves_few_idle_images: es2);
fn a_dragged_window_leaves_few_idle_images(driver: Driver) {
    for mode in MODES {
        let mut stage = counting_stage(driver);
        for step in 0..=40 {
            nest(&mut stage, mode, [1280 + 32 * step, 720 + 18 * step], 1);
            let bytes = stage.context.stats().allocated_bytes;
            assert!(bytes <= 64 * MIB, "{mode:?}, step {step}: {bytes} bytes");
        }
    }
}

on_drivers!(a_large_frame_keeps_its_images_through_the_small_ones_of_its_picture: es2);
fn a_large_frame_keeps_its_images_through_the_small_ones_of_its_picture(driver: Driver) {
    for mode in MODES {
        let mut stage = counting_stage(driver);
        let made = [(); 3].map(|()| {
            nest(&mut stage, mode, [4096, 2304], 2);
            (0..10).for_each(|_| nest(&mut stage, mode, SIZE, 1));
            TEXTURES.take()
        });
        assert!(made[0] > 0 && made[1..] == [0, 0], "{mode:?}: {made:?}");
    }
}
