//! Declares random graphs in which every result is a function of what its pass reads.

use fastrand::Rng;
use ppgraph::Access::*;
use ppgraph::{
    Access, Buffer, ChainDesc, Format, GraphFrame, ImageDesc, Load, Pass, PassDesc, PassKind, Picture, Queue,
    Rect, Resource, Stages, State, Target, Usage, Use, View,
};
use ppgraph_deferred::Gpu;

/// The side of the largest image. A buffer holds as many bytes as it does.
pub const SIDE: u32 = 16;
pub const BYTES: u64 = (SIDE * SIDE * 4) as u64;
/// The most results that a graph reads back.
pub const RESULTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Color,
    Depth,
    Buffer,
}

/// A buffer, or one level of one layer of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    resource: Resource,
    level: (u8, u16),
    pub kind: Kind,
    pub side: u32,
    pub samples: u8,
    /// It is all of its image.
    whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Draw,
    Dispatch,
    /// Fills a buffer with indices, and the arguments that draw them.
    Arguments,
    /// From each of the first uses to the last.
    Copy,
}

/// A pass, whose tag is its index among the jobs.
pub struct Job {
    pub pass: Pass,
    pub action: Action,
    pub uses: Vec<Use>,
    /// One for each use.
    pub cells: Vec<Cell>,
}

struct Generator<'a, 'b> {
    graph: &'a mut GraphFrame<'b>,
    rng: Rng,
    blank: Vec<Cell>,
    written: Vec<Cell>,
    /// Of the pass that is being made.
    uses: Vec<(Cell, Access)>,
    jobs: Vec<Job>,
}

fn cell(resource: Resource, kind: Kind, side: u32, samples: u8) -> Cell {
    Cell { resource, level: (0, 0), kind, side, samples, whole: true }
}

impl Generator<'_, '_> {
    fn fresh(&mut self, kind: Kind, side: u32, samples: u8) -> Cell {
        if let Some(index) =
            self.blank.iter().position(|it| (it.kind, it.side, it.samples) == (kind, side, samples))
        {
            return self.blank.remove(index);
        }
        let format = if kind == Kind::Depth { Format::Depth32Float } else { Format::Rgba8Unorm };
        let desc = ImageDesc { samples, ..ImageDesc::new(side, side, format) };
        match kind {
            Kind::Buffer => cell(self.graph.add_buffer("buffer", BYTES).unwrap(), kind, SIDE, 1),
            Kind::Color if samples == 1 && self.rng.u32(..4) == 0 => {
                let image = self
                    .graph
                    .add_image("array", ImageDesc { width: SIDE, height: SIDE, mips: 2, layers: 2, ..desc })
                    .unwrap();
                let part =
                    |level: (u8, u16)| Cell { level, whole: false, ..cell(image, kind, SIDE >> level.0, 1) };
                self.blank.extend([(0, 1), (1, 0), (1, 1), (0, 0)].map(part));
                self.fresh(kind, side, samples)
            }
            _ => cell(self.graph.add_image("image", desc).unwrap(), kind, side, samples),
        }
    }

    /// Something written that the pass does not use yet; mostly something recent.
    fn old(&mut self, fits: impl Fn(&Cell) -> bool) -> Option<Cell> {
        let free = |cell: &&Cell| fits(cell) && self.uses.iter().all(|(used, _)| used != *cell);
        let recent: Vec<_> =
            self.written.iter().rev().filter(free).take(self.rng.usize(1..6)).copied().collect();
        self.rng.choice(recent)
    }

    /// Something to write, and whether it has contents.
    fn output(&mut self, kind: Kind, side: u32, samples: u8) -> (Cell, bool) {
        let old = self
            .old(|it| (it.kind, it.side, it.samples) == (kind, side, samples))
            .filter(|_| self.rng.bool());
        old.map_or_else(|| (self.fresh(kind, side, samples), false), |old| (old, true))
    }

    fn side(&mut self) -> u32 {
        SIDE >> u32::from(self.rng.u32(..4) == 0)
    }

