//! Declares a schedule's surfaces and passes, and adds each item to the draws.

use arrayvec::ArrayVec;

use super::uniforms::{QuadUniforms, Sampled};
use crate::chain::description::{ChainId, ROOT};
use crate::chain::images::Images;
use crate::chain::layout::{ChainExtents, Placed, StageId};
use crate::chain::output::{Output, Start, Surface};
use crate::chain::schedule::{Backing, Item, Label, Opening, Schedule, Work};
use crate::chain::settings::Settings;
use crate::chain::template::{Read, Role};
use crate::chain::tree::{Tree, Visible};
use crate::draw::{self, Filter, Name, Pipeline, Quad, Texture, TextureImage, name};
use crate::error::Result;
use crate::geometry::PixelRect;
use crate::graph::{Access, ImageDesc, Load, Stages, State};
use crate::layer::Layer;
use crate::shader::MAX_TEXTURES;
use crate::space::{Area, Page};

const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);

pub(in crate::chain) struct Emitter<'a> {
    pub tree: &'a Tree,
    pub schedule: &'a Schedule,
    pub settings: &'a Settings,
    /// Scratch: the schedule's surfaces, as the graph has them.
    pub surfaces: &'a mut Vec<Surface>,
    pub output: &'a mut Output,
}

/// The pass that is being filled.
struct Filling {
    surface: Surface,
    /// What one of the surface's texels is in clip space.
    texel: [f64; 2],
    area: Area<Page>,
    /// The same as a scissor.
    scissor: PixelRect,
    /// The latest of the draws' layers, with its chain, and of their pipelines. The next item mostly shares them.
    layer: Option<(ChainId, u32)>,
    pipeline: usize,
}

impl<'a> Emitter<'a> {
    pub fn emit(&mut self, images: &mut dyn Images) -> Result<()> {
        let schedule = self.schedule;
        self.surfaces.clear();
        for backing in &schedule.surfaces {
            let surface = match *backing {
                Backing::Given(surface) => surface,
                Backing::Transient { size, format, label } => {
                    self.output.transient_surface(size, format, self.name(label))
                }
                Backing::History { size, stage } => self.history_surface(size, stage, images)?,
            };
            self.surfaces.push(surface);
        }

        for pass in &schedule.passes {
            let (surface, label) = (self.surfaces[pass.surface as usize], self.name(pass.label));
            match pass.opening {
                Opening::Copies => self.output.begin_copies(&surface, pass.area, label),
                Opening::Draws(start) => self.output.begin_pass(&surface, pass.area, start, label),
                Opening::OneQuad(size) => {
                    let color = if surface.size == size { Load::Discard } else { Load::Clear };
                    self.output.begin_pass(&surface, pass.area, Start { color, ..Start::CLEARED }, label);
                }
            }
            if pass.items.is_empty() {
                continue;
            }
            let (first_read, scissor) = (self.output.graph.uses.len(), self.output.pass().area);
            let texel = surface.size.map(|side| 2.0 / f64::from(side));
            let mut filling = Filling { surface, texel, area: pass.area, scissor, layer: None, pipeline: 0 };
            for item in schedule.items_of(pass) {
                match item.work {
                    Work::Host(tag) => self.host_draw(item.chain, tag, &mut filling),
                    Work::Quad { stage, state, overflow } => {
                        self.quad(item, stage, state, overflow, &mut filling)
                    }
                    Work::Copy { stage } => self.copy(item, stage, &filling),
                }
            }
            self.output.sort_uses(first_read);
        }
        Ok(())
    }

