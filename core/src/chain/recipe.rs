//! Which program and state draw a node, with all that is fused into it.

use arrayvec::ArrayVec;

use super::node::{Node, NodeId, Op, Radius, Read};
use super::tools::{BLUR_PAIRS, Tool};
use super::{Blend, Tree};
use crate::draw::{BlendFactors, Filter, PipelineState};
use crate::effect::resolved::ShaderStage;
use crate::shader::{Boundary, MAX_STEPS, MAX_TEXTURES, Recipe, Source, Step};
use crate::space::Area;

/// What a recipe's steps and textures stand for.
#[derive(Debug, Default)]
pub(super) struct Parts {
    /// Each step's node, and which stage of that node's effect it runs.
    pub steps: ArrayVec<(NodeId, u8), MAX_STEPS>,
    pub textures: ArrayVec<Read, MAX_TEXTURES>,
}

impl Parts {
    /// A step's use of an effect, and its stage, for the twin whose nodes come `later` than these.
    pub fn stage<'a>(&self, tree: &'a Tree, step: u8, later: NodeId) -> (u32, &'a ShaderStage) {
        let (node, stage) = self.steps[usize::from(step)];
        let effect = tree.node(node.wrapping_add(later)).shade().expect("a step is a stage").effect;
        (effect, tree.uses[effect as usize].effect.resolved().shader_stage(stage))
    }
}

#[derive(Default)]
pub(super) struct Group {
    pub recipe: Recipe,
    pub parts: Parts,
}

impl Group {
    /// Fills an empty group, in place since it is large.
    pub fn gather(&mut self, tree: &Tree, id: NodeId) {
        let node = tree.node(id);
        if node.op == Op::Composite {
            self.recipe.opacity = tree.chain(node.chain).seed != Some(id);
            self.source(tree, node, &tree.reads_of(node)[0]);
        } else {
            self.step(tree, id);
        }
    }

    fn step(&mut self, tree: &Tree, id: NodeId) -> Source {
        let node = tree.node(id);
        let shade = node.shade().expect("only stages are fused");
        let effect = &tree.uses[shade.effect as usize].effect;
        let plain = tree.chain(node.chain).plain;
        // The widest blur can stand in for any: its other taps weigh nothing.
        let widest = plain && tree.tools.is(Tool::Blur, effect);
        let number = if widest { BLUR_PAIRS.len() as u8 - 1 } else { shade.stage };
        let stage = effect.resolved().shader_stage(number);
        let (mut sources, mut straight_inputs) = ([Source::Nothing; MAX_TEXTURES], 0);
        for read in tree.reads_of(node) {
            if stage.straight_alpha && !read.depth && !tree.is_texture(read) {
                straight_inputs |= read.samplers;
            }
        }
        for sampler in 0..stage.samplers.len() {
            let Some(read) = tree.reads_of(node).iter().find(|read| read.samplers >> sampler & 1 != 0) else {
                continue;
            };
            // Values decide whether two samplers read one image, so in a plain program each has its own texture.
            let first = read.samplers.trailing_zeros() as usize;
            sources[sampler] =
                if first < sampler && !plain { sources[first] } else { self.source(tree, node, read) };
        }
        let (shader, straight_output) = (stage.shader.clone(), stage.straight_alpha);
        self.recipe.steps.push(Step {
            shader,
            sources,
            straight_inputs,
            straight_output,
            storage: node.storage,
        });
        self.parts.steps.push((id, number));
        Source::Step(self.parts.steps.len() as u8 - 1)
    }

    fn source(&mut self, tree: &Tree, reader: &Node, read: &Read) -> Source {
        let source = tree.node(read.node);
        if source.group != read.node {
            return self.step(tree, read.node);
        }
        // Reads that stay inside need no window. The choice rests on extents, which stay in step as a chain moves,
        // so that its programs stay too.
        let texel_for_texel = read.radius == Radius::OwnPixel
            && read.shift == [0.0; 2]
            && source.shrink == reader.shrink
            && source.extent.contains(reader.extent);
        let mut read = *read;
        let plain = tree.chain(reader.chain).plain;
        if !plain {
            if texel_for_texel && source.need.contains(reader.need) {
                (read.boundary, read.filter) = (Boundary::Open, Filter::Nearest);
            } else if source.extent == Area::EVERYWHERE && source.need.contains(tree.footprint(reader, &read))
            {
                read.boundary = Boundary::Open;
            }
        }
        // These two would take the end of the window for the end of the image.
        let ends_apart = matches!(read.boundary, Boundary::Transparent | Boundary::Cut) && source.capped;
        let general = plain || ends_apart || tree.clamps_in_sampler(&read);
        self.recipe.textures.push(if general && !tree.is_texture(&read) {
            Boundary::Any
        } else {
            read.boundary
        });
        self.parts.textures.push(read);
        Source::Texture(self.parts.textures.len() as u8 - 1)
    }
}

impl Tree {
    /// Whether it reads one of an effect's textures.
    fn is_texture(&self, read: &Read) -> bool {
        self.picture_of(read).is_some_and(|picture| picture.raw.is_some())
    }

    /// Whether a read leaves the clamping to its sampler. A coordinate that the shader has clamped stands still at the
    /// picture's edge, and so would choose the wrong mip level there.
    pub(super) fn clamps_in_sampler(&self, read: &Read) -> bool {
        read.boundary != Boundary::Mirror && self.picture_of(read).is_some_and(|picture| picture.mipmapped)
    }

    /// The state of each draw that a node takes: two for `Multiply`, otherwise one. A composite may go into its
    /// parent's `overflow`, which has colour alone.
    pub(super) fn states_of(&self, id: NodeId, overflow: bool) -> ArrayVec<PipelineState, 2> {
        let node = self.node(id);
        let chain = self.chain(node.chain);
        let replace =
            |format| PipelineState { format, blend: BlendFactors::Replace, stencil: None, depth: None };
        if node.op != Op::Composite {
            return [replace(node.format.into())].into_iter().collect();
        }
        if chain.seed == Some(id) {
            return [replace(chain.format)].into_iter().collect();
        }
        let factors: &[BlendFactors] = match chain.blend {
            Blend::Add => &[BlendFactors::Add],
            Blend::Screen => &[BlendFactors::Screen],
            Blend::Multiply => &[BlendFactors::Modulate, BlendFactors::Under],
            _ => &[BlendFactors::Over],
        };
        let format = self.chain(chain.parent).format;
        let stencil = chain.parent_state.stencil.map(|test| test.compare);
        let depth = chain.parent_state.depth.map(|test| test.compare);
        let (format, stencil, depth) =
            if overflow { (format.color.into(), None, None) } else { (format, stencil, depth) };
        factors.iter().map(|&blend| PipelineState { format, blend, stencil, depth }).collect()
    }
}
