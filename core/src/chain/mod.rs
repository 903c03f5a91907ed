//! The planner: from the host's chains to a graph and its draws. It calls no graphics API: images and pipelines are
//! asked for through traits.
//!
//! Each phase makes a value of its own, in memory that it reuses.
//!
//! | Phase | Reads | Makes |
//! |---|---|---|
//! | `description` | the host's calls | its chains and draws, checked, with their effects' values |
//! | `retain` | description, what earlier frames kept | which chains start from a kept result, and which leave one |
//! | `layout` | description, templates | each stage's extent, and the part of it that can matter |
//! | `template` | a chain's key | its stages, their fusion and their programs; kept across frames |
//! | link, in `template` | a chain's needs, what is warm | the choice of its form, and that form's programs |
//! | `schedule` | description, layout, forms | passes, pages, slots, and the order of each pass's items |
//! | `emit` | all of those | the graph and the draws, in an `output` |
//!
//! `planner` owns the caches and calls the phases, and `inline` has their order in that mode. `docs/architecture.md`
//! says when each runs, follows a sprite through them, and has a glossary.

mod desc;
mod description;
mod emit;
mod images;
mod inline;
mod layout;
mod output;
mod pace;
mod planner;
mod programs;
mod retain;
mod schedule;
mod screen;
mod settings;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod viewports;

pub use desc::{
    Blend, ChainDesc, DepthTest, Edge, MaskMode, Optimizations, ParentState, Rotation, SideLayerDesc,
    StencilTest, View,
};
pub(crate) use description::{ChainId, ROOT, SideSet};
pub(crate) use images::{HistoryImage, HistoryPlace, Images};
pub(crate) use inline::{Entering, Leaving};
pub(crate) use layout::LayerSpan;
pub(crate) use output::{Output, Outside, Start, Surface};
pub(crate) use pace::Pacer;
pub(crate) use planner::{Planner, Services};
pub(crate) use programs::Programs;
pub(crate) use retain::FRAMES_UNTIL_KEPT;
pub(crate) use schedule::{LayerImage, quantize};
pub(crate) use screen::Screen;
pub(crate) use settings::Settings;
pub use settings::{MAX_EFFECTS, MAX_SIDE_LAYERS};
pub(crate) use template::Compiling;
pub use template::Unfused;
pub use tree::Fusion;
pub(crate) use tree::Tree;
