//! Declares a schedule's surfaces and passes, and adds each item to the draws.

use super::textures::{Source, Textures};
use super::uniforms::QuadUniforms;
use crate::chain::description::{ChainId, ROOT};
use crate::chain::images::{HistoryPlace, Images};
use crate::chain::layout::{ChainExtents, Placed, StageId};
use crate::chain::output::{Output, Start, Surface};
use crate::chain::retain::{KeptPage, Still, StillQuad, Storing};
use crate::chain::schedule::{Backing, Item, Label, Opening, Schedule, Work};
use crate::chain::settings::Settings;
use crate::chain::template::Read;
use crate::chain::tree::{Tree, Visible};
use crate::draw::{self, Filter, Name, Pipeline, Quad, Texture, TextureImage, name};
use crate::error::Result;
use crate::geometry::PixelRect;
use crate::graph::{Access, ImageDesc, Load, ResourceId, Stages, State};
use crate::layer::Layer;
use crate::space::{Affine, Area, Page};

const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);

pub(in crate::chain) struct Emitter<'a> {
    pub tree: &'a Tree,
    pub schedule: &'a Schedule,
    pub settings: &'a Settings,
    /// Scratch: the schedule's surfaces, as the graph has them.
    pub surfaces: &'a mut Vec<Surface>,
    pub output: &'a mut Output,
    /// Otherwise only the target gets a name.
    pub names_chains: bool,
}

