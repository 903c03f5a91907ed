//! The walk down the tree, and back through each chain from its composite: how much of each stage can matter.

use super::extents::{ChainExtents, Extents, StageExtent};
use crate::chain::desc::Optimizations;
use crate::chain::description::{Chain, ChainId, Description, ROOT};
use crate::chain::screen::Screen;
use crate::chain::settings::Settings;
use crate::chain::template::{FormKind, Radius, Read, Role, Stage};
use crate::geometry::Sides;
use crate::shader::Boundary;
use crate::space::{Affine, Area, Bounds, Texels, ceil, floor};

/// A chain, with the description that has its screen and its parent's.
type Site<'a> = (&'a Description, &'a Chain);

/// What is asked of a chain.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct Demand {
    /// The pixels of its parent's layer that can matter; for a side layer, those that its parent reads of it.
    pub wanted: Area,
    /// A backdrop inside it may read any of its layer that is on screen, however little of it is seen.
    pub has_backdrops: bool,
    /// Its layer's image holds no more than this.
    pub layer_limit: Option<Area>,
    /// All of its checkpoint is to be kept.
    pub keeps: bool,
}

/// Those of a chain that can be seen.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct ChainNeeds {
    /// The parent's pixels that its result is drawn to.
    pub drawn: Area,
    /// Those of its layer that can matter; empty if it has none.
    pub layer: Area,
    /// Some stage needs more than an image holds, so its need ends where its readers' reads do not.
    pub is_capped: bool,
    /// How it is drawn, and whether by the composite that can cut to a round clip. These alone are the `link` phase's to
    /// write, which has to know whether it is capped.
    pub form: FormKind,
    pub rounds: bool,
}

