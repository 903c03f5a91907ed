//! A frame's chains and draws, as the host describes them. All lists keep their memory from frame to frame.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use super::blur::Kernels;
use super::check::check_chain;
use super::node::{Node, NodeId, Op, Read};
use super::open::Opened;
use super::print::Prints;
use super::tools::Tools;
use super::twins::Models;
use super::{
    Blend, ChainDesc, Edge, MAX_CHAINS, MAX_DEPTH, MAX_DRAWS, Optimizations, ParentState, Screen, name,
};
use crate::draw::{Filter, ImageKey, Name};
use crate::effect::resolved::{ReadDistance, ShaderStage};
use crate::effect::{Effect, Identity, Instance};
use crate::error::{Error, Result, ensure, error};
use crate::format::LayerFormat;
use crate::geometry::Sides;
use crate::graph::{ImageDesc, State, Usage};
use crate::picture::{Image, Picture};
use crate::shader::Origin;
use crate::space::{Affine, Area, Bounds, is_whole};

/// An index into [`Tree::chains`]. A chain comes after its parent.
pub(crate) type ChainId = u32;

/// A chain whose local units take less of a pixel's area than this is flat, and cannot be seen.
const MIN_SCALE: f64 = 1e-24;
/// Nested transforms may scale by no more, so that nothing overflows.
const MAX_SCALE: f64 = 1e15;

/// What a stage wrote in an earlier frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kept {
    pub key: ImageKey,
    pub desc: ImageDesc,
    /// The stage's texels that it holds, from its first.
    pub area: Area,
}

/// Where a tree learns of images that outlive the frame.
pub(crate) trait Images {
    fn describe(&self, image: Image) -> Result<(ImageDesc, Usage)>;
    /// The shape of an image that a chain has begun with, even if the host has released it since.
    fn shape(&self, image: Image) -> Result<ImageDesc> {
        Ok(self.describe(image)?.0)
    }
    fn is_target(&self, image: Image) -> bool;
    /// Whether images of half floats can be drawn to and filtered.
    fn has_half_floats(&self) -> bool;
    /// What this stage of an instance wrote last. It rests in [`State::SAMPLED`].
    fn history(&mut self, identity: &Identity, stage: u8) -> Option<Kept>;
    /// An image at least as large as `desc`, for what it writes in this frame.
    fn keep(&mut self, identity: &Identity, stage: u8, desc: ImageDesc, area: Area) -> Result<Kept>;
}

/// An effect, with the values that it had when its chain began.
#[derive(Debug)]
pub(super) struct Use {
    pub effect: Effect,
    /// Where its values start in [`Tree::values`].
    pub values: u32,
    /// Where its textures start in [`Tree::textures`].
    pub textures: u32,
    pub identity: Option<Identity>,
    /// An effect before it has added light to its input. The chains inside its own are not counted.
    pub after_light: bool,
}

/// An image from outside the frame, laid over the target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub image: Image,
    pub desc: ImageDesc,
    pub state: Option<State>,
    pub part: Area,
    /// From the target's pixels to the image's texels.
    pub to_texels: Affine,
    pub filter: Filter,
    pub repeat: bool,
    /// It is drawn smaller than it is, and its mip levels are used. Only a read at the reader's own pixel has the
    /// derivatives for that.
    pub mipmapped: bool,
    /// It is an effect's texture: `texelFetch` counts its own texels, and it is never made straight.
    pub raw: Option<Affine>,
}

impl Placed {
    /// Whether its texels are the target's pixels.
    pub fn is_on_grid(&self) -> bool {
        self.to_texels.is_axis_aligned()
            && self.to_texels.lengths().iter().all(|length| (length - 1.0).abs() < 1e-6)
            && self.to_texels.origin.map(is_whole) == [true; 2]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Draw(u64),
    Chain(ChainId),
}

#[derive(Debug)]
pub(super) struct Chain {
    pub parent: ChainId,
    pub name: Name,
    pub opacity: f32,
    pub blend: Blend,
    pub edge: Edge,
    /// What its blurs read outside the region.
    pub blur_edge: Edge,
    pub camera: bool,
    /// Neither a camera chain, nor upright: its region's pixels are not all within its local region.
    pub turned: bool,
    pub own_image: bool,
    /// It has a source or a mask, or one of its effects a texture or a history.
    pub reads_images: bool,
    pub format: LayerFormat,
    pub parent_state: ParentState,
    /// From local units to the target's pixels.
    pub to_pixels: Affine,
    /// Local; a camera chain's are the frame's, in its units.
    pub bounds: Bounds,
    pub clip: Option<Bounds>,
    /// Indices into [`Tree::textures`].
    pub source: Option<u32>,
    pub mask: Option<u32>,
    /// Runs of [`Tree::uses`].
    pub effects: Range<u32>,
    pub backdrop: Range<u32>,

