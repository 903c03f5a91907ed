//! The chains and layers that an inline frame has open, and the graphs that switch between them.

use arrayvec::ArrayVec;

use super::layers::{HostLayer, OpenImages};
use super::overflow::OpenChain;
use crate::backend::{Commands, Job, Stop, walk_external};
use crate::chain::{
    ChainId, Entering, LayerImage, LayerSpan, Leaving, MAX_SIDE_LAYERS, Output, Planner, ROOT, Services,
    Start, Surface, Tree,
};
use crate::context::engine::Engine;
use crate::context::target::Imported;
use crate::draw::name;
use crate::error::Result;
use crate::geometry::{PixelRect, Sides};
use crate::graph::Usage;
use crate::layer::Layer;
use crate::space::Area;

/// All are stacks. The first two start with the target.
#[derive(Debug, Default)]
pub(in crate::context) struct InlineState {
    /// Every open chain that has a record.
    chains: Vec<OpenChain>,
    /// The last is the one whose pass is open. A chain that needs no layer has none here. One whose end has failed
    /// leaves its own open, so that the host's draws are still valid, until a later chain's end succeeds.
    layers: Vec<HostLayer>,
    /// The side layers that are drawn, each with the open chain that will read it.
    sides: Vec<(ChainId, HostLayer)>,
}

type SideImages = ArrayVec<(ChainId, LayerImage), { MAX_SIDE_LAYERS as usize }>;

/// The layer of a chain, unless it has none or only a sink.
fn layer_of(layers: &[HostLayer], id: ChainId) -> Option<&HostLayer> {
    layers.iter().rfind(|layer| layer.chain == id).filter(|layer| !layer.is_sink)
}

/// Settles the form of a closed chain, which may be drawn into its parent's overflow too.
#[inline(always)]
fn choose_form(
    planner: &Planner,
    tree: &mut Tree,
    (id, parent): (ChainId, &OpenChain),
    services: &Services<'_>,
) -> Result<()> {
    planner.choose_form(tree, id, !parent.span.stored.contains(tree.drawn(id)), services)
}

impl InlineState {
    /// The layer whose pass is open.
    pub(super) fn innermost(&self) -> &HostLayer {
        self.layers.last().expect("the target is open throughout an inline frame")
    }

    /// Begins the target's pass.
    pub(super) fn begin(&mut self, engine: &mut Engine, target: Imported, start: Start) -> Result<()> {
        let (screen, area) = (engine.tree.screen(), Area::of_size(target.size));
        let span = LayerSpan::of_target(screen.area);
        let root = HostLayer {
            chain: ROOT,
            images: OpenImages::of_target(target),
            area,
            layer: screen.root_layer(),
            is_sink: false,
        };
        let surface = root.import(&mut engine.output).surface;
        engine.output.begin_pass(&surface, area, &start, &name(&["target"]));
        self.switch(engine)?;
        self.chains.push(OpenChain::new(ROOT, span));
        self.layers.push(root);
        Ok(())
    }

    /// Ends the open pass, if there is one, and records the graph, whose last pass takes its place. On an error
    /// nothing is recorded.
    fn switch(&mut self, engine: &mut Engine) -> Result<()> {
        let plan = engine.prepare(None)?;
        if !self.layers.is_empty() {
            engine.store.backend.end_render_pass();
        }
        engine.walk(&plan, Stop::InLastPass, &mut |_, _| {});
        engine.output.next_graph(Some(&plan));
        self.end_graph(engine, true);
        Ok(())
    }

    /// Drops a graph that has failed.
    pub(super) fn discard_graph(&mut self, engine: &mut Engine) {
        engine.output.next_graph(None);
        self.end_graph(engine, false);
    }

    /// A graph touches the overflows of the innermost chain and of its parent.
    #[inline(always)]
    fn end_graph(&mut self, engine: &mut Engine, recorded: bool) {
        engine.store.end_inline_graph(recorded);
        engine.planner.end_inline_graph(recorded);
        self.chains.iter_mut().rev().take(2).for_each(|chain| chain.end_graph(engine, recorded));
    }

