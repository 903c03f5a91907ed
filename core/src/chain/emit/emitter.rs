//! Declares a schedule's surfaces and passes, and adds each item to the draws.

use super::quads::Quads;
use super::textures::Slots;
use crate::chain::description::{ChainId, ROOT};
use crate::chain::images::{HistoryPlace, Images};
use crate::chain::layout::{ChainExtents, StageId};
use crate::chain::output::{Output, Outside, Start, Surface};
use crate::chain::retain::{KeptPage, Storing};
use crate::chain::schedule::{Backing, Beginning, Item, Label, Pass, Schedule, Slot, Work};
use crate::chain::settings::Settings;
use crate::chain::tree::{Tree, Visible};
use crate::chain::viewports::Viewports;
use crate::draw::{self, Name, name};
use crate::error::Result;
use crate::geometry::PixelRect;
use crate::graph::{ImageDesc, Load, State};
use crate::layer::Layer;
use crate::space::{Affine, Area};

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
                    let color = self.output.import(
                        &Outside { key, desc, before, after: State::SAMPLED },
                        &self.name(Label::Kept),
                    );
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
            let (surface, label) = (&self.surfaces[pass.surface as usize], &self.name(pass.label));
            match &pass.beginning {
                Beginning::Copies => self.output.begin_copies(surface, pass.area, label),
                Beginning::ReadBacks => self.output.begin_read_backs(surface, pass.area, label),
                Beginning::Draws(start) => self.output.begin_pass(surface, pass.area, start, label),
                Beginning::OneQuad(size) => {
                    let fills = surface.size == *size && !self.tree.screen().is_dynamic;
                    let color = if fills { Load::Discard } else { Load::Clear };
                    self.output.begin_pass(surface, pass.area, &Start { color, ..Start::CLEARED }, label);
                }
            }
            if !pass.items.is_empty() {
                self.fill(pass);
            }
        }
        Ok(())
    }

    /// Adds the items of the pass that has just been begun.
    #[inline(never)]
    fn fill(&mut self, pass: &Pass) {
        let Self { tree, schedule, .. } = *self;
        let (output, surfaces) = (&mut *self.output, &self.surfaces[..]);
        let surface = &surfaces[pass.surface as usize];
        let (first_read, slots) = (output.graph.uses.len(), Slots { of_stages: &schedule.slots, surfaces });
        let mut quads = Quads::new(tree, slots, surface.size, output);
        // The next draw of the host's mostly goes into the same layer.
        let mut latest_layer = None;
        for item in schedule.items_of(pass) {
            match item.work {
                Work::Quad { stage, state, overflow } => quads.add(item, stage, (state, overflow), output),
                Work::Still(index) => {
                    quads.add_still(&tree.retained.stills[index as usize], schedule, output)
                }
                Work::Host(tag) => {
                    if latest_layer.replace(item.chain) != Some(item.chain) {
                        add_layer(tree, schedule, item.chain, (pass, surface), self.settings, output);
                    }
                    output.add_item(draw::Item::Host { tag, layer: output.draws.layers.len() as u32 - 1 });
                    quads.end_run();
                }
                Work::EndOfPart => {
                    output.add_item(draw::Item::EndOfPart);
                    quads.end_run();
                }
                Work::Copy { .. } | Work::Keep { .. } | Work::ReadBack => {
                    add_transfer(tree, schedule, item, (surfaces, surface), output)
                }
            }
        }
        quads.finish(output);
        output.sort_uses(first_read);
    }

    fn visible(&self, id: ChainId) -> Visible<'a> {
        self.tree.visible(id).expect("only visible chains are scheduled")
    }

    #[inline(always)]
    fn name(&self, label: Label) -> Name {
        name_of(self.tree, label, self.names_chains)
    }

    #[cold]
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
            .then(&stage.to_pixels(description, chain).into())
            .then(&description.screen_of(chain).to(&description.screen));
        let image =
            images.next_history(identity, number, desc, HistoryPlace { size: need.size(), to_target })?;
        let label = self.name(Label::Stage(id));
        let color = self.output.import(
            &Outside { key: image.key, desc: image.desc, before: State::UNDEFINED, after: State::SAMPLED },
            &label,
        );
        Ok(Surface {
            color: Some(color),
            ..Surface::bare([image.desc.width, image.desc.height], stage.format.into())
        })
    }
}