    /// The bounds, rounded outward.
    pub area: Area,
    /// The same, cut by those of all enclosing chains.
    pub scissor: Area,
    /// The layer's: the bounds, and the regions of the chains inside.
    pub region: Area,
    /// The same before rounding, in local units; kept up only where the chain is not upright.
    pub local_region: Bounds,
    /// The regions of the chains inside, without the bounds.
    pub children: Area,
    /// A chain inside it, at any depth, adds light.
    pub holds_light: bool,
    /// It draws nothing, whatever is inside it.
    pub dead: bool,
    /// A chain inside it copies its layer.
    pub read_by_child: bool,
    /// What is inside it, at any depth: a run of [`Tree::entries`].
    pub entries: Range<u32>,

    /// The chain that it is a twin of; the root if none.
    pub model: ChainId,
    /// Of a model: the first of its family that nothing cuts; the root if none.
    pub uncut: ChainId,
    /// Empty until it is lowered, or for a twin until its demand. The last is its composite, unless it is the root.
    pub nodes: Range<NodeId>,
    pub capture: Option<NodeId>,
    /// The composite of its backdrop.
    pub seed: Option<NodeId>,
    /// It is drawn with the few, unfused programs that a warm-up is sure to have made.
    pub plain: bool,
    /// Estimates: the bytes of its own nodes, and the most that it and the chains inside hold at once.
    pub own_bytes: u64,
    pub peak_bytes: u64,
    /// Its layer's pass may be split, so the layer shares no page.
    pub solo: bool,
}

impl Chain {
    /// A chain that draws nothing.
    fn blank(parent: ChainId, format: LayerFormat, entry: u32) -> Self {
        Self {
            parent,
            name: Name::new(),
            opacity: 1.0,
            blend: Blend::Normal,
            edge: Edge::Transparent,
            blur_edge: Edge::Transparent,
            camera: false,
            turned: false,
            own_image: false,
            reads_images: false,
            format,
            parent_state: ParentState::default(),
            to_pixels: Affine::IDENTITY,
            bounds: Bounds::default(),
            clip: None,
            source: None,
            mask: None,
            effects: 0..0,
            backdrop: 0..0,
            area: Area::EMPTY,
            scissor: Area::EMPTY,
            region: Area::EMPTY,
            local_region: Bounds::default(),
            children: Area::EMPTY,
            holds_light: false,
            dead: true,
            read_by_child: false,
            entries: entry..entry,
            model: Tree::ROOT,
            uncut: Tree::ROOT,
            nodes: 0..0,
            capture: None,
            seed: None,
            plain: false,
            own_bytes: 0,
            peak_bytes: 0,
            solo: false,
        }
    }

    pub fn reads_parent(&self) -> bool {
        !self.backdrop.is_empty() || self.blend.reads_parent()
    }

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
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub screen: Screen,
    pub(super) chains: Vec<Chain>,
    pub(super) entries: Vec<Entry>,
    pub(super) uses: Vec<Use>,
    pub(super) values: Vec<f32>,
    pub(super) textures: Vec<Option<Picture>>,
    pub(super) pictures: Vec<Placed>,
    pub(super) nodes: Vec<Node>,
    pub(super) reads: Vec<Read>,
    pub(super) tools: Tools,
    pub(super) kernels: Kernels,
    pub(super) models: Models,
    pub(super) prints: Prints,
    pub(super) finds_twins: bool,
    /// Inline mode: the open chains that are lowered, the outermost first.
    pub(super) opened: Vec<Opened>,
    /// The innermost open chain.
    current: ChainId,
    depth: usize,
    /// Open chains past a limit. They have no record, and all inside them is dropped.
    refused: usize,
}

impl Tree {
    /// The chain that stands for the target.
    pub const ROOT: ChainId = 0;

    pub fn reset(&mut self, screen: Screen, optimizations: Optimizations) {
        (self.screen, self.finds_twins) = (screen, optimizations.contains(Optimizations::TWINS));
        self.chains.clear();
        self.entries.clear();
        self.uses.clear();
        self.values.clear();
        self.textures.clear();
        self.pictures.clear();
        self.nodes.clear();
        self.reads.clear();
        self.kernels.forget_uses();
        self.models.clear();
        self.prints.clear();
        self.opened.clear();
        (self.current, self.depth, self.refused) = (Self::ROOT, 0, 0);
        let root = self.push_node(Self::ROOT, Op::Capture, screen.area, screen.format.color, &[]);
        self.nodes[root as usize].need = screen.area;
        self.chains.push(Chain {
            name: name(&["target"]),
            to_pixels: screen.to_pixels,
            scissor: Area::EVERYWHERE,
            dead: false,
            capture: Some(root),
            ..Chain::blank(Self::ROOT, screen.format, 0)
        });
    }

