//! Turns a chain into nodes, each with the extent that the meaning of a chain gives it.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::node::{Load, Node, NodeId, Op, Radius, Read, Shade, Slot};
use super::tools::Tool;
use super::tree::Images;
use super::{ChainId, Edge, MAX_NODES, Tree};
use crate::draw::Filter;
use crate::effect::resolved::{ReadDistance, Resolved, ResolvedStage, ShaderStage, Work, offset_of};
use crate::effect::{Input, MAX_STAGES};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::geometry::Sides;
use crate::shader::{Boundary, MAX_TEXTURES, Reads, Storage};
use crate::space::{Affine, Area, Bounds};

/// The image that a stage makes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub extent: Area,
    pub shrink: [u8; 2],
    pub format: Format,
    pub storage: Storage,
}

impl Shape {
    /// For stages that read `input` in a chain whose layer has the format `layer`. They keep the range and the
    /// precision of both, and have the alpha that either may lack.
    fn holding(layer: Format, input: Format, has_half_floats: bool) -> Self {
        let float = layer.is_float() || input.is_float();
        let format = match layer {
            _ if float || (has_half_floats && [layer, input].contains(&Format::Rgb10A2Unorm)) => {
                Format::Rgba16Float
            }
            _ if input.is_srgb() && !layer.is_srgb() => Format::Rgba8Srgb,
            _ if layer.has_alpha() => layer,
            _ => Format::Rgba8Unorm,
        };
        let storage = if float { Storage::Float } else { Storage::Unorm };
        Self { extent: Area::EMPTY, shrink: [0; 2], format, storage }
    }
}

impl From<Edge> for Boundary {
    fn from(edge: Edge) -> Self {
        match edge {
            Edge::Transparent => Self::Transparent,
            Edge::Clamp => Self::Clamp,
            Edge::Mirror => Self::Mirror,
        }
    }
}

