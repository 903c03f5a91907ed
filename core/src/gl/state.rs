//! Borrows the host's GL state and gives it back.
//!
//! A setting is read the first time that the library needs it after the host has had control, and written
//! only if it differs. Nothing is remembered once the host has control again, for it may change anything.

use std::num::NonZeroU32;

use arrayvec::ArrayVec;
use glow::HasContext;

use super::api::Api;
use crate::draw::Compare;
use crate::geometry::PixelRect;

/// A piece of state that one call sets. Its value is that call's arguments, with floats as their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Enabled(u32),
    Program,
    VertexArray,
    ArrayBuffer,
    /// The 2D texture of a unit.
    Texture(u8),
    Sampler(u8),
    BlendFunction,
    BlendEquation,
    ColorMask,
    DepthMask,
    DepthFunction,
    DepthRange,
    /// Of `GL_FRONT` or `GL_BACK`, like the next.
    StencilFunction(u32),
    StencilMask(u32),
    PolygonMode,
    ClearColor,
    ClearDepth,
    ClearStencil,
}

type Value = [u32; 4];

/// The state that makes a layer. The library hands it to the host changed, so it is not a [`Setting`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Destination {
    /// For drawing, and for reading.
    pub framebuffers: [u32; 2],
    pub viewport: PixelRect,
    pub scissor: PixelRect,
    pub scissor_test: bool,
    pub stencil_test: bool,
}

struct Borrowed {
    setting: Setting,
    host: Value,
    now: Value,
}

#[derive(Default)]
pub(super) struct HostState {
    /// There are fewer settings than this, with all their units and faces.
    borrowed: ArrayVec<Borrowed, 80>,
    /// The active texture unit: the host's, and the present one.
    unit: Option<[u32; 2]>,
    destination: Option<Destination>,
}

impl HostState {
    /// `values` are the first arguments of the setting's call.
    pub fn set<const N: usize>(&mut self, api: &Api, setting: Setting, values: [u32; N]) {
        let mut value = [0; 4];
        value[..N].copy_from_slice(&values);
        let index =
            self.borrowed.iter().position(|borrowed| borrowed.setting == setting).unwrap_or_else(|| {
                if let Setting::Texture(unit) | Setting::Sampler(unit) = setting {
                    self.select_unit(api, unit);
                }
                let host = read(api, setting);
                self.borrowed.push(Borrowed { setting, host, now: host });
                self.borrowed.len() - 1
            });
        if std::mem::replace(&mut self.borrowed[index].now, value) != value {
            self.write(api, setting, value);
        }
    }

    pub fn enable(&mut self, api: &Api, capability: u32, enabled: bool) {
        self.set(api, Setting::Enabled(capability), [enabled.into()]);
    }

    /// Binds a texture so that calls on `GL_TEXTURE_2D` reach it.
    pub fn edit_texture(&mut self, api: &Api, unit: u8, texture: u32) {
        self.set(api, Setting::Texture(unit), [texture]);
        self.select_unit(api, unit);
    }

    /// Puts every setting back, and forgets all that is known.
    pub fn give_back(&mut self, api: &Api) {
        while let Some(Borrowed { setting, host, now }) = self.borrowed.pop() {
            if host != now {
                self.write(api, setting, host);
            }
        }
        if let Some([host, now]) = self.unit.take()
            && host != now
        {
            // SAFETY: the context is current.
            unsafe { api.active_texture(host) };
        }
        self.destination = None;
    }

    /// Takes note that the destination is `destination`, as [`Destination::read`] has just found.
    pub fn assume(&mut self, destination: Destination) {
        self.destination = Some(destination);
    }

    /// The destination, if it is known: the host has not had control since it was read or set.
    pub fn destination(&self) -> Option<Destination> {
        self.destination
    }

    pub fn aim(&mut self, api: &Api, to: Destination) {
        let from = self.destination.replace(to);
        let differs =
            |same: fn(&Destination, &Destination) -> bool| !from.is_some_and(|from| same(&from, &to));
        if differs(|a, b| a.framebuffers == b.framebuffers) {
            bind_framebuffers(api, to.framebuffers);
        }
        if differs(|a, b| a.scissor_test == b.scissor_test) {
            switch(api, glow::SCISSOR_TEST, to.scissor_test);
        }
        if differs(|a, b| a.stencil_test == b.stencil_test) {
            switch(api, glow::STENCIL_TEST, to.stencil_test);
        }
        let Destination { viewport, scissor, .. } = to;
        // SAFETY: the context is current.
        unsafe {
            if differs(|a, b| a.viewport == b.viewport) {
                api.viewport(viewport.x, viewport.y, viewport.width as i32, viewport.height as i32);
            }
            if differs(|a, b| a.scissor == b.scissor) {
                api.scissor(scissor.x, scissor.y, scissor.width as i32, scissor.height as i32);
            }
        }
    }

