//! A small GL host whose draws are clears, and a frame of nested chains for it to draw.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use glow::HasContext;
use ppgraph::gl::{FramebufferInfo, TextureInfo};
use ppgraph::{
    Blend, ChainDesc, Commands, Compare, Context, DepthTest, Effect, Image, Instance, Layer, Options,
    ParentState, Picture, Rect, Shader, ShaderOptions, ShaderSource, Sides, StencilTest, Target, View,
};
use ppgraph_player::host::Egl;
use ppgraph_player::{Bitmap, Mode};

use super::Driver;

pub const SIZE: [u32; 2] = [64, 48];
pub const ALPHA: [i32; 2] = [khronos_egl::ALPHA_SIZE, 8];
pub const DEPTH_STENCIL: [i32; 4] = [khronos_egl::DEPTH_SIZE, 24, khronos_egl::STENCIL_SIZE, 8];

pub const BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
pub const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

/// One call of a frame.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "a frame has a dozen")]
pub enum Call<'a> {
    Fill(Rect, [f32; 4]),
    Begin(ChainDesc<'a>, f32),
    End,
}

pub struct Stage {
    /// It needs its GL context in order to go, so it comes first.
    pub context: Context,
    pub egl: Egl,
    pub target: Target,
    pub view: View,
}

/// Verified plans and garbage fills.
pub fn strict() -> Options {
    Options { verify: true, garbage: true, ..Options::default() }
}

/// A context whose framebuffer 0 has alpha, depth and stencil.
pub fn full_window(driver: Driver) -> Egl {
    Egl::new(driver.version, SIZE, &[&ALPHA[..], &DEPTH_STENCIL].concat()).unwrap()
}

/// The `get_proc_address` of a driver.
pub fn loader(driver: Driver, egl: &Egl) -> impl Fn(&CStr) -> *const c_void {
    type GetString = unsafe extern "system" fn(u32) -> *const c_char;
    static REAL: OnceLock<GetString> = OnceLock::new();
    unsafe extern "system" fn bare(name: u32) -> *const c_char {
        let real = |name| unsafe { REAL.get().unwrap()(name) };
        let is_es = unsafe { CStr::from_ptr(real(glow::VERSION)) }.to_bytes().starts_with(b"OpenGL ES");
        // All but the first of each are told only because the tests set their state.
        const ES: &CStr = c"GL_OES_packed_depth_stencil GL_NV_pixel_buffer_object";
        const DESKTOP: &CStr =
            c"GL_ARB_framebuffer_object GL_ARB_instanced_arrays GL_EXT_transform_feedback GL_EXT_framebuffer_sRGB";
        if name == glow::EXTENSIONS { if is_es { ES } else { DESKTOP }.as_ptr() } else { real(name) }
    }
    REAL.get_or_init(|| unsafe { std::mem::transmute(egl.find(c"glGetString")) });
    move |name| if driver.bare && name == c"glGetString" { bare as _ } else { egl.find(name) }
}

impl Stage {
    /// Draws to whichever framebuffer is bound, which it clears to black.
    pub fn new(driver: Driver, egl: Egl, options: &Options) -> Self {
        let context = unsafe { Context::gl(loader(driver, &egl), options) }.unwrap();
        Self::with(context, egl)
    }

    pub fn with(mut context: Context, egl: Egl) -> Self {
        let info = FramebufferInfo::new(SIZE);
        let target = unsafe { context.import_gl_framebuffer(&info) }.unwrap();
        let clear_depth = target.depth.map(|_| (0.5, 0));
        Self {
            context,
            egl,
            target: Target { clear_color: Some(BLACK), clear_depth, ..target },
            view: View::default(),
        }
    }

