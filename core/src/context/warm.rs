//! Warming up: plans a chain on a make-believe frame, and compiles whatever that would draw with.
//!
//! Which fused programs a chain takes follows from its values and its place, in more ways than could be tried. So the
//! usual cases are rehearsed fused, and one case that has every kind of stage is rehearsed with the *general* programs:
//! one for each shader, whatever it reads. A frame falls back on those.

use std::sync::Arc;

use super::engine::Engine;
use crate::backend::Compiler;
use crate::chain::{
    ChainDesc, Compiling, FRAMES_UNTIL_KEPT, HistoryImage, HistoryPlace, Images, Output, ParentState,
    Planner, Programs, ROOT, Screen, Services, Settings, SideLayerDesc, SideSet, Start, Tree, View,
};
use crate::draw::{ImageKey, Pipeline};
use crate::effect::{Identity, Instance};
use crate::error::Result;
use crate::format::{Format, LayerFormat};
use crate::geometry::{Rect, Transform};
use crate::graph::{ImageDesc, Usage};
use crate::picture::Image;

const SIDE: u32 = 64;
const TURNED: Transform = [0.96, 0.28, -0.28, 0.96, 0.0, 0.0];
/// In pixels. Between them, blurs this large use every fused program that a blur does.
const SIGMAS: [f32; 10] = [0.0, 1.0, 1.8, 2.1, 2.5, 4.1, 5.2, 5.8, 7.0, 16.0];
/// In texels. A blur this large has every kind of stage that a blur can.
const WIDE_SIGMA: f32 = 16.0;

/// Compiles chains for a context before it draws them, on any thread.
///
/// Once its context is dropped, its calls fail. With OpenGL it can only translate shaders, and the context's own
/// thread compiles them.
#[derive(Clone)]
pub struct Warmer {
    compiler: Arc<dyn Compiler>,
    programs: Arc<Programs>,
    settings: Settings,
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

impl Warmer {
    pub(super) fn new(engine: &Engine) -> Self {
        Self {
            compiler: engine.compiler.clone(),
            programs: engine.programs.for_warming(),
            settings: engine.planner.settings,
            bottom_up: engine.store.backend.bottom_up(),
            free_formats: engine.store.backend.has_free_formats(),
        }
    }

    /// Compiles all that a chain needs, for any values of its parameters, any bounds and any transform. For a frame
    /// that forbids compiling it also covers any order or selection of its enabled effects.
    pub fn warm_chain(&self, chain: &ChainDesc<'_>, place: &WarmDesc) -> Result<()> {
        let whole = Some(Rect::new(0.0, 0.0, SIDE as f32, SIDE as f32));
        let chain = ChainDesc {
            bounds: chain.bounds.and(whole),
            clip: chain.clip.and(whole),
            transform: chain.transform.map(centred),
            parent: ParentState { scissor: None, ..chain.parent },
            ..*chain
        };
        // In inline mode, what sticks out of a layer is drawn into an image that has colour alone.
        let bare = WarmDesc {
            parent: place.parent.color.into(),
            layer_format: place.layer_format.or(Some(place.parent)),
            ..*place
        };
        let overflow = (place.parent != bare.parent)
            .then(|| (ChainDesc { parent: ParentState::default(), ..chain }, bare));
        // The source's format settles its stages'. If that is not known, it may be the one that would change them.
        let is_unknown = chain.source.is_some_and(|source| source.image.format.is_none());
        let formats = [Format::Rgba8Unorm, Format::Rgba16Float];
        let mut planner = Planner::new(Settings { kept_budget: u64::MAX, ..self.settings });
        for (chain, place) in [(chain, *place)].into_iter().chain(overflow) {
            for &unknown_format in &formats[..1 + usize::from(is_unknown)] {
                let mut rehearsal = Rehearsal {
                    warmer: self,
                    planner: &mut planner,
                    place,
                    unknown_format,
                    side: SIDE,
                    plays: 0,
                };
                rehearsal.usual_cases(chain)?;
                rehearsal.every_stage(chain)?;
            }
        }
        Ok(())
    }