/// The pass that is being filled.
struct Filling<'a> {
    surface: Surface,
    /// What one of the surface's texels is in clip space.
    texel: [f64; 2],
    /// Its render area, if it is resumed: that may be less than its layers.
    cut: Option<Area<Page>>,
    /// Its render area in any case.
    scissor: PixelRect,
    /// The latest of the draws' layers, with its chain, and of their pipelines. The next item mostly shares them.
    layer: Option<(ChainId, u32)>,
    pipeline: usize,
    /// That pipeline, in the template that it was last found in.
    latest: Option<&'a Pipeline>,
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
                Backing::Kept(KeptPage { key, desc, is_blank, .. }) => {
                    let before = if is_blank { State::UNDEFINED } else { State::SAMPLED };
                    let color =
                        self.output.import(key, desc, before, State::SAMPLED, &self.name(Label::Kept));
                    Surface {
                        color: Some(color),
                        ..Surface::bare([desc.width, desc.height], desc.format.into())
                    }
                }
                Backing::History { size, stage } => self.history_surface(size, stage, images)?,
            };
            self.surfaces.push(surface);
        }

        for pass in &schedule.passes {
            let (surface, label) = (self.surfaces[pass.surface as usize], self.name(pass.label));
            match pass.opening {
                Opening::Copies => self.output.begin_copies(&surface, pass.area, label),
                Opening::ReadBacks => self.output.begin_read_backs(&surface, pass.area, label),
                Opening::Draws(start) => self.output.begin_pass(&surface, pass.area, start, label),
                Opening::OneQuad(size) => {
                    let fills = surface.size == size && !self.tree.screen().is_dynamic;
                    let color = if fills { Load::Discard } else { Load::Clear };
                    self.output.begin_pass(&surface, pass.area, Start { color, ..Start::CLEARED }, label);
                }
            }
            if pass.items.is_empty() {
                continue;
            }
            let (first_read, scissor) = (self.output.graph.uses.len(), self.output.pass().area);
            let texel = surface.size.map(|side| 2.0 / f64::from(side));
            let cut =
                matches!(pass.opening, Opening::Draws(Start { color: Load::Keep, .. })).then_some(pass.area);
            let mut filling =
                Filling { surface, texel, cut, scissor, layer: None, pipeline: 0, latest: None };
            for item in schedule.items_of(pass) {
                match item.work {
                    Work::Host(tag) => self.host_draw(item.chain, tag, &mut filling),
                    Work::EndOfPart => self.output.add_item(draw::Item::EndOfPart),
                    Work::Quad { stage, state, overflow } => {
                        self.quad(item, stage, state, overflow, &mut filling)
                    }
                    Work::Still(index) => {
                        self.still(&self.tree.retained.stills[index as usize], &mut filling)
                    }
                    Work::Copy { stage } => self.copy(item, stage, &filling),
                    Work::Keep { stage } => self.keep(item, stage, &filling),
                    Work::ReadBack => self.read_back(item, &filling),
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
            _ if !self.names_chains => return Name::new(),
            Label::Kept => return name(&["kept results"]),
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
        let (use_index, number) = stage.history.expect("only a stage with a history has such a surface");
        let identity = self.tree.description().use_of(chain, use_index).identity.as_ref();
        let identity = identity.expect("an effect with a history has an identity");
        let desc = ImageDesc::new(width, height, stage.format);
        let (need, description) = (self.tree.need(id), self.tree.description());
        let to_texels = Affine::scale_offset([1.0; 2], need.min.map(f64::from));
        let to_target = to_texels
            .then(&stage.to_pixels(description, chain))
            .then(&description.screen_of(chain).to(&description.screen));
        let image =
            images.next_history(identity, number, desc, HistoryPlace { size: need.size(), to_target })?;
        let label = self.name(Label::Stage(id));
        let color = self.output.import(image.key, image.desc, State::UNDEFINED, State::SAMPLED, &label);
        Ok(Surface {
            color: Some(color),
            ..Surface::bare([image.desc.width, image.desc.height], stage.format.into())
        })
    }

    fn host_draw(&mut self, id: ChainId, tag: u64, filling: &mut Filling<'a>) {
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
                if let Some(area) = filling.cut {
                    let PixelRect { x, y, width, height } = layer.scissor;
                    layer.scissor = Area::of_size([width, height]).shift([x, y]).intersect(area).into();
                }
                self.output.draws.layers.push(layer);
                self.output.declare_host_reads();
                self.output.draws.layers.len() as u32 - 1
            }
        };
        filling.layer = Some((id, layer));
        self.output.add_item(draw::Item::Host { tag, layer });
    }

    fn copy(&mut self, item: &Item, stage: u32, filling: &Filling<'a>) {
        let Visible { chain, extents, .. } = self.visible(item.chain);
        let from =
            self.schedule.layer_slot(self.tree.extents.of(chain.parent).and_then(ChainExtents::capture));
        let area = self.tree.need(extents.first + stage).in_page(from.zero);
        self.output.add_copy(&self.surfaces[from.surface as usize], area, &filling.surface, item.area.min);
    }

    fn keep(&mut self, item: &Item, stage: u32, filling: &Filling<'a>) {
        let id = self.visible(item.chain).extents.first + stage;
        let from = self.schedule.slots[id as usize];
        let area = self.tree.need(id).in_page(from.zero);
        self.output.add_copy(&self.surfaces[from.surface as usize], area, &filling.surface, item.area.min);
    }

    #[cold]
    fn read_back(&mut self, item: &Item, filling: &Filling<'a>) {
        if let Some(Storing::Checks(subject)) = self.tree.retained.storing(item.chain) {
            self.output.add_read_back(&filling.surface, item.area, subject);
        }
    }

    fn still(&mut self, Still { quad, page }: &'a Still, filling: &mut Filling<'a>) {
        let (StillQuad { pipeline, quad, filter, uniforms, .. }, output) = (&**quad, &mut *self.output);
        if filling.latest != Some(pipeline) {
            (filling.pipeline, filling.latest) = (output.add_pipeline(pipeline), Some(pipeline));
        }
        output.add_quad(Quad {
            pipeline: filling.pipeline as u32,
            uniforms: output.draws.uniforms.len() as u32,
            textures: output.draws.textures.len() as u32,
            scissor: filling.scissor,
            ..*quad
        });
        output.draws.uniforms.extend_from_slice(uniforms);
        let surface =
            self.schedule.find_kept_surface(page).expect("the page of each still chain is scheduled");
        sample_image(output, self.surfaces[surface as usize].readable(), *filter);
    }

    /// `state` is the number of the program's state to use.
    #[inline(never)]
    fn quad(&mut self, item: &Item, stage: u32, state: u8, overflow: bool, filling: &mut Filling<'a>) {
        let visible @ Visible { chain, extents, .. } = self.visible(item.chain);
        let (program, output) = (visible.quad(stage), &mut *self.output);
        let (linked, range) = (program.linked(), extents.stages());
        let pipeline = &linked.pipelines[usize::from(state)].0;
        if overflow {
            let state = pipeline.state.with_color_alone();
            filling.pipeline = output.add_pipeline(&Pipeline { program: pipeline.program.clone(), state });
            filling.latest = None;
        } else if !filling.latest.is_some_and(|latest| std::ptr::eq(latest, pipeline)) {
            (filling.pipeline, filling.latest) = (output.add_pipeline(pipeline), Some(pipeline));
        }
        let first_float = output.draws.uniforms.len();
        output.add_quad(Quad {
            pipeline: filling.pipeline as u32,
            uniforms: first_float as u32,
            textures: output.draws.textures.len() as u32,
            scissor: if program.has_own_vertices { item.area.into() } else { filling.scissor },
            stencil: pipeline
                .state
                .stencil
                .and(chain.parent_state.stencil)
                .map_or([0; 2], |test| [test.reference, test.mask]),
            depth: pipeline.state.depth.and(chain.parent_state.depth).map_or(0.0, |test| test.depth),
        });

        let textures = Textures {
            tree: self.tree,
            chain,
            stages: &extents.template.stages,
            extents: &self.tree.extents.stages[range],
            slots: &self.schedule.slots,
            first: extents.first,
            surfaces: self.surfaces,
        };
        let uniforms =
            QuadUniforms { textures, index: stage as usize, program, place: item.area, texel: filling.texel };
        output.draws.uniforms.resize(first_float + linked.uniforms.floats, 0.0);
        uniforms.write_rest(&mut output.draws.uniforms[first_float..]);
        let quad = uniforms.to_pixels();
        for (input, places) in program.inputs.iter().zip(&linked.uniforms.textures) {
            let sampled = textures.sampled(input);
            uniforms.write_texture(quad, input, &sampled, places, &mut output.draws.uniforms[first_float..]);
            match sampled.source {
                Source::Surface(surface) => sample_surface(output, surface, &input.read),
                Source::Picture(picture) => sample_picture(output, picture, &input.read),
            }
        }
    }
}

