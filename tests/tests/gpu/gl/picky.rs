//! Makes Mesa's newest OpenGL ES pose as a lesser one, and holds the library's calls against the rules of ES that
//! Mesa does not enforce. Each test has a process to itself, and so one pose at a time.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};
use std::num::NonZeroU32;
use std::rc::Rc;

use glow::HasContext;
use ppgraph::{Context, Options};
use ppgraph_player::host::Egl;

use super::stage::{Stage, strict};

/// What the library is told.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// Major times ten, plus minor.
    pub version: u32,
    /// Apart by spaces.
    pub extensions: &'static str,
    pub highp: bool,
    /// It is called ANGLE, and has the fault in resolving that ANGLE has.
    pub angle: bool,
}

pub const ES2: Pose = Pose { version: 20, extensions: "", highp: true, angle: false };
pub const ES3: Pose = Pose { version: 30, ..ES2 };

struct Picky {
    pose: Pose,
    version: CString,
    extensions: CString,
    gl: glow::Context,
    get_string: unsafe extern "system" fn(u32) -> *const c_char,
    get_string_at: unsafe extern "system" fn(u32, u32) -> *const c_char,
    locate: unsafe extern "system" fn(u32, *const u8) -> i32,
}

thread_local! {
    static PICKY: RefCell<Option<Rc<Picky>>> = const { RefCell::new(None) };
    /// The framebuffer that ANGLE would have a render pass open on, and whether that is going to resolve.
    static OPEN_PASS: Cell<(i32, bool)> = const { Cell::new((0, false)) };
    static BROKEN: Cell<Option<&'static str>> = const { Cell::new(None) };
}

fn picky() -> Rc<Picky> {
    PICKY.with_borrow(Clone::clone).unwrap()
}

/// Notes a broken rule. A panic could not leave the entry point.
fn require(holds: bool, rule: &'static str) {
    if !holds {
        BROKEN.set(Some(rule));
    }
}

/// Fails if a call since the latest check broke a rule.
#[track_caller]
pub fn assert_rules_kept(case: &dyn std::fmt::Debug) {
    assert_eq!(BROKEN.take(), None, "{case:?}");
}

impl Pose {
    pub const fn with(self, extensions: &'static str) -> Self {
        Self { extensions, ..self }
    }

    fn offers(self, extension: &str) -> bool {
        self.extensions.split(' ').any(|offered| offered == extension)
    }

    /// A stage on the framebuffer that is bound.
    pub fn stage(self, egl: Egl) -> Stage {
        self.stage_with(egl, &strict())
    }

    pub fn stage_with(self, egl: Egl, options: &Options) -> Stage {
        let text = |text: String| CString::new(text).unwrap();
        PICKY.set(Some(Rc::new(Picky {
            pose: self,
            version: text(format!("OpenGL ES {}.{}", self.version / 10, self.version % 10)),
            extensions: text(format!("GL_OES_packed_depth_stencil {}", self.extensions)),
            gl: unsafe { glow::Context::from_loader_function_cstr(|name| egl.find(name)) },
            get_string: unsafe { std::mem::transmute_copy(&egl.find(c"glGetString")) },
            get_string_at: unsafe { std::mem::transmute_copy(&egl.find(c"glGetStringi")) },
            locate: unsafe { std::mem::transmute_copy(&egl.find(c"glGetUniformLocation")) },
        })));
        let find = |name: &CStr| -> *const c_void {
            match name.to_str().unwrap() {
                "glGetString" => get_string as _,
                "glGetStringi" => get_string_at as _,
                "glGetShaderPrecisionFormat" if !self.highp => no_precision as _,
                "glDrawArrays" => draw_arrays as _,
                "glDrawArraysInstanced" | "glVertexAttribDivisor" if self.version < 30 => std::ptr::null(),
                name if name.starts_with("glDrawArraysInstanced") => draw_instances as _,
                name if name.starts_with("glVertexAttribDivisor") => egl.find(c"glVertexAttribDivisor"),
                "glClear" if self.angle => clear as _,
                "glBlitFramebuffer" if self.angle => blit as _,
                "glTexImage2D" => define_texture as _,
                "glCopyTexSubImage2D" => copy_to_texture as _,
                "glBlitFramebufferANGLE" | "glBlitFramebufferNV" => blit as _,
                // Calling one of these then panics.
                "glBlitFramebuffer" | "glRenderbufferStorageMultisample" if self.version < 30 => {
                    std::ptr::null()
                }
                "glGetTexLevelParameteriv" if self.version < 31 => std::ptr::null(),
                _ => egl.find(name),
            }
        };
        Stage::with(unsafe { Context::gl(find, options) }.unwrap(), egl)
    }
}