/// The lowering of one chain.
pub(super) struct Lowering<'a> {
    pub tree: &'a mut Tree,
    pub images: &'a mut dyn Images,
    pub id: ChainId,
    pub to_pixels: Affine,
    pub turned: bool,
    /// What the stage that is being lowered reads outside its inputs.
    pub boundary: Boundary,
    /// The region so far, as the next stage's shape.
    pub shape: Shape,
    pub local_region: Bounds,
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
            storage: Storage::Unorm,
            reads: start..self.reads.len() as u32,
            readers: 0,
            need: Area::EMPTY,
            capped: false,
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
            self.add_child_region(self.chain(id).parent, covered);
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

    pub(super) fn make_nodes(&mut self, id: ChainId, images: &mut dyn Images) -> Result<()> {
        let chain = self.chain(id);
        let shape =
            Shape::holding(chain.format.color, self.input_format(id, images)?, images.has_half_floats());
        let mut lowering = Lowering {
            id,
            images,
            to_pixels: chain.to_pixels,
            turned: chain.turned,
            boundary: chain.edge.into(),
            shape,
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
        let input = self.first_input(layer)?;
        let chain = self.tree.chain(self.id);
        let (edges, grows) = ([chain.edge, chain.blur_edge], !chain.is_fixed());
        let result = self.effects(chain.effects.clone(), [layer, input], edges, grows)?;
        self.composite(result)?;

        let end = self.tree.nodes.len();
        self.tree.check_node_count()?;
        let capture = (self.tree.node(layer).op == Op::Capture).then_some(layer);
        let chain = &mut self.tree.chains[self.id as usize];
        (chain.nodes, chain.capture, chain.seed) = (first..end as NodeId, capture, seed);
        self.spill_into_parent(self.tree.nodes[end - 1].extent);
        Ok(())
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
        let (effects, bounds, extent) =
            (chain.backdrop.clone(), chain.bounds, chain.area.intersect(self.tree.screen.area));
        if extent.is_empty() {
            return Ok(None);
        }
        let (own, behind) = (self.shape, self.tree.chain(chain.parent).format.color);
        self.shape =
            Shape { extent, ..Shape::holding(chain.format.color, behind, self.images.has_half_floats()) };
        let copy = self.parent_copy(extent);
        let mut result = self.effects(effects, [copy; 2], [Edge::Mirror; 2], false)?;
        if self.turned {
            result = self.clip(result, bounds)?;
        }
        let read = self.read(result);
        (self.shape, self.boundary) = (own, self.tree.chain(self.id).edge.into());
        Ok(Some(self.tree.push_node(self.id, Op::Composite, extent, own.format, &[read])))
    }

    /// The capture, or the picture that stands for it; none if it has no pixel.
    fn layer(&mut self) -> Result<Option<NodeId>> {
        let (chain, target) = (self.tree.chain(self.id), Area::of_size(self.tree.screen.size));
        self.shape.extent =
            if chain.source.is_some() || chain.is_fixed() { chain.area } else { chain.region };
        if self.shape.extent.is_empty() {
            return Ok(None);
        }
        if let Some(source) = chain.source.and_then(|index| self.tree.textures[index as usize]) {
            return self.stretch(&source, None).map(Some);
        }
        let extent = if chain.own_image { self.shape.extent.clamp_to(target) } else { self.shape.extent };
        Ok(Some(self.tree.push_node(self.id, Op::Capture, extent, chain.format.color, &[])))
    }

    /// What the first effect reads: the layer, made fit for that if it is not.
    fn first_input(&mut self, layer: NodeId) -> Result<NodeId> {
        let (chain, read) = (self.tree.chain(self.id), self.read(layer));
        let source = chain.source.and_then(|index| self.tree.textures[index as usize]);
        let mipmapped = self.tree.picture_of(&read).is_some_and(|picture| picture.mipmapped);
        if source.is_some_and(|source| source.straight_alpha) {
            self.tool(Tool::Premultiply, &[], &[read], self.shape)
        } else if mipmapped && self.tree.reads_neighbours(self.id) {
            self.tool(Tool::Copy, &[], &[read], self.shape)
        } else if chain.is_cut_off(&self.tree.screen) && self.tree.reads_neighbours(self.id) {
            self.extend(layer)
        } else {
            Ok(layer)
        }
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

    pub fn clip(&mut self, input: NodeId, clip: Bounds) -> Result<NodeId> {
        let origin = self.tree.chain(self.id).bounds.min;
        let corners =
            [clip.min, clip.max].map(|corner| [0, 1].map(|axis| (corner[axis] - origin[axis]) as f32));
        self.tool(Tool::Clip, corners.as_flattened(), &[self.read(input)], self.shape)
    }

    /// Runs a list of effects on `original`, which is made from `layer`. `edges` are those of shaders and of blurs.
    fn effects(
        &mut self,
        uses: Range<u32>,
        [layer, original]: [NodeId; 2],
        edges: [Edge; 2],
        grows: bool,
    ) -> Result<NodeId> {
        let mut result = original;
        for index in uses {
            self.boundary = edges[0].into();
            let effect = self.tree.uses[index as usize].effect.clone();
            let effect = effect.resolved();
            let reach = effect.reach(self.tree.values_of(index));
            let mut inputs =
                Inputs { effect: index, layer, original, source: result, stages: ArrayVec::new() };
            let mut folded = false;
            if self.turned && grows && edges[0] != Edge::Transparent {
                let distance = self.tree.read_distance(index);
                folded = reach != Sides::default() || distance != Some(ReadDistance::default());
                if folded {
                    inputs.source = self.fold(result, reach, distance)?;
                    inputs.original = if result == original { inputs.source } else { original };
                }
            }
            if grows && reach != Sides::default() {
                let growth = self.to_pixels.linear().bounds(Bounds::default().grow(reach)).round_out();
                self.shape.extent = self.shape.extent.add(growth);
                self.local_region = self.local_region.grow(reach);
            }
            for (stage, number) in effect.stages.iter().zip(0..) {
                let blurs = if let Work::Shader(shader) = &stage.work { shader.blurs } else { true };
                self.boundary = edges[usize::from(blurs)].into();
                result = self.stage(stage, number, &inputs, self.shape_of(effect, stage))?;
                inputs.stages.push(result);
            }
            self.boundary = edges[0].into();
            if self.turned && grows && (folded || !effect.keeps_transparency) {
                result = self.cut_to_local_region(result, folded)?;
            }
        }
        Ok(result)
    }

    fn shape_of(&self, effect: &Resolved, stage: &ResolvedStage) -> Shape {
        let Shape { extent, format, storage, .. } = self.shape;
        let (format, storage) = match stage.format {
            Some(format) => (format, if format.is_float() { Storage::Float } else { Storage::Unorm }),
            // Any stage may lie between a history and its next value, and one rounding to 8 bits stops a fade.
            None if effect.has_history && self.images.has_half_floats() => (Format::Rgba16Float, storage),
            None if effect.has_history && format.reads_encoded() => (format, Storage::Truncated),
            None => (format, storage),
        };
        let shrink = [stage.downscale; 2];
        Shape { extent: self.tree.screen.coarsen(extent, [0; 2], shrink), shrink, format, storage }
    }

    fn stage(&mut self, stage: &ResolvedStage, number: u8, inputs: &Inputs, shape: Shape) -> Result<NodeId> {
        let first_new = self.tree.nodes.len() as NodeId;
        let mut result = match &stage.work {
            Work::Shader(shader) => self.shader_stage(shader, number, inputs, shape)?,
            Work::Blur { input, sigma, offset } => {
                let values = self.tree.values_of(inputs.effect);
                let (sigma, offset) = (sigma.evaluate(values), offset_of(*offset, values));
                match self.input(*input, inputs) {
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
                shade.history = Some((inputs.effect, number));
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
                    let texels = f32::from(stage.read_texels) * f32::from(1u16 << shape.shrink[0]);
                    Radius::Within(pixels.max.map(|length| length as f32 + texels))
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
        Ok(self.shade(Shade::new(inputs.effect, number), &reads, shape))
    }

    /// None is transparent everywhere.
    fn input(&mut self, input: Input, inputs: &Inputs) -> Option<NodeId> {
        match input {
            Input::Previous => Some(*inputs.stages.last().unwrap_or(&inputs.source)),
            Input::Source => Some(inputs.source),
            Input::Stage(index) => Some(inputs.stages[index]),
            Input::Original => Some(inputs.original),
            Input::Depth => Some(inputs.layer),
            Input::History(stage) => self.history(inputs.effect, stage),
            Input::Texture => None,
        }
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
        (node.shrink, node.storage) = (shape.shrink, shape.storage);
        id
    }

    pub fn tool_use(&mut self, tool: Tool, values: &[f32]) -> Result<u32> {
        let effect = self.tree.tools.get(tool)?;
        Ok(self.tree.push_use(effect, values, None))
    }

    pub fn tool(&mut self, tool: Tool, values: &[f32], reads: &[Read], shape: Shape) -> Result<NodeId> {
        let effect = self.tool_use(tool, values)?;
        Ok(self.shade(Shade::new(effect, 0), reads, shape))
    }
}

/// What the stages of one use of an effect can read.
struct Inputs {
    effect: u32,
    /// The node that has the depth.
    layer: NodeId,
    original: NodeId,
    source: NodeId,
    stages: ArrayVec<NodeId, MAX_STAGES>,
}