/// Declares a read of a surface, and makes it the quad's next texture.
#[inline(always)]
fn sample_surface(output: &mut Output, surface: &Surface, read: &Read) {
    let resource = surface.depth.filter(|_| read.depth).unwrap_or_else(|| surface.readable());
    sample_image(output, resource, read.filter);
}

#[inline(always)]
fn sample_image(output: &mut Output, resource: ResourceId, filter: Filter) {
    output.read(resource, SAMPLED);
    let image = TextureImage::Resource(resource);
    output.draws.textures.push(Texture { image, filter, repeat: false, mipmapped: false });
}

/// The same for a picture.
fn sample_picture(output: &mut Output, picture: &Placed, read: &Read) {
    let key = picture.image.key;
    let resource = picture.image.in_graph().or_else(|| output.imported(key));
    let resource = resource.or_else(|| {
        picture.state.map(|state| output.import(key, picture.desc, state, state, &name(&["picture"])))
    });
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
    let (chain, screen) = (tree.description().chain(id), tree.screen_of(id));
    if id == ROOT {
        return screen.root_layer();
    }
    // Where a viewport cuts a triangle, its slanted edges move by a rounding, and can gain or lose a pixel. So the
    // wide one does not follow what is culled, unless it would be larger than a viewport may be.
    let mut wide = settings.surroundings(screen.size);
    if !wide.contains(stored) {
        wide = Some(wide.union(stored))
            .filter(|wide| wide.sides().iter().all(|&side| side <= settings.limits.image_size))
            .unwrap_or(stored);
    }
    screen.layer([stored, wide], chain.scissor, (zero, chain.snapped), size, chain.format)
}