    /// Compiles the fused programs that frames have had to do without, and says how many pipelines that was.
    pub fn warm_missed(&self) -> Result<usize> {
        let mut count = 0;
        while let Some((recipe, state)) = self.programs.pop_missed() {
            self.compiler.warm(&Pipeline { program: self.programs.link(&recipe)?, state })?;
            count += 1;
        }
        Ok(count)
    }
}

/// The same turn and scale, about the middle of the frame.
fn centred([a, b, c, d, ..]: Transform) -> Transform {
    let half = SIDE as f32 / 2.0;
    [a, b, c, d, half - (a + c) * half, half - (b + d) * half]
}

/// A copy of an instance in which the values with these indices are `value`, whatever their ranges.
fn with_values(instance: &Instance, indices: impl Iterator<Item = usize>, value: f32) -> Instance {
    let mut copy = instance.clone();
    indices.for_each(|index| copy.values[index] = value);
    copy
}

/// A copy in which all lengths and offsets are `value`.
fn with_lengths(instance: &Instance, value: f32) -> Instance {
    with_values(instance, instance.effect().resolved().shaping.iter().map(|&index| index as usize), value)
}

/// A copy in which each blur that follows one parameter has this sigma.
fn with_sigma(instance: &Instance, sigma: f32) -> Instance {
    let terms = instance.effect().resolved().blurs().flat_map(|(length, _)| &length.terms);
    terms.fold(instance.clone(), |copy, &(factor, span)| {
        with_values(&copy, span.range(), sigma / factor.max(1e-6))
    })
}

/// A frame to rehearse chains on.
struct Rehearsal<'a> {
    warmer: &'a Warmer,
    planner: &'a mut Planner,
    place: WarmDesc,
    /// Stands for that of an image which does not tell its own.
    unknown_format: Format,
    /// The frame's width and height.
    side: u32,
    plays: u64,
}

impl Rehearsal<'_> {
    /// Compiles fused programs: for the chain as it is, turned, across the screen's edge, and with other lengths.
    fn usual_cases(&mut self, chain: ChainDesc<'_>) -> Result<()> {
        let mut fused = |chain: ChainDesc<'_>| self.play(&chain, Compiling::Allowed);
        fused(chain)?;
        fused(ChainDesc { transform: Some(centred(TURNED)), ..chain })?;
        fused(ChainDesc { transform: Some([1.0, 0.0, 0.0, 1.0, -8.0, 0.0]), ..chain })?;
        let upright = ChainDesc { transform: None, ..chain };
        for length in [0.0, 1.0, 1.5] {
            changed(upright, |instance| with_lengths(instance, length), &mut fused)?;
        }
        let has_blur = chain
            .effects
            .iter()
            .chain(chain.backdrop)
            .any(|instance| instance.effect().resolved().blurs().next().is_some());
        for &sigma in if has_blur { &SIGMAS[..] } else { &[] } {
            changed(upright, |instance| with_sigma(instance, sigma), &mut fused)?;
        }
        // A camera chain's blur takes other programs if the frame cannot be halved into whole texels.
        if has_blur && chain.bounds.is_none() {
            self.side = SIDE - 1;
            for sigma in [3.0, WIDE_SIGMA] {
                changed(
                    upright,
                    |instance| with_sigma(instance, sigma),
                    |chain| self.play(&chain, Compiling::Allowed),
                )?;
            }
            self.side = SIDE;
        }
        Ok(())
    }

    /// Compiles the general programs. A chain has every stage that it can when it is turned and clipped, crosses the
    /// screen's edge, has no length of 0, and is so large that all its blurs are wide.
    fn every_stage(&mut self, chain: ChainDesc<'_>) -> Result<()> {
        changed(
            chain,
            |instance| with_lengths(instance, 1.0),
            |chain| {
                let blurs = chain.effects.iter().chain(chain.backdrop).flat_map(|instance| {
                    let blurs = instance.effect().resolved().blurs();
                    blurs.map(|(sigma, downscale)| {
                        sigma.evaluate(&instance.values) / f32::from(1u16 << downscale)
                    })
                });
                let narrowest = blurs.filter(|&sigma| sigma > 0.0).fold(WIDE_SIGMA, f32::min);
                let scale = (WIDE_SIGMA / narrowest).min(1e9);
                let whole = Some(Rect::new(0.0, 0.0, SIDE as f32 / scale, SIDE as f32 / scale));
                let transform = Some(TURNED.map(|entry| entry * scale));
                let chain = ChainDesc { transform, bounds: chain.bounds.and(whole), clip: whole, ..chain };
                [0.0, 1.0].into_iter().try_for_each(|radius| {
                    self.play(&ChainDesc { clip_radius: [radius; 4], ..chain }, Compiling::General)
                })
            },
        )
    }

    /// Plays a chain with all the side layers that it names, and for the general programs also with any of them left out.
    fn play(&mut self, chain: &ChainDesc<'_>, compiling: Compiling<'_>) -> Result<()> {
        let named = self.play_with(chain, None, compiling)?;
        let mut fewer = named.subsets().skip(1).filter(|_| matches!(compiling, Compiling::General));
        fewer.try_for_each(|sides| self.play_with(chain, Some(sides), compiling).map(drop))
    }

    /// Gives the side layers that the chain names. It opens `sides`, or else all of those.
    fn play_with(
        &mut self,
        chain: &ChainDesc<'_>,
        sides: Option<SideSet>,
        compiling: Compiling<'_>,
    ) -> Result<SideSet> {
        let (warmer, planner, place) = (self.warmer, &mut *self.planner, self.place);
        let view = View { layer_format: place.layer_format, ..View::default() };
        let screen = Screen::new([self.side; 2], place.parent, &view, warmer.bottom_up)?;
        let (mut tree, mut output) = (Tree::default(), Output::default());
        let is_general = matches!(compiling, Compiling::General);
        // From the second time on, effects have a history. What may have an id is played until it is drawn from what is kept.
        let chain = &ChainDesc { content_version: self.plays, ..*chain };
        self.plays += 1;
        let mut named = SideSet::default();
        for frame in 0..FRAMES_UNTIL_KEPT {
            if frame == 2 && chain.id == 0 && named.is_empty() {
                break;
            }
            let mips = if is_general { 2 } else { 1 };
            let mut images = StandIns { has_history: frame > 0, unknown_format: self.unknown_format, mips };
            planner.begin_frame([SIDE; 2], false);
            output.begin_frame(false);
            tree.reset(screen.with_alpha_layers(warmer.free_formats), &planner.settings);
            tree.open(chain, 1.0, &images)?;
            let target = output.transient_surface([SIDE; 2], place.parent, Default::default());
            let mut services =
                Services { images: &mut images, programs: &warmer.programs, compiling, output: &mut output };
            named = tree.sides(ROOT + 1);
            for number in sides.unwrap_or(named).numbers() {
                let (id, content_version) = (chain.id.wrapping_add(number.into()), chain.content_version);
                tree.open_side_layer(&SideLayerDesc {
                    number,
                    id,
                    content_version,
                    ..SideLayerDesc::default()
                })?;
                planner.close_chain(&mut tree, &services)?;
            }
            planner.close_chain(&mut tree, &services)?;
            planner.plan(&mut tree, target, Start::CLEARED, &mut services)?;
            planner.end_frame(true, 0, u64::MAX, &mut images);
            output.draws.pipelines.iter().try_for_each(|pipeline| warmer.compiler.warm(pipeline))?;
            if let Some(signature) = tree.signature(ROOT + 1).filter(|_| is_general) {
                warmer.programs.note_warmed_chain(signature);
            }
        }
        Ok(named)
    }
}