    /// The innermost open chain, which is not the target, and its parent; and the layers.
    fn split(&mut self) -> (&mut OpenChain, &mut OpenChain, &[HostLayer]) {
        let [.., parent, own] = &mut self.chains[..] else { unreachable!("a chain is open") };
        (own, parent, &self.layers)
    }

    /// The index of the innermost layer that belongs to a chain around the innermost one.
    fn outer_layer(&self) -> usize {
        let around = &self.chains[..self.chains.len() - 1];
        let is_around = |layer: &HostLayer| around.iter().rev().any(|open| open.id == layer.chain);
        let own = self.chains[around.len()].id;
        self.layers.iter().rposition(|layer| layer.chain < own && is_around(layer)).unwrap_or(0)
    }

    /// Notes that a chain is open. Until it is entered, nothing inside it can be seen.
    pub(super) fn open(&mut self, id: ChainId) {
        self.chains.push(OpenChain::new(id, LayerSpan::NONE));
    }

    /// Takes the innermost chain off the stack. It is large, and so is not moved.
    fn close(&mut self, engine: &mut Engine) {
        self.split().0.release(engine);
        self.chains.truncate(self.chains.len() - 1);
    }

    /// Lays out the chain that has just been opened, and switches to its layer if it has one.
    pub(super) fn enter(&mut self, engine: &mut Engine, spill: Sides, captures: bool) -> Result<()> {
        let (own, parent, _) = self.split();
        own.outside = match engine.tree.is_side_layer(own.id) {
            true => Planner::wanted_of_side_layer(&engine.tree, own.id, !parent.span.stored.is_empty()),
            false => engine.planner.wanted_inside(&engine.tree, parent.id, &mut parent.span, parent.outside),
        };
        let (id, outside) = (own.id, own.outside);
        let span = engine.with_planner(|planner, tree, services| {
            planner.open_inline(tree, id, outside, spill, services)
        })?;
        let tree = &engine.tree;
        let needs_sink =
            tree.is_in_place(id) || (captures && tree.format(id) != self.innermost().layer.format);
        if needs_sink || !span.stored.is_empty() {
            self.push_layer(engine, id, span.stored)
                .map_err(|error| Planner::fail(&mut engine.tree, id, &error))?;
        }
        self.split().0.span = span;
        Ok(())
    }

    /// Switches to a layer for the pixels `stored`, or to a sink if there are none.
    fn push_layer(&mut self, engine: &mut Engine, id: ChainId, stored: Area) -> Result<()> {
        let (tree, is_sink) = (&engine.tree, stored.is_empty());
        let (size, used, zero) = match tree.is_in_place(id) {
            true => (tree.screen().size, tree.screen().size, [0; 2]),
            // Filtering may touch one more texel, with a weight of next to nothing.
            false => {
                let ([width, height], [left, top]) = (stored.size(), stored.min);
                ([width, height], [width + 1, height + 1], [-left, -top])
            }
        };
        let (format, depth) =
            (tree.format(id), if tree.reads_depth(id) { Usage::SAMPLED } else { Usage::empty() });
        let images = OpenImages::acquire(engine, size, format, [Usage::empty(), depth], zero)?;
        let image_size = images.size;
        let layer = match is_sink {
            true => Layer { scissor: PixelRect::default(), image_size, format, ..self.innermost().layer },
            false => engine.planner.host_layer(&engine.tree, id, stored, zero, image_size),
        };
        self.layers.push(HostLayer { chain: id, images, area: Area::of_size(used), layer, is_sink });

        let (own, parent, layers) = self.split();
        let waits = is_sink || (!engine.tree.sides(id).is_empty() && engine.tree.backdrop_waits(id));
        own.awaits_backdrop = waits && !is_sink;
        let behind = match if waits { Area::EMPTY } else { engine.tree.backdrop_read(id) } {
            read if read.is_empty() => Ok(None),
            read => parent.gather(engine, layer_of(layers, parent.id), read),
        };
        let entered = behind.and_then(|behind| {
            let image = (self.innermost().import(&mut engine.output), self.innermost().area);
            let entering = Entering { behind, waits, ..Entering::default() };
            engine.with_planner(|planner, tree, services| {
                planner.enter_layer(tree, id, image, entering, services)
            })?;
            self.switch(engine)
        });
        if entered.is_err() {
            self.layers.pop().inspect(|unused| unused.images.release(engine));
        }
        entered
    }

