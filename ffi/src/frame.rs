//! Frames

use std::ffi::c_void;

use ppgraph::{Commands, FrameState, Layer, Layout, Rect, Result, Rotation, Target, View};

use crate::formats::pp_layer_format;
use crate::geometry::{pp_pixel_rect, pp_rect, pp_viewport, unless_zero};
use crate::image::pp_target;
use crate::layer::{Draw, pp_draw_fn, pp_layer, pp_vulkan_commands};
use crate::raw::{self, choose, error, flags, require, tagged};
use crate::state::{OpenFrame, Recorder, has_graph, pp_context, recording};
use crate::status::pp_result;

/// How a frame is recorded. The same calls give the same picture in each.
pub type pp_mode = u32;
/// The fastest. Calls only describe, and pp_frame_end() records everything and calls the draws, layers before their
/// parents. The library begins and ends every pass, the target's too.
pub const PP_MODE_PLANNED: pp_mode = 0;
/// The host records as it always has, between the calls. After each, a render pass is open with the viewport and
/// scissor of pp_frame_layer() set, and in Vulkan the host binds all else again. Each chain breaks its parent's pass,
/// which tile-based GPUs pay for.
pub const PP_MODE_INLINE: pp_mode = 1;
/// Planned, for a host that begins and ends the target's pass itself. pp_frame_end() records the layers, before that
/// pass, and pp_frame_record_root() or pp_frame_record_part() the rest, inside it. No outermost chain can read what is
/// behind it.
pub const PP_MODE_HOSTED: pp_mode = 2;

/// How far the picture is turned in the target, clockwise: a surface's pre-rotation.
pub type pp_rotation = u32;
/// It is upright.
pub const PP_ROTATION_NONE: pp_rotation = 0;
/// Its top is at the target's right.
pub const PP_ROTATION_90: pp_rotation = 90;
/// It is upside down.
pub const PP_ROTATION_180: pp_rotation = 180;
/// Its top is at the target's left.
pub const PP_ROTATION_270: pp_rotation = 270;

/// What a frame does at its start and its end.
pub type pp_frame_flags = u32;
/// Clear all of the colour first, to `clear_color`.
pub const PP_FRAME_CLEAR_COLOR: pp_frame_flags = 0x1;
/// Clear all of the depth and stencil first, to `clear_depth` and `clear_stencil`.
pub const PP_FRAME_CLEAR_DEPTH: pp_frame_flags = 0x2;
/// Do not store the colour, as when it is resolved. It is left undefined.
pub const PP_FRAME_DISCARD_COLOR: pp_frame_flags = 0x4;
/// Do not store the depth and stencil. They are left undefined.
pub const PP_FRAME_DISCARD_DEPTH: pp_frame_flags = 0x8;
/// Compile nothing. A chain whose fused programs are not warm is drawn unfused; if that needs one that is not warm
/// either, the result is PP_ERROR_NOT_WARM.
pub const PP_FRAME_FORBID_COMPILING: pp_frame_flags = 0x10;
/// Near is 1 and far is 0, so layers start with depth 0, and not 1, and a `clear_depth` of 0 is 0.
pub const PP_FRAME_REVERSED_DEPTH: pp_frame_flags = 0x20;
/// The host draws what is off screen too, through each layer's `wide_viewport`. Otherwise effects take what the
/// screen's edge cuts to go on as far as its bounds.
pub const PP_FRAME_DRAWS_OFF_SCREEN: pp_frame_flags = 0x40;
/// For a planned or hosted frame: the host may hold a draw back while pp_layer's `more_draws` says that another of its
/// own comes next, and so make one draw call for many layers of a page. Between the two the library records nothing,
/// not even the next layer's viewport and scissor.
pub const PP_FRAME_BATCHES_DRAWS: pp_frame_flags = 0x80;
/// For a planned or hosted frame on OpenGL: composites obey the scissor and the stencil test that the host's latest draw
/// in their pass has left on. The layers of a page share a pass, so a chain in which the host clips like this needs
/// PP_CHAIN_OWN_IMAGE, and other draws leave both tests off.
pub const PP_FRAME_INHERITS_GL_TESTS: pp_frame_flags = 0x100;