unsafe extern "system" fn get_string(name: u32) -> *const c_char {
    match name {
        glow::VERSION => picky().version.as_ptr(),
        glow::RENDERER if picky().pose.angle => c"ANGLE".as_ptr(),
        glow::EXTENSIONS => picky().extensions.as_ptr(),
        _ => unsafe { (picky().get_string)(name) },
    }
}

unsafe extern "system" fn get_string_at(name: u32, index: u32) -> *const c_char {
    let real = unsafe { CStr::from_ptr((picky().get_string_at)(name, index)) };
    if picky().pose.offers(real.to_str().unwrap()) { real } else { c"GL_hidden" }.as_ptr()
}

unsafe extern "system" fn no_precision(_: u32, _: u32, range: *mut [i32; 2], precision: *mut i32) {
    unsafe { (*range, *precision) = ([0; 2], 0) };
}

/// The bits of red and of alpha, and whether it is sRGB.
type Color = (i32, i32, bool);

impl Picky {
    fn integer(&self, name: u32) -> i32 {
        unsafe { self.gl.get_parameter_i32(name) }
    }

    fn of_texture(&self, name: u32) -> i32 {
        unsafe { self.gl.get_tex_level_parameter_i32(glow::TEXTURE_2D, 0, name) }
    }

    fn texture_color(&self) -> Color {
        let format = self.of_texture(glow::TEXTURE_INTERNAL_FORMAT) as u32;
        let srgb = [glow::SRGB_ALPHA, glow::SRGB8_ALPHA8].contains(&format);
        (self.of_texture(glow::TEXTURE_RED_SIZE), self.of_texture(glow::TEXTURE_ALPHA_SIZE), srgb)
    }

    /// The colour and the samples of the framebuffer at a binding.
    fn framebuffer(&self, binding: u32) -> (Color, i32) {
        let name = |binding| NonZeroU32::new(self.integer(binding) as u32).map(glow::NativeFramebuffer);
        let (asked, drawn) = (name(binding), name(glow::DRAW_FRAMEBUFFER_BINDING));
        let point = if asked.is_some() { glow::COLOR_ATTACHMENT0 } else { glow::BACK };
        unsafe {
            self.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, asked);
            let property = glow::FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING;
            let encoding =
                self.gl.get_framebuffer_attachment_parameter_i32(glow::FRAMEBUFFER, point, property);
            let [red, alpha, samples] =
                [glow::RED_BITS, glow::ALPHA_BITS, glow::SAMPLES].map(|name| self.integer(name));
            self.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, drawn);
            ((red, alpha, encoding == glow::SRGB as i32), samples)
        }
    }

    /// Whether the texture of the active unit can be filtered as it is going to be.
    fn is_complete(&self) -> bool {
        let filterable = match self.of_texture(glow::TEXTURE_RED_SIZE) {
            32 => self.pose.offers("GL_OES_texture_float_linear"),
            16 => self.pose.version >= 30 || self.pose.offers("GL_OES_texture_half_float_linear"),
            _ => true,
        };
        let filter = |name| unsafe {
            match NonZeroU32::new(self.integer(glow::SAMPLER_BINDING) as u32) {
                Some(sampler) => self.gl.get_sampler_parameter_i32(glow::NativeSampler(sampler), name),
                None => self.gl.get_tex_parameter_i32(glow::TEXTURE_2D, name),
            }
        };
        filterable
            || [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER].map(filter) == [glow::NEAREST as i32; 2]
    }
}

/// Notes that the bound framebuffer is drawn to.
fn open_pass(picky: &Picky) {
    let framebuffer = picky.integer(glow::DRAW_FRAMEBUFFER_BINDING);
    let goes_on = OPEN_PASS.replace((framebuffer, false)) == (framebuffer, true);
    require(
        !(picky.pose.angle && goes_on),
        "ANGLE resolves only after what is drawn next to the same framebuffer",
    );
}

unsafe extern "system" fn clear(mask: u32) {
    open_pass(&picky());
    unsafe { picky().gl.clear(mask) };
}

