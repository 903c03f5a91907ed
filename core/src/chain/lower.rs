//! Turns a chain into nodes, each with the extent that the meaning of a chain gives it.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::node::{Load, Node, NodeId, Op, Radius, Read, Shade, Slot};
use super::tools::Tool;
use super::tree::{Images, Placed};
use super::{ChainId, Edge, MAX_NODES, Tree};
use crate::draw::Filter;
use crate::effect::resolved::{ShaderStage, Work, offset_of};
use crate::effect::{Input, MAX_STAGES};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::geometry::Sides;
use crate::picture::{Image, Picture};
use crate::shader::{Boundary, MAX_TEXTURES, Origin, Reads};
use crate::space::{Affine, Area, Bounds, SNAP};

/// The image that a stage makes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub extent: Area,
    pub shrink: [u8; 2],
    pub format: Format,
    pub float: bool,
}

/// The lowering of one chain.
pub(super) struct Lowering<'a> {
    pub tree: &'a mut Tree,
    images: &'a mut dyn Images,
    id: ChainId,
    pub to_pixels: Affine,
    turned: bool,
    /// What stages read outside their inputs.
    pub boundary: Boundary,
    /// The region so far, as the next stage's shape.
    shape: Shape,
    local_region: Bounds,
}

impl Tree {
    pub(super) fn push_node(
        &mut self,
        chain: ChainId,
        op: Op,
        extent: Area,
        format: Format,
        reads: &[Read],
    ) -> NodeId {
        let (id, start) = (self.nodes.len() as NodeId, self.reads.len() as u32);
        for read in reads {
            self.nodes[read.node as usize].readers += 1;
            self.reads.push(*read);
        }
        self.nodes.push(Node {
            op,
            chain,
            shrink: [0; 2],
            extent,
            format,
            float: false,
            reads: start..self.reads.len() as u32,
            readers: 0,
            need: Area::EMPTY,
            group: id,
            load: Load::default(),
            unfused: None,
            level: 0,
            slot: Slot::default(),
            original: id,
            print: None,
        });
        id
    }

    /// Lowers a chain whose layer's region is known, and adds its own region to its parent's.
    pub fn lower(&mut self, id: ChainId, images: &mut dyn Images) -> Result<()> {
        if self.chain(id).dead {
            return Ok(());
        }
        let can_be_twin = self.can_be_twin(id);
        if can_be_twin && let Some(covered) = self.adopt_model(id) {
            let parent = self.chain(id).parent as usize;
            self.chains[parent].region = self.chains[parent].region.union(covered);
            return self.check_node_count().map_err(|error| self.fail(id, &error));
        }
        self.make_nodes(id, images).map_err(|error| self.fail(id, &error))?;
        if can_be_twin {
            self.offer_as_model(id);
        }
        Ok(())
    }

    fn check_node_count(&self) -> Result<()> {
        let count = self.nodes.len() + self.models.owed_nodes;
        ensure!(count <= MAX_NODES, Limit, "the frame has {count} stages; the limit is {MAX_NODES}");
        Ok(())
    }

    fn make_nodes(&mut self, id: ChainId, images: &mut dyn Images) -> Result<()> {
        let chain = self.chain(id);
        // Stages need the alpha that a camera chain's layer can do without.
        let format = match chain.format.color {
            format if format.has_alpha() => format,
            Format::Rg11B10Float | Format::Rgb10A2Unorm => Format::Rgba16Float,
            _ => Format::Rgba8Unorm,
        };
        let mut lowering = Lowering {
            id,
            images,
            to_pixels: chain.to_pixels,
            turned: chain.turned,
            boundary: Boundary::Mirror,
            shape: Shape {
                extent: Area::EMPTY,
                shrink: [0; 2],
                format,
                float: chain.format.color.is_float(),
            },
            local_region: chain.local_region,
            tree: self,
        };
        lowering.chain()
    }
}