/// A frame: one camera's drawing to one target. Chains are described upright, from the viewport's top left corner.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_frame_desc {
    struct_size: u32,
    mode: pp_mode,
    /// Seconds, for effects that move.
    time: f64,
    /// What is drawn to, in all modes but PP_MODE_HOSTED.
    target: pp_target,
    flags: pp_frame_flags,
    /// Premultiplied.
    clear_color: [f32; 4],
    /// By default the far plane, as for layers: 1, or 0 with PP_FRAME_REVERSED_DEPTH.
    clear_depth: f32,
    clear_stencil: u32,
    /// Just as the host gives it to its graphics API. By default the whole target.
    viewport: pp_viewport,
    rotation: pp_rotation,
    /// Pixels in one of the frame's units, across and down the upright picture. Each is 1 by default.
    scale: [f32; 2],
    /// The attachments of the outermost chains' layers. By default the target's; a Vulkan host whose target has
    /// no alpha has to give them.
    layer_format: pp_layer_format,
    /// PP_MODE_HOSTED: the attachments and the size of the host's pass.
    root_format: pp_layer_format,
    root_size: [u32; 2],
    /// Outside any render pass, by the time that anything is recorded. It is kept until the frame ends.
    vulkan: pp_vulkan_commands,
}

tagged!(pp_frame_desc);

/// Begins a frame. In inline mode it begins the target's pass too. If it fails, no new frame is open.
///
/// It drops, with a warning, a planned or hosted frame that was never finished. An inline frame has to be ended.
/// Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_begin(ctx: *mut pp_context, desc: *const pp_frame_desc) -> pp_result {
    // SAFETY: the header's rules, which say of `desc` what an inline frame needs.
    unsafe {
        recording(ctx, "pp_frame_begin", |ctx, recorder| {
            recorder.drop_unfinished()?;
            let desc = raw::read(desc)?;
            let (mode, view) = (choose("pp_mode", desc.mode, MODES)?, desc.view()?);
            let (commands, context) = (recorder.commands(desc.vulkan)?, &mut recorder.context);
            match mode {
                FrameState::Hosted => {
                    _ = context.begin_hosted_frame(desc.root_size, desc.root_format.read()?, &view)?
                }
                FrameState::Inline => _ = context.begin_inline_frame(&desc.target(ctx)?, &view, commands)?,
                _ => _ = context.begin_frame(&desc.target(ctx)?, &view)?,
            }
            recorder.draws.clear();
            recorder.vulkan = desc.vulkan;
            Ok(())
        })
    }
}

/// Adds a draw of the host's to the innermost open chain, or to the target. `draw` is called once, or not at all if
/// nothing that it draws can be seen: in inline mode at once, and otherwise as the frame is recorded, until when
/// `user` is kept. The draws of one layer keep their order. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_draw(ctx: *mut pp_context, draw: pp_draw_fn, user: *mut c_void) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { recording(ctx, "pp_draw", |_, recorder| add_draw(recorder, None, draw, user)) }
}

/// The same for a draw that touches nothing outside `bounds`, which are in that chain's local units, or the frame's.
///
/// In a planned or hosted frame the library may then move it past whatever it does not overlap. So the backdrops and
/// blends on either side of it can share one split of the pass, and the chains on either side one draw. The bounds are a
/// promise, and do not clip. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_draw_within(
    ctx: *mut pp_context,
    bounds: *const pp_rect,
    draw: pp_draw_fn,
    user: *mut c_void,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_draw_within", |_, recorder| {
            let bounds = bounds.as_ref().ok_or_else(|| error!(InvalidArgument, "the bounds are null"))?;
            add_draw(recorder, Some((*bounds).into()), draw, user)
        })
    }
}

/// # Safety
///
/// `callback` may be called with `user`, from now until the frame is recorded.
unsafe fn add_draw(
    recorder: &mut Recorder,
    bounds: Option<Rect>,
    callback: pp_draw_fn,
    user: *mut c_void,
) -> Result<()> {
    let callback = callback.ok_or_else(|| error!(InvalidArgument, "the callback is null"))?;
    let (draw, tag, vulkan) = (Draw { callback, user }, recorder.draws.len() as u64, recorder.vulkan);
    let call = |layer: &Layer| draw.call(layer, vulkan);
    match (recorder.frame()?, bounds) {
        (OpenFrame::Inline(mut frame), None) => return frame.draw(call),
        (OpenFrame::Inline(mut frame), Some(bounds)) => return frame.draw_within(bounds, call),
        (OpenFrame::Planned(mut frame), None) => frame.draw(tag)?,
        (OpenFrame::Planned(mut frame), Some(bounds)) => frame.draw_within(tag, bounds)?,
    }
    recorder.draws.push(draw);
    Ok(())
}