    fn select_unit(&mut self, api: &Api, unit: u8) {
        let wanted = glow::TEXTURE0 + u32::from(unit);
        let [_, now] = self.unit.get_or_insert_with(|| [api.integer(glow::ACTIVE_TEXTURE) as u32; 2]);
        if std::mem::replace(now, wanted) != wanted {
            // SAFETY: the context is current.
            unsafe { api.active_texture(wanted) };
        }
    }

    fn write(&mut self, api: &Api, setting: Setting, value: Value) {
        let [a, b, c, d] = value;
        let (name, float) = (NonZeroU32::new(a), f32::from_bits);
        // SAFETY: the context is current, and callers use only the settings that it has.
        unsafe {
            match setting {
                Setting::Enabled(capability) => switch(api, capability, a != 0),
                Setting::Program => api.use_program(name.map(glow::NativeProgram)),
                Setting::VertexArray => api.bind_vertex_array(name.map(glow::NativeVertexArray)),
                Setting::ArrayBuffer => api.bind_buffer(glow::ARRAY_BUFFER, name.map(glow::NativeBuffer)),
                Setting::Texture(unit) => {
                    self.select_unit(api, unit);
                    api.bind_texture(glow::TEXTURE_2D, name.map(glow::NativeTexture));
                }
                Setting::Sampler(unit) => api.bind_sampler(unit.into(), name.map(glow::NativeSampler)),
                Setting::BlendFunction => api.blend_func_separate(a, b, c, d),
                // The advanced equations cannot be set separately.
                Setting::BlendEquation if a == b => api.blend_equation(a),
                Setting::BlendEquation => api.blend_equation_separate(a, b),
                Setting::ColorMask => api.color_mask(a != 0, b != 0, c != 0, d != 0),
                Setting::DepthMask => api.depth_mask(a != 0),
                Setting::DepthFunction => api.depth_func(a),
                Setting::DepthRange => api.depth_range(float(a).into(), float(b).into()),
                Setting::StencilFunction(face) => api.stencil_func_separate(face, a, b as i32, c),
                Setting::StencilMask(face) => api.stencil_mask_separate(face, a),
                // A core profile has one mode for both faces.
                Setting::PolygonMode if a == b => api.polygon_mode(glow::FRONT_AND_BACK, a),
                Setting::PolygonMode => {
                    api.polygon_mode(glow::FRONT, a);
                    api.polygon_mode(glow::BACK, b);
                }
                Setting::ClearColor => api.clear_color(float(a), float(b), float(c), float(d)),
                Setting::ClearDepth => api.clear_depth(float(a).into()),
                Setting::ClearStencil => api.clear_stencil(a as i32),
            }
        }
    }
}

/// Asks GL for a setting. For a unit's, that unit is active.
pub(super) fn read(api: &Api, setting: Setting) -> Value {
    let each = |names: &[u32]| {
        std::array::from_fn(|index| names.get(index).map_or(0, |&name| api.integer(name) as u32))
    };
    let floats = |name| {
        let mut value = [0.0; 4];
        // SAFETY: the context is current, and no setting has more than four values.
        unsafe { api.get_parameter_f32_slice(name, &mut value) };
        value.map(f32::to_bits)
    };
    match setting {
        Setting::Enabled(capability) => [is_enabled(api, capability).into(), 0, 0, 0],
        Setting::Program => each(&[glow::CURRENT_PROGRAM]),
        Setting::VertexArray => each(&[glow::VERTEX_ARRAY_BINDING]),
        Setting::ArrayBuffer => each(&[glow::ARRAY_BUFFER_BINDING]),
        Setting::Texture(_) => each(&[glow::TEXTURE_BINDING_2D]),
        Setting::Sampler(_) => each(&[glow::SAMPLER_BINDING]),
        Setting::BlendFunction => {
            each(&[glow::BLEND_SRC_RGB, glow::BLEND_DST_RGB, glow::BLEND_SRC_ALPHA, glow::BLEND_DST_ALPHA])
        }
        Setting::BlendEquation => each(&[glow::BLEND_EQUATION_RGB, glow::BLEND_EQUATION_ALPHA]),
        Setting::ColorMask => integers(api, glow::COLOR_WRITEMASK),
        Setting::DepthMask => each(&[glow::DEPTH_WRITEMASK]),
        Setting::DepthFunction => each(&[glow::DEPTH_FUNC]),
        Setting::DepthRange => floats(glow::DEPTH_RANGE),
        Setting::StencilFunction(glow::FRONT) => {
            each(&[glow::STENCIL_FUNC, glow::STENCIL_REF, glow::STENCIL_VALUE_MASK])
        }
        Setting::StencilFunction(_) => {
            each(&[glow::STENCIL_BACK_FUNC, glow::STENCIL_BACK_REF, glow::STENCIL_BACK_VALUE_MASK])
        }
        Setting::StencilMask(glow::FRONT) => each(&[glow::STENCIL_WRITEMASK]),
        Setting::StencilMask(_) => each(&[glow::STENCIL_BACK_WRITEMASK]),
        Setting::PolygonMode => match integers(api, glow::POLYGON_MODE) {
            [both, 0, ..] => [both, both, 0, 0],
            modes => modes,
        },
        Setting::ClearColor => floats(glow::COLOR_CLEAR_VALUE),
        Setting::ClearDepth => floats(glow::DEPTH_CLEAR_VALUE),
        Setting::ClearStencil => each(&[glow::STENCIL_CLEAR_VALUE]),
    }
}

