//! A frame's chains and draws. All lists keep their memory from frame to frame.

use std::ops::Range;

use super::sides::SideSet;
use crate::chain::desc::{Blend, Edge, MaskMode, ParentState};
use crate::chain::screen::Screen;
use crate::draw::Name;
use crate::effect::resolved::{ReadDistance, Resolved};
use crate::effect::{Effect, Identity};
use crate::error::Error;
use crate::format::{Format, LayerFormat};
use crate::geometry::{Rect, Sides};
use crate::picture::Picture;
use crate::shader::Origin;
use crate::space::{Affine, Area, Bounds};

/// An index into [`Description::chains`]. A chain comes after its parent.
pub(crate) type ChainId = u32;

/// The chain that stands for the target.
pub(crate) const ROOT: ChainId = 0;

/// An effect in one of a chain's lists, with the values that it had when the chain began.
#[derive(Debug)]
pub(in crate::chain) struct EffectUse {
    pub effect: Effect,
    /// Where its values start in [`Description::values`].
    pub values: u32,
    /// Where its textures start in [`Description::pictures`].
    pub textures: u32,
    /// That of its instance, if it has a history.
    pub identity: Option<Identity>,
    /// An effect before it has added light to its input. The chains inside its own are not counted.
    pub after_light: bool,
}

/// Something that is drawn into a layer.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Entry {
    /// A draw of the host's, which touches nothing outside `bounds`, in local units.
    Draw {
        tag: u64,
        bounds: Option<Rect>,
    },
    Chain(ChainId),
    /// It draws nothing here. It has this place only so that walks can step over what is inside it.
    SideLayer(ChainId),
    /// A chain that is drawn as it was before: the index of its quad among the tree's still ones. Its record is a dead
    /// chain's, which only holds its number.
    Still(u32),
    /// Ends a part of the host's own pass. Nothing moves past it.
    EndOfPart,
}

#[derive(Clone, Debug)]
pub(in crate::chain) struct Chain {
    pub parent: ChainId,
    pub name: Name,
    /// The host's `id` and `content_version`; 0 is no id.
    pub host_id: u64,
    pub version: u64,
    pub opacity: f32,
    pub blend: Blend,
    /// What its shaders read outside the region.
    pub edge: Edge,
    /// What its blurs read there.
    pub blur_edge: Edge,
    /// It has no bounds of its own.
    pub camera: bool,
    /// Neither a camera chain, nor upright: its region's pixels are not all within its local region.
    pub turned: bool,
    pub own_image: bool,
    /// Its layer's.
    pub format: LayerFormat,
    /// The format of what its first effect reads: its layer's colour, or its source's.
    pub input_format: Format,
    /// Its scissor is in the parent's pixels.
    pub parent_state: ParentState,
    /// An index into [`Description::reduced`]; none if it has the target's resolution.
    pub screen: Option<u32>,
    /// It has a lower resolution than its parent, and so other pixels.
    pub is_stretched: bool,
    /// From local units to the target's pixels.
    pub to_pixels: Affine,
    /// How far snapping has moved that from where the host would draw: its own, and that of the chains around it.
    pub snapped: [f32; 2],
    /// Local; a camera chain's are the frame's, in its units.
    pub bounds: Bounds,
    /// If it `is_round`, it has one.
    pub clip: Option<Bounds>,
    pub clip_radius: [f32; 4],
    pub is_round: bool,
    /// Indices into [`Description::pictures`].
    pub source: Option<u32>,
    pub mask: Option<u32>,
    pub mask_mode: MaskMode,
    pub inverts_mask: bool,
    /// It is a side layer of its parent, whose place it has. It has no effect, and no composite is drawn. Its
    /// region grows like any layer's, for the backdrops inside, but only its bounds are read.
    pub is_side_layer: bool,
    /// The side layers that its pictures name. If there is any, a run of [`Description::side_layers`] starts at `first_side`.
    pub sides: SideSet,
    pub first_side: u32,
    /// Runs of [`Description::uses`]. The backdrop's follow the effects'.
    pub effects: Range<u32>,
    pub backdrop: Range<u32>,
    /// The bounds, rounded outward.
    pub area: Area,
    /// `area`, cut by every enclosing chain's. The host's own scissor is in `parent_state`.
    pub scissor: Area,
    /// It draws nothing, whatever is inside it: it is flat or faulty, or a chain around it is.
    pub dead: bool,

