//! Warming up: plans a chain on a make-believe frame, and compiles whatever that would draw with.

use std::sync::Arc;

use super::Context;
use crate::backend::Compiler;
use crate::chain::{
    ChainDesc, Compiling, Images, Kept, Output, PageSizes, ParentState, Planning, Programs, Scheduler,
    Screen, Start, Tree, View,
};
use crate::draw::{ImageKey, Pipeline};
use crate::effect::{Effect, Identity};
use crate::error::Result;
use crate::format::{Format, LayerFormat};
use crate::geometry::{Rect, Transform};
use crate::graph::{ImageDesc, Usage};
use crate::picture::{Image, Picture};
use crate::space::Area;

const SIDE: u32 = 64;
const TURNED: Transform = [0.96, 0.28, -0.28, 0.96, 0.0, 0.0];
/// Between them, blurs this large use every program that any blur does.
const SIGMAS: [f32; 2] = [1.0, 16.0];

/// Compiles chains for a context before it draws them, on any thread.
///
/// Once its context is dropped, its calls fail. With OpenGL it can only translate shaders, and the context's own
/// thread compiles them.
#[derive(Clone)]
pub struct Warmer {
    compiler: Arc<dyn Compiler>,
    programs: Arc<Programs>,
    planning: Planning,
    bottom_up: bool,
    free_formats: bool,
}

/// Where a chain will be drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WarmDesc {
    /// The attachments of its parent: the target's, or an enclosing layer's.
    pub parent: LayerFormat,
    /// The attachments that its layer inherits, if they are not the parent's.
    pub layer_format: Option<LayerFormat>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Context {
    /// A handle for warming this context up.
    pub fn warmer(&self) -> Warmer {
        let (compiler, programs) = (self.compiler.clone(), self.programs.for_warming());
        let (bottom_up, free_formats) =
            (self.store.backend.bottom_up(), self.store.backend.has_free_formats());
        Warmer { compiler, programs, planning: self.planning, bottom_up, free_formats }
    }
}

impl Warmer {
    /// Compiles a chain as it is described, and the unfused programs that a frame which forbids compiling falls
    /// back on. Those also cover any other values of its parameters, any transform, and any order or selection
    /// of its enabled effects.
    pub fn warm_chain(&self, chain: &ChainDesc<'_>, place: &WarmDesc) -> Result<()> {
        let whole = Some(Rect::new(0.0, 0.0, SIDE as f32, SIDE as f32));
        let stand_in = |picture: Picture| Picture { part: None, state: None, ..picture };
        let chain = ChainDesc {
            bounds: chain.bounds.and(whole),
            clip: chain.clip.and(whole),
            transform: chain.transform.map(|[a, b, c, d, ..]| {
                let half = SIDE as f32 / 2.0;
                [a, b, c, d, half - (a + c) * half, half - (b + d) * half]
            }),
            source: chain.source.map(stand_in),
            mask: chain.mask.map(stand_in),
            parent: ParentState { scissor: None, ..chain.parent },
            ..*chain
        };
        self.rehearse(&chain, place, Compiling::Allowed)?;

        let plain = |chain: ChainDesc<'_>| {
            self.rehearse(&ChainDesc { transform: Some(TURNED), ..chain }, place, Compiling::Plain)
        };
        plain(chain)?;
        plain(ChainDesc { effects: &[], ..chain })?;
        let mut blur = Effect::builtin("blur")?.instance();
        for sigma in SIGMAS {
            blur.set("sigma", &[sigma])?;
            let backdrop = if chain.backdrop.is_empty() { &[][..] } else { &[&blur] };
            plain(ChainDesc { effects: &[&blur], backdrop, ..chain })?;
        }
        // Any effect may come first, and read a picture, or after another.
        for effect in chain.effects {
            plain(ChainDesc { effects: &[effect, effect], ..chain })?;
        }
        Ok(())
    }

    /// Compiles what frames that forbid compiling have had to do without, and says how many pipelines that was.
    pub fn warm_missed(&self) -> Result<usize> {
        let mut count = 0;
        while let Some((recipe, state)) = self.programs.pop_missed() {
            self.compiler.warm(&Pipeline { program: self.programs.link(&recipe)?, state })?;
            count += 1;
        }
        Ok(count)
    }

    fn rehearse(&self, chain: &ChainDesc<'_>, place: &WarmDesc, compiling: Compiling<'_>) -> Result<()> {
        let view = View { layer_format: place.layer_format, ..View::default() };
        let (mut tree, mut output) = (Tree::default(), Output::default());
        let (mut pages, mut order) = (PageSizes::default(), Vec::new());
        // The second time, effects have a history.
        for has_history in [false, true] {
            let mut images = StandIns { has_history };
            let screen = Screen::new([SIDE; 2], place.parent, &view, self.bottom_up)?;
            tree.reset(screen.with_alpha_layers(self.free_formats), self.planning.optimizations);
            tree.open(chain, 1.0, &images)?;
            tree.close()?.map_or(Ok(()), |id| tree.lower(id, &mut images))?;
            pages.begin_frame([SIDE; 2], self.planning.limits.image_size, false);
            output.begin_frame(false);
            let target = output.transient_surface([SIDE; 2], place.parent, Default::default());
            Scheduler {
                tree: &mut tree,
                output: &mut output,
                pages: &mut pages,
                order: &mut order,
                images: &mut images,
                programs: &self.programs,
                planning: &self.planning,
                compiling,
            }
            .tree(target, Start::CLEARED)?;
            output.draws.pipelines.iter().try_for_each(|pipeline| self.compiler.warm(pipeline))?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Warmer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Warmer").finish_non_exhaustive()
    }
}

/// Programs do not depend on what is in an image, or on its size.
struct StandIns {
    has_history: bool,
}

impl Images for StandIns {
    fn describe(&self, _: Image) -> Result<(ImageDesc, Usage)> {
        Ok((ImageDesc::new(1 << 24, 1 << 24, Format::Rgba8Unorm), Usage::SAMPLED))
    }

    fn is_target(&self, _: Image) -> bool {
        false
    }

    fn history(&mut self, identity: &Identity, stage: u8) -> Option<Kept> {
        let desc = ImageDesc::new(SIDE, SIDE, Format::Rgba8Unorm);
        self.keep(identity, stage, desc, Area::of_size([SIDE; 2])).ok().filter(|_| self.has_history)
    }

    fn keep(&mut self, _: &Identity, _: u8, desc: ImageDesc, area: Area) -> Result<Kept> {
        Ok(Kept { key: ImageKey::from(slotmap::KeyData::from_ffi(1)), desc, area })
    }
}