    pub fn open_chains(&self) -> usize {
        self.depth + self.refused
    }

    /// The innermost open chain; none if that was refused.
    pub fn current(&self) -> Option<ChainId> {
        (self.refused == 0).then_some(self.current)
    }

    /// The attachments that the host expects inside a chain.
    pub fn format(&self, id: ChainId) -> LayerFormat {
        self.chain(id).format
    }

    pub fn parent(&self, id: ChainId) -> ChainId {
        self.chain(id).parent
    }

    pub fn wants_own_image(&self, id: ChainId) -> bool {
        self.chain(id).own_image
    }

    pub(super) fn chain(&self, id: ChainId) -> &Chain {
        &self.chains[id as usize]
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn reads_of(&self, node: &Node) -> &[Read] {
        &self.reads[node.reads.start as usize..node.reads.end as usize]
    }

    pub(super) fn values_of(&self, effect: u32) -> &[f32] {
        &self.values[self.uses[effect as usize].values as usize..]
    }

    /// A hash of a chain's effects and of its backdrop's, in their order.
    pub fn signature(&self, id: ChainId) -> u64 {
        let (chain, mut hasher) = (self.chain(id), foldhash::fast::FixedState::default().build_hasher());
        hasher.write_usize(chain.effects.len());
        for index in chain.effects.clone().chain(chain.backdrop.clone()) {
            hasher.write_u64(self.uses[index as usize].effect.resolved().signature);
        }
        hasher.finish()
    }

    /// How far from a pixel a use of an effect reads; none if anywhere.
    pub(super) fn read_distance(&self, index: u32) -> Option<ReadDistance> {
        let Use { effect, textures, .. } = &self.uses[index as usize];
        let has_texture = |slot| self.textures[*textures as usize + usize::from(slot)].is_some();
        effect.resolved().read_distance(self.values_of(index), has_texture)
    }

    pub(super) fn stage_of(&self, node: &Node) -> Option<&ShaderStage> {
        node.shade().map(|shade| self.uses[shade.effect as usize].effect.resolved().shader_stage(shade.stage))
    }

    pub fn draw(&mut self, tag: u64) -> Result<()> {
        ensure!(
            self.entries.len() < MAX_DRAWS,
            Limit,
            "a frame has more than the limit of {MAX_DRAWS} draws"
        );
        self.check_draw()?;
        if self.refused == 0 {
            self.entries.push(Entry::Draw(tag));
        }
        Ok(())
    }

    pub fn check_draw(&self) -> Result<()> {
        let from_image = self.current().is_some_and(|id| self.chain(id).source.is_some());
        ensure!(!from_image, InvalidState, "nothing can be drawn inside a chain from an image");
        Ok(())
    }

    /// Opens a chain that draws nothing, and has no record.
    pub fn refuse(&mut self) {
        self.refused += 1;
    }

    /// Opens a chain, even if it fails: it then draws nothing.
    pub fn open(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        let id = self.chains.len() as ChainId;
        if self.refused > 0 || self.depth == MAX_DEPTH || id as usize > MAX_CHAINS {
            self.refuse();
            let depth = self.open_chains();
            ensure!(depth <= MAX_DEPTH, Limit, "chains are nested {depth} deep; the limit is {MAX_DEPTH}");
            ensure!(
                id as usize <= MAX_CHAINS,
                Limit,
                "this is chain {id} of the frame; the limit is {MAX_CHAINS}"
            );
            return Ok(());
        }
        let parent = self.current;
        let inherited =
            if parent == Self::ROOT { self.screen.layer_format } else { self.chain(parent).format };
        self.entries.push(Entry::Chain(id));
        self.chains.push(Chain::blank(parent, inherited, self.entries.len() as u32));
        (self.current, self.depth) = (id, self.depth + 1);
        self.chains[id as usize].name = name(&[desc.name]);
        self.describe(id, desc, opacity, images).map_err(|error| self.fail(id, &error))
    }

    /// Makes a chain draw nothing, and says in the error which chain it is about.
    #[cold]
    pub fn fail(&mut self, id: ChainId, error: &Error) -> Error {
        let chain = &mut self.chains[id as usize];
        (chain.dead, chain.nodes, chain.capture, chain.model) = (true, 0..0, None, Self::ROOT);
        let label = if chain.name.is_empty() { id.to_string() } else { format!("`{}`", chain.name) };
        Error::new(error.kind(), format!("chain {label}: {error}"))
    }

    fn describe(
        &mut self,
        id: ChainId,
        desc: &ChainDesc<'_>,
        opacity: f32,
        images: &dyn Images,
    ) -> Result<()> {
        let chain = self.chain(id);
        let (parent, format) = (self.chain(chain.parent), desc.format.unwrap_or(chain.format));
        ensure!(parent.source.is_none(), InvalidState, "no chain can be inside a chain from an image");
        check_chain(desc, opacity, parent.format, format, images)?;
        let to_pixels = desc
            .transform
            .map_or(parent.to_pixels, |to_parent| Affine::from(to_parent).then(&parent.to_pixels));
        let scale = [to_pixels.x, to_pixels.y].as_flattened().iter().map(|entry| entry.abs()).sum::<f64>();
        ensure!(scale <= MAX_SCALE, Limit, "its transforms scale by {scale:e}; the limit is {MAX_SCALE:e}");

        let camera = desc.bounds.is_none();
        let bounds = desc.bounds.map_or(Bounds { min: [0.0; 2], max: self.screen.units }, Bounds::from);
        let area = match (camera, bounds.is_empty()) {
            (true, _) => self.screen.area,
            (false, true) => Area::EMPTY,
            (false, false) => to_pixels.bounds(bounds).round_out(),
        };
        let dead = parent.dead || bounds.is_empty() || to_pixels.determinant().abs() < MIN_SCALE;
        let scissor = area.intersect(parent.scissor);
        let turned = !camera && !to_pixels.is_axis_aligned();
        let first_texture = self.textures.len();
        let (effects, backdrop) = (self.copy_effects(desc.effects), self.copy_effects(desc.backdrop));
        let (source, mask) = (self.copy_picture(desc.source), self.copy_picture(desc.mask));
        let reads_images = self.textures[first_texture..].iter().any(Option::is_some)
            || self.uses[effects.start as usize..].iter().any(|effect| effect.identity.is_some());

        let chain = &mut self.chains[id as usize];
        (chain.turned, chain.reads_images) = (turned, reads_images);
        chain.opacity = opacity.clamp(0.0, 1.0);
        chain.edge = desc.edge.unwrap_or(if camera { Edge::Clamp } else { Edge::Transparent });
        // Clamped, the outermost row would be half of what a blur sees there, and flash as things cross it.
        chain.blur_edge = desc.edge.unwrap_or(if camera { Edge::Mirror } else { Edge::Transparent });
        (chain.blend, chain.parent_state, chain.clip) =
            (desc.blend, desc.parent, desc.clip.map(Bounds::from));
        (chain.camera, chain.dead, chain.format) = (camera, dead, format);
        chain.own_image = desc.own_image && source.is_none();
        (chain.to_pixels, chain.bounds, chain.local_region) = (to_pixels, bounds, bounds);
        (chain.area, chain.scissor, chain.region) = (area, scissor, area);
        (chain.effects, chain.backdrop, chain.source, chain.mask) = (effects, backdrop, source, mask);
        self.trace_light(id, images)
    }

    fn copy_picture(&mut self, picture: Option<Picture>) -> Option<u32> {
        self.textures.push(Some(picture?));
        Some(self.textures.len() as u32 - 1)
    }

    fn copy_effects(&mut self, instances: &[&Instance]) -> Range<u32> {
        let start = self.uses.len() as u32;
        for instance in instances.iter().filter(|instance| instance.is_enabled()) {
            self.push_use(instance.effect().clone(), &instance.values, instance.identity.clone());
            self.textures.extend_from_slice(&instance.textures);
            if instance.effect().resolved().maps_tones {
                self.values.extend([0.0; 2]);
            }
        }
        start..self.uses.len() as u32
    }

    pub(super) fn push_use(&mut self, effect: Effect, values: &[f32], identity: Option<Identity>) -> u32 {
        self.uses.push(Use {
            effect,
            values: self.values.len() as u32,
            textures: self.textures.len() as u32,
            identity,
            after_light: false,
        });
        self.values.extend_from_slice(values);
        self.uses.len() as u32 - 1
    }

    /// Closes the innermost chain, and returns it unless it was refused.
    pub fn close(&mut self) -> Result<Option<ChainId>> {
        if self.refused > 0 {
            self.refused -= 1;
            return Ok(None);
        }
        self.depth = self
            .depth
            .checked_sub(1)
            .ok_or_else(|| error!(InvalidState, "a chain is ended, and none is open"))?;
        let id = self.current;
        self.seal(id);
        self.current = self.chain(id).parent;
        Ok(Some(id))
    }

    /// Nothing more comes inside this chain.
    pub(super) fn seal(&mut self, id: ChainId) {
        self.chains[id as usize].entries.end = self.entries.len() as u32;
    }
}