/// What debuggers call a surface or a pass. Unless it `names_chains`, only the target has a name.
#[inline(always)]
pub(in crate::chain) fn name_of(tree: &Tree, label: Label, names_chains: bool) -> Name {
    match label {
        Label::Layer(ROOT) => tree.description().chain(ROOT).name,
        _ if names_chains => spell(tree, label),
        _ => Name::new(),
    }
}

#[inline(never)]
fn spell(tree: &Tree, label: Label) -> Name {
    let of_stage = |stage: StageId| {
        let id = tree.extents.stages[stage as usize].chain;
        let ChainExtents { template, first, .. } = tree.extents.of(id).expect("a stage has a chain");
        (id, &*template.names[(stage - first) as usize])
    };
    let (prefix, (id, what)) = match label {
        Label::Kept => return name(&["kept results"]),
        Label::Layer(id) => ("", (id, "layer")),
        Label::Stage(stage) => ("", of_stage(stage)),
        Label::Atlas(stage) => ("atlas: ", of_stage(stage)),
    };
    let chain = &tree.description().chain(id).name;
    name(&[prefix, chain, if chain.is_empty() || what.is_empty() { "" } else { ": " }, what])
}

/// Adds an item that is no draw, to a pass on `surface`.
#[inline(never)]
fn add_transfer(
    tree: &Tree,
    schedule: &Schedule,
    item: &Item,
    (surfaces, surface): (&[Surface], &Surface),
    output: &mut Output,
) {
    match item.work {
        Work::Copy { stage } => {
            let parent = tree.extents.of(tree.description().chain(item.chain).parent);
            let from = schedule.layer_slot(parent.and_then(ChainExtents::capture));
            let area = tree.need(stage_id(tree, item.chain, stage)).in_page(from.zero);
            output.add_copy(&surfaces[from.surface as usize], area, surface, item.area.min);
        }
        Work::Keep { stage } => {
            let id = stage_id(tree, item.chain, stage);
            let Slot { surface: from, zero } = schedule.slots[id as usize];
            output.add_copy(&surfaces[from as usize], tree.need(id).in_page(zero), surface, item.area.min);
        }
        _ => {
            if let Some(Storing::Checks(subject)) = tree.retained.storing(item.chain) {
                output.add_read_back(surface, item.area, subject);
            }
        }
    }
}

fn stage_id(tree: &Tree, chain: ChainId, stage: u32) -> StageId {
    tree.extents.of(chain).expect("only visible chains are scheduled").first + stage
}

/// Adds to the draws a chain's layer, which the host is about to draw into in this pass.
#[inline(never)]
fn add_layer(
    tree: &Tree,
    schedule: &Schedule,
    id: ChainId,
    (pass, surface): (&Pass, &Surface),
    settings: &Settings,
    output: &mut Output,
) {
    let zero = schedule.layer_slot(tree.extents.of(id).and_then(ChainExtents::capture)).zero;
    let mut layer = host_layer(tree, id, tree.layer_need(id), zero, surface.size, settings);
    // A resumed pass covers only what it draws, and nothing may be drawn outside a pass's area.
    if matches!(pass.beginning, Beginning::Draws(Start { color: Load::Keep, .. })) {
        let PixelRect { x, y, width, height } = layer.scissor;
        layer.scissor = Area::of_size([width, height]).shift([x, y]).intersect(pass.area).into();
    }
    output.draws.layers.push(layer);
    output.declare_host_reads();
}

/// What the host is told of a chain's layer, whose pixels `stored` are in an image of this size that has the target's
/// pixel 0 at `zero`.
#[inline(always)]
pub(in crate::chain) fn host_layer(
    tree: &Tree,
    id: ChainId,
    stored: Area,
    zero: [i32; 2],
    size: [u32; 2],
    settings: &Settings,
) -> Layer {
    let (description, chain) = (tree.description(), tree.description().chain(id));
    if id == ROOT {
        return description.screen.root_layer();
    }
    let (usual, own) = (&tree.viewports, &mut None);
    let viewports =
        if chain.screen.is_none() && chain.snapped.map(f32::to_bits) == [0; 2] && usual.wide.contains(stored)
        {
            usual
        } else {
            own.insert(Viewports::new(description.screen_of(chain), chain.snapped, stored, settings))
        };
    viewports.layer(stored, chain.scissor, zero, size, chain.format)
}