/// Calls `play` with a chain whose instances are what `change` makes of those of `chain`.
fn changed(
    chain: ChainDesc<'_>,
    change: impl Fn(&Instance) -> Instance,
    play: impl FnOnce(ChainDesc<'_>) -> Result<()>,
) -> Result<()> {
    let lists = [chain.effects, chain.backdrop]
        .map(|list| Vec::from_iter(list.iter().map(|instance| change(instance))));
    let [effects, backdrop] = lists.each_ref().map(Vec::from_iter);
    play(ChainDesc { effects: &effects, backdrop: &backdrop, ..chain })
}

impl std::fmt::Debug for Warmer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Warmer").finish_non_exhaustive()
    }
}

/// Programs do not depend on what is in an image, or on its size.
struct StandIns {
    has_history: bool,
    unknown_format: Format,
    mips: u8,
}

impl Images for StandIns {
    fn describe(&self, image: Image) -> Result<(ImageDesc, Usage)> {
        let desc = ImageDesc::new(1 << 24, 1 << 24, image.format.unwrap_or(self.unknown_format));
        Ok((ImageDesc { mips: self.mips, ..desc }, Usage::SAMPLED))
    }

    fn create_kept_page(&mut self, _: &ImageDesc) -> Result<ImageKey> {
        Ok(any_key())
    }

    fn release_kept_page(&mut self, _: ImageKey) {}

    fn is_target(&self, _: Image) -> bool {
        false
    }

    fn history(&self, _: &Identity, _: u8) -> Option<HistoryImage> {
        let desc = ImageDesc::new(SIDE, SIDE, Format::Rgba8Unorm);
        self.has_history.then(|| stand_in(desc, HistoryPlace::of_size([SIDE; 2])))
    }

    fn next_history(
        &mut self,
        _: &Identity,
        _: u8,
        desc: ImageDesc,
        place: HistoryPlace,
    ) -> Result<HistoryImage> {
        Ok(stand_in(desc, place))
    }
}

fn stand_in(desc: ImageDesc, place: HistoryPlace) -> HistoryImage {
    HistoryImage { key: any_key(), desc, place }
}

fn any_key() -> ImageKey {
    slotmap::KeyData::from_ffi(1).into()
}
