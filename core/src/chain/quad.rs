//! Draws one node into the pass that is being filled.

use super::Scheduler;
use super::node::{NodeId, Op, Read};
use super::output::Output;
use super::recipe::Group;
use super::schedule::Compiling;
use super::tree::{Placed, Tree};
use super::uniforms::Uniforms;
use crate::draw::{Filter, Pipeline, PipelineState, Quad, Texture, TextureImage};
use crate::error::{Result, ensure, error};
use crate::graph::{Access, Stages};
use crate::shader::Recipe;

const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);

impl Tree {
    pub(super) fn picture_of(&self, read: &Read) -> Option<&Placed> {
        if let Op::Picture(index) = self.node(read.node).op {
            Some(&self.pictures[index as usize])
        } else {
            None
        }
    }

    /// Declares a read, and says what to bind for it.
    fn texture(&self, read: &Read, output: &mut Output) -> Texture {
        let Some(picture) = self.picture_of(read) else {
            let surface = &output.surfaces[self.node(read.node).slot.surface as usize];
            let resource = surface.depth.filter(|_| read.depth).unwrap_or(surface.readable());
            output.read(resource, SAMPLED);
            return Texture { image: TextureImage::Resource(resource), filter: read.filter, repeat: false };
        };
        let key = picture.image.key;
        let resource = picture.image.in_graph().or_else(|| output.imported(key));
        let resource = resource
            .or_else(|| picture.state.map(|state| output.import(key, picture.desc, state, state, "picture")));
        let image = resource.map_or(TextureImage::Resting(key), |resource| {
            output.read(resource, SAMPLED);
            TextureImage::Resource(resource)
        });
        // Where filtering would change nothing, a stage that asks for none gets none: it would spread a NaN.
        let unfiltered = read.filter == Filter::Nearest && picture.is_on_grid();
        let filter = if unfiltered { Filter::Nearest } else { picture.filter };
        Texture { image, filter, repeat: picture.repeat }
    }
}

impl Scheduler<'_> {
    /// Draws a node, and those fused into it, into the slot of `canvas`: the node itself, or a layer.
    pub(super) fn draw_node(&mut self, id: NodeId, canvas: NodeId) -> Result<()> {
        let tree = &*self.tree;
        let (node, canvas) = (tree.node(id), tree.node(canvas));
        let mut group = Group::default();
        group.gather(tree, id);
        let textures = self.output.draws.textures.len() as u32;
        for read in &group.textures {
            let texture = tree.texture(read, self.output);
            self.output.draws.textures.push(texture);
        }

        let place = node.need.shift([0, 1].map(|axis| canvas.slot.offset[axis] - canvas.need.min[axis]));
        // A shader's own vertices can go anywhere; the library's end at the slot.
        let strays = group.steps.last().is_some_and(|(_, stage)| stage.shader.reflection().custom_vertex);
        let scissor = if strays { place.into() } else { self.output.pass().area };
        let parent = tree.chain(node.chain).parent_state;
        let stencil = parent.stencil.map_or([0; 2], |test| [test.reference, test.mask]);
        let depth = parent.depth.map_or(0.0, |test| test.depth);
        let uniforms = self.output.draws.uniforms.len() as u32;
        let mut pipeline = 0;
        for state in tree.states_of(id) {
            pipeline = match &self.output.last_pipeline {
                Some((recipe, last, index)) if *last == state && *recipe == group.recipe => *index,
                _ => {
                    let pipeline = self.pipeline(&group.recipe, state)?;
                    let index = self.output.add_pipeline(pipeline);
                    self.output.last_pipeline = Some((group.recipe.clone(), state, index));
                    index
                }
            };
            self.output.add_quad(Quad { pipeline, uniforms, textures, scissor, stencil, depth });
        }

        let Output { draws, surfaces, .. } = &mut *self.output;
        let size = surfaces[canvas.slot.surface as usize].size;
        let values = Uniforms { tree, group: &group, surfaces, node, place, size };
        let program = &draws.pipelines[pipeline as usize].program;
        values.write(&program.vertex_values, program.vertex_vectors, &mut draws.uniforms);
        values.write(&program.fragment_values, program.fragment_vectors, &mut draws.uniforms);
        Ok(())
    }

    fn pipeline(&self, recipe: &Recipe, state: PipelineState) -> Result<Pipeline> {
        let pipeline = match self.compiling {
            Compiling::Forbidden(is_warm) => self.warm_pipeline(recipe, state, is_warm).ok_or_else(|| {
                let shader =
                    recipe.steps.first().map_or("the composite", |step| &step.shader.reflection().name);
                error!(NotWarm, "the frame forbids compiling, and {shader} was not warmed up for {state:?}")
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
    pub(super) fn is_warm(
        &self,
        nodes: std::ops::Range<NodeId>,
        is_warm: &dyn Fn(&Pipeline) -> bool,
    ) -> bool {
        let mut warm = true;
        for id in nodes {
            let node = self.tree.node(id);
            if node.group == id && !node.need.is_empty() && matches!(node.op, Op::Shade(_) | Op::Composite) {
                let mut group = Group::default();
                group.gather(self.tree, id);
                for state in self.tree.states_of(id) {
                    warm &= self.warm_pipeline(&group.recipe, state, is_warm).is_some();
                }
            }
        }
        warm
    }
}