    // What follows is about the chains inside, and grows until it is closed.
    /// What is inside it, at any depth: a run of [`Description::entries`].
    pub entries: Range<u32>,
    /// Side layers do not count.
    pub has_children: bool,
    /// A chain directly inside it has a backdrop.
    pub holds_backdrop: bool,
    /// A chain inside it, at any depth, adds light.
    pub holds_light: bool,
}

impl Chain {
    /// Whether its region is its bounds whatever is inside it, and whatever its effects reach. Off screen a camera
    /// chain's edge stands for the rest of the world, so it has nowhere to grow.
    pub fn is_fixed(&self) -> bool {
        self.camera && self.edge != Edge::Transparent
    }

    /// A bound, in pixels along each of the target's axes, on a move within `reach` and then a read so far from there.
    pub fn read_pixels(&self, reach: Sides, distance: ReadDistance) -> [f64; 2] {
        let units = distance.units + reach.left.max(reach.top).max(reach.right).max(reach.bottom);
        let pixels = self.to_pixels.linear().bounds(Bounds::default().grow(Sides::all(units)));
        pixels.max.map(|pixels| pixels + f64::from(distance.pixels))
    }

    /// The pixels that a draw of the host's in it can touch, if that keeps within these local bounds; none if any.
    #[inline(always)]
    pub fn touched(&self, bounds: Option<Rect>) -> Option<Area> {
        // A sprite mostly has its chain's bounds, to which the scissor holds it anyway.
        let bounds = Bounds::from(bounds?);
        (self.camera || !bounds.contains(self.bounds)).then(|| self.to_pixels.bounds(bounds).round_out())
    }

    /// Whether it stands for a texture that an engine has drawn its whole frame to.
    pub fn is_render_texture(&self) -> bool {
        self.camera && self.source.is_none()
    }

    /// From the unit square, with its zero at `origin`, to the bounds on the target.
    pub fn unit_to_pixels(&self, origin: Origin, screen: &Screen) -> Affine {
        let upright =
            Affine::onto(self.bounds).then(if self.camera { &screen.to_pixels } else { &self.to_pixels });
        if origin == Origin::BottomLeft { Affine::FLIP.then(&upright) } else { upright }
    }

    /// Says in an error that it is about this chain, which has the number `id`.
    #[cold]
    pub fn blame(&self, id: ChainId, error: &Error) -> Error {
        Error::new(error.kind(), format!("{}: {error}", title(&self.name, id)))
    }
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Description {
    pub screen: Screen,
    /// The screens of the chains that have a resolution.
    pub reduced: Vec<Screen>,
    pub chains: Vec<Chain>,
    /// In the order of the calls.
    pub entries: Vec<Entry>,
    pub uses: Vec<EffectUse>,
    pub values: Vec<f32>,
    /// Sources, masks, and the slots for effects' textures, which may be empty.
    pub pictures: Vec<Option<Picture>>,
    /// For each chain that names a side layer, and each number: the layer, once the host has opened it.
    pub side_layers: Vec<Option<ChainId>>,
}

impl Description {
    pub fn chain(&self, id: ChainId) -> &Chain {
        &self.chains[id as usize]
    }

    /// The screen in whose pixels all of a chain's areas are.
    #[inline]
    pub fn screen_of(&self, chain: &Chain) -> &Screen {
        chain.screen.map_or(&self.screen, |index| &self.reduced[index as usize])
    }

    /// From a chain's pixels to its parent's.
    pub fn to_parent(&self, chain: &Chain) -> Affine {
        self.screen_of(chain).to(self.screen_of(self.chain(chain.parent)))
    }

    /// From a chain's local units to its parent's pixels.
    pub fn to_parent_pixels(&self, chain: &Chain) -> Affine {
        if chain.is_stretched { chain.to_pixels.then(&self.to_parent(chain)) } else { chain.to_pixels }
    }