    fn read_one(&mut self, stages: Stages) {
        let Some(cell) = self.old(|cell| cell.samples == 1) else { return };
        let access = match (cell.kind, self.rng.bool()) {
            (Kind::Buffer, true) => Uniform(stages),
            (Kind::Buffer, false) => StorageRead(stages),
            (Kind::Color, true) if stages == Stages::COMPUTE_SHADER => StorageRead(stages),
            _ => Sampled(stages),
        };
        self.uses.push((cell, access));
    }

    fn finish(&mut self, action: Action) {
        let (cells, uses): (Vec<_>, Vec<_>) = self
            .uses
            .drain(..)
            .map(|(cell, access)| {
                // A history is made with no flags, so it has no such views.
                let reads_srgb = matches!(access, Sampled(_))
                    && cell.kind == Kind::Color
                    && !cell.whole
                    && self.rng.bool();
                let format = reads_srgb.then_some(Format::Rgba8Srgb);
                (cell, Use { format, ..cell.resource.level(cell.level.0, cell.level.1, access) })
            })
            .unzip();
        let kind = match action {
            Action::Draw => PassKind::Graphics,
            Action::Dispatch => PassKind::Compute,
            Action::Arguments | Action::Copy => PassKind::Transfer,
        };
        let clear_colors = &[[self.rng.f32(); 4], [self.rng.f32(); 4]];
        let desc = PassDesc {
            clear_colors,
            clear_depth: (0.6, 0),
            queue: if kind != PassKind::Graphics && self.rng.bool() { Queue::Second } else { Queue::First },
            ..PassDesc::new("pass", kind, self.jobs.len() as u64, &uses)
        };
        let pass = self.graph.add_pass(&desc).unwrap();
        self.written.retain(|cell| !cells.contains(cell));
        self.written.extend(&cells);
        self.jobs.push(Job { pass, action, uses, cells });
    }

    fn draw(&mut self) {
        let (side, style) = (self.side(), self.rng.u32(..8));
        let (samples, has_depth) = (if style == 0 { 4 } else { 1 }, matches!(style, 1 | 2));
        if style == 3 {
            let arguments = cell(self.graph.add_buffer("arguments", BYTES).unwrap(), Kind::Buffer, SIDE, 1);
            self.uses.push((arguments, TransferWrite));
            self.finish(Action::Arguments);
            // Nothing else may change it.
            self.written.pop();
            self.uses.extend([Indirect, Index, Vertex].map(|access| (arguments, access)));
        }
        match self
            .old(|it| it.kind != Kind::Buffer && (it.side, it.samples) == (side, 1))
            .filter(|_| style >= 6)
        {
            Some(input) => self.uses.push((input, Input)),
            None => self.read_one(Stages::FRAGMENT_SHADER),
        }
        for _ in 0..if style == 4 { 2 } else { 1 } {
            let (color, has_contents) = self.output(Kind::Color, side, samples);
            // Two attachments must blend alike, for want of a device feature.
            let keeps = has_contents && style != 4 && self.rng.u32(..4) > 0;
            let load = match (keeps, has_depth || self.rng.bool()) {
                (true, _) => Load::Keep,
                (false, true) => Load::Clear,
                (false, false) => Load::Discard,
            };
            self.uses.push((color, Color(load)));
        }
        if samples > 1 {
            // Debian's lavapipe resolves to the first level and layer, whichever the view has.
            let plain = self.old(|it| it.whole && (it.kind, it.side, it.samples) == (Kind::Color, side, 1));
            let desc = ImageDesc::new(side, side, Format::Rgba8Unorm);
            let resolved = plain.unwrap_or_else(|| {
                cell(self.graph.add_image("resolved", desc).unwrap(), Kind::Color, side, 1)
            });
            self.uses.push((resolved, Resolve(0)));
        }
        if has_depth {
            let (depth, has_contents) = self.output(Kind::Depth, side, 1);
            let old = if style == 1 { Depth(Load::Keep) } else { DepthRead };
            let old =
                if old == DepthRead && self.rng.bool() { DepthSampled(Stages::FRAGMENT_SHADER) } else { old };
            // Bindings are numbered by the uses, so one that may be sampled comes before any that is not.
            self.uses.insert(0, (depth, if has_contents { old } else { Depth(Load::Clear) }));
            if !matches!(self.uses[0].1, DepthSampled(_)) {
                self.uses.rotate_left(1);
            }
        }
        self.finish(Action::Draw);
        self.written.retain(|cell| {
            self.jobs.iter().all(|job| job.action != Action::Arguments || job.cells[0] != *cell)
        });
    }

