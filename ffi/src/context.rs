//! Contexts

use std::ffi::c_void;

use ppgraph::{Context, Limits, Optimizations, Options, Result, Workarounds};

use crate::geometry::unless_zero;
use crate::raw::{self, Tagged, flags, tagged};
use crate::state::{Api, borrow, pp_context, recording};
use crate::status::{Log, pp_log_fn, pp_result};

/// Help with finding faults, and switches for the optimisations. None of those changes the picture, but for the
/// rounding that fusion saves.
pub type pp_context_flags = u32;
/// Name images and label passes, for frame debuggers.
pub const PP_CONTEXT_LABELS: pp_context_flags = 0x1;
/// Time each pass on the GPU, for pp_context_timings().
pub const PP_CONTEXT_TIMINGS: pp_context_flags = 0x2;
/// Prove each new plan free of hazards.
pub const PP_CONTEXT_VERIFY: pp_context_flags = 0x4;
/// Fill with garbage whatever a plan leaves undefined, so that a wrong load or store shows.
pub const PP_CONTEXT_GARBAGE: pp_context_flags = 0x8;
/// Draw the chains that would be kept, read them back, and log an error that names any whose pixels change while its
/// `content_version` does not. It is slow.
pub const PP_CONTEXT_CHECK_VERSIONS: pp_context_flags = 0x10;
/// Do not make one shader of a run of per-pixel effects.
pub const PP_CONTEXT_NO_FUSION: pp_context_flags = 0x100;
/// Do not put small layers on shared pages.
pub const PP_CONTEXT_NO_ATLAS: pp_context_flags = 0x200;
/// Do not let images share memory.
pub const PP_CONTEXT_NO_ALIASING: pp_context_flags = 0x400;
/// Draw what cannot be seen, too.
pub const PP_CONTEXT_NO_CULLING: pp_context_flags = 0x800;
/// Work out each chain's stages, programs and measures by itself, and share none between chains or frames.
pub const PP_CONTEXT_NO_TWINS: pp_context_flags = 0x1000;
/// Make a draw call for each quad, even where many differ only in their values.
pub const PP_CONTEXT_NO_INSTANCING: pp_context_flags = 0x2000;
/// Draw everything in the order that it was described, even where nothing overlaps.
pub const PP_CONTEXT_NO_REORDERING: pp_context_flags = 0x4000;
/// Keep no results: draw every chain in every frame, whatever its id.
pub const PP_CONTEXT_NO_KEEPING: pp_context_flags = 0x8000;

/// Ways around the faults of drivers. Each gives the same picture on a sound driver, at some cost in time or memory.
pub type pp_workarounds = u32;
/// OpenGL: never invalidate a framebuffer.
pub const PP_WORKAROUND_NO_INVALIDATE: pp_workarounds = 0x1;
/// OpenGL: invalidate an attachment at the end of a pass only if the pass began by invalidating it.
pub const PP_WORKAROUND_PAIRED_INVALIDATE: pp_workarounds = 0x2;
/// OpenGL: end the driver's render pass after a resolve, if the multisampled framebuffer is drawn to again.
pub const PP_WORKAROUND_END_PASS_AFTER_RESOLVE: pp_workarounds = 0x4;
/// OpenGL: make the source of a copy the driver's current framebuffer first, so that the copy waits for its draws.
pub const PP_WORKAROUND_BIND_BEFORE_COPY: pp_workarounds = 0x8;
/// Vulkan: give a dedicated allocation to each image that outlives a frame.
pub const PP_WORKAROUND_DEDICATED_IMAGES: pp_workarounds = 0x10;
/// Vulkan: give one to each transient image. Only those of one size, format and use then share memory.
pub const PP_WORKAROUND_DEDICATED_TRANSIENTS: pp_workarounds = 0x20;
/// Draw as is fastest on llvmpipe: with no images of one channel, and with large quads as instances.
pub const PP_WORKAROUND_LLVMPIPE_TUNING: pp_workarounds = 0x40;
/// Vulkan: begin each range of a graph by setting the line width, so that no barrier is a command buffer's first command.
pub const PP_WORKAROUND_NO_BARRIER_FIRST: pp_workarounds = 0x80;

const _: () = assert!(
    PP_WORKAROUND_NO_INVALIDATE == Workarounds::NO_INVALIDATE.bits()
        && PP_WORKAROUND_PAIRED_INVALIDATE == Workarounds::PAIRED_INVALIDATE.bits()
        && PP_WORKAROUND_END_PASS_AFTER_RESOLVE == Workarounds::END_PASS_AFTER_RESOLVE.bits()
        && PP_WORKAROUND_BIND_BEFORE_COPY == Workarounds::BIND_BEFORE_COPY.bits()
        && PP_WORKAROUND_DEDICATED_IMAGES == Workarounds::DEDICATED_IMAGES.bits()
        && PP_WORKAROUND_DEDICATED_TRANSIENTS == Workarounds::DEDICATED_TRANSIENTS.bits()
        && PP_WORKAROUND_LLVMPIPE_TUNING == Workarounds::LLVMPIPE_TUNING.bits()
        && PP_WORKAROUND_NO_BARRIER_FIRST == Workarounds::NO_BARRIER_FIRST.bits()
);

/// What frames are planned within.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_limits {
    /// The longest side of an image.
    image_size: u32,
    /// vec4 uniforms in a fragment shader.
    fragment_vectors: u32,
    /// Textures in a fragment shader.
    textures: u32,
}

