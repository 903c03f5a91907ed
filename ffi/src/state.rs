//! What a `pp_context` holds, and the two ways into it: from any thread, and one recording call at a time.

use std::ffi::CString;
use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ppgraph::{
    ChainDesc, Commands, Context, Effect, Frame, FrameState, GraphFrame, Image, InlineFrame, Instance,
    ParameterId, Result, Use, Warmer,
};

use crate::exclusive::{Exclusive, Loan};
use crate::graph_repeats::Repeats;
use crate::handles::Table;
use crate::layer::{Draw, pp_vulkan_commands};
use crate::raw::{c_string, error, require};
use crate::status::{Log, pp_result};

/// What C's pointer points to.
pub struct pp_context {
    /// A call that finds it taken has come from a draw callback, or from a second thread.
    recorder: Exclusive<Recorder>,
    /// Other threads hold it only to add, copy or change an entry, never while they compile.
    objects: Mutex<Objects>,
    pub(crate) warmer: Warmer,
    pub(crate) log: Log,
}

/// What handles stand for.
pub(crate) struct Objects {
    pub images: Table<Image>,
    #[cfg(feature = "vulkan")]
    pub buffers: Table<ppgraph::Buffer>,
    pub effects: Table<Arc<EffectEntry>>,
    pub instances: Table<InstanceEntry>,
}

pub(crate) struct EffectEntry {
    pub effect: Effect,
    /// The upper half of its parameters' handles, of which the lower is the index.
    pub mark: u32,
    pub parameters: Vec<(CString, ParameterId)>,
    pub textures: Vec<CString>,
    pub name: CString,
    pub summary: CString,
}

#[derive(Clone)]
pub(crate) struct InstanceEntry {
    pub instance: Instance,
    pub effect: Arc<EffectEntry>,
}

/// The graphics API that a context is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    #[cfg(feature = "vulkan")]
    Vulkan,
    #[cfg(feature = "gl")]
    Gl,
}

/// What only recording calls touch.
pub(crate) struct Recorder {
    pub context: Context,
    pub api: Api,
    /// Where the open frame is recorded.
    pub vulkan: pp_vulkan_commands,
    /// A planned frame's draws, by their tags.
    pub draws: Vec<Draw>,
    /// The handles that stand for images of the latest graph.
    pub graph_images: Vec<u64>,
    pub repeats: Repeats,
    /// Scratch.
    pub uses: Vec<Use>,
}

/// The open frame, in either mode.
pub(crate) enum OpenFrame<'a> {
    Planned(Frame<'a>),
    Inline(InlineFrame<'a>),
}

impl pp_context {
    pub(crate) fn new(context: Context, api: Api, log: Log) -> Self {
        let vulkan = pp_vulkan_commands { command_buffer: std::ptr::null_mut() };
        Self {
            warmer: context.warmer(),
            recorder: Exclusive::new(Recorder {
                context,
                api,
                vulkan,
                draws: Vec::new(),
                graph_images: Vec::new(),
                repeats: Repeats::default(),
                uses: Vec::new(),
            }),
            objects: Mutex::new(Objects {
                images: Table::new("image"),
                #[cfg(feature = "vulkan")]
                buffers: Table::new("buffer"),
                effects: Table::new("effect"),
                instances: Table::new("instance"),
            }),
            log,
        }
    }

    pub(crate) fn objects(&self) -> MutexGuard<'_, Objects> {
        // A table is whole between any two of its calls, whoever panicked.
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next frame drops whatever a panic has left half done.
    #[inline]
    pub(crate) fn recorder(&self) -> Result<Loan<'_, Recorder>> {
        self.recorder.borrow().ok_or_else(|| {
            error!(
                InvalidState,
                "the context is in another call; this one came from a draw callback, or from a second thread"
            )
        })
    }
}

/// The context that a call was given.
///
/// # Safety
///
/// `ctx` is null, or a context that outlives the result.
#[inline]
pub(crate) unsafe fn borrow<'a>(ctx: *const pp_context) -> Result<&'a pp_context> {
    // SAFETY: the caller's promise.
    unsafe { ctx.as_ref() }.ok_or_else(|| error!(InvalidHandle, "the context is null"))
}

/// Runs the body of the C call `name`, which any thread may make at any time.
///
/// # Safety
///
/// `ctx` is null, or a context that is not destroyed meanwhile.
#[inline]
pub(crate) unsafe fn any_thread(
    ctx: *const pp_context,
    name: &str,
    body: impl FnOnce(&pp_context) -> Result<()>,
) -> pp_result {
    // SAFETY: the caller's promise.
    let ctx = unsafe { borrow(ctx) };
    ctx.as_ref().map_or(Log::NONE, |ctx| ctx.log).guard(name, || body(ctx?))
}

/// Runs the body of the recording call `name`.
///
/// # Safety
///
/// As for [`any_thread`].
#[inline]
pub(crate) unsafe fn recording(
    ctx: *const pp_context,
    name: &str,
    body: impl FnOnce(&pp_context, &mut Recorder) -> Result<()>,
) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe { any_thread(ctx, name, |ctx| body(ctx, &mut *ctx.recorder()?)) }
}

