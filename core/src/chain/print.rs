//! A *print* is a twin's quad, kept for the rest of the frame. The next twin copies its pipelines and uniforms,
//! and works out only the values that can differ.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::node::NodeId;
use super::output::Output;
use super::quad::{Coats, Spot};
use super::recipe::Parts;
use super::uniforms::{Uniforms, reciprocal};
use super::{Scheduler, Tree};
use crate::draw::Pipeline;
use crate::effect::resolved::Feed;
use crate::shader::{MAX_TEXTURES, Program, Value};

/// Past this many in a frame, twins' quads are worked out as any other.
const MAX_PRINTS: usize = 1024;

/// A run of floats that differs from twin to twin.
#[derive(Clone, Copy, Debug)]
enum Change {
    /// A point that moves with a slot: the quad's for 0, and otherwise that of the texture before this number.
    Point(u8),
    Opacity,
    /// A uniform of the chain's effect with this number.
    Feed(u8, Feed),
    Other(Value),
}

/// Where a slot was, on a surface of what size.
#[derive(Clone, Copy, Debug)]
struct Anchor {
    size: [u32; 2],
    offset: [i32; 2],
    /// What a texel is in the coordinates of the points that move with it.
    texel: [f32; 2],
}

impl Anchor {
    fn new(size: [u32; 2], offset: [i32; 2], span: f64) -> Self {
        Self { size, offset, texel: reciprocal(size).map(|texel| (span * texel) as f32) }
    }

    fn distance_to(&self, offset: [i32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| (offset[axis] - self.offset[axis]) as f32 * self.texel[axis])
    }
}

#[derive(Debug)]
struct Print {
    /// The node that it was taken from.
    node: NodeId,
    parts: Parts,
    pipelines: ArrayVec<Pipeline, 2>,
    /// Its pipelines' indices hold only in the graph with this number.
    graph: u32,
    coats: Coats,
    /// The quad's, and then each texture's.
    anchors: ArrayVec<Anchor, { 1 + MAX_TEXTURES }>,
    floats: Range<usize>,
    changes: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Prints {
    prints: Vec<Print>,
    floats: Vec<f32>,
    /// Each with its place among its print's floats.
    changes: Vec<(u32, Change)>,
    /// How many more may be taken.
    pub room: usize,
}

impl Prints {
    pub fn clear(&mut self) {
        self.prints.clear();
        self.floats.clear();
        self.changes.clear();
        self.room = MAX_PRINTS;
    }

    fn note_changes(&mut self, tree: &Tree, id: NodeId, parts: &Parts, program: &Program) {
        let uses = &tree.chain(tree.node(id).chain).effects;
        let mut at = 0u32;
        for values in [&program.vertex_values, &program.fragment_values] {
            for &value in values {
                let mut note = |offset: u32, change: Change| self.changes.push((at + offset, change));
                match value {
                    Value::Quad => note(0, Change::Point(0)),
                    Value::QuadToTexture { texture } => note(4, Change::Point(texture + 1)),
                    Value::Window { texture } => {
                        [0, 2].into_iter().for_each(|corner| note(corner, Change::Point(texture + 1)));
                    }
                    Value::TapToTexture { .. } | Value::TextureSize { .. } | Value::Edge { .. } => {}
                    Value::Opacity => note(0, Change::Opacity),
                    Value::Uniform { step, index } => {
                        let (effect, stage) = parts.stage(tree, step, 0);
                        let feed = stage.feeds[usize::from(index)];
                        if uses.contains(&effect) {
                            note(0, Change::Feed((effect - uses.start) as u8, feed));
                        } else if !matches!(feed, Feed::Parameter(_)) {
                            note(0, Change::Other(value));
                        }
                    }
                    _ => note(0, Change::Other(value)),
                }
                at += value.len(|step| &parts.stage(tree, step, 0).1.shader);
            }
            at = at.next_multiple_of(4);
        }
    }
}

impl Scheduler<'_> {
    /// Keeps what has just been drawn of a twin's node.
    pub(super) fn take_print(&mut self, id: NodeId, spot: Spot, parts: Parts, coats: Coats, uniforms: usize) {
        if self.tree.prints.room == 0 {
            return;
        }
        let mut prints = std::mem::take(&mut self.tree.prints);
        if prints.prints.capacity() == 0 {
            // Room for the kinds that a moving crowd runs through, so that a later frame need not allocate.
            prints.prints.reserve(64);
            prints.floats.reserve(4096);
            prints.changes.reserve(1024);
        }
        let (tree, Output { draws, surfaces, graphs, .. }) = (&mut *self.tree, &*self.output);
        let pipelines = coats.pipelines.iter().map(|&index| draws.pipelines[index as usize].clone());
        let pipelines: ArrayVec<_, 2> = pipelines.collect();
        let slots = parts.textures.iter().map(|read| tree.node(read.node).slot);
        let textures = slots.map(|slot| Anchor::new(surfaces[slot.surface as usize].size, slot.offset, 1.0));
        let anchors = std::iter::once(Anchor::new(spot.size, spot.place.min, 2.0)).chain(textures).collect();

        let (floats, changes) = (prints.floats.len(), prints.changes.len());
        prints.floats.extend_from_slice(&draws.uniforms[uniforms..]);
        prints.note_changes(tree, id, &parts, &pipelines[0].program);
        let (floats, changes) = (floats..prints.floats.len(), changes..prints.changes.len());
        let original = tree.node(id).original;
        tree.nodes[original as usize].print = Some(prints.prints.len() as u32);
        prints.prints.push(Print {
            node: id,
            parts,
            pipelines,
            graph: *graphs,
            coats,
            anchors,
            floats,
            changes,
        });
        tree.prints = Prints { room: prints.room - 1, ..prints };
    }

