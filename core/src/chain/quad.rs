//! Draws one node into the pass that is being filled.

use arrayvec::ArrayVec;

use super::Scheduler;
use super::node::{NodeId, Op, Read};
use super::output::Output;
use super::recipe::Group;
use super::schedule::Compiling;
use super::tree::{Chain, ChainId, Placed, Tree};
use super::uniforms::Uniforms;
use crate::draw::{Filter, Pipeline, PipelineState, Quad, Texture, TextureImage};
use crate::error::{Result, ensure, error};
use crate::graph::{Access, Stages};
use crate::shader::Recipe;
use crate::space::Area;

const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);

/// Where a quad lands, in an attachment of what size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub place: Area,
    pub size: [u32; 2],
}

/// The draws that a node takes, one over the other. They share their uniforms and textures.
#[derive(Debug)]
pub(super) struct Coats {
    /// Indices into the graph's pipelines.
    pub pipelines: ArrayVec<u32, 2>,
    /// A shader's own vertices can go anywhere; the library's end at the slot.
    pub strays: bool,
}

impl Tree {
    pub(super) fn picture_of(&self, read: &Read) -> Option<&Placed> {
        if let Op::Picture(index) = self.node(read.node).op {
            Some(&self.pictures[index as usize])
        } else {
            None
        }
    }
}

impl Output {
    /// Declares a read of a surface, and makes it the next quad's next texture.
    #[inline(always)]
    pub(super) fn sample(&mut self, surface: u32, read: &Read) {
        let surface = &self.surfaces[surface as usize];
        let resource = surface.depth.filter(|_| read.depth).unwrap_or(surface.readable());
        self.read(resource, SAMPLED);
        let image = TextureImage::Resource(resource);
        self.draws.textures.push(Texture { image, filter: read.filter, repeat: false, mipmapped: false });
    }

    /// The same for a picture.
    fn sample_picture(&mut self, picture: &Placed, read: &Read) {
        let key = picture.image.key;
        let resource = picture.image.in_graph().or_else(|| self.imported(key));
        let resource = resource
            .or_else(|| picture.state.map(|state| self.import(key, picture.desc, state, state, "picture")));
        let image = resource.map_or(TextureImage::Resting(key), |resource| {
            self.read(resource, SAMPLED);
            TextureImage::Resource(resource)
        });
        // Where filtering would change nothing, a stage that asks for none gets none: it would spread a NaN.
        let unfiltered = read.filter == Filter::Nearest && picture.is_on_grid();
        let filter = if unfiltered { Filter::Nearest } else { picture.filter };
        self.draws.textures.push(Texture {
            image,
            filter,
            repeat: picture.repeat,
            mipmapped: picture.mipmapped,
        });
    }

    /// Adds a node's draws, whose textures start at `textures` and whose uniforms are the next to be written.
    #[inline(always)]
    pub(super) fn add_quads(&mut self, coats: &Coats, chain: &Chain, spot: Spot, textures: usize) {
        let scissor = if coats.strays { spot.place.into() } else { self.pass().area };
        let stencil = chain.parent_state.stencil.map_or([0; 2], |test| [test.reference, test.mask]);
        let depth = chain.parent_state.depth.map_or(0.0, |test| test.depth);
        let (uniforms, textures) = (self.draws.uniforms.len() as u32, textures as u32);
        for &pipeline in &coats.pipelines {
            self.add_quad(Quad { pipeline, uniforms, textures, scissor, stencil, depth });
        }
    }
}

