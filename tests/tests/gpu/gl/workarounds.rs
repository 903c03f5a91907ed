//! The calls that the library leaves out: on drivers with faults, and when its context is not current.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};

use glow::HasContext;
use ppgraph::{ChainDesc, Context, Options, Rect, Workarounds};
use ppgraph_player::host::Egl;
use ppgraph_player::{Bitmap, Mode};

use super::Driver;
use super::stage::{Call, RED, Stage, chain, effect, full_window, with_busy_frame};

type GetString = unsafe extern "system" fn(u32) -> *const c_char;
type BindFramebuffer = unsafe extern "system" fn(u32, u32);

thread_local! {
    static RENDERER: Cell<&'static CStr> = const { Cell::new(c"") };
    static REAL: Cell<Option<(GetString, BindFramebuffer)>> = const { Cell::new(None) };
    /// The calls of those, and of `glDeleteProgram`.
    static CALLS: Cell<u32> = const { Cell::new(0) };
    static INVALIDATIONS: Cell<usize> = const { Cell::new(0) };
}

unsafe extern "system" fn get_string(name: u32) -> *const c_char {
    CALLS.set(CALLS.get() + 1);
    if name == glow::RENDERER { RENDERER.get().as_ptr() } else { unsafe { REAL.get().unwrap().0(name) } }
}

unsafe extern "system" fn bind_framebuffer(target: u32, name: u32) {
    CALLS.set(CALLS.get() + 1);
    unsafe { REAL.get().unwrap().1(target, name) }
}

unsafe extern "system" fn delete_program(_: u32) {
    CALLS.set(CALLS.get() + 1);
}

unsafe extern "system" fn invalidate(_: u32, _: i32, _: *const u32) {
    INVALIDATIONS.set(INVALIDATIONS.get() + 1);
}

fn posing(driver: Driver, renderer: &'static CStr, options: &Options) -> Stage {
    let egl = full_window(driver);
    RENDERER.set(renderer);
    let [get, bind] = [c"glGetString", c"glBindFramebuffer"].map(|name| egl.find(name));
    REAL.set(Some(unsafe { (std::mem::transmute_copy(&get), std::mem::transmute_copy(&bind)) }));
    let find = |name: &CStr| -> *const c_void {
        match name.to_bytes() {
            b"glGetString" => get_string as _,
            b"glBindFramebuffer" => bind_framebuffer as _,
            b"glDeleteProgram" => delete_program as _,
            b"glInvalidateFramebuffer" | b"glDiscardFramebufferEXT" => invalidate as _,
            _ => egl.find(name),
        }
    };
    // The driver behind the pose still has its own fault.
    let options =
        Options { workarounds_on: options.workarounds_on | Workarounds::BIND_BEFORE_COPY, ..*options };
    Stage::with(unsafe { Context::gl(find, &options) }.unwrap(), egl)
}

/// The picture of a layer with depth whose pass is resumed after a backdrop, and how many invalidations that took.
fn resumed_layer(mut stage: Stage) -> (Bitmap, usize) {
    let invert = effect("invert", "amount", 1.0);
    let (outer, inner) = (Rect::new(4.0, 4.0, 40.0, 40.0), Rect::new(8.0, 8.0, 16.0, 16.0));
    let calls = [
        Call::Begin(chain(&[], outer), 0.5),
        Call::Fill(outer, RED),
        Call::Begin(ChainDesc { backdrop: &[&invert], ..chain(&[], inner) }, 1.0),
        Call::End,
        Call::Fill(Rect::new(12.0, 12.0, 20.0, 4.0), RED),
        Call::End,
    ];
    (stage.render(Mode::Planned, &calls), INVALIDATIONS.take())
}

on_drivers!(invalidations_follow_the_drivers_name: es2 es3);
fn invalidations_follow_the_drivers_name(driver: Driver) {
    let on = |renderer, options: &Options| resumed_layer(posing(driver, renderer, options));
    let usual = Options::default();
    let (picture, all) = on(c"Mali-G76", &usual);
    for name in
        [c"Adreno (TM) 430", c"Mali-400 MP", c"PowerVR SGX 540", c"Vivante GC2000", c"Mesa Intel(R) Xe"]
    {
        let (posed, count) = on(name, &usual);
        assert!(posed.0 == picture.0 && count == 0, "{name:?}");
    }
    let (posed, paired) = on(c"Adreno (TM) 640", &usual);
    assert!(posed.0 == picture.0 && 0 < paired && paired < all, "{paired} of {all}");

    assert_eq!(on(c"Mali-400 MP", &Options { workarounds_off: Workarounds::NO_INVALIDATE, ..usual }).1, all);
    assert_eq!(on(c"Mali-G76", &Options { workarounds_on: Workarounds::NO_INVALIDATE, ..usual }).1, 0);
}

on_drivers!(a_context_that_is_not_current_is_dropped_with_no_call: es2 core);
fn a_context_that_is_not_current_is_dropped_with_no_call(driver: Driver) {
    let calls_in_drop = |before: &dyn Fn() -> Option<Egl>| {
        let mut stage = posing(driver, c"", &Options::default());
        let image = stage.import_checker();
        with_busy_frame(image, |calls| stage.render(Mode::Inline, calls));
        let other = before();
        CALLS.set(0);
        drop(stage.context);
        assert!(other.is_none_or(|other| unsafe { other.gl.get_error() } == glow::NO_ERROR));
        CALLS.get()
    };
    assert!(calls_in_drop(&|| None) > 0);
    // The library's names mean something else in another context.
    assert_eq!(calls_in_drop(&|| Some(full_window(driver))), 0);
    // Dropping a newer one leaves none current.
    assert_eq!(calls_in_drop(&|| Some(full_window(driver)).filter(|_| false)), 0);
}