/// Inline mode: where the host's draws go now. Set `layer`'s size first. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_layer(ctx: *mut pp_context, layer: *mut pp_layer) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_frame_layer", |_, recorder| {
            let now = recorder.context.inline_frame()?.layer();
            raw::write(layer, pp_layer::new(&now, recorder.vulkan))
        })
    }
}

/// Ends the frame, even if it fails. Afterwards no render pass is open, and the target is in the states that were
/// asked for.
///
/// A planned or hosted frame is recorded here, and if that fails nothing is. Chains that are still open are an
/// error; an inline frame then keeps what was drawn outside them. The command buffer stays valid. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_end(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules, and those that the frame was begun under.
    unsafe {
        recording(ctx, "pp_frame_end", |_, recorder| {
            require!(!has_graph(&recorder.context), InvalidState, "a graph is ended by pp_graph_end()");
            if let OpenFrame::Inline(frame) = recorder.frame()? {
                return frame.end();
            }
            let commands = recorder.commands(recorder.vulkan)?;
            let Recorder { context, draws, vulkan, .. } = recorder;
            context.frame()?.record(commands, |tag, layer| draws[tag as usize].call(layer, *vulkan))
        })
    }
}

/// Finishes a hosted frame that pp_frame_end() has ended: records, inside the host's own pass, the draws and
/// composites that go straight into it. `vulkan` runs after the frame's command buffer, or is null for that same
/// one. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_record_root(
    ctx: *mut pp_context,
    vulkan: *const pp_vulkan_commands,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        recording(ctx, "pp_frame_record_root", |_, recorder| {
            let (vulkan, commands) = root_commands(recorder, vulkan.as_ref())?;
            recorder
                .context
                .record_root(commands, |tag, layer| recorder.draws[tag as usize].call(layer, vulkan))
        })
    }
}

/// Ends a part of a hosted frame's root: the outermost chains and draws since the last call, which the host wants at one
/// place in its own pass. Nothing moves from one part into another, but their layers and effects are planned together.
/// What follows the last call is a part too. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_end_part(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { recording(ctx, "pp_frame_end_part", |_, recorder| recorder.context.frame()?.end_part()) }
}

/// As pp_frame_record_root(), but for the next part alone. The frame is finished with its last part. Between parts the
/// host draws what it likes.
///
/// The part obeys `scissor`, which is in the target's pixels and may be null. On OpenGL it also obeys the scissor and the
/// stencil test that are on now; on Vulkan a chain describes its stencil test. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_record_part(
    ctx: *mut pp_context,
    vulkan: *const pp_vulkan_commands,
    scissor: *const pp_pixel_rect,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        recording(ctx, "pp_frame_record_part", |_, recorder| {
            let (vulkan, commands) = root_commands(recorder, vulkan.as_ref())?;
            let scissor = scissor.as_ref().map(|&scissor| scissor.into());
            let Recorder { context, draws, .. } = recorder;
            context.record_part(commands, scissor, |tag, layer| draws[tag as usize].call(layer, vulkan))
        })
    }
}

/// Where the root of a hosted frame is recorded: into what is `given`, or else where its layers were.
fn root_commands(
    recorder: &Recorder,
    given: Option<&pp_vulkan_commands>,
) -> Result<(pp_vulkan_commands, Commands)> {
    let is_awaited = recorder.context.frame_state() == FrameState::AwaitingRoot;
    require!(is_awaited, InvalidState, "no hosted frame has been ended");
    let vulkan = given.copied().unwrap_or(recorder.vulkan);
    Ok((vulkan, recorder.commands(vulkan)?))
}

/// The attachments of a target, as a hosted frame or a warm-up wants to be told them. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_target_format(
    ctx: *mut pp_context,
    target: *const pp_target,
    format: *mut pp_layer_format,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let format = raw::output("format", format, pp_layer_format::default());
        recording(ctx, "pp_target_format", |ctx, recorder| {
            let target = raw::value("pp_target", target)?.read([false; 2], &ctx.objects())?;
            *format? = recorder.context.format_of(&target)?.into();
            Ok(())
        })
    }
}