impl Scheduler<'_> {
    /// Draws a node, and those fused into it, into the slot of `canvas`: the node itself, or a layer.
    pub(super) fn draw_node(&mut self, id: NodeId, canvas: NodeId) -> Result<()> {
        let spot = self.spot(id, canvas);
        if self.tree.node(id).original != id && self.stamp(id, spot) {
            Ok(())
        } else {
            self.draw_afresh(id, spot, false)
        }
    }

    pub(super) fn spot(&self, id: NodeId, canvas: NodeId) -> Spot {
        let canvas = self.tree.node(canvas);
        let size = self.output.surfaces[canvas.slot.surface as usize].size;
        Spot { place: canvas.in_slot(self.tree.node(id).need), size }
    }

    /// With `overflow`, the node is a composite that goes into its parent's overflow.
    #[inline(never)]
    pub(super) fn draw_afresh(&mut self, id: NodeId, spot: Spot, overflow: bool) -> Result<()> {
        let (tree, node) = (&*self.tree, self.tree.node(id));
        let mut group = Group::default();
        group.gather(tree, id);
        let textures = self.output.draws.textures.len();
        for read in &group.parts.textures {
            match tree.picture_of(read) {
                Some(picture) => self.output.sample_picture(picture, read),
                None => self.output.sample(tree.node(read.node).slot.surface, read),
            }
        }

        let strays = group.recipe.steps.last().is_some_and(|step| step.shader.reflection().custom_vertex);
        let mut coats = Coats { pipelines: ArrayVec::new(), strays };
        for state in tree.states_of(id, overflow) {
            coats.pipelines.push(match &self.output.last_pipeline {
                Some((recipe, last, index)) if *last == state && *recipe == group.recipe => *index,
                _ => {
                    let index = self.output.add_pipeline(&self.pipeline(&group.recipe, state)?);
                    self.output.last_pipeline = Some((group.recipe.clone(), state, index));
                    index
                }
            });
        }
        self.output.add_quads(&coats, tree.chain(node.chain), spot, textures);

        let Output { draws, surfaces, .. } = &mut *self.output;
        let (program, uniforms) =
            (&draws.pipelines[coats.pipelines[0] as usize].program, draws.uniforms.len());
        Uniforms { tree, parts: &group.parts, later: 0, surfaces, node, spot }
            .write(program, &mut draws.uniforms);
        if node.original != id && !overflow {
            self.take_print(id, spot, group.parts, coats, uniforms);
        }
        Ok(())
    }

    fn pipeline(&self, recipe: &Recipe, state: PipelineState) -> Result<Pipeline> {
        let pipeline = match self.compiling {
            Compiling::Forbidden(is_warm) => self.warm_pipeline(recipe, state, is_warm).ok_or_else(|| {
                let what = recipe.steps.first().map_or("a chain's composite".to_owned(), |step| {
                    format!("the shader `{}`", step.shader.reflection().name)
                });
                error!(
                    NotWarm,
                    "the frame forbids compiling, and {what} has not been warmed up for drawing into {}; \
                     warm its chain up with the formats, blend and tests that it is drawn with",
                    state.format
                )
            })?,
            _ => Pipeline { program: self.programs.link(recipe)?, state },
        };
        let (program, limits) = (&pipeline.program, &self.planning.limits);
        for (what, needed, limit) in [
            ("uniform vectors", program.fragment_vectors, limits.fragment_vectors),
            ("textures", program.textures, limits.textures),
        ] {
            ensure!(
                needed <= limit,
                Limit,
                "{} needs {needed} {what}; the device's limit is {limit}",
                program.name
            );
        }
        Ok(pipeline)
    }

    fn warm_pipeline(
        &self,
        recipe: &Recipe,
        state: PipelineState,
        is_warm: &dyn Fn(&Pipeline) -> bool,
    ) -> Option<Pipeline> {
        let pipeline =
            self.programs.linked(recipe).map(|program| Pipeline { program, state }).filter(is_warm);
        if pipeline.is_none() {
            self.programs.note_missed(recipe, state);
        }
        pipeline
    }

    /// Whether all of a chain's draws are warm. Those that are not are noted for a later warm-up.
    pub(super) fn is_warm(&self, chain: ChainId, is_warm: &dyn Fn(&Pipeline) -> bool) -> bool {
        let mut warm = true;
        for id in self.tree.chain(chain).nodes.clone() {
            let node = self.tree.node(id);
            if node.group == id && !node.need.is_empty() && matches!(node.op, Op::Shade(_) | Op::Composite) {
                let mut group = Group::default();
                group.gather(self.tree, id);
                let overflows = node.op == Op::Composite && self.tree.overflows(node.chain);
                let outside = overflows.then(|| self.tree.states_of(id, true));
                for state in self.tree.states_of(id, false).into_iter().chain(outside.into_iter().flatten()) {
                    warm &= self.warm_pipeline(&group.recipe, state, is_warm).is_some();
                }
            }
        }
        warm
    }
}