    /// Brings the side layers of a chain into the graph.
    #[inline]
    fn import_sides(&self, id: ChainId, output: &mut Output, images: &mut SideImages) {
        let own = self.sides.iter().rev().take_while(|(reader, _)| *reader == id);
        own.for_each(|(_, side)| images.push((side.chain, side.import(output))));
    }

    /// Draws the backdrop of the innermost chain, which has waited for side layers.
    #[cold]
    fn draw_backdrop(&mut self, engine: &mut Engine) -> Result<()> {
        let (own, parent, layers) = self.split();
        let (id, mut sides) = (own.id, SideImages::new());
        own.awaits_backdrop = false;
        // After an error the open pass may be another chain's.
        let Some(host) = layers.last().filter(|layer| layer.chain == id) else { return Ok(()) };
        let behind = parent.gather(engine, layer_of(layers, parent.id), engine.tree.backdrop_read(id))?;
        let image = (host.import(&mut engine.output), host.area);
        self.import_sides(id, &mut engine.output, &mut sides);
        let entering = Entering { behind, sides: &sides, waits: false, resumes: true };
        engine.with_planner(|planner, tree, services| {
            planner.enter_layer(tree, id, image, entering, services)
        })?;
        self.switch(engine)
    }

    /// Goes back from the chain or side layer that has just been closed to the layer around it.
    pub(super) fn leave(&mut self, engine: &mut Engine, commands: Commands) -> Result<()> {
        match engine.tree.is_side_layer(self.split().0.id) {
            true => self.leave_side_layer(engine),
            false => self.leave_chain(engine, commands),
        }
    }

    /// Its image stays until its chain has run.
    #[cold]
    fn leave_side_layer(&mut self, engine: &mut Engine) -> Result<()> {
        let id = self.split().0.id;
        let mut left = self.lay_out_again(engine);
        let outer = self.outer_layer();
        if outer + 1 < self.layers.len() {
            left = left.and(self.resume(engine, outer, Area::EMPTY));
        }
        self.close(engine);
        Planner::close_side_layer(&mut engine.tree, id, left.is_ok());
        left?;
        match self.chains.last() {
            Some(&OpenChain { id, outside, awaits_backdrop: true, .. })
                if !engine.tree.backdrop_waits(id) =>
            {
                engine.with_planner(|planner, tree, services| {
                    planner.settle_sides(tree, id, outside, services.images)
                })?;
                self.draw_backdrop(engine)
            }
            _ => Ok(()),
        }
    }

    /// Runs the chain, and composites it.
    fn leave_chain(&mut self, engine: &mut Engine, commands: Commands) -> Result<()> {
        let (id, mut laid_out) = (self.split().0.id, self.lay_out_again(engine));
        if self.split().0.awaits_backdrop && laid_out.is_ok() {
            // That chooses a form for the backdrop alone, so the chain's is chosen again.
            let drawn = self.draw_backdrop(engine).inspect_err(|_| self.discard_graph(engine));
            let parent = self.split().1;
            laid_out = drawn.and_then(|()| {
                engine.with_planner(|planner, tree, services| {
                    choose_form(planner, tree, (id, parent), services)
                })
            });
        }
        let (drawn, outer) =
            (if laid_out.is_ok() { engine.tree.drawn(id) } else { Area::EMPTY }, self.outer_layer());
        let composited = match outer + 1 < self.layers.len() {
            false if drawn.is_empty() => Ok(()),
            false if engine.tree.is_one_draw(id) && self.split().1.span.stored.contains(drawn) => {
                self.draw_in_open_pass(engine, commands)
            }
            _ => self.resume(engine, outer, drawn).or_else(|error| {
                self.discard_graph(engine);
                // If this fails too the old pass stays open, so that the host's draws are still valid.
                self.resume(engine, outer, Area::EMPTY).and(Err(error))
            }),
        };
        self.close(engine);
        while let Some((_, side)) = self.sides.pop_if(|(reader, _)| *reader == id) {
            side.images.release(engine);
        }
        laid_out.and(composited)
    }

