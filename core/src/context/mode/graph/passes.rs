//! Adds the host's passes to a graph. A call that fails adds nothing.

use super::desc::{Pass, PassDesc};
use super::frame::{GraphFrame, GraphState};
use super::uses::{about, resolve};
use crate::context::engine::Engine;
use crate::context::mode::lists::put;
use crate::draw::{self, Clear, Item, PassDraws};
use crate::error::{Result, ensure};
use crate::format::LayerFormat;
use crate::geometry::{PixelRect, Viewport};
use crate::graph::{
    self, Access, Graph, MAX_ITEMS, PassFlags, PassId, PassKind, Queue, ResourceDesc, Stages,
};
use crate::layer::Layer;

impl GraphFrame<'_> {
    /// Adds a pass.
    ///
    /// A graphics pass that takes input attachments becomes a subpass of the render pass that wrote them, unless
    /// that is a tree's or has eight subpasses, the pass clears one of its attachments, or something between the two
    /// needs a barrier.
    #[inline]
    pub fn add_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        let repeated = self.repeat_pass_if(desc.tag, |pass, opening| opening.is_next_pass(desc, pass.graph));
        repeated.map_or_else(|| self.declare_pass(desc).map_err(about("pass", desc.name)), Ok)
    }

    fn declare_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        self.check_no_tree()?;
        let place = self.state.opening.next(&self.engine.output);
        let count = place.pass + 1;
        ensure!(count <= MAX_ITEMS, Limit, "it is pass number {count}; the limit is {MAX_ITEMS}");
        ensure!(desc.kind != PassKind::External, InvalidArgument, "only a hosted frame has an external pass");
        let (depth, stencil) = desc.clear_depth;
        ensure!(
            (0.0..=1.0).contains(&depth),
            InvalidArgument,
            "it clears depth to {depth}; that runs from 0 to 1"
        );

        let Engine { output, store, planner, .. } = self.engine;
        let GraphState { opening, uses, .. } = self.state;
        let mut attached = Attached::default();
        uses.clear();
        for (number, used) in desc.uses.iter().enumerate() {
            let (used, shape) = resolve(&store.declared, &output.draws, number, used)?;
            attached.add(&used, shape);
            uses.push(used);
        }

        let is_usual =
            desc.area.is_none() && !desc.multiview && !desc.secondaries && desc.queue == Queue::First;
        let (mut flags, mut area) = (PassFlags::empty(), attached.size);
        let is_bare = desc.kind == PassKind::Graphics && attached.size == [0; 2];
        if !is_usual || is_bare {
            let room =
                if attached.size == [0; 2] { [planner.settings.limits.image_size; 2] } else { attached.size };
            let usual = if attached.size == [0; 2] { self.state.size } else { attached.size };
            (flags, area) = rare_options(desc, usual, room)?;
            if !store.backend.has_second_queue() {
                flags -= PassFlags::SECOND_QUEUE;
            }
        }

        let (graph, draws) = (&mut output.graph, &mut output.draws);
        let id = PassId(place.pass as u32);
        if is_bare {
            // Rounded up, so that an area that changes seldom changes the graph.
            attached.size = area.map(|side| side.next_power_of_two().min(planner.settings.limits.image_size));
            graph.bare_sizes.push((id, attached.size));
        }
        if flags.contains(PassFlags::SECOND_QUEUE) {
            uses.iter_mut().for_each(|used| narrow_to_compute(&mut used.access));
            self.state.has_second_queue = true;
        }
        (place.first_use..).zip(&*uses).for_each(|(index, used)| put(&mut graph.uses, index, *used));
        let uses = place.first_use as u32..(place.first_use + uses.len()) as u32;
        let tag =
            opening.callers.put_pass(opening.is_open().then_some(place.pass), desc.tag, uses.clone(), id);
        put(
            &mut graph.passes,
            place.pass,
            graph::Pass { kind: desc.kind, keep: desc.keep, merges: true, flags, uses },
        );
        let color = |number: usize| match attached.may_have_integers {
            true => clear_bits(desc, graph, id, number),
            false => desc.clear_colors.get(number).copied().unwrap_or_default(),
        };
        if attached.colors > 1 {
            draws.more_clears.extend((1..attached.colors).map(|number| (id, color(number))));
        }
        let [item, layer] =
            if opening.is_open() { [place.pass; 2] } else { [draws.items.len(), draws.layers.len()] };
        let (size, name, items) = (attached.size, draw::name(&[desc.name]), item as u32..item as u32 + 1);
        let area = PixelRect::new(0, 0, area[0], area[1]);
        let clear = Clear { color: color(0), depth, stencil };
        put(&mut draws.passes, place.pass, PassDraws { name, area, size, clear, items });
        let viewport = Viewport { x: 0.0, y: 0.0, width: area.width as f32, height: area.height as f32 };
        put(&mut draws.items, item, Item::Host { tag, layer: layer as u32 });
        put(&mut draws.layers, layer, Layer::whole(viewport, area, size, attached.format));
        opening.add_pass(desc, &name, !is_bare && attached.colors <= 1);
        Ok(Pass { id, graph: store.declared.graph })
    }
}

