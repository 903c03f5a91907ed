//! The host's state neither spoils the library's draws, nor is lost.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glow::*;
use ppgraph::{ChainDesc, Commands, Format, Options, Rect, Sides, Viewport};
use ppgraph_player::Mode;
use ppgraph_player::host::{Egl, GlVersion};
use ppgraph_tests::{MODES, Tolerance, assert_close};

use super::Driver;
use super::stage::{self, *};

const ALPHA_TEST: u32 = 0x0BC0;
const POLYGON_STIPPLE: u32 = 0x0B42;

/// Each is switched on to make trouble.
const CAPABILITIES: &[u32] = &[
    BLEND,
    CULL_FACE,
    DEPTH_TEST,
    DITHER,
    POLYGON_OFFSET_FILL,
    SAMPLE_COVERAGE,
    SAMPLE_ALPHA_TO_COVERAGE,
    SAMPLE_ALPHA_TO_ONE,
    SAMPLE_MASK,
    RASTERIZER_DISCARD,
    FRAMEBUFFER_SRGB,
    ALPHA_TEST,
    POLYGON_STIPPLE,
    POLYGON_SMOOTH,
    COLOR_LOGIC_OP,
    CLIP_DISTANCE0,
    CLIP_DISTANCE5,
];
const LAYER_STATE: &[u32] =
    &[DRAW_FRAMEBUFFER_BINDING, READ_FRAMEBUFFER_BINDING, VIEWPORT, SCISSOR_BOX, SCISSOR_TEST, STENCIL_TEST];
/// Mesa tells the stencil references cut to the bound framebuffer's bits, and every layer here has stencil.
const OTHER_STATE: &[u32] = &[
    CURRENT_PROGRAM,
    VERTEX_ARRAY_BINDING,
    ARRAY_BUFFER_BINDING,
    ELEMENT_ARRAY_BUFFER_BINDING,
    PIXEL_UNPACK_BUFFER_BINDING,
    RENDERBUFFER_BINDING,
    ACTIVE_TEXTURE,
    BLEND_SRC_RGB,
    BLEND_DST_RGB,
    BLEND_SRC_ALPHA,
    BLEND_DST_ALPHA,
    BLEND_EQUATION_RGB,
    BLEND_EQUATION_ALPHA,
    COLOR_WRITEMASK,
    DEPTH_WRITEMASK,
    DEPTH_FUNC,
    DEPTH_RANGE,
    STENCIL_FUNC,
    STENCIL_REF,
    STENCIL_VALUE_MASK,
    STENCIL_WRITEMASK,
    STENCIL_FAIL,
    STENCIL_PASS_DEPTH_PASS,
    STENCIL_BACK_FUNC,
    STENCIL_BACK_REF,
    STENCIL_BACK_VALUE_MASK,
    STENCIL_BACK_WRITEMASK,
    POLYGON_MODE,
    CULL_FACE_MODE,
    FRONT_FACE,
    COLOR_CLEAR_VALUE,
    DEPTH_CLEAR_VALUE,
    STENCIL_CLEAR_VALUE,
    UNPACK_ALIGNMENT,
    DEBUG_GROUP_STACK_DEPTH,
];
const ATTRIBUTE_STATE: [u32; 7] = [
    VERTEX_ATTRIB_ARRAY_ENABLED,
    VERTEX_ATTRIB_ARRAY_BUFFER_BINDING,
    VERTEX_ATTRIB_ARRAY_SIZE,
    VERTEX_ATTRIB_ARRAY_TYPE,
    VERTEX_ATTRIB_ARRAY_NORMALIZED,
    VERTEX_ATTRIB_ARRAY_STRIDE,
    VERTEX_ATTRIB_ARRAY_DIVISOR,
];
const SAMPLING: [(u32, u32); 4] = [
    (TEXTURE_MIN_FILTER, LINEAR_MIPMAP_NEAREST),
    (TEXTURE_MAG_FILTER, NEAREST),
    (TEXTURE_WRAP_S, MIRRORED_REPEAT),
    (TEXTURE_WRAP_T, REPEAT),
];

/// An address that does not fit in 32 bits, as a client array's may not. Nothing reads it.
const CLIENT_POINTER: usize = usize::MAX / 3;

type Snapshot = BTreeMap<String, [f32; 4]>;

