//! Inline mode: how large to make a layer when its chain opens, before the chains inside are known.
//!
//! The layer is made for the bounds, and never moves: the host may have noted where it is, and not every API can copy
//! depth or samples. What the chains inside draw beyond it goes into its *overflow*, a second image with colour alone.
//! The host cannot draw there, so depth and stencil would be as they were cleared.

use super::blur::MIN_COVER;
use super::needs::ChainNeeds;
use crate::chain::desc::{Edge, Optimizations};
use crate::chain::description::{Chain, Description, EffectUse};
use crate::chain::settings::Settings;
use crate::effect::resolved::{ReadDistance, Work};
use crate::geometry::Sides;
use crate::shader::Reads;
use crate::space::{Area, ceil};

/// The part of the target's plane that an open chain's layer is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerSpan {
    /// A bound on the pixels that can matter, however far the chains inside make its region grow. Most chains have none
    /// inside, so for one that is seen it may be left until it is asked for.
    wanted: Option<Area>,
    /// The pixels that its image holds; empty if it has none.
    pub stored: Area,
}

impl LayerSpan {
    /// That of a chain inside which nothing can be seen.
    pub const NONE: Self = Self { wanted: Some(Area::EMPTY), stored: Area::EMPTY };

    /// That of the target, of which these pixels are seen.
    pub fn of_target(seen: Area) -> Self {
        Self { wanted: Some(seen), stored: Area::EVERYWHERE }
    }

    /// The arguments are those of [`Self::new`].
    #[inline]
    pub(in crate::chain) fn wanted(
        &mut self,
        description: &Description,
        chain: &Chain,
        outside: Area,
        settings: &Settings,
    ) -> Area {
        *self.wanted.get_or_insert_with(|| wanted(description, chain, true, outside, settings))
    }

    /// `needs` are the chain's with none inside, `outside` is what its parent's span wants, and `spill` is the
    /// host's hint.
    pub(in crate::chain) fn new(
        description: &Description,
        chain: &Chain,
        needs: Option<&ChainNeeds>,
        outside: Area,
        spill: Sides,
        settings: &Settings,
    ) -> Self {
        let need = needs.map_or(Area::EMPTY, |needs| needs.layer);
        let expected = if description.reads_depth(chain) {
            // An overflow has no depth, so this layer must do without one.
            Area::EVERYWHERE
        } else if spill != Sides::default() {
            let to_pixels =
                if chain.camera { &description.screen_of(chain).to_pixels } else { &chain.to_pixels };
            to_pixels.bounds(chain.bounds.grow(spill)).round_out()
        } else if !need.is_empty() {
            chain.area
        } else if description
            .uses_in(&chain.effects)
            .iter()
            .any(|used| reads_past_reach(description, chain, used))
        {
            // It is out of sight, but a chain inside may yet bring its region into sight, and what is read there.
            chain.scissor
        } else {
            Area::EMPTY
        };
        // A need is capped already.
        if !need.is_empty() && need.contains(expected) {
            return Self { wanted: None, stored: need };
        }
        let wanted = wanted(description, chain, needs.is_some(), outside, settings);
        let stored = need.union(expected.intersect(wanted));
        let stored =
            if stored.is_empty() { Area::EMPTY } else { settings.cap(stored, description.screen.size) };
        Self { wanted: Some(wanted), stored }
    }
}

/// Whether what a use reads may matter further away than its reach.
#[cold]
fn reads_past_reach(description: &Description, chain: &Chain, used: &EffectUse) -> bool {
    let (effect, values) = (used.effect.resolved(), description.values_of(used));
    let is_unbounded = effect.stages.iter().any(|stage| match &stage.work {
        Work::Shader(stage) => {
            stage.shader.reflection().samplers.iter().any(|it| it.reads == Reads::Anywhere)
        }
        Work::Blur { offset, .. } => offset.is_some() && *offset != effect.reach_offset,
    });
    let sigmas: f32 = effect.blurs().map(|(sigma, _)| sigma.evaluate(values)).sum();
    is_unbounded
        || MIN_COVER as f32 * sigmas > effect.reach.evaluate(values)
        || read_distance(description, chain, used).is_none()
}

/// How far from a pixel a use reads its layer; none if anywhere. A side layer is drawn only while that layer is, and is read
/// from any distance, since it is clamped or repeated.
fn read_distance(description: &Description, chain: &Chain, used: &EffectUse) -> Option<ReadDistance> {
    let wraps = chain.edge == Edge::Repeat && !used.effect.resolved().only_recolors;
    let reads_side = !chain.sides.is_empty() && description.reads_side_layer(used);
    description.read_distance(used).filter(|_| !wraps && !reads_side)
}

/// Bounds the pixels of a chain's layer that can matter, as if its region had no end.
#[inline(never)]
fn wanted(
    description: &Description,
    chain: &Chain,
    is_visible: bool,
    outside: Area,
    settings: &Settings,
) -> Area {
    // Stretching reads up to one more of the chain's pixels.
    let in_own_pixels = |area: Area| match chain.is_stretched && !area.is_empty() {
        true => description.to_parent(chain).inverse().area(area).grow([1; 2]),
        false => area,
    };
    let outside = in_own_pixels(outside);
    if !is_visible {
        let clip = chain.clip.map(|clip| chain.to_pixels.bounds(clip).round_out());
        let scissor = chain.parent_state.scissor.map(|scissor| in_own_pixels(scissor.into()));
        let cuts = [clip, scissor, chain.mask.filter(|_| !chain.inverts_mask).map(|_| chain.area)];
        let is_culled = chain.opacity == 0.0 && settings.has(Optimizations::CULL);
        if is_culled || cuts.into_iter().flatten().fold(outside, Area::intersect).is_empty() {
            return Area::EMPTY;
        }
    }
    // A backdrop inside may read any of it that is on screen. For other chains `outside` has that.
    let is_read = chain.is_side_layer && is_visible;
    let mut wanted = if is_read { outside.union(description.screen_of(chain).area) } else { outside };
    for used in description.uses_in(&chain.effects) {
        wanted = match read_distance(description, chain, used) {
            None if is_visible => Area::EVERYWHERE,
            // A chain that is out of sight would then draw all inside it, however far off it is.
            None => {
                let screen = description.screen_of(chain);
                wanted.union(settings.surroundings(screen.size).intersect(screen.reached))
            }
            Some(distance) if chain.edge == Edge::Transparent && is_visible => {
                if distance == ReadDistance::default() {
                    continue;
                }
                wanted.grow(chain.read_pixels(Sides::default(), distance).map(ceil))
            }
            // A read beyond the region comes back into it by up to twice as far.
            Some(distance) => {
                let reach = used.effect.resolved().reach(description.values_of(used));
                wanted.grow(chain.read_pixels(reach, distance).map(|pixels| ceil(3.0 * pixels)))
            }
        };
    }
    if chain.is_fixed() {
        wanted = wanted.intersect(chain.area);
    }
    if chain.own_image { wanted.intersect(Area::of_size(description.screen.size)) } else { wanted }
}