    /// Draws a twin's node from a print, and says whether there was one for surfaces of these sizes.
    pub(super) fn stamp(&mut self, id: NodeId, spot: Spot) -> bool {
        let (tree, output) = (&*self.tree, &mut *self.output);
        let (node, prints) = (tree.node(id), &tree.prints);
        let Some(print) = tree.node(node.original).print.map(|index| &prints.prints[index as usize]) else {
            return false;
        };
        let (later, textures) = (id.wrapping_sub(print.node), output.draws.textures.len());
        if print.anchors[0].size != spot.size {
            return false;
        }
        let mut moves = [[0.0; 2]; 1 + MAX_TEXTURES];
        moves[0] = print.anchors[0].distance_to(spot.place.min);
        for ((read, anchor), moved) in
            print.parts.textures.iter().zip(&print.anchors[1..]).zip(&mut moves[1..])
        {
            let slot = tree.node(read.node.wrapping_add(later)).slot;
            if output.surfaces[slot.surface as usize].size != anchor.size {
                output.draws.textures.truncate(textures);
                return false;
            }
            *moved = anchor.distance_to(slot.offset);
            output.sample(slot.surface, read);
        }

        let (chain, uniforms) = (tree.chain(node.chain), output.draws.uniforms.len());
        if print.graph == output.graphs {
            output.add_quads(&print.coats, chain, spot, textures);
        } else {
            let pipelines = print.pipelines.iter().map(|pipeline| output.add_pipeline(pipeline)).collect();
            output.add_quads(&Coats { pipelines, strays: print.coats.strays }, chain, spot, textures);
        }

        let Output { draws, surfaces, .. } = output;
        draws.uniforms.extend_from_slice(&prints.floats[print.floats.clone()]);
        let floats = &mut draws.uniforms[uniforms..];
        for &(at, change) in &prints.changes[print.changes.clone()] {
            let out = &mut floats[at as usize..];
            match change {
                Change::Point(slot) => {
                    let ([x, y], out) = (moves[usize::from(slot)], &mut out[..2]);
                    (out[0], out[1]) = (out[0] + x, out[1] + y);
                }
                Change::Opacity => out[0] = chain.opacity,
                Change::Feed(effect, feed) => {
                    tree.feed(feed, tree.values_of(chain.effects.start + u32::from(effect)), node, out);
                }
                Change::Other(value) => {
                    Uniforms { tree, parts: &print.parts, later, surfaces, node, spot }.value(value, out);
                }
            }
        }
        true
    }
}