    fn dispatch(&mut self) {
        let stages = Stages::COMPUTE_SHADER;
        self.read_one(stages);
        let (kind, side) = if self.rng.bool() { (Kind::Buffer, SIDE) } else { (Kind::Color, self.side()) };
        let (output, has_contents) = self.output(kind, side, 1);
        self.uses.push((output, if has_contents { StorageReadWrite(stages) } else { StorageWrite(stages) }));
        self.finish(Action::Dispatch);
    }

    fn copy(&mut self) {
        let Some(from) = self.old(|it| it.kind != Kind::Depth && (it.side, it.samples) == (SIDE, 1)) else {
            return;
        };
        self.uses.push((from, TransferRead));
        let (to, _) =
            self.output(if from.kind == Kind::Buffer { Kind::Color } else { Kind::Buffer }, SIDE, 1);
        self.uses.push((to, TransferWrite));
        self.finish(Action::Copy);
    }

    /// A chain from one image, inside a chain with a layer, over another image.
    fn tree(&mut self) {
        let plain = |it: &Cell| it.kind == Kind::Color && it.samples == 1 && it.whole;
        let Some(source) = self.old(plain) else { return };
        let Some(target) = self.old(|it| plain(it) && *it != source) else { return };
        let mut tree = self.graph.begin_tree(&Target::new(target.resource), &View::default(), &[]).unwrap();
        let bounds = Some(Rect { x: 2.0, y: 1.0, width: 8.0, height: 8.0 });
        tree.begin_chain(&ChainDesc { bounds, ..Default::default() }, 0.5).unwrap();
        tree.begin_chain(
            &ChainDesc { bounds, source: Some(Picture::new(source.resource.into())), ..Default::default() },
            1.0,
        )
        .unwrap();
        tree.end_chain().unwrap();
        tree.end_chain().unwrap();
        self.graph.end_tree().unwrap();
    }
}

/// `history` names the graph's history image, which its second frame reads.
pub fn declare(graph: &mut GraphFrame<'_>, seed: u64, history: &str, readback: Buffer) -> Vec<Job> {
    let usage = Usage::COLOR
        | Usage::INPUT
        | Usage::SAMPLED
        | Usage::STORAGE
        | Usage::TRANSFER_SOURCE
        | Usage::TRANSFER_DESTINATION;
    let history = graph.add_history(history, ImageDesc::new(SIDE, SIDE, Format::Rgba8Unorm), usage).unwrap();
    let readback =
        graph.import_buffer("readback", readback, State::TRANSFER_DESTINATION, Gpu::READBACK).unwrap();
    let image = |resource| cell(resource, Kind::Color, SIDE, 1);
    let (blank, written) = (vec![image(history.current)], history.previous.map(image).into_iter().collect());
    let mut generator =
        Generator { graph, rng: Rng::with_seed(seed), blank, written, uses: Vec::new(), jobs: Vec::new() };
    generator.dispatch();
    for _ in 0..generator.rng.u32(3..12) {
        match generator.rng.u32(..10) {
            0 | 1 => generator.dispatch(),
            2 => generator.copy(),
            3 => generator.tree(),
            _ => generator.draw(),
        }
    }
    for _ in 0..RESULTS {
        let result = generator.old(|it| it.kind != Kind::Depth && it.samples == 1);
        generator.uses.extend(result.map(|result| (result, TransferRead)));
    }
    generator.uses.push((cell(readback, Kind::Buffer, SIDE, 1), TransferWrite));
    generator.finish(Action::Copy);
    generator.jobs
}