    /// A side layer that a chain names, if the host has opened it.
    pub fn side_layer(&self, chain: &Chain, number: u8) -> Option<ChainId> {
        self.side_layers[chain.first_side as usize + usize::from(number) - 1]
    }

    /// Whether a texture of a use is a side layer.
    pub fn reads_side_layer(&self, used: &EffectUse) -> bool {
        let slots = &self.pictures[used.textures as usize..][..used.effect.resolved().textures.len()];
        !SideSet::named_by(slots).is_empty()
    }

    /// The area that a chain would have at its parent's resolution.
    pub fn area_in_parent(&self, chain: &Chain) -> Area {
        match chain.camera {
            _ if !chain.is_stretched => chain.area,
            true => self.screen_of(self.chain(chain.parent)).area,
            false => self.to_parent_pixels(chain).bounds(chain.bounds).round_out(),
        }
    }

    /// What is directly inside a closed chain, in the order of the calls.
    #[inline(always)]
    pub fn entries_of(&self, id: ChainId) -> impl Iterator<Item = &Entry> {
        let Range { start, end } = self.chain(id).entries;
        let mut rest = &self.entries[start as usize..end as usize];
        std::iter::from_fn(move || {
            let entry = rest.split_off_first()?;
            if let Entry::Chain(child) | Entry::SideLayer(child) = *entry {
                rest = &rest[self.chain(child).entries.len()..];
            }
            Some(entry)
        })
    }

    /// The chains directly inside a closed chain.
    pub fn children_of(&self, id: ChainId) -> impl Iterator<Item = ChainId> {
        self.entries_of(id)
            .filter_map(|entry| if let Entry::Chain(child) = *entry { Some(child) } else { None })
    }

    pub fn uses_in(&self, run: &Range<u32>) -> &[EffectUse] {
        &self.uses[run.start as usize..run.end as usize]
    }

    /// A chain's use with this number, counted through its effects and then its backdrop's.
    pub fn use_of(&self, chain: &Chain, number: u8) -> &EffectUse {
        &self.uses[chain.effects.start as usize + usize::from(number)]
    }

    pub fn effects_of(&self, chain: &Chain) -> impl Iterator<Item = &Resolved> {
        self.uses_in(&chain.effects).iter().map(|used| used.effect.resolved())
    }

    /// Whether any of a chain's effects reads its layer's depth.
    #[inline]
    pub fn reads_depth(&self, chain: &Chain) -> bool {
        chain.format.depth.is_some() && self.effects_of(chain).any(|effect| effect.reads_depth)
    }

    /// A use's values, and all that follow them.
    pub fn values_of(&self, used: &EffectUse) -> &[f32] {
        &self.values[used.values as usize..]
    }

    pub fn texture_of(&self, used: &EffectUse, slot: u8) -> Option<&Picture> {
        self.pictures[used.textures as usize + usize::from(slot)].as_ref()
    }

    /// A chain's source or its mask.
    pub fn picture(&self, index: Option<u32>) -> Option<&Picture> {
        self.pictures[index? as usize].as_ref()
    }

    /// How far from a pixel a use reads; none if anywhere.
    pub fn read_distance(&self, used: &EffectUse) -> Option<ReadDistance> {
        used.effect
            .resolved()
            .read_distance(self.values_of(used), |slot| self.texture_of(used, slot).is_some())
    }

    /// Whether any of a chain's effects reads more than its own pixel.
    pub fn reads_neighbours(&self, chain: &Chain) -> bool {
        let own_pixel = Some(ReadDistance::default());
        self.uses_in(&chain.effects).iter().any(|used| self.read_distance(used) != own_pixel)
    }

    /// Whether an effect has added light to what a chain's use with this number reads.
    pub fn reads_light(&self, chain: &Chain, number: u8) -> bool {
        self.use_of(chain, number).after_light
            || (chain.holds_light && usize::from(number) < chain.effects.len())
    }
}

/// What errors call the chain with this name and number.
pub(in crate::chain) fn title(name: &str, id: ChainId) -> String {
    if name.is_empty() { format!("chain {id}") } else { format!("chain `{name}`") }
}