/// The flags and the area of a pass that asks for more than most. Its area is `usual` by default, and at most `room`.
#[cold]
fn rare_options(desc: &PassDesc<'_>, usual: [u32; 2], room: [u32; 2]) -> Result<(PassFlags, [u32; 2])> {
    let mut flags = PassFlags::empty();
    flags.set(PassFlags::HAS_AREA, desc.area.is_some());
    flags.set(PassFlags::MULTIVIEW, desc.multiview);
    flags.set(PassFlags::SECONDARIES, desc.secondaries);
    if desc.kind != PassKind::Graphics {
        ensure!(
            flags.is_empty(),
            InvalidArgument,
            "only a graphics pass has an area, views or secondary command buffers"
        );
        return Ok((PassFlags::SECOND_QUEUE, [0; 2]));
    }
    ensure!(desc.queue == Queue::First, InvalidArgument, "a graphics pass cannot run on the second queue");
    let area = desc.area.unwrap_or(usual);
    let fits = (0..2).all(|axis| (1..=room[axis]).contains(&area[axis]));
    ensure!(fits, InvalidArgument, "its area {area:?} is empty, or not within {room:?}");
    Ok((flags, area))
}

/// The clear value of a pass's colour attachment, as the bits that Vulkan takes.
#[cold]
fn clear_bits(desc: &PassDesc<'_>, graph: &Graph, pass: PassId, number: usize) -> [f32; 4] {
    let given = desc.clear_colors.get(number).copied().unwrap_or_default();
    let used = graph.uses_of(pass).iter().filter(|used| matches!(used.access, Access::Color(_))).nth(number);
    let format = used.and_then(|used| match graph.resources[used.resource.index()].desc {
        ResourceDesc::Image(image) => Some(used.view.format.unwrap_or(image.format)),
        ResourceDesc::Buffer { .. } => None,
    });
    match format.filter(|format| format.is_integer()) {
        Some(format) => {
            desc.clear_integers.get(number).copied().unwrap_or(format.clear_bits(given)).map(f32::from_bits)
        }
        None => given,
    }
}

/// A use may name more shaders than its pass has, but a barrier on a queue without graphics may not.
fn narrow_to_compute(access: &mut Access) {
    use Access::*;
    if let Sampled(stages)
    | StorageRead(stages)
    | StorageWrite(stages)
    | StorageReadWrite(stages)
    | Uniform(stages) = access
        && stages.intersects(Stages::COMPUTE_SHADER | Stages::ALL_COMMANDS)
    {
        *stages = Stages::COMPUTE_SHADER;
    }
}

/// What a pass's attachments make of its layer; it is empty if there are none.
#[derive(Default)]
struct Attached {
    size: [u32; 2],
    format: LayerFormat,
    colors: usize,
    may_have_integers: bool,
}

impl Attached {
    fn add(&mut self, used: &graph::Use, desc: &ResourceDesc) {
        let ResourceDesc::Image(image) = desc else { return };
        match used.access {
            Access::Color(_) => {
                let format = used.view.format.unwrap_or(image.format);
                if self.colors == 0 {
                    self.format.color = format;
                }
                self.may_have_integers |= format.is_rare();
                (self.colors, self.format.samples) = (self.colors + 1, image.samples);
            }
            Access::Depth(_) | Access::DepthRead | Access::DepthSampled(_) => {
                (self.format.depth, self.format.samples) = (Some(image.format), image.samples)
            }
            Access::Resolve(_) | Access::DepthResolve(_) | Access::Input => {}
            _ => return,
        }
        self.size = image.size_at(used.range.mip);
    }
}