    /// Plays a frame. `in_control` is called whenever the host has control within it.
    pub fn play(
        &mut self,
        mode: Mode,
        calls: &[Call<'_>],
        in_control: &mut dyn FnMut(&Egl),
    ) -> ppgraph::Result<()> {
        let Self { context, egl, target, view } = self;
        if mode == Mode::Planned {
            let mut frame = context.begin_frame(target, view)?;
            for (tag, call) in (0..).zip(calls) {
                match call {
                    Call::Fill(..) => frame.draw(tag)?,
                    Call::Begin(desc, opacity) => frame.begin_chain(desc, *opacity)?,
                    Call::End => frame.end_chain()?,
                }
            }
            let draw = |tag, layer: &Layer| {
                in_control(egl);
                let Call::Fill(rect, color) = calls[tag as usize] else { unreachable!() };
                fill(&egl.gl, layer, rect, color);
            };
            return unsafe { frame.record(Commands::Gl, draw) };
        }
        let mut frame = unsafe { context.begin_inline_frame(target, view, Commands::Gl) }?;
        let played = calls.iter().try_for_each(|call| {
            in_control(egl);
            match call {
                Call::Fill(rect, color) => fill(&egl.gl, &frame.layer(), *rect, *color),
                Call::Begin(desc, opacity) => frame.begin_chain(desc, *opacity)?,
                Call::End => frame.end_chain()?,
            }
            Ok(())
        });
        played.and(frame.end())
    }

    pub fn render(&mut self, mode: Mode, calls: &[Call<'_>]) -> Bitmap {
        self.play(mode, calls, &mut |_| {}).unwrap();
        self.read()
    }

    pub fn read(&self) -> Bitmap {
        let picture = unsafe { self.egl.read(SIZE) };
        self.egl.check_errors().unwrap();
        picture
    }

    pub fn import_checker(&mut self) -> Image {
        unsafe { self.context.import_gl_texture(&checker(&self.egl.gl)) }.unwrap()
    }
}

pub fn integers<const N: usize>(gl: &glow::Context, name: u32) -> [i32; N] {
    let mut values = [0; N];
    unsafe { gl.get_parameter_i32_slice(name, &mut values) };
    values
}

/// Clears an upright rectangle of the frame, within the layer's scissor, and leaves all state as it was.
pub fn fill(gl: &glow::Context, layer: &Layer, rect: Rect, [red, green, blue, alpha]: [f32; 4]) {
    let (viewport, scissor) = (layer.viewport, layer.scissor);
    let (x, y) = ((viewport.x + rect.x) as i32, (viewport.y + viewport.height - rect.y - rect.height) as i32);
    let (left, bottom) = (x.max(scissor.x), y.max(scissor.y));
    let right = (x + rect.width as i32).min(scissor.x + scissor.width as i32);
    let top = (y + rect.height as i32).min(scissor.y + scissor.height as i32);
    unsafe {
        let (was_cut, [x, y, width, height]) =
            (gl.is_enabled(glow::SCISSOR_TEST), integers(gl, glow::SCISSOR_BOX));
        let mask = integers::<4>(gl, glow::COLOR_WRITEMASK).map(|channel| channel != 0);
        let is_es2 = gl.version().is_embedded && gl.version().major == 2;
        let discards = !is_es2 && gl.is_enabled(glow::RASTERIZER_DISCARD);
        let mut color = [0.0; 4];
        gl.get_parameter_f32_slice(glow::COLOR_CLEAR_VALUE, &mut color);

        if discards {
            gl.disable(glow::RASTERIZER_DISCARD);
        }
        gl.enable(glow::SCISSOR_TEST);
        gl.scissor(left, bottom, (right - left).max(0), (top - bottom).max(0));
        gl.color_mask(true, true, true, true);
        gl.clear_color(red, green, blue, alpha);
        gl.clear(glow::COLOR_BUFFER_BIT);

        gl.clear_color(color[0], color[1], color[2], color[3]);
        gl.color_mask(mask[0], mask[1], mask[2], mask[3]);
        gl.scissor(x, y, width, height);
        if !was_cut {
            gl.disable(glow::SCISSOR_TEST);
        }
        if discards {
            gl.enable(glow::RASTERIZER_DISCARD);
        }
    }
}

/// A texture of 2x2, red and green above blue and white. Its own parameters leave it incomplete.
pub fn checker(gl: &glow::Context) -> TextureInfo {
    let pixels = [255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 255, 255, 255, 255];
    TextureInfo::new(texture(gl, [2, 2], glow::RGBA, Some(&pixels)).0.get(), [2, 2])
}

/// A new RGBA texture, which is left bound.
pub fn texture(gl: &glow::Context, size: [u32; 2], internal: u32, pixels: Option<&[u8]>) -> glow::Texture {
    let ([width, height], pixels) = (size.map(|side| side as i32), glow::PixelUnpackData::Slice(pixels));
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            internal as i32,
            width,
            height,
            0,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            pixels,
        );
        texture
    }
}

/// Binds a new framebuffer object of renderbuffers.
pub fn bind_framebuffer(gl: &glow::Context, color: u32, samples: i32) -> glow::Framebuffer {
    let [width, height] = SIZE.map(|side| side as i32);
    unsafe {
        let framebuffer = gl.create_framebuffer().unwrap();
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
        for (format, point) in
            [(color, glow::COLOR_ATTACHMENT0), (glow::DEPTH24_STENCIL8, glow::DEPTH_STENCIL_ATTACHMENT)]
        {
            let renderbuffer = gl.create_renderbuffer().ok();
            gl.bind_renderbuffer(glow::RENDERBUFFER, renderbuffer);
            gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, format, width, height);
            gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, point, glow::RENDERBUFFER, renderbuffer);
        }
        framebuffer
    }
}

/// Binds a new framebuffer object that draws to a texture.
pub fn bind_texture_framebuffer(gl: &glow::Context, color: glow::Texture) -> glow::Framebuffer {
    unsafe {
        let framebuffer = gl.create_framebuffer().unwrap();
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
        gl.framebuffer_texture_2d(
            glow::FRAMEBUFFER,
            glow::COLOR_ATTACHMENT0,
            glow::TEXTURE_2D,
            Some(color),
            0,
        );
        framebuffer
    }
}