/// What a version does not have raises an error, which is dropped, and reads as zero.
fn snapshot(egl: &Egl, names: &[&[u32]]) -> Snapshot {
    egl.check_errors().unwrap();
    let (gl, mut state) = (&egl.gl, Snapshot::new());
    let mut note = |name: String, read: &dyn Fn(&mut [f32; 4])| read(state.entry(name).or_default());
    unsafe {
        for &name in names.iter().copied().flatten() {
            note(format!("{name:#06x}"), &|value| gl.get_parameter_f32_slice(name, value));
        }
        let [active] = integers(gl, ACTIVE_TEXTURE);
        for unit in 0..8 {
            gl.active_texture(TEXTURE0 + unit);
            for name in [TEXTURE_BINDING_2D, SAMPLER_BINDING] {
                note(format!("unit {unit} {name:#06x}"), &|value| gl.get_parameter_f32_slice(name, value));
            }
            let parameters = SAMPLING.map(|(name, _)| gl.get_tex_parameter_i32(TEXTURE_2D, name) as f32);
            note(format!("unit {unit} parameters"), &|value| *value = parameters);
        }
        gl.active_texture(active as u32);
        let get_pointer: unsafe extern "system" fn(u32, u32, *mut usize) =
            entry(egl, c"glGetVertexAttribPointerv");
        for index in 0..16 {
            for name in ATTRIBUTE_STATE {
                note(format!("attribute {index} {name:#06x}"), &|value| {
                    gl.get_vertex_attrib_parameter_f32_slice(index, name, value);
                });
            }
            let mut pointer = 0;
            get_pointer(index, VERTEX_ATTRIB_ARRAY_POINTER, &mut pointer);
            note(format!("attribute {index} at {pointer:#x}"), &|_| {});
        }
        gl.get_error();
    }
    state
}

#[track_caller]
fn assert_same(now: &Snapshot, before: &Snapshot) {
    let changed: Vec<_> = before.iter().filter(|(name, value)| now.get(*name) != Some(value)).collect();
    assert!(changed.is_empty(), "these have changed: {changed:?}");
}

unsafe fn entry<F>(egl: &Egl, name: &std::ffi::CStr) -> F {
    unsafe { std::mem::transmute_copy(&egl.find(name)) }
}