    /// Settles the layout and the form of the chain that has just been closed, now that all inside it is known.
    fn lay_out_again(&mut self, engine: &mut Engine) -> Result<()> {
        let (own, parent, _) = self.split();
        let (id, stored, outside) = (own.id, own.span.stored, own.outside);
        engine.with_planner(|planner, tree, services| {
            planner.close_inline(tree, id, outside, services.images)?;
            let need = tree.layer_need(id);
            if !stored.contains(need) && !need.is_empty() {
                // Depth is only in the layer, which for that reason was made for all that can matter. So was a side layer.
                let is_in_layer = (tree.reads_depth(id) || tree.is_side_layer(id)) && !stored.is_empty();
                let held = if is_in_layer {
                    stored
                } else {
                    planner.settings.cap(need.union(own.held()), tree.screen().size)
                };
                if !held.contains(need) {
                    planner.limit_layer(tree, id, outside, Some(held));
                }
            }
            choose_form(planner, tree, (id, parent), services)
        })
    }

    /// Closes the innermost chain's layer, and resumes the pass of the [outer one](Self::outer_layer). If any of the chain
    /// is `drawn`, its effects run first.
    fn resume(&mut self, engine: &mut Engine, outer: usize, drawn: Area) -> Result<()> {
        let (kept, is_drawn, mut sides) = (outer + 1, !drawn.is_empty(), SideImages::new());
        if is_drawn && !self.sides.is_empty() {
            let id = self.split().0.id;
            self.import_sides(id, &mut engine.output, &mut sides);
        }
        let (own, parent, layers) = self.split();
        let (id, outer) = (own.id, &layers[outer]);
        let (reader, mut leaving) = (parent.id, Leaving { sides: &sides, ..Leaving::default() });
        if is_drawn {
            leaving.layer = own.gather(engine, layer_of(layers, id), engine.tree.layer_need(id))?;
            if engine.tree.blend_reads_parent(id) {
                leaving.behind = parent.gather(engine, layer_of(layers, parent.id), drawn)?;
            }
            if !parent.span.stored.contains(drawn) {
                leaving.overflow = Some(parent.widened(engine, drawn)?);
            }
            leaving.into_parent = outer.chain == parent.id && !drawn.intersect(parent.span.stored).is_empty();
        }
        let resumed = (outer.chain, outer.import(&mut engine.output), outer.area);
        engine.with_planner(|planner, tree, services| {
            planner.leave_layer(tree, id, &leaving, resumed, services)
        })?;
        self.switch(engine)?;
        if engine.tree.is_side_layer(id)
            && let Some(at) = self.layers.iter().rposition(|layer| layer.chain == id && !layer.is_sink)
        {
            self.sides.push((reader, self.layers.remove(at)));
        }
        self.layers[kept..].iter().for_each(|layer| layer.images.release(engine));
        self.layers.truncate(kept);
        Ok(())
    }

    /// Draws the innermost chain, which is one quad from an image, without leaving the open pass.
    fn draw_in_open_pass(&mut self, engine: &mut Engine, commands: Commands) -> Result<()> {
        let (own, parent, _) = self.split();
        let ((id, parent), HostLayer { chain, images, area, .. }) = ((own.id, parent.id), self.innermost());
        let image = LayerImage { surface: Surface::bare(images.size, images.format), zero: images.zero };
        let leaving = Leaving { into_parent: *chain == parent, ..Leaving::default() };
        engine.with_planner(|planner, tree, services| {
            planner.leave_layer(tree, id, &leaving, (*chain, image, *area), services)
        })?;
        let plan = engine.prepare(None)?;
        let job = Job { plan: &plan, draws: &engine.output.draws };
        walk_external(&mut *engine.store.backend, job, commands, &mut |_, _| {});
        engine.output.next_graph(None);
        Ok(())
    }

    /// Gives back the images of all that is open.
    pub fn release_all(&mut self, engine: &mut Engine) {
        self.layers.drain(..).for_each(|layer| layer.images.release(engine));
        self.sides.drain(..).for_each(|(_, side)| side.images.release(engine));
        self.chains.drain(..).for_each(|chain| chain.release(engine));
    }
}