    fn visible(&self, id: ChainId) -> Visible<'a> {
        self.tree.visible(id).expect("only visible chains are scheduled")
    }

    fn name(&self, label: Label) -> Name {
        let of_stage = |stage: StageId| {
            let Visible { chain, extents, .. } = self.visible(self.tree.extents.stages[stage as usize].chain);
            (chain, &*extents.template.names[(stage - extents.first) as usize])
        };
        let (prefix, (chain, what)) = match label {
            Label::Layer(ROOT) => return self.tree.description().chain(ROOT).name,
            Label::Layer(id) => ("", (self.tree.description().chain(id), "layer")),
            Label::Stage(stage) => ("", of_stage(stage)),
            Label::Atlas(stage) => ("atlas: ", of_stage(stage)),
        };
        name(&[prefix, &chain.name, if chain.name.is_empty() || what.is_empty() { "" } else { ": " }, what])
    }

    fn history_surface(
        &mut self,
        [width, height]: [u32; 2],
        id: StageId,
        images: &mut dyn Images,
    ) -> Result<Surface> {
        let Visible { chain, extents, .. } = self.visible(self.tree.extents.stages[id as usize].chain);
        let stage = &extents.template.stages[(id - extents.first) as usize];
        let (effect, number) = stage.history.expect("only a stage with a history has such a surface");
        let identity = self.tree.description().use_of(chain, effect).identity.as_ref();
        let identity = identity.expect("an effect with a history has an identity");
        let desc = ImageDesc::new(width, height, stage.format);
        let image = images.next_history(identity, number, desc, self.tree.need(id))?;
        let label = self.name(Label::Stage(id));
        let color = self.output.import(image.key, image.desc, State::UNDEFINED, State::SAMPLED, &label);
        Ok(Surface {
            color: Some(color),
            ..Surface::bare([image.desc.width, image.desc.height], stage.format.into())
        })
    }

    fn host_draw(&mut self, id: ChainId, tag: u64, filling: &mut Filling) {
        let layer = match filling.layer {
            Some((chain, layer)) if chain == id => layer,
            _ => {
                let zero =
                    self.schedule.layer_slot(self.tree.extents.of(id).and_then(ChainExtents::capture)).zero;
                let mut layer = host_layer(
                    self.tree,
                    id,
                    self.tree.layer_need(id),
                    zero,
                    filling.surface.size,
                    self.settings,
                );
                // A resumed pass covers only what it draws, and nothing may be drawn outside a pass's area.
                let PixelRect { x, y, width, height } = layer.scissor;
                layer.scissor = Area::of_size([width, height]).shift([x, y]).intersect(filling.area).into();
                self.output.draws.layers.push(layer);
                self.output.declare_host_reads();
                self.output.draws.layers.len() as u32 - 1
            }
        };
        filling.layer = Some((id, layer));
        self.output.add_item(draw::Item::Host { tag, layer });
    }

    fn copy(&mut self, item: &Item, stage: u32, filling: &Filling) {
        let Visible { chain, extents, .. } = self.visible(item.chain);
        let from =
            self.schedule.layer_slot(self.tree.extents.of(chain.parent).and_then(ChainExtents::capture));
        let area = self.tree.need(extents.first + stage).in_page(from.zero);
        self.output.add_copy(&self.surfaces[from.surface as usize], area, &filling.surface, item.area.min);
    }

    fn quad(&mut self, item: &Item, stage: u32, state: u8, overflow: bool, filling: &mut Filling) {
        let (tree, visible) = (self.tree, self.visible(item.chain));
        let (draw, template, first) =
            (visible.form.draw(stage), &*visible.extents.template, visible.extents.first);
        let textures = self.output.draws.textures.len() as u32;
        let mut sampled = ArrayVec::<_, MAX_TEXTURES>::new();
        for input in &draw.inputs {
            let (source, id) =
                (&template.stages[input.read.stage as usize], (first + input.read.stage) as usize);
            let shift = if input.read.shifted {
                tree.extents.stages[(first + input.reader) as usize].shift
            } else {
                [0.0; 2]
            };
            sampled.push(if let Role::Picture(_) = source.role {
                let picture = &tree.extents.pictures[tree.extents.stages[id].data as usize];
                self.sample_picture(picture, &input.read);
                Sampled::picture(picture, shift)
            } else {
                let slot = self.schedule.slots[id];
                let size = self.sample_surface(slot.surface, &input.read);
                Sampled::stage(source, tree.need(id as StageId), slot.zero, size, shift, tree.screen())
            });
        }

        let linked = draw.linked();
        let pipeline = &linked.pipelines[usize::from(state)].0;
        if overflow {
            let state = pipeline.state.with_color_alone();
            filling.pipeline =
                self.output.add_pipeline(&Pipeline { program: pipeline.program.clone(), state });
        } else if self.output.draws.pipelines.get(filling.pipeline) != Some(pipeline) {
            filling.pipeline = self.output.add_pipeline(pipeline);
        }
        let tests = Some(&visible.chain.parent_state).filter(|_| stage == template.composite());
        self.output.add_quad(Quad {
            pipeline: filling.pipeline as u32,
            uniforms: self.output.draws.uniforms.len() as u32,
            textures,
            scissor: if draw.has_own_vertices { item.area.into() } else { filling.scissor },
            stencil: tests.and_then(|tests| tests.stencil).map_or([0; 2], |test| [test.reference, test.mask]),
            depth: tests.and_then(|tests| tests.depth).map_or(0.0, |test| test.depth),
        });
        QuadUniforms::new(tree, visible, stage, &sampled, item.area, filling.texel)
            .write(&mut self.output.draws.uniforms);
    }

    /// Declares a read of a surface, makes it the next quad's next texture, and gives its size.
    fn sample_surface(&mut self, surface: u32, read: &Read) -> [u32; 2] {
        let surface = &self.surfaces[surface as usize];
        let resource = surface.depth.filter(|_| read.depth).unwrap_or(surface.readable());
        self.output.read(resource, SAMPLED);
        let image = TextureImage::Resource(resource);
        self.output.draws.textures.push(Texture {
            image,
            filter: read.filter,
            repeat: false,
            mipmapped: false,
        });
        surface.size
    }

    /// The same for a picture.
    fn sample_picture(&mut self, picture: &Placed, read: &Read) {
        let (output, key) = (&mut *self.output, picture.image.key);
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
        output.draws.textures.push(Texture {
            image,
            filter,
            repeat: picture.repeat,
            mipmapped: picture.mipmapped,
        });
    }
}

/// What the host is told of a chain's layer, whose pixels `stored` are in an image of this size that has the target's
/// pixel 0 at `zero`.
pub(in crate::chain) fn host_layer(
    tree: &Tree,
    id: ChainId,
    stored: Area,
    zero: [i32; 2],
    size: [u32; 2],
    settings: &Settings,
) -> Layer {
    let (chain, screen) = (tree.description().chain(id), tree.screen());
    if id == ROOT {
        return screen.root_layer();
    }
    // Where a viewport cuts a triangle, its slanted edges move by a rounding, and can gain or lose a pixel. So the
    // wide one does not follow what is culled, unless it would be larger than a viewport may be.
    let wide = stored.union(settings.surroundings(screen.size));
    let fits = wide.size().iter().all(|&side| side <= settings.limits.image_size);
    let offset = stored.to_texels().in_page(zero).min;
    screen.layer([stored, if fits { wide } else { stored }], chain.scissor, offset, size, chain.format)
}