impl Destination {
    /// All of a framebuffer, with only `scissor` written.
    pub fn new(framebuffer: u32, [width, height]: [u32; 2], scissor: PixelRect) -> Self {
        let viewport = PixelRect::new(0, 0, width, height);
        Self { framebuffers: [framebuffer; 2], viewport, scissor, scissor_test: true, stencil_test: false }
    }

    pub fn read(api: &Api) -> Self {
        let rectangle = |name| {
            let [x, y, width, height] = integers(api, name);
            PixelRect::new(x as i32, y as i32, width, height)
        };
        Self {
            framebuffers: bound_framebuffers(api),
            viewport: rectangle(glow::VIEWPORT),
            scissor: rectangle(glow::SCISSOR_BOX),
            scissor_test: is_enabled(api, glow::SCISSOR_TEST),
            stencil_test: is_enabled(api, glow::STENCIL_TEST),
        }
    }
}

/// GL numbers its comparisons in this order, from `GL_NEVER`.
const COMPARISONS: [Compare; 8] = {
    use Compare::*;
    [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always]
};

pub(super) fn comparison_to_gl(compare: Compare) -> u32 {
    glow::NEVER + COMPARISONS.iter().take_while(|&&other| other != compare).count() as u32
}

pub(super) fn comparison_from_gl(function: u32) -> Compare {
    COMPARISONS[function.wrapping_sub(glow::NEVER) as usize % COMPARISONS.len()]
}

/// Runs `work`, which may bind any framebuffer, and binds again what was bound.
pub(super) fn keeping_framebuffers<T>(api: &Api, work: impl FnOnce() -> T) -> T {
    let bound = bound_framebuffers(api);
    let result = work();
    bind_framebuffers(api, bound);
    result
}

fn bound_framebuffers(api: &Api) -> [u32; 2] {
    let draw = api.integer(glow::DRAW_FRAMEBUFFER_BINDING);
    [draw, if api.has.blit { api.integer(glow::READ_FRAMEBUFFER_BINDING) } else { draw }]
        .map(|name| name as u32)
}

pub(super) fn bind_framebuffers(api: &Api, [draw, read]: [u32; 2]) {
    // SAFETY: the context is current, and the two differ only where it has both bindings.
    let bind = |target, name| unsafe {
        api.bind_framebuffer(target, NonZeroU32::new(name).map(glow::NativeFramebuffer));
    };
    if draw == read {
        bind(glow::FRAMEBUFFER, draw);
    } else {
        bind(glow::DRAW_FRAMEBUFFER, draw);
        bind(glow::READ_FRAMEBUFFER, read);
    }
}

pub(super) fn is_enabled(api: &Api, capability: u32) -> bool {
    // SAFETY: the context is current.
    unsafe { api.is_enabled(capability) }
}

fn switch(api: &Api, capability: u32, enabled: bool) {
    // SAFETY: the context is current.
    unsafe { if enabled { api.enable(capability) } else { api.disable(capability) } }
}

fn integers(api: &Api, name: u32) -> Value {
    let mut value = [0; 4];
    // SAFETY: the context is current, and no setting has more than four values.
    unsafe { api.get_parameter_i32_slice(name, &mut value) };
    value.map(|integer| integer as u32)
}
