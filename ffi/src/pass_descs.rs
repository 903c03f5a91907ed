//! Descriptions of a graph's passes

use std::ffi::{c_char, c_void};

use ppgraph::PassKind;

use crate::layer::{Draw, pp_draw_fn};
use crate::raw::{tagged, word};
use crate::resource_descs::pp_use;

/// What a pass records.
pub type pp_pass_kind = u32;
/// Draws. Its render pass is begun, and a viewport and scissor are set that cover its area.
pub const PP_PASS_GRAPHICS: pp_pass_kind = 0;
/// Dispatches.
pub const PP_PASS_COMPUTE: pp_pass_kind = 1;
/// Copies, blits and clears.
pub const PP_PASS_TRANSFER: pp_pass_kind = 2;

/// How a pass is treated.
pub type pp_pass_flags = u32;
/// It has an effect that the graph cannot see. Such passes are never culled, and stay in their order.
pub const PP_PASS_KEEP: pp_pass_flags = 0x1;
/// Near is 1 and far is 0, so a `clear_depth` of 0 is 0.
pub const PP_PASS_REVERSED_DEPTH: pp_pass_flags = 0x2;
/// A graphics pass: each layer of its attachments is a view. The host has enabled the feature `multiview`.
pub const PP_PASS_MULTIVIEW: pp_pass_flags = 0x4;
/// A graphics pass: its callback only executes secondary command buffers, which set their own viewports and scissors.
/// pp_layer_vulkan_inheritance() tells what they inherit.
pub const PP_PASS_SECONDARIES: pp_pass_flags = 0x8;
/// A compute or transfer pass: it runs on the second queue if the context has one, and the graph ends with
/// pp_graph_end_in_ranges().
pub const PP_PASS_SECOND_QUEUE: pp_pass_flags = 0x10;

/// A pass of the host's in one graph.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_pass {
    pub(crate) id: u64,
}

/// A pass of the host's. It is culled if nothing reads its results.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_pass_desc {
    struct_size: u32,
    pub(crate) kind: pp_pass_kind,
    pub(crate) flags: pp_pass_flags,
    pub(crate) use_count: u32,
    /// All that it reads and writes. A read sees the writes of the passes that were added before.
    pub(crate) uses: *const pp_use,
    /// For errors, debuggers and the plan.
    pub(crate) name: *const c_char,
    /// For PP_LOAD_CLEAR: four floats for each colour attachment, in order. Those past the count clear to zero.
    /// An integer attachment gets the nearest integers.
    pub(crate) clear_colors: *const f32,
    pub(crate) clear_color_count: u32,
    /// By default the far plane: 1, or 0 with PP_PASS_REVERSED_DEPTH.
    pub(crate) clear_depth: f32,
    pub(crate) clear_stencil: u32,
    /// Called by pp_graph_end(), until when `user` is kept. A pass that only clears needs none.
    record: pp_draw_fn,
    user: *mut c_void,
    /// Like `clear_colors`, in their place, for integers that a float cannot hold. Other attachments ignore theirs.
    pub(crate) clear_integers: *const u32,
    pub(crate) clear_integer_count: u32,
    /// A graphics pass's render area, from the first pixel. By default all of its attachments, or if it has none, the
    /// graph's size. It may change in every frame at no cost. Outside it, an attachment that is cleared or discarded has no
    /// contents, unless it is imported.
    pub(crate) area: [u32; 2],
}

tagged!(pp_pass_desc);

impl pp_pass_desc {
    pub(crate) const WORDS: usize = 6;

    #[inline(always)]
    pub(crate) fn draw(&self) -> Draw {
        unsafe extern "C" fn nothing(_: *const crate::layer::pp_layer, _: *mut c_void) {}
        Draw { callback: self.record.unwrap_or(nothing), user: self.user }
    }

    /// All that it says, but for its callback and what it points to.
    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; Self::WORDS] {
        let Self {
            struct_size,
            kind,
            flags,
            use_count,
            clear_color_count,
            clear_depth,
            clear_stencil,
            clear_integer_count,
            area,
            uses: _,
            name: _,
            clear_colors: _,
            record: _,
            user: _,
            clear_integers: _,
        } = *self;
        [
            word(struct_size, kind),
            word(flags, use_count),
            word(clear_color_count, clear_depth.to_bits()),
            clear_stencil.into(),
            clear_integer_count.into(),
            word(area[0], area[1]),
        ]
    }

    /// The bits of its one clear colour, or zeros. None if it has more clear values than that, or lacks it.
    ///
    /// # Safety
    ///
    /// It keeps the header's rules.
    #[inline(always)]
    pub(crate) unsafe fn only_clear_color(&self) -> Option<[u32; 4]> {
        match (self.clear_color_count, self.clear_integer_count) {
            (0, 0) => Some([0; 4]),
            // SAFETY: it is null, or has a colour.
            (1, 0) => unsafe { self.clear_colors.cast::<[u32; 4]>().as_ref() }.copied(),
            _ => None,
        }
    }
}

pub(crate) const KINDS: &[(pp_pass_kind, PassKind)] = &[
    (PP_PASS_GRAPHICS, PassKind::Graphics),
    (PP_PASS_COMPUTE, PassKind::Compute),
    (PP_PASS_TRANSFER, PassKind::Transfer),
];