/// Sets all that this version has to what would spoil a draw. `round` varies it. Errors are dropped.
fn make_trouble(driver: Driver, egl: &Egl, texture: Texture, round: u32) {
    egl.check_errors().unwrap();
    let (gl, odd) = (&egl.gl, round % 2 == 1);
    unsafe {
        CAPABILITIES.iter().for_each(|&capability| gl.enable(capability));
        gl.blend_func_separate(ZERO, SRC_COLOR, if odd { ONE } else { DST_ALPHA }, ZERO);
        gl.blend_equation_separate(
            FUNC_REVERSE_SUBTRACT,
            if odd { FUNC_SUBTRACT } else { FUNC_REVERSE_SUBTRACT },
        );
        gl.color_mask(odd, false, !odd, false);
        gl.cull_face(FRONT_AND_BACK);
        gl.front_face(CW);
        gl.depth_func(NEVER);
        gl.depth_mask(odd);
        gl.depth_range(0.875, 0.75);
        gl.polygon_offset(0.0, 1e7);
        gl.sample_coverage(0.0, false);
        gl.stencil_func_separate(FRONT, NOTEQUAL, 0x33, 0x3f);
        gl.stencil_func_separate(BACK, NEVER, 7, 0x0f);
        gl.stencil_op(INVERT, INVERT, INVERT);
        gl.stencil_mask_separate(FRONT, 0x40 + round);
        gl.stencil_mask_separate(BACK, 0x81);
        gl.clear_color(0.25, 0.5, 0.75, 0.125);
        gl.clear_depth(0.125);
        gl.clear_stencil(9);
        gl.pixel_store_i32(UNPACK_ALIGNMENT, 8);
        if !gl.version().is_embedded {
            gl.bind_buffer(PIXEL_UNPACK_BUFFER, None);
            gl.polygon_mode(FRONT_AND_BACK, if odd { LINE } else { POINT });
            gl.polygon_mode(BACK, LINE);
            entry::<unsafe extern "system" fn(u32)>(egl, c"glLogicOp")(INVERT);
            entry::<unsafe extern "system" fn(u32, f32)>(egl, c"glAlphaFunc")(NEVER, 0.5);
            entry::<unsafe extern "system" fn(*const u8)>(egl, c"glPolygonStipple")([0x55; 256].as_ptr());
        }

        let program = gl.create_program().unwrap();
        let (version, output) = match (gl.version().is_embedded, gl.version().major) {
            (false, 3..) => ("#version 330\n", ""),
            _ => ("", "gl_FragColor = vec4(1);"),
        };
        for (stage, body) in [(VERTEX_SHADER, "gl_Position = vec4(1);"), (FRAGMENT_SHADER, output)] {
            let shader = gl.create_shader(stage).unwrap();
            gl.shader_source(shader, &format!("{version}void main() {{ {body} }}"));
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        assert!(gl.get_program_link_status(program));
        gl.use_program(Some(program));

        if gl.version().major >= 3 || (odd && !driver.bare) {
            gl.bind_vertex_array(gl.create_vertex_array().ok());
        }
        gl.bind_buffer(ARRAY_BUFFER, None);
        let point: unsafe extern "system" fn(u32, i32, u32, u8, i32, usize) =
            entry(egl, c"glVertexAttribPointer");
        point(0, 3, SHORT, 1, 20, CLIENT_POINTER);
        for target in [ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, PIXEL_UNPACK_BUFFER] {
            gl.bind_buffer(target, gl.create_buffer().ok());
            gl.buffer_data_size(target, 64, STATIC_DRAW);
        }
        let buffered = u32::from(!odd);
        gl.vertex_attrib_pointer_f32(buffered, 1, BYTE, true, 4, 8);
        gl.disable_vertex_attrib_array(0);
        gl.enable_vertex_attrib_array(buffered);
        gl.vertex_attrib_divisor(0, 3);
        gl.vertex_attrib_divisor(2, 1 + round % 2);
        gl.bind_buffer(ARRAY_BUFFER, gl.create_buffer().ok());
        gl.bind_renderbuffer(RENDERBUFFER, gl.create_renderbuffer().ok());

        for unit in 0..8 {
            gl.active_texture(TEXTURE0 + unit);
            gl.bind_texture(TEXTURE_2D, if unit == 7 { Some(texture) } else { gl.create_texture().ok() });
            SAMPLING.iter().for_each(|&(name, value)| gl.tex_parameter_i32(TEXTURE_2D, name, value as i32));
            if !driver.bare && driver.version != GlVersion::Es2 {
                gl.bind_sampler(unit, gl.create_sampler().ok());
            }
        }
        gl.active_texture(TEXTURE3 + round % 3);
        gl.get_error();
    }
}

fn stage_with_image(driver: Driver, options: &Options) -> (Stage, ppgraph::Image, Texture) {
    let mut stage = Stage::new(driver, full_window(driver), options);
    let image = stage.import_checker();
    let texture = unsafe { stage.egl.gl.get_parameter_texture(TEXTURE_BINDING_2D) }.unwrap();
    (stage, image, texture)
}

on_drivers!(unusual_state_is_left_as_found);
fn unusual_state_is_left_as_found(driver: Driver) {
    let diagnosed = Options { labels: true, timings: true, ..strict() };
    for (mode, options) in MODES.into_iter().flat_map(|mode| [(mode, Options::default()), (mode, diagnosed)])
    {
        let (mut plain, image, _) = stage_with_image(driver, &options);
        let expected = with_busy_frame(image, |calls| plain.render(mode, calls));
        assert_busy(&expected);
        drop(plain);

        // The context is made, and makes all its objects, with the trouble already there.
        let egl = full_window(driver);
        let info = checker(&egl.gl);
        make_trouble(driver, &egl, NativeTexture(info.name.try_into().unwrap()), 0);
        unsafe {
            egl.gl.viewport(3, 5, 7, 11);
            egl.gl.scissor(-1, -2, 100, 101);
            egl.gl.enable(SCISSOR_TEST);
            egl.gl.enable(STENCIL_TEST);
            // A window that may be sRGB would be taken for one while this is on.
            egl.gl.disable(FRAMEBUFFER_SRGB);
            egl.gl.get_error();
        }
        let everything = [CAPABILITIES, OTHER_STATE, LAYER_STATE];
        let before = snapshot(&egl, &everything);
        let mut stage = Stage::new(driver, egl, &options);
        let image = unsafe { stage.context.import_gl_texture(&info) }.unwrap();
        assert_same(&snapshot(&stage.egl, &everything), &before);

        let own = [CAPABILITIES, &OTHER_STATE[..OTHER_STATE.len() - 1]];
        let own_before = snapshot(&stage.egl, &own);
        for _ in 0..2 {
            let mut check = |egl: &Egl| assert_same(&snapshot(egl, &own), &own_before);
            with_busy_frame(image, |calls| stage.play(mode, calls, &mut check)).unwrap();
            assert_same(&snapshot(&stage.egl, &everything), &before);
            assert_close("gl unusual state", &stage.read(), &expected, Tolerance::EXACT);
        }
        stage.context.trim().unwrap();
        drop(stage.context);
        assert_same(&snapshot(&stage.egl, &everything), &before);
    }
}

on_drivers!(state_may_change_whenever_the_host_has_control);
fn state_may_change_whenever_the_host_has_control(driver: Driver) {
    for mode in MODES {
        let (mut stage, image, texture) = stage_with_image(driver, &Options::default());
        let expected = with_busy_frame(image, |calls| stage.render(mode, calls));
        let own = [CAPABILITIES, OTHER_STATE];
        let (mut last, mut round) = (snapshot(&stage.egl, &own), 0);
        let mut change = |egl: &Egl| {
            assert_same(&snapshot(egl, &own), &last);
            round += 1;
            make_trouble(driver, egl, texture, round);
            last = snapshot(egl, &own);
        };
        with_busy_frame(image, |calls| stage.play(mode, calls, &mut change)).unwrap();
        assert_same(&snapshot(&stage.egl, &own), &last);
        assert_close("gl changing state", &stage.read(), &expected, Tolerance::EXACT);
    }
}

on_drivers!(instances_leave_the_hosts_attributes_as_found: es3 gl21 bare_gl21 core);
fn instances_leave_the_hosts_attributes_as_found(driver: Driver) {
    let (mut stage, _, texture) = stage_with_image(driver, &strict());
    let expected = with_crowd(|calls| stage.render(Mode::Planned, calls));
    for round in 0..2 {
        make_trouble(driver, &stage.egl, texture, round);
        let before = snapshot(&stage.egl, &[OTHER_STATE]);
        let mut check = |egl: &Egl| assert_same(&snapshot(egl, &[OTHER_STATE]), &before);
        with_crowd(|calls| stage.play(Mode::Planned, calls, &mut check)).unwrap();
        check(&stage.egl);
        assert_eq!(stage.context.stats().draws, 2, "one for each direction of the blur");
        assert_close("gl instances in unusual state", &stage.read(), &expected, Tolerance::EXACT);
    }
}

on_drivers!(a_hosted_frame_gives_state_back_between_its_two_steps: es2 core);
fn a_hosted_frame_gives_state_back_between_its_two_steps(driver: Driver) {
    let (mut stage, _, texture) = stage_with_image(driver, &strict());
    stage.render(Mode::Planned, &[]);
    make_trouble(driver, &stage.egl, texture, 0);
    let (egl, everything) = (&stage.egl, [CAPABILITIES, OTHER_STATE, LAYER_STATE]);
    let before = snapshot(egl, &everything);
    let (invert, bounds) = (effect("invert", "amount", 1.0), Rect::new(8.0, 4.0, 16.0, 8.0));
    let mut frame = stage.context.begin_hosted_frame(SIZE, Format::Rgba8Unorm.into(), &stage.view).unwrap();
    frame.begin_chain(&chain(&[&invert], bounds), 0.5).unwrap();
    frame.draw(0).unwrap();
    frame.end_chain().unwrap();
    unsafe { frame.record(Commands::Gl, |_, layer| fill(&egl.gl, layer, bounds, stage::RED)) }.unwrap();
    assert_same(&snapshot(egl, &everything), &before);
    unsafe { stage.context.record_root(Commands::Gl, |_, _| {}) }.unwrap();
    assert_same(&snapshot(egl, &everything), &before);
    assert_pixel(&stage.read(), 10, 6, [0, 128, 128, 255]);
}

on_drivers!(a_chain_obeys_the_tests_that_it_began_under);
fn a_chain_obeys_the_tests_that_it_began_under(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    stage.view.viewport = Some(Viewport { x: 0.0, y: 0.0, width: 64.0, height: 48.0 });
    stage.render(Mode::Inline, &[]);
    (stage.target.clear_color, stage.target.clear_depth) = (None, None);
    let gl = &stage.egl.gl;
    let mark_stencil = |x, y, width, height| unsafe {
        let [old_x, old_y, old_width, old_height] = integers(gl, SCISSOR_BOX);
        gl.enable(SCISSOR_TEST);
        gl.scissor(x, y, width, height);
        gl.clear_stencil(1);
        gl.clear(STENCIL_BUFFER_BIT);
        gl.scissor(old_x, old_y, old_width, old_height);
        gl.enable(STENCIL_TEST);
    };
    let tests = || unsafe { (gl.is_enabled(STENCIL_TEST), integers::<4>(gl, SCISSOR_BOX)) };
    let (outer, inner) = (Rect::new(8.0, 8.0, 48.0, 32.0), Rect::new(8.0, 16.0, 48.0, 24.0));
    let shadow = effect("drop_shadow", "sigma", 0.0);
    let spill = Sides { left: 8.0, top: 8.0, right: 8.0, bottom: 8.0 };
    unsafe {
        // The frame shows from column 16 by stencil, and up to column 48 by scissor.
        mark_stencil(16, 0, 48, 48);
        gl.stencil_func(EQUAL, 1, 0xff);
        gl.scissor(0, 0, 48, 48);
        let around_outer = tests();
        let mut frame = stage.context.begin_inline_frame(&stage.target, &stage.view, Commands::Gl).unwrap();
        frame.begin_chain(&ChainDesc { spill, ..chain(&[], outer) }, 1.0).unwrap();
        let layer = frame.layer();
        assert!(!gl.is_enabled(STENCIL_TEST));
        fill(gl, &layer, outer, stage::RED);

        // The inner chain shows from column 24 by stencil, and down to row 32 by scissor.
        let (x, y) = (layer.viewport.x as i32, layer.viewport.y as i32);
        mark_stencil(x, y, 24, 48);
        gl.stencil_func(NOTEQUAL, 1, 0xff);
        gl.scissor(x, y + 16, 64, 32);
        let around_inner = tests();
        frame.begin_chain(&chain(&[&shadow], inner), 1.0).unwrap();
        fill(gl, &frame.layer(), inner, stage::GREEN);
        gl.disable(SCISSOR_TEST);
        frame.end_chain().unwrap();
        assert!(gl.is_enabled(SCISSOR_TEST));
        assert_eq!(tests(), around_inner);
        frame.end_chain().unwrap();
        assert_eq!(tests(), around_outer);
        frame.end().unwrap();
    }
    let picture = stage.read();
    let (black, red, green) = ([0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255]);
    for (x, color) in [(15, black), (16, red), (23, red), (24, green), (47, green), (48, black)] {
        assert_pixel(&picture, x, 20, color);
    }
    assert_pixel(&picture, 30, 31, green);
    assert_pixel(&picture, 30, 32, red);
}

static QUERIES: AtomicU32 = AtomicU32::new(0);
static REAL: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

unsafe extern "system" fn counted_get<const N: usize>(name: u32, values: *mut c_void) {
    QUERIES.fetch_add(1, Relaxed);
    unsafe {
        std::mem::transmute::<usize, unsafe extern "system" fn(u32, *mut c_void)>(REAL[N].load(Relaxed))(
            name, values,
        )
    }
}

unsafe extern "system" fn counted_is_enabled(name: u32) -> u8 {
    QUERIES.fetch_add(1, Relaxed);
    unsafe { std::mem::transmute::<usize, unsafe extern "system" fn(u32) -> u8>(REAL[2].load(Relaxed))(name) }
}

on_drivers!(a_frame_asks_little_and_never_waits: es2 core);
fn a_frame_asks_little_and_never_waits(driver: Driver) {
    let egl = full_window(driver);
    let counted = |index: usize, name, wrapper: *const c_void| {
        REAL[index].store(egl.find(name) as usize, Relaxed);
        wrapper
    };
    let find = |name: &std::ffi::CStr| match name.to_str().unwrap() {
        "glGetIntegerv" => counted(0, c"glGetIntegerv", counted_get::<0> as _),
        "glGetFloatv" => counted(1, c"glGetFloatv", counted_get::<1> as _),
        "glIsEnabled" => counted(2, c"glIsEnabled", counted_is_enabled as _),
        // Calling one of these then panics.
        "glFinish" | "glFlush" | "glGetError" | "glReadPixels" | "glClientWaitSync" => std::ptr::null(),
        _ => egl.find(name),
    };
    let context = unsafe { ppgraph::Context::gl(find, &Options::default()) }.unwrap();
    let mut stage = Stage::with(context, egl);
    let image = stage.import_checker();
    let blur = effect("blur", "sigma", 2.0);
    let mut queries = |mode, chains: usize| {
        let (effects, source) = ([&blur], Some(ppgraph::Picture::new(image)));
        let desc = ChainDesc { source, ..chain(&effects, Rect::new(8.0, 8.0, 8.0, 8.0)) };
        let calls = [Call::Begin(desc, 0.5), Call::End].repeat(chains);
        stage.render(mode, &calls);
        QUERIES.store(0, Relaxed);
        stage.render(mode, &calls);
        QUERIES.load(Relaxed)
    };
    // Two chains are the fewest that are drawn as instances.
    let planned = queries(Mode::Planned, 2);
    assert!(planned <= 45, "{planned} queries");
    assert_eq!(queries(Mode::Planned, 20), planned);
    let inline = (queries(Mode::Inline, 21) - queries(Mode::Inline, 1)) / 20;
    assert!(inline <= 45, "{inline} queries a chain");
    println!("{driver:?}: {planned} queries in a planned frame, {inline} for an inline chain");
}