impl Lowering<'_> {
    fn chain(&mut self) -> Result<()> {
        let first = self.tree.nodes.len() as NodeId;
        let seed = self.backdrop()?;
        let Some(layer) = self.layer()? else { return Ok(()) };
        let chain = self.tree.chain(self.id);
        // Off screen a camera chain's edge stands for the rest of the world, so it has nowhere to grow.
        let grows = !chain.camera || chain.edge == Edge::Transparent;
        let result = self.effects(chain.effects.clone(), layer, grows)?;
        self.composite(result)?;

        let end = self.tree.nodes.len();
        self.tree.check_node_count()?;
        let capture = (self.tree.node(layer).op == Op::Capture).then_some(layer);
        let chain = &mut self.tree.chains[self.id as usize];
        (chain.nodes, chain.capture, chain.seed) = (first..end as NodeId, capture, seed);
        self.spill_into_parent(self.tree.nodes[end - 1].extent);
        Ok(())
    }

    fn spill_into_parent(&mut self, mut region: Area) {
        let chain = self.tree.chain(self.id);
        let (reads_parent, parent_id) = (chain.reads_parent(), chain.parent);
        if chain.seed.is_some() {
            region = region.union(chain.area);
        }
        let parent = self.tree.chain(parent_id);
        if parent.turned && !region.is_empty() {
            let local_region = parent.local_region.union(self.region_in(&parent.to_pixels, region));
            // The corners of the parent's rectangle need not be near any of its children.
            region = region.union(parent.to_pixels.bounds(local_region).round_out());
            self.tree.chains[parent_id as usize].local_region = local_region;
        }
        let parent = &mut self.tree.chains[parent_id as usize];
        parent.read_by_child |= reads_parent;
        parent.region = parent.region.union(region);
    }

    /// The chain's region, whose pixels are `region`, in the units of a turned parent.
    fn region_in(&self, parent_to_pixels: &Affine, region: Area) -> Bounds {
        let (chain, to_parent) = (self.tree.chain(self.id), parent_to_pixels.inverse());
        // An upright chain counts the chains inside it in pixels only.
        if chain.camera || (!self.turned && chain.region != chain.area) {
            return to_parent.bounds(region.into());
        }
        let mut local = chain.clip.map_or(self.local_region, |clip| clip.intersect(self.local_region));
        if chain.seed.is_some() {
            local = if local.is_empty() { chain.bounds } else { local.union(chain.bounds) };
        }
        if local.is_empty() {
            self.tree.chain(chain.parent).bounds
        } else {
            self.to_pixels.then(&to_parent).bounds(local)
        }
    }

    /// A copy of the parent's layer.
    fn parent_copy(&mut self, extent: Area) -> NodeId {
        let format = self.tree.chain(self.tree.chain(self.id).parent).format.color;
        self.tree.push_node(self.id, Op::Backdrop, extent, format, &[])
    }

    /// What the layer starts with.
    fn backdrop(&mut self) -> Result<Option<NodeId>> {
        let chain = self.tree.chain(self.id);
        if chain.backdrop.is_empty() {
            return Ok(None);
        }
        let (effects, bounds, parent) = (chain.backdrop.clone(), chain.bounds, self.tree.chain(chain.parent));
        // In inline mode the parent's layer exists already, and holds no more than it was made for.
        let behind = parent.capture.map_or(Area::EVERYWHERE, |capture| self.tree.node(capture).need);
        self.shape.extent = chain.area.intersect(self.tree.screen.area).intersect(behind);
        if self.shape.extent.is_empty() {
            return Ok(None);
        }
        let copy = self.parent_copy(self.shape.extent);
        let mut result = self.effects(effects, copy, false)?;
        if self.turned {
            result = self.clip(result, bounds)?;
        }
        let read = Read::of(result, self.boundary);
        Ok(Some(self.tree.push_node(self.id, Op::Composite, self.shape.extent, self.shape.format, &[read])))
    }

    /// The first effect's input; none if it has no pixel.
    fn layer(&mut self) -> Result<Option<NodeId>> {
        let (chain, screen) = (self.tree.chain(self.id), &self.tree.screen);
        self.boundary = match chain.edge {
            Edge::Transparent => Boundary::Transparent,
            Edge::Clamp => Boundary::Clamp,
            Edge::Mirror => Boundary::Mirror,
        };
        let fixed = chain.source.is_some() || (chain.camera && chain.edge != Edge::Transparent);
        self.shape.extent = if fixed { chain.area } else { chain.region };
        let extent = match chain.own_image {
            true => self.shape.extent.intersect(Area::of_size(screen.size)),
            false => self.shape.extent,
        };
        if extent.is_empty() {
            return Ok(None);
        }
        let Some(source) = chain.source.and_then(|index| self.tree.textures[index as usize]) else {
            return Ok(Some(self.tree.push_node(self.id, Op::Capture, extent, chain.format.color, &[])));
        };
        let picture = self.stretch(&source, None)?;
        if source.straight_alpha {
            return self.tool(Tool::Premultiply, &[], &[self.read(picture)], self.shape).map(Some);
        }
        Ok(Some(picture))
    }

    /// Mask, clip and blend, and the draw into the parent.
    fn composite(&mut self, mut result: NodeId) -> Result<()> {
        let chain = self.tree.chain(self.id);
        let (area, clip, blend) = (chain.area, chain.clip, chain.blend);
        if let Some(mask) = chain.mask.and_then(|index| self.tree.textures[index as usize]) {
            self.shape.extent = self.shape.extent.intersect(area);
            let mask = Read { samplers: 1 << 1, ..Read::of(self.stretch(&mask, None)?, Boundary::Cut) };
            result = self.tool(Tool::Mask, &[], &[self.read(result), mask], self.shape)?;
        }
        if let Some(clip) = clip {
            let pixels = if clip.is_empty() {
                Area::EMPTY
            } else {
                self.to_pixels.bounds(clip).round(&self.tree.screen.to_pixels)
            };
            self.shape.extent = self.shape.extent.intersect(pixels);
            if !self.to_pixels.is_axis_aligned() {
                result = self.clip(result, clip)?;
            }
        }
        if blend.reads_parent() {
            let behind =
                Read { samplers: 1 << 1, ..Read::of(self.parent_copy(self.shape.extent), Boundary::Clamp) };
            result = self.tool(Tool::Blend(blend), &[], &[self.read(result), behind], self.shape)?;
        }
        let read = self.read(result);
        self.tree.push_node(self.id, Op::Composite, self.shape.extent, self.shape.format, &[read]);
        Ok(())
    }

    fn clip(&mut self, input: NodeId, clip: Bounds) -> Result<NodeId> {
        let origin = self.tree.chain(self.id).bounds.min;
        let corners =
            [clip.min, clip.max].map(|corner| [0, 1].map(|axis| (corner[axis] - origin[axis]) as f32));
        self.tool(Tool::Clip, corners.as_flattened(), &[self.read(input)], self.shape)
    }

    /// Takes back what an effect of a turned chain painted into the corners of its region's pixels.
    fn cut_to_local_region(&mut self, input: NodeId) -> Result<NodeId> {
        let chain = self.tree.chain(self.id);
        let sizes = [self.local_region, chain.bounds].map(Bounds::size);
        let has_grown =
            (0..2).any(|axis| (sizes[0][axis] - sizes[1][axis]) * self.to_pixels.lengths()[axis] > SNAP);
        // The margin, in pixels, keeps what filtering, multisampling and a coarse rasteriser put just outside.
        let margin = match chain.source {
            _ if has_grown => 1.0,
            Some(_) => 0.0,
            None if chain.format.samples > 1 => 0.75,
            None => 0.125,
        };
        let to_local = self.to_pixels.inverse();
        let [x, y] = [0, 1].map(|axis| (margin * to_local.x[axis].hypot(to_local.y[axis])) as f32);
        self.clip(input, self.local_region.grow(Sides { left: x, top: y, right: x, bottom: y }))
    }

    /// Runs a list of effects.
    fn effects(&mut self, uses: Range<u32>, original: NodeId, grows: bool) -> Result<NodeId> {
        let mut result = original;
        for index in uses {
            let effect = self.tree.uses[index as usize].effect.clone();
            let effect = effect.resolved();
            let reach = effect.reach(self.tree.values_of(index));
            if grows && reach != Sides::default() {
                let growth = self.to_pixels.linear().bounds(Bounds::default().grow(reach)).round_out();
                self.shape.extent = self.shape.extent.add(growth);
                self.local_region = self.local_region.grow(reach);
            }
            let mut inputs = Inputs { effect: index, original, source: result, stages: ArrayVec::new() };
            for (number, stage) in effect.stages.iter().enumerate() {
                let shrink = [stage.downscale; 2];
                let shape = Shape {
                    extent: self.shape.extent.shrink(shrink),
                    shrink,
                    format: stage.format.unwrap_or(self.shape.format),
                    float: stage.format.map_or(self.shape.float, Format::is_float),
                };
                let first_new = self.tree.nodes.len() as NodeId;
                result = match &stage.work {
                    Work::Shader(shader) => self.shader_stage(shader, number as u8, &inputs, shape)?,
                    Work::Blur { input, sigma, offset } => {
                        let values = self.tree.values_of(index);
                        let (sigma, offset) = (sigma.evaluate(values), offset_of(*offset, values));
                        match self.input(*input, &inputs) {
                            Some(input) => self.blur(input, sigma, offset, shape)?,
                            None => self.tool(Tool::Copy, &[], &[], shape)?,
                        }
                    }
                };
                if stage.kept {
                    if result < first_new {
                        result = self.tool(Tool::Copy, &[], &[self.read(result)], shape)?;
                    }
                    if let Op::Shade(shade) = &mut self.tree.nodes[result as usize].op {
                        shade.history = Some((index, number as u8));
                    }
                }
                inputs.stages.push(result);
            }
            // An edge that is not transparent repeats pixels all over the upright rectangle around the region.
            let repeats = self.boundary != Boundary::Transparent && reach != Sides::default();
            if self.turned && grows && (repeats || !effect.keeps_transparency) {
                result = self.cut_to_local_region(result)?;
            }
        }
        Ok(result)
    }

    fn shader_stage(
        &mut self,
        stage: &ShaderStage,
        number: u8,
        inputs: &Inputs,
        shape: Shape,
    ) -> Result<NodeId> {
        let reflection = stage.shader.reflection();
        let mut reads = ArrayVec::<Read, MAX_TEXTURES>::new();
        for (index, (sampler, bound)) in reflection.samplers.iter().zip(&stage.samplers).enumerate() {
            let radius = match (sampler.reads, &stage.read_radius) {
                (Reads::Never, _) => continue,
                (Reads::OwnPixel, _) => Radius::OwnPixel,
                (Reads::Anywhere, None) => Radius::Unknown,
                (Reads::Anywhere, Some(radius)) => {
                    let radius = Sides::all(radius.evaluate(self.tree.values_of(inputs.effect)));
                    let pixels = self.to_pixels.linear().bounds(Bounds::default().grow(radius));
                    Radius::Within(pixels.max.map(|length| length as f32))
                }
            };
            let first_texture = self.tree.uses[inputs.effect as usize].textures as usize;
            let read =
                match bound.texture.and_then(|slot| self.tree.textures[first_texture + usize::from(slot)]) {
                    Some(texture) => {
                        let boundary = if texture.part.is_some() { Boundary::Clamp } else { Boundary::Open };
                        let origin = stage.uv_origin(self.tree.chain(self.id).is_render_texture());
                        Read::of(self.stretch(&texture, Some(origin))?, boundary)
                    }
                    None => match self.input(bound.input, inputs) {
                        None => continue,
                        Some(node) if bound.input == Input::Depth => {
                            Read { depth: true, filter: Filter::Nearest, ..Read::of(node, Boundary::Clamp) }
                        }
                        Some(node) => self.read(node).filtered(stage.filter),
                    },
                };
            match reads.iter_mut().find(|same| (same.node, same.depth) == (read.node, read.depth)) {
                Some(same) => {
                    same.samplers |= 1 << index;
                    same.radius = if radius == Radius::OwnPixel { same.radius } else { radius };
                }
                None => reads.push(Read { samplers: 1 << index, radius, ..read }),
            }
        }
        Ok(self.shade(
            Shade { effect: inputs.effect, stage: number, taps: None, history: None },
            &reads,
            shape,
        ))
    }

    /// None is transparent everywhere.
    fn input(&mut self, input: Input, inputs: &Inputs) -> Option<NodeId> {
        match input {
            Input::Previous => Some(*inputs.stages.last().unwrap_or(&inputs.source)),
            Input::Source => Some(inputs.source),
            Input::Stage(index) => Some(inputs.stages[index]),
            Input::Original | Input::Depth => Some(inputs.original),
            Input::History(stage) => self.history(inputs.effect, stage),
            Input::Texture => None,
        }
    }

    fn history(&mut self, effect: u32, stage: usize) -> Option<NodeId> {
        let effect = &self.tree.uses[effect as usize];
        let kept = self.images.history(effect.identity.as_ref()?, stage as u8)?;
        let texel = f64::from(1u32 << effect.effect.resolved().stages[stage].downscale);
        let start = kept.area.min.map(|start| -f64::from(start));
        let placed = Placed {
            image: Image { key: kept.key, owner: 0 },
            desc: kept.desc,
            state: None,
            part: Area::of_size(kept.area.size()),
            to_texels: Affine::scale_offset([texel.recip(); 2], start),
            filter: Filter::Linear,
            repeat: false,
            raw: None,
        };
        Some(self.place(placed, Affine::scale([texel; 2]).bounds(kept.area.into()).round_out()))
    }

    /// Lays a picture over the bounds. An effect's texture, for which `origin` is its shader's, has its
    /// first row where that shader's `v` is 0; anything else is upright.
    fn stretch(&mut self, picture: &Picture, origin: Option<Origin>) -> Result<NodeId> {
        let desc = self.images.shape(picture.image)?;
        let chain = self.tree.chain(self.id);
        let part = picture.part.map_or(Area::of_size([desc.width, desc.height]), Area::from);
        let flip = if picture.flip_y { Affine::FLIP } else { Affine::IDENTITY };
        let uv_to_texels = flip.then(&Affine::onto(part.into()));
        let to_uv = chain.unit_to_pixels(origin.unwrap_or(Origin::TopLeft), &self.tree.screen).inverse();
        let placed = Placed {
            image: picture.image,
            desc,
            state: picture.state,
            part,
            to_texels: to_uv.then(&uv_to_texels),
            filter: picture.filter,
            repeat: picture.repeat && origin.is_some(),
            raw: origin
                .map(|_| Affine::scale(part.size().map(|side| f64::from(side).recip())).then(&uv_to_texels)),
        };
        Ok(self.place(placed, chain.area))
    }

    fn place(&mut self, placed: Placed, extent: Area) -> NodeId {
        self.tree.pictures.push(placed);
        let op = Op::Picture(self.tree.pictures.len() as u32 - 1);
        self.tree.push_node(self.id, op, extent, placed.desc.format, &[])
    }

    /// Sampler 0 reads `node`, which ends as the chain's edge says.
    pub fn read(&self, node: NodeId) -> Read {
        match (self.tree.node(node).op, self.boundary) {
            // A sprite ends where its quad does, however far its texels are stretched.
            (Op::Picture(_), Boundary::Transparent) => Read::of(node, Boundary::Cut),
            _ => Read::of(node, self.boundary),
        }
    }

    pub fn shade(&mut self, shade: Shade, reads: &[Read], shape: Shape) -> NodeId {
        let id = self.tree.push_node(self.id, Op::Shade(shade), shape.extent, shape.format, reads);
        let node = &mut self.tree.nodes[id as usize];
        (node.shrink, node.float) = (shape.shrink, shape.float);
        id
    }

    pub fn tool_use(&mut self, tool: Tool, values: &[f32]) -> Result<u32> {
        let effect = self.tree.tools.get(tool)?;
        Ok(self.tree.push_use(effect, values, None))
    }

    pub fn tool(&mut self, tool: Tool, values: &[f32], reads: &[Read], shape: Shape) -> Result<NodeId> {
        let effect = self.tool_use(tool, values)?;
        Ok(self.shade(Shade { effect, stage: 0, taps: None, history: None }, reads, shape))
    }
}

/// What the stages of one use of an effect can read.
struct Inputs {
    effect: u32,
    original: NodeId,
    source: NodeId,
    stages: ArrayVec<NodeId, MAX_STAGES>,
}