/// Copies the colour of one framebuffer to another, and leaves that bound.
pub fn blit(gl: &glow::Context, from: glow::Framebuffer, to: Option<glow::Framebuffer>) {
    let [width, height] = SIZE.map(|side| side as i32);
    unsafe {
        gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(from));
        gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, to);
        gl.blit_framebuffer(0, 0, width, height, 0, 0, width, height, glow::COLOR_BUFFER_BIT, glow::NEAREST);
        gl.bind_framebuffer(glow::FRAMEBUFFER, to);
    }
}

pub fn shader_effect(code: &[u8]) -> ppgraph::Result<Instance> {
    let shader = Shader::new(ShaderSource { name: "test.frag", code }, None)?;
    Ok(Effect::from_shader(shader, &ShaderOptions::default())?.instance())
}

pub fn effect(name: &str, parameter: &str, value: f32) -> Instance {
    let mut instance = Effect::builtin(name).unwrap().instance();
    instance.set(parameter, &[value]).unwrap();
    instance
}

pub fn chain<'a>(effects: &'a [&'a Instance], bounds: Rect) -> ChainDesc<'a> {
    ChainDesc { effects, bounds: Some(bounds), ..ChainDesc::default() }
}

/// Hands `play` a frame with every kind of command: nesting, a blur, an image, a mask, a backdrop, a blend of
/// two draws, and tests of the parent's depth and stencil.
pub fn with_busy_frame<T>(image: Image, play: impl FnOnce(&[Call<'_>]) -> T) -> T {
    let (blur, invert) = (effect("blur", "sigma", 1.5), effect("invert", "amount", 1.0));
    let (blurred, inverted) = ([&blur], [&invert]);
    let (outer, inner) = (Rect::new(4.0, 4.0, 36.0, 24.0), Rect::new(20.0, 8.0, 16.0, 16.0));
    let (sprite, glass) = (Rect::new(44.0, 4.0, 16.0, 16.0), Rect::new(0.0, 24.0, 24.0, 20.0));
    let picture = Some(Picture::new(image));
    let tests = ParentState {
        scissor: None,
        stencil: Some(StencilTest { compare: Compare::Equal, reference: 0, mask: 0xff }),
        depth: Some(DepthTest { compare: Compare::Less, depth: 0.25 }),
        ..Default::default()
    };
    let spill = Sides { left: 8.0, top: 8.0, right: 8.0, bottom: 8.0 };
    play(&[
        Call::Fill(Rect::new(0.0, 32.0, 64.0, 16.0), BLUE),
        Call::Begin(ChainDesc { spill, ..chain(&inverted, outer) }, 0.5),
        Call::Fill(Rect::new(4.0, 4.0, 12.0, 12.0), RED),
        Call::Begin(chain(&blurred, inner), 0.75),
        Call::Fill(inner, GREEN),
        Call::End,
        Call::End,
        Call::Begin(
            ChainDesc { source: picture, mask: picture, parent: tests, ..chain(&inverted, sprite) },
            1.0,
        ),
        Call::End,
        Call::Begin(ChainDesc { backdrop: &inverted, blend: Blend::Multiply, ..chain(&[], glass) }, 1.0),
        Call::Fill(Rect::new(0.0, 36.0, 8.0, 8.0), BLUE),
        Call::End,
    ])
}

pub const CROWD: u32 = 3;

/// Hands `play` a frame of [`CROWD`] blurred chains, which differ in place, size and opacity.
pub fn with_crowd<T>(play: impl FnOnce(&[Call<'_>]) -> T) -> T {
    let blur = effect("blur", "sigma", 1.5);
    let effects = [&blur];
    let member = |index: f32| {
        let bounds = Rect::new(6.0 + 14.0 * index, 8.0 + 4.0 * index, 16.0, 12.0 + index);
        [Call::Begin(chain(&effects, bounds), 0.9 - 0.2 * index), Call::Fill(bounds, GREEN), Call::End]
    };
    play(&Vec::from_iter((0..CROWD).flat_map(|index| member(index as f32))))
}

#[track_caller]
pub fn assert_pixel(picture: &Bitmap, x: u32, y: u32, expected: [u8; 4]) {
    let got = picture.0[(x, y)].0;
    assert!(
        got.iter().zip(expected).all(|(got, want)| got.abs_diff(want) <= 2),
        "({x}, {y}) is {got:?}, not {expected:?}"
    );
}

/// Checks a picture of [`with_busy_frame`] where its colours can be worked out by hand.
#[track_caller]
pub fn assert_busy(picture: &Bitmap) {
    assert_pixel(picture, 8, 8, [0, 128, 128, 255]);
    assert_pixel(picture, 28, 16, [96, 0, 96, 255]);
    assert_pixel(picture, 45, 5, [0, 255, 255, 255]);
    assert_pixel(picture, 45, 18, [255, 255, 0, 255]);
    assert_pixel(picture, 16, 40, [0, 0, 0, 255]);
    assert_pixel(picture, 4, 40, [0, 0, 255, 255]);
}