/// The number of the latest frame that has recorded anything; the first is 1. Keep it with the submission's fence.
/// On an error it is 0. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_number(ctx: *mut pp_context) -> u64 {
    let mut number = 0;
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_frame_number", |_, recorder| {
            number = recorder.context.frame_number();
            Ok(())
        })
    };
    number
}

/// Says that the GPU has finished the frame with this number and all before it, or will never run them. Only then is
/// their memory used again, or freed, so a Vulkan host that never calls it leaks. An open frame is never retired.
/// OpenGL needs no such call. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_frame_retire(ctx: *mut pp_context, number: u64) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_frame_retire", |_, recorder| {
            recorder.context.retire(number);
            Ok(())
        })
    }
}

const MODES: &[(pp_mode, FrameState)] = &[
    (PP_MODE_PLANNED, FrameState::Planned),
    (PP_MODE_INLINE, FrameState::Inline),
    (PP_MODE_HOSTED, FrameState::Hosted),
];

const ROTATIONS: &[(pp_rotation, Rotation)] = &[
    (PP_ROTATION_NONE, Rotation::None),
    (PP_ROTATION_90, Rotation::Cw90),
    (PP_ROTATION_180, Rotation::Cw180),
    (PP_ROTATION_270, Rotation::Cw270),
];

const FLAGS: [pp_frame_flags; 9] = [
    PP_FRAME_CLEAR_COLOR,
    PP_FRAME_CLEAR_DEPTH,
    PP_FRAME_DISCARD_COLOR,
    PP_FRAME_DISCARD_DEPTH,
    PP_FRAME_FORBID_COMPILING,
    PP_FRAME_REVERSED_DEPTH,
    PP_FRAME_DRAWS_OFF_SCREEN,
    PP_FRAME_BATCHES_DRAWS,
    PP_FRAME_INHERITS_GL_TESTS,
];

/// What depth and stencil are cleared to. A depth that was left zero is the far plane.
pub(crate) fn depth_and_stencil(depth: f32, stencil: u32, reversed: bool) -> (f32, u8) {
    (unless_zero(depth).unwrap_or(if reversed { 0.0 } else { 1.0 }), stencil as u8)
}

impl pp_frame_desc {
    pub(crate) fn view(&self) -> Result<View> {
        let [
            on_target @ ..,
            forbid_compiling,
            reversed_depth,
            draws_off_screen,
            batches_draws,
            inherits_gl_tests,
        ] = flags("pp_frame_flags", self.flags, FLAGS)?;
        let valid = self.mode != PP_MODE_HOSTED || !on_target.contains(&true);
        require!(valid, InvalidArgument, "a hosted frame cannot clear or discard; the host's pass does");
        Ok(View {
            viewport: unless_zero(self.viewport).map(Into::into),
            rotation: choose("pp_rotation", self.rotation, ROTATIONS)?,
            scale: self.scale.map(|scale| unless_zero(scale).unwrap_or(1.0)),
            time: self.time,
            layer_format: self.layer_format.read_optional()?,
            reversed_depth,
            draws_off_screen,
            forbid_compiling,
            batches_draws,
            inherits_gl_tests,
            ..View::default()
        })
    }

    fn target(&self, ctx: &pp_context) -> Result<Target> {
        let [_, _, discard_color, discard_depth, ..] = flags("pp_frame_flags", self.flags, FLAGS)?;
        let mut target =
            self.with_clears(self.target.read([discard_color, discard_depth], &ctx.objects())?)?;
        // No test against undefined depth means anything.
        if target.depth.is_some_and(|depth| depth.before.layout == Layout::Undefined) {
            target.clear_depth = Some(self.depth_and_stencil());
        }
        Ok(target)
    }

    fn depth_and_stencil(&self) -> (f32, u8) {
        let reversed = self.flags & PP_FRAME_REVERSED_DEPTH != 0;
        depth_and_stencil(self.clear_depth, self.clear_stencil, reversed)
    }

    pub(crate) fn with_clears<A>(&self, target: Target<A>) -> Result<Target<A>> {
        let [clear_color, clear_depth, ..] = flags("pp_frame_flags", self.flags, FLAGS)?;
        Ok(Target {
            clear_color: clear_color.then_some(self.clear_color),
            clear_depth: clear_depth.then(|| self.depth_and_stencil()),
            ..target
        })
    }
}