/// Tries a recording call's quick way, which neither fails nor logs, and gives none where the usual way has to be taken.
///
/// # Safety
///
/// As for [`any_thread`].
#[inline(always)]
pub(crate) unsafe fn quickly<T>(
    ctx: *const pp_context,
    body: impl FnOnce(&mut Recorder) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let ctx = unsafe { ctx.as_ref() }?;
    catch_unwind(AssertUnwindSafe(|| body(&mut *ctx.recorder.borrow()?))).ok()?
}

impl EffectEntry {
    pub fn new(effect: Effect) -> Result<Arc<Self>> {
        let names = effect.parameters().iter().map(|parameter| &parameter.name);
        let parameters = names.map(|name| Ok((c_string(name), effect.find_parameter(name)?)));
        Ok(Arc::new(Self {
            mark: RandomState::new().hash_one(()) as u32 | 1,
            parameters: parameters.collect::<Result<_>>()?,
            textures: effect.textures().map(c_string).collect(),
            name: c_string(effect.name()),
            summary: c_string(effect.summary()),
            effect,
        }))
    }

    /// The `id` of the handle of a parameter.
    pub fn parameter_handle(&self, index: usize) -> u64 {
        u64::from(self.mark) << 32 | index as u64
    }

    /// The parameter that a handle stands for.
    pub fn parameter(&self, id: u64) -> Result<ParameterId> {
        require!(id != 0, InvalidHandle, "the parameter is null");
        let found = self.parameters.get(id as u32 as usize).filter(|_| id >> 32 == u64::from(self.mark));
        let foreign = || error!(InvalidHandle, "the parameter is not one of effect `{}`", self.effect.name());
        found.map(|(_, parameter)| *parameter).ok_or_else(foreign)
    }
}

impl Recorder {
    #[inline]
    pub fn frame(&mut self) -> Result<OpenFrame<'_>> {
        match self.context.frame_state() {
            FrameState::Planned | FrameState::Hosted => self.context.frame().map(OpenFrame::Planned),
            FrameState::Graph | FrameState::FailedGraph => {
                let tree =
                    self.context.frame().map_err(|_| error!(InvalidState, "the graph has no open tree"));
                tree.map(OpenFrame::Planned)
            }
            FrameState::Inline => self.context.inline_frame().map(OpenFrame::Inline),
            _ => Err(error!(InvalidState, "no frame is open")),
        }
    }

    /// For calls that begin a frame.
    pub fn drop_unfinished(&mut self) -> Result<()> {
        match self.context.frame_state() {
            FrameState::Idle => return Ok(()),
            FrameState::Inline => {
                return Err(error!(InvalidState, "an inline frame is still open; end it first"));
            }
            _ => log::warn!("the frame before was never finished, and is dropped"),
        }
        self.context.discard_frame()
    }

    /// For calls that would drop an open frame.
    pub fn require_idle(&self) -> Result<()> {
        let is_idle = matches!(self.context.frame_state(), FrameState::Idle | FrameState::FailedGraph);
        require!(is_idle, InvalidState, "a frame is still open");
        Ok(())
    }

    /// Where a frame that is given `vulkan` is recorded.
    pub fn commands(&self, vulkan: pp_vulkan_commands) -> Result<Commands> {
        let given = !vulkan.command_buffer.is_null();
        match self.api {
            #[cfg(feature = "vulkan")]
            Api::Vulkan => {
                use ppgraph::vulkan::ash::vk::{CommandBuffer, Handle};
                require!(given, InvalidHandle, "the command buffer is null");
                Ok(Commands::Vulkan(
                    CommandBuffer::from_raw(vulkan.command_buffer.expose_provenance() as u64),
                ))
            }
            #[cfg(feature = "gl")]
            Api::Gl => {
                require!(!given, InvalidArgument, "an OpenGL context is given a Vulkan command buffer");
                Ok(Commands::Gl)
            }
        }
    }
}

/// The open graph. It borrows no more of a recorder than its context.
pub(crate) fn graph(context: &mut Context) -> Result<GraphFrame<'_>> {
    require!(has_graph(context), InvalidState, "no graph is open");
    context.graph()
}

/// Whether the host has begun a graph, and has yet to end it.
pub(crate) fn has_graph(context: &Context) -> bool {
    matches!(context.frame_state(), FrameState::Graph | FrameState::FailedGraph)
}

impl OpenFrame<'_> {
    #[inline]
    pub fn begin_chain(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        match self {
            Self::Planned(frame) => frame.begin_chain(desc, opacity),
            Self::Inline(frame) => frame.begin_chain(desc, opacity),
        }
    }

    pub fn skip_chain(&mut self) {
        match self {
            Self::Planned(frame) => frame.skip_chain(),
            Self::Inline(frame) => frame.skip_chain(),
        }
    }

    #[inline]
    pub fn end_chain(&mut self) -> Result<()> {
        match self {
            Self::Planned(frame) => frame.end_chain(),
            Self::Inline(frame) => frame.end_chain(),
        }
    }
}