unsafe extern "system" fn draw_arrays(mode: u32, first: i32, count: i32) {
    check_draw(&picky());
    unsafe { picky().gl.draw_arrays(mode, first, count) };
}

unsafe extern "system" fn draw_instances(mode: u32, first: i32, count: i32, instances: i32) {
    check_draw(&picky());
    unsafe { picky().gl.draw_arrays_instanced(mode, first, count, instances) };
}

fn check_draw(picky: &Picky) {
    open_pass(picky);
    let (gl, active) = (&picky.gl, picky.integer(glow::ACTIVE_TEXTURE) as u32);
    let program = picky.integer(glow::CURRENT_PROGRAM) as u32;
    unsafe {
        for unit in 0..8 {
            // The name is built in place, for tests count allocations.
            let mut name = *b"pp_texture0\0";
            name[10] += unit;
            if (picky.locate)(program, name.as_ptr()) < 0 {
                continue;
            }
            gl.active_texture(glow::TEXTURE0 + u32::from(unit));
            require(picky.is_complete(), "a float texture is filtered only with the extension for that");
        }
        gl.active_texture(active);
        let ((red, ..), _) = picky.framebuffer(glow::DRAW_FRAMEBUFFER_BINDING);
        require(
            red < 32 || !gl.is_enabled(glow::BLEND) || picky.pose.offers("GL_EXT_float_blend"),
            "32-bit floats are blended only with the extension for that",
        );
    }
}

/// Mesa has `GL_EXT_sRGB`'s format only under the name that ES 3 gave it. The library passes no pixels.
unsafe extern "system" fn define_texture(
    target: u32,
    level: i32,
    internal: u32,
    width: i32,
    height: i32,
    border: i32,
    channels: u32,
    scalar: u32,
    _: *const c_void,
) {
    let (internal, channels) =
        if channels == glow::SRGB_ALPHA { (glow::SRGB8_ALPHA8, glow::RGBA) } else { (internal, channels) };
    let pixels = glow::PixelUnpackData::Slice(None);
    unsafe {
        picky().gl.tex_image_2d(
            target,
            level,
            internal as i32,
            width,
            height,
            border,
            channels,
            scalar,
            pixels,
        )
    };
}

unsafe extern "system" fn copy_to_texture(
    target: u32,
    level: i32,
    to_x: i32,
    to_y: i32,
    x: i32,
    y: i32,
    width: i32,
    height: i32,
) {
    let picky = picky();
    let ((from, samples), to) = (picky.framebuffer(glow::READ_FRAMEBUFFER_BINDING), picky.texture_color());
    let is_window = picky.integer(glow::READ_FRAMEBUFFER_BINDING) == 0;
    require(samples == 0 || is_window, "a multisampled framebuffer object is not copied from");
    if picky.pose.version < 30 {
        require(!to.2, "ES 2.0 copies into no sRGB texture");
    } else {
        require(from == to, "ES 3 copies only between channels of one size and encoding");
    }
    unsafe { picky.gl.copy_tex_sub_image_2d(target, level, to_x, to_y, x, y, width, height) };
}

/// Checks the rules of ES 2.0's extensions. Mesa enforces those of ES 3.
unsafe extern "system" fn blit(
    x0: i32,
    y0: i32,
    x1: i32,
    y1: i32,
    to_x0: i32,
    to_y0: i32,
    to_x1: i32,
    to_y1: i32,
    mask: u32,
    filter: u32,
) {
    let picky = picky();
    let [(from, samples), (to, _)] =
        [glow::READ_FRAMEBUFFER_BINDING, glow::DRAW_FRAMEBUFFER_BINDING].map(|name| picky.framebuffer(name));
    let read = picky.integer(glow::READ_FRAMEBUFFER_BINDING);
    OPEN_PASS.set(if samples > 0 && OPEN_PASS.get() == (read, false) { (read, true) } else { (0, false) });
    if picky.pose.version < 30 && !picky.pose.offers("GL_NV_framebuffer_blit") {
        require(picky.pose.offers("GL_ANGLE_framebuffer_blit"), "ES 2.0 has no blit of its own");
        require(from == to, "ANGLE's blit converts no format");
        let whole = [0, 0, super::stage::SIZE[0] as i32, super::stage::SIZE[1] as i32];
        require(samples == 0 || [x0, y0, x1, y1] == whole, "ANGLE's blit resolves only whole framebuffers");
    }
    unsafe { picky.gl.blit_framebuffer(x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter) };
}
