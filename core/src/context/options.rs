//! What a context is told at its start, and what it reports.

use crate::backend::{Diagnostics, Overrides, Workarounds};
use crate::chain::Optimizations;
use crate::draw::Limits;

/// How a context works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// By default, all.
    pub optimizations: Optimizations,
    /// The bytes that layers may take at once, 64 MiB by default. Past it their parent's pass is split. It is
    /// soft: a chain that needs more by itself gets it.
    pub memory_budget: u64,
    /// The bytes that the kept results of chains with an id may take, 32 MiB by default. What finds no room is drawn anew.
    pub kept_budget: u64,
    /// Keep within these as well as within the device's.
    pub limits: Option<Limits>,
    /// Use these whatever the driver is.
    pub workarounds_on: Workarounds,
    /// Do not use these for a driver that is known to need them.
    pub workarounds_off: Workarounds,
    /// Prove each new plan free of hazards.
    pub verify: bool,
    /// Fill with garbage whatever a plan leaves undefined, so that a wrong load or store shows.
    pub garbage: bool,
    /// Draw the chains that would be kept, read them back, and log an error that names any whose pixels change while its
    /// `content_version` does not. It is slow.
    pub check_versions: bool,
    /// Name images and label passes, for frame debuggers.
    pub labels: bool,
    /// Time each pass on the GPU.
    pub timings: bool,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimizations: Optimizations::default(),
            memory_budget: 64 << 20,
            kept_budget: 32 << 20,
            limits: None,
            workarounds_on: Workarounds::empty(),
            workarounds_off: Workarounds::empty(),
            verify: false,
            garbage: false,
            check_versions: false,
            labels: false,
            timings: false,
            _non_exhaustive: (),
        }
    }
}

impl Options {
    pub(super) fn diagnostics(&self) -> Diagnostics {
        // A context that fills with garbage is looking for faults, so it draws as it would on a GPU.
        let untuned = if self.garbage { Workarounds::LLVMPIPE_TUNING } else { Workarounds::empty() };
        Diagnostics {
            workarounds: Overrides { on: self.workarounds_on, off: self.workarounds_off | untuned },
            garbage: self.garbage,
            labels: self.labels,
            timings: self.timings,
            instancing: self.optimizations.contains(Optimizations::INSTANCE),
        }
    }
}

/// What a frame cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The render passes that the library began.
    pub render_passes: u32,
    /// The library's own draw calls, each of one quad or of many instances.
    pub draws: u32,
    /// Its barrier calls.
    pub barrier_calls: u32,
    /// The graphs that were new, and had to be compiled.
    pub compiled_graphs: u32,
    /// The memory that its transient images were placed in.
    pub transient_bytes: u64,
    /// What they would have taken, each with memory of its own.
    pub unaliased_bytes: u64,
    /// The most that were alive at once.
    pub peak_live_bytes: u64,
    /// All device memory that the context holds now.
    pub allocated_bytes: u64,
    /// What the library's render passes load from their attachments, and its copies read. Sampling is left out.
    pub loaded_bytes: u64,
    /// What those passes store, and those copies write. With the loads, it is the main cost on a phone.
    pub stored_bytes: u64,
    /// The chains that were drawn from kept results.
    pub kept_chains: u32,
    /// What the images of kept results take now.
    pub kept_bytes: u64,
}