impl ChainNeeds {
    fn new(drawn: Area, layer: Area, is_capped: bool) -> Self {
        Self { drawn, layer, is_capped, form: FormKind::default(), rounds: false }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct Need {
    /// Empty if the stage is culled.
    pub texels: Area<Texels>,
    pub is_capped: bool,
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Needs {
    /// By id. None for a chain that cannot be seen.
    pub chains: Vec<Option<ChainNeeds>>,
    /// They go with [`Extents::stages`], and count only for chains that can be seen.
    pub stages: Vec<Need>,
}

impl Needs {
    /// All that the viewport covers can matter.
    pub fn reset(&mut self, screen: &Screen) {
        self.chains.clear();
        self.chains.push(Some(ChainNeeds::new(Area::EMPTY, screen.area, false)));
    }

    pub fn of(&self, id: ChainId) -> Option<&ChainNeeds> {
        self.chains.get(id as usize)?.as_ref()
    }

    pub fn of_mut(&mut self, id: ChainId) -> Option<&mut ChainNeeds> {
        self.chains.get_mut(id as usize)?.as_mut()
    }

    /// The pixels of a chain's layer that can matter; empty if it has none.
    pub fn layer(&self, id: ChainId) -> Area {
        self.of(id).map_or(Area::EMPTY, |needs| needs.layer)
    }

    /// Makes a chain unseen.
    pub fn remove(&mut self, id: ChainId) {
        self.chains.get_mut(id as usize).and_then(Option::take);
    }

    /// The same as [`Self::add`], out of line, for the few chains that it is done for twice.
    #[inline(never)]
    pub fn add_again(
        &mut self,
        description: &Description,
        extents: &Extents,
        id: ChainId,
        demand: &Demand,
        settings: &Settings,
    ) -> Option<&mut ChainNeeds> {
        self.add(description, extents, id, demand, settings)
    }

    /// Works out a chain's needs, in place of any earlier ones; none if nothing of it can be seen.
    #[inline(always)]
    pub fn add(
        &mut self,
        description: &Description,
        extents: &Extents,
        id: ChainId,
        demand: &Demand,
        settings: &Settings,
    ) -> Option<&mut ChainNeeds> {
        debug_assert_ne!(id, ROOT);
        if self.chains.len() <= id as usize {
            self.chains.resize(description.chains.len(), None);
        }
        if self.stages.len() < extents.stages.len() {
            self.stages.resize(extents.stages.len(), Need::default());
        }
        let (chain, slot) = (description.chain(id), &mut self.chains[id as usize]);
        *slot = None;
        let own = extents.of(id).filter(|_| chain.opacity > 0.0 || !settings.has(Optimizations::CULL))?;
        let (stages, needs) = (&extents.stages[own.stages()], &mut self.stages[own.stages()]);
        let (result, site) = (stages.last()?.extent.to_pixels(), (description, chain));
        // Nothing cuts most chains, and their needs are their extents.
        let is_uncut =
            chain.clip.is_none() && chain.parent_state.scissor.is_none() && demand.layer_limit.is_none();
        if is_uncut
            && own.template.is_needed_whole
            && demand.wanted.contains(result)
            && settings.has_room_around(result)
        {
            needs
                .iter_mut()
                .zip(stages)
                .for_each(|(need, own)| *need = Need { texels: own.extent, is_capped: false });
            if own.template.endless.is_empty() || bound_endless(own, stages, needs, site, settings) {
                let layer =
                    own.template.capture.map_or(Area::EMPTY, |capture| stages[capture as usize].extent);
                return Some(slot.insert(ChainNeeds::new(result, layer.to_pixels(), false)));
            }
        }
        *slot = walk_back(own, stages, needs, demand, site, settings);
        slot.as_mut()
    }
}

/// Gives each stage that has no end what its readers touch, for a chain that nothing cuts. It fails if that is more than
/// an image is sure to hold, as under a very wide mirrored blur.
#[inline(never)]
fn bound_endless(
    chain: &ChainExtents,
    extents: &[StageExtent],
    needs: &mut [Need],
    site: Site<'_>,
    settings: &Settings,
) -> bool {
    let template = &*chain.template;
    template.endless.iter().all(|(source, reads)| {
        let (index, source) =
            (*source as usize, (&template.stages[*source as usize], extents[*source as usize].extent));
        let footprints = reads.iter().map(|&(reader, number)| {
            let (stage, reader) = (&template.stages[reader as usize], reader as usize);
            footprint(&stage.reads[number], (stage, &extents[reader], needs[reader].texels), source, site)
        });
        let need = footprints.reduce(Area::union).filter(|&need| settings.has_room_around(need));
        need.inspect(|&need| needs[index].texels = need).is_some()
    })
}

/// Fills in the needs of any chain's stages, from its composite back; none if nothing of that is seen.
#[inline(never)]
fn walk_back(
    chain: &ChainExtents,
    extents: &[StageExtent],
    needs: &mut [Need],
    demand: &Demand,
    site: Site<'_>,
    settings: &Settings,
) -> Option<ChainNeeds> {
    let (stages, screen) = (&chain.template.stages[..], site.0.screen_of(site.1));
    let (extents, needs) = (&extents[..stages.len()], &mut needs[..stages.len()]);
    let mut drawn = settings.cap(extents.last()?.extent.to_pixels().intersect(demand.wanted), screen.size);
    if let Some(scissor) = site.1.parent_state.scissor {
        drawn = drawn.intersect(scissor.into());
    }
    if drawn.is_empty() {
        return None;
    }
    needs.fill(Need::default());
    let (mut layer, mut is_capped) = (Area::EMPTY, false);
    for (index, (stage, own)) in stages.iter().zip(extents).enumerate().rev() {
        let mut need = needs[index].texels;
        match stage.role {
            Role::Picture(_) | Role::Kept => continue,
            Role::Shader(_) if stage.is_checkpoint && demand.keeps => need = own.extent,
            Role::Composite => need = drawn.to_texels(),
            Role::Seed => need = own.extent.intersect(layer),
            Role::Capture if demand.has_backdrops && !need.is_empty() => {
                need = need.union(own.extent.intersect(screen.area.to_texels()));
            }
            // A later frame may look at any of it that is on screen.
            Role::Shader(_) if stage.history.is_some() => {
                need = need.union(screen.texels(screen.area, stage.shrink).clamp_to(own.extent));
            }
            _ => {}
        }
        if need.is_empty() {
            continue;
        }
        if !matches!(stage.role, Role::Composite | Role::Seed) {
            let is_whole =
                !settings.has(Optimizations::CULL) && own.extent.is_bounded() && !stage.follows_parent;
            let wanted = if is_whole { own.extent } else { need };
            need = settings.cap(wanted, screen.size);
            if matches!(stage.role, Role::Capture) {
                need = demand.layer_limit.map_or(need, |limit| need.clamp_to(limit.to_texels()));
                layer = need;
            }
            needs[index].is_capped = need != wanted;
            is_capped |= need != wanted;
        }
        needs[index].texels = need;
        for read in &stage.reads {
            let source = read.stage as usize;
            let touched = match read.is_texel_for_texel() {
                true => need,
                false => footprint(read, (stage, own, need), (&stages[source], extents[source].extent), site),
            };
            needs[source].texels = needs[source].texels.union(touched);
        }
    }
    Some(ChainNeeds::new(drawn, layer.to_pixels(), is_capped))
}

/// The texels of its source that a read can touch, as its reader is drawn over `need`. Never none, so that every
/// texture of a program has an image.
fn footprint(
    read: &Read,
    (reader, own, need): (&Stage, &StageExtent, Area<Texels>),
    (source, extent): (&Stage, Area<Texels>),
    (description, chain): Site<'_>,
) -> Area<Texels> {
    let screen = description.screen_of(chain);
    let radius = match read.radius {
        Radius::Anywhere => return extent,
        _ if read.boundary == Boundary::Repeat && extent.is_bounded() => return extent,
        Radius::TowardScreen => {
            let nearest = need.clamp_to(screen.area.to_texels());
            return need.union(nearest.grow(own.radius.map(|length| ceil(length.into())))).clamp_to(extent);
        }
        Radius::OwnPixel => [0.0; 2],
        Radius::Within => own.radius,
    };
    let shift = if read.shifted { own.shift } else { [0.0; 2] };
    let mut touched = need;
    if reader.in_parent != source.in_parent {
        let to_source = source.to_pixels(description, chain).inverse();
        let reach = Affine::from(to_source).vector(radius.map(f64::from));
        let to_source = Affine::from(reader.to_pixels(description, chain).then(to_source));
        let centres = to_source.bounds(Bounds::from(need).grow(Sides::all(-0.5)));
        touched.min = [0, 1].map(|axis| floor(centres.min[axis] - reach[axis] - 0.5));
        touched.max = [0, 1].map(|axis| ceil(centres.max[axis] + reach[axis] + 0.5));
    } else if reader.shrink == [0; 2] && source.shrink == [0; 2] {
        let side = |axis: usize, outward: f32| f64::from(outward * radius[axis] - shift[axis]);
        touched = need.add(Area::new(
            [0, 1].map(|axis| floor(side(axis, -1.0))),
            [0, 1].map(|axis| ceil(side(axis, 1.0))),
        ));
    } else {
        let (from, to) = (reader.texel(), source.texel());
        let origins = [reader, source].map(|stage| screen.grid_origin(stage.shrink));
        for axis in 0..2 {
            // Of the reader's texel centre, as a number of a source texel.
            let at = |centre: f64, by: f32| {
                let pixel = centre * from[axis] + f64::from(origins[0][axis] - origins[1][axis]);
                (pixel + f64::from(by - shift[axis])) / to[axis] - 0.5
            };
            touched.min[axis] = floor(at(f64::from(need.min[axis]) + 0.5, -radius[axis]));
            touched.max[axis] = ceil(at(f64::from(need.max[axis]) - 0.5, radius[axis])) + 1;
        }
    }
    if extent == Area::EVERYWHERE {
        touched
    } else if read.boundary == Boundary::Mirror {
        touched.mirror_into(extent)
    } else {
        touched.clamp_to(extent)
    }
}