/// How a context works, on any graphics API.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_context_desc {
    struct_size: u32,
    flags: pp_context_flags,
    /// The bytes that layers may take at once; by default 64 MiB. Past it their parent's pass is split. It is soft: a
    /// chain that needs more by itself gets it.
    memory_budget: u64,
    /// Hears every error, with warnings and debug detail. The context keeps both pointers.
    log: pp_log_fn,
    log_user: *mut c_void,
    /// Keep within these as well as within the device's, to see how a weaker one would fare.
    limits: pp_limits,
    /// The bytes that the kept results of chains with ids may take; by default 32 MiB.
    kept_budget: u64,
    /// Use these whatever the driver is.
    workarounds_on: pp_workarounds,
    /// Do not use these for a driver that is known to need them.
    workarounds_off: pp_workarounds,
}

tagged!(pp_context_desc);

/// Destroys a context, with all its handles and any open frame. The GPU must be done with its frames, and no other
/// thread may be in a call on it. It works after the device is lost, too. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_destroy(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules. A context is a `Box`, and with its recorder free no call is under way further up.
    unsafe {
        ctx.as_ref().map_or(Log::NONE, |ctx| ctx.log).guard("pp_context_destroy", || {
            drop(borrow(ctx)?.recorder()?);
            drop(Box::from_raw(ctx));
            Ok(())
        })
    }
}

/// Lets go of all memory and caches, as soon as the frames so far are retired. Handles stay valid; effects lose their
/// history, and chains their kept results. What was warmed up stays: a built-in effect for good, and any other until it
/// and its instances are destroyed. Not during a frame. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_trim(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_trim", |_, recorder| {
            recorder.require_idle()?;
            (recorder.draws, recorder.repeats) = Default::default();
            recorder.context.trim()
        })
    }
}

/// The lesser of the device's limits and the host's. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_limits(ctx: *mut pp_context, limits: *mut pp_limits) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_limits", |_, recorder| {
            let Limits { image_size, fragment_vectors, textures, .. } = recorder.context.limits();
            raw::output("limits", limits, pp_limits { image_size, fragment_vectors, textures }).map(drop)
        })
    }
}

/// What the context does differently on this driver. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_workarounds(
    ctx: *mut pp_context,
    workarounds: *mut pp_workarounds,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_workarounds", |_, recorder| {
            raw::output("workarounds", workarounds, recorder.context.workarounds().bits()).map(drop)
        })
    }
}

impl pp_context_desc {
    fn options(&self) -> Result<Options> {
        let known = [
            PP_CONTEXT_LABELS,
            PP_CONTEXT_TIMINGS,
            PP_CONTEXT_VERIFY,
            PP_CONTEXT_GARBAGE,
            PP_CONTEXT_CHECK_VERSIONS,
            PP_CONTEXT_NO_FUSION,
            PP_CONTEXT_NO_ATLAS,
            PP_CONTEXT_NO_ALIASING,
            PP_CONTEXT_NO_CULLING,
            PP_CONTEXT_NO_TWINS,
            PP_CONTEXT_NO_INSTANCING,
            PP_CONTEXT_NO_REORDERING,
            PP_CONTEXT_NO_KEEPING,
        ];
        let [labels, timings, verify, garbage, check_versions, off @ ..] =
            flags("pp_context_flags", self.flags, known)?;
        let each = [
            Optimizations::FUSE,
            Optimizations::ATLAS,
            Optimizations::ALIAS,
            Optimizations::CULL,
            Optimizations::TWINS,
            Optimizations::INSTANCE,
            Optimizations::REORDER,
            Optimizations::KEEP,
        ];
        let mut options = Options { labels, timings, verify, garbage, check_versions, ..Options::default() };
        each.into_iter()
            .zip(off)
            .for_each(|(optimization, off)| options.optimizations.set(optimization, !off));
        options.memory_budget = unless_zero(self.memory_budget).unwrap_or(options.memory_budget);
        options.kept_budget = unless_zero(self.kept_budget).unwrap_or(options.kept_budget);
        let workarounds = |bits| {
            Workarounds::from_bits(bits)
                .ok_or_else(|| raw::error!(InvalidArgument, "{bits:#x} has unknown bits of pp_workarounds"))
        };
        options.workarounds_on = workarounds(self.workarounds_on)?;
        options.workarounds_off = workarounds(self.workarounds_off)?;
        let limit = |value| unless_zero(value).unwrap_or(u32::MAX);
        options.limits = Some(Limits {
            image_size: limit(self.limits.image_size),
            fragment_vectors: limit(self.limits.fragment_vectors),
            textures: limit(self.limits.textures),
            ..Limits::GLES2
        });
        Ok(options)
    }
}

/// Runs the C call `name`, which makes a context.
///
/// # Safety
///
/// `desc` and `ctx` keep the header's rules.
pub(crate) unsafe fn create(
    name: &str,
    desc: *const pp_context_desc,
    ctx: *mut *mut pp_context,
    make: impl FnOnce(&Options) -> Result<(Context, Api)>,
) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe {
        let desc = raw::read_optional(desc).map(|desc| desc.unwrap_or_else(Tagged::zeroed));
        let log = desc.as_ref().map_or(Log::NONE, |desc| Log::new(desc.log, desc.log_user));
        log.guard(name, || {
            let ctx = raw::output("context", ctx, std::ptr::null_mut())?;
            let (context, api) = make(&desc?.options()?)?;
            *ctx = Box::into_raw(Box::new(pp_context::new(context, api, log)));
            Ok(())
        })
    }
}
