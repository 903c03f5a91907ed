//! Declares random graphs in which every result is a function of what its pass reads.

use ash::vk;
use fastrand::Rng;
use ppgraph::Access::*;
use ppgraph::{
    Access, Attachment, Buffer, ChainDesc, Format, GraphFrame, Image, ImageDesc, Layout, Load, Pass,
    PassDesc, PassKind, Picture, Queue, Rect, ResolveMode, Resource, ResourceOptions, Stages, State,
    Subresources, Target, Usage, Use, View, ViewKind,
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
    /// It is drawn to once, if at all, and from then on only sampled.
    Rare(Sampler),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampler {
    Flat,
    Integer,
    Array,
    Cube,
    CubeArray,
    Volume,
}

/// The host's own resources.
#[derive(Clone, Copy)]
pub struct Imports {
    pub readback: Buffer,
    /// It rests in [`RESTING`].
    pub compressed: Image,
}

pub const RESTING: State = State::new(Layout::ReadOnly, Stages::ALL_COMMANDS, ppgraph::Accesses::MEMORY_READ);

/// A buffer, or one level of an image: of one layer, unless it is rare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    resource: Resource,
    range: Subresources,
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
    /// Its render area, if that is not all of its attachments.
    pub area: Option<[u32; 2]>,
}

struct Generator<'a, 'b> {
    graph: &'a mut GraphFrame<'b>,
    rng: Rng,
    blank: Vec<Cell>,
    written: Vec<Cell>,
    /// Of the pass that is being made.
    uses: Vec<(Cell, Access)>,
    jobs: Vec<Job>,
    /// No cell is in both. Debian's validation layer misses what a secondary command buffer samples. If that is all that
    /// follows an input attachment's barrier, which changes no layout, it takes the next barrier for a hazard.
    inputs: Vec<Cell>,
    in_secondaries: Vec<Cell>,
}

fn cell(resource: Resource, kind: Kind, side: u32, samples: u8) -> Cell {
    Cell { resource, range: Subresources::FIRST, kind, side, samples, whole: true }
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
        let more_usage = match kind {
            Kind::Buffer => vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw(),
            _ => vk::ImageUsageFlags::TRANSFER_SRC.as_raw(),
        };
        let options = ResourceOptions {
            vulkan_usage: if self.rng.u32(..6) == 0 { more_usage } else { 0 },
            ..Default::default()
        };
        match kind {
            Kind::Buffer => {
                cell(self.graph.add_buffer_with("buffer", BYTES, options).unwrap(), kind, SIDE, 1)
            }
            Kind::Color if samples == 1 && self.rng.u32(..4) == 0 => {
                let image = self
                    .graph
                    .add_image("array", ImageDesc { width: SIDE, height: SIDE, mips: 2, layers: 2, ..desc })
                    .unwrap();
                let part = |(mip, layer)| Cell {
                    range: Subresources { mip, layer, ..Subresources::FIRST },
                    whole: false,
                    ..cell(image, kind, SIDE >> mip, 1)
                };
                self.blank.extend([(0, 1), (1, 0), (1, 1), (0, 0)].map(part));
                self.fresh(kind, side, samples)
            }
            _ => cell(self.graph.add_image_with("image", desc, options).unwrap(), kind, side, samples),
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
        let keeps_all = self.uses.iter().any(|(_, access)| *access == Color(Load::Keep))
            && self.uses.iter().all(|(_, access)| {
                !matches!(access, Color(Load::Clear | Load::Discard) | Depth(Load::Clear) | Resolve(_))
            });
        // No attachment is smaller than half the side.
        let area = (keeps_all && self.rng.bool()).then(|| [(); 2].map(|()| self.rng.u32(1..=SIDE / 2)));
        let is_array = |&(cell, access): &(Cell, Access)| {
            cell.kind == Kind::Rare(Sampler::Array) && matches!(access, Color(_))
        };
        let multiview = self.uses.iter().any(is_array) && self.rng.bool();
        let (cells, uses): (Vec<_>, Vec<_>) = self
            .uses
            .drain(..)
            .map(|(cell, access)| {
                // A history is made with no flags, so it has no such views.
                let is_srgb = matches!(access, Sampled(_) | Color(_))
                    && cell.kind == Kind::Color
                    && !cell.whole
                    && self.rng.bool();
                let format = is_srgb.then_some(Format::Rgba8Srgb);
                let kind = match (cell.kind, access) {
                    (Kind::Rare(Sampler::Cube), Sampled(_)) => ViewKind::Cube,
                    (Kind::Rare(Sampler::CubeArray), Sampled(_)) => ViewKind::CubeArray,
                    _ => ViewKind::Usual,
                };
                (cell, Use { format, kind, range: Some(cell.range), ..cell.resource.used(access) })
            })
            .unzip();
        let kind = match action {
            Action::Draw => PassKind::Graphics,
            Action::Dispatch => PassKind::Compute,
            Action::Arguments | Action::Copy => PassKind::Transfer,
        };
        let secondaries = kind == PassKind::Graphics
            && !cells.iter().any(|cell| self.inputs.contains(cell))
            && self.rng.u32(..5) == 0;
        for (&cell, used) in cells.iter().zip(&uses) {
            self.inputs.extend((used.access == Input).then_some(cell));
            self.in_secondaries.extend((secondaries && matches!(used.access, Sampled(_))).then_some(cell));
        }
        let clear_colors = &[[self.rng.f32(); 4], [self.rng.f32(); 4]];
        let desc = PassDesc {
            clear_colors,
            clear_integers: &[[self.rng.u32(..); 4]],
            clear_depth: (0.6, 0),
            area,
            multiview,
            secondaries,
            queue: if kind != PassKind::Graphics && self.rng.bool() { Queue::Second } else { Queue::First },
            ..PassDesc::new("pass", kind, self.jobs.len() as u64, &uses)
        };
        let pass = self.graph.add_pass(&desc).unwrap();
        self.written.retain(|cell| !cells.contains(cell));
        self.written.extend(&cells);
        self.jobs.push(Job { pass, action, uses, cells, area });
    }

    fn draw(&mut self) {
        let (side, style) = (self.side(), self.rng.u32(..8));
        let (samples, has_depth) = (if style == 0 { 4 } else { 1 }, matches!(style, 1 | 2 | 5));
        let resolves_depth = samples > 1 && self.rng.bool();
        if style == 3 {
            let arguments = cell(self.graph.add_buffer("arguments", BYTES).unwrap(), Kind::Buffer, SIDE, 1);
            self.uses.push((arguments, TransferWrite));
            self.finish(Action::Arguments);
            // Nothing else may change it.
            self.written.pop();
            self.uses.extend([Indirect, Index, Vertex].map(|access| (arguments, access)));
        }
        match self
            .old(|it| matches!(it.kind, Kind::Color | Kind::Depth) && (it.side, it.samples) == (side, 1))
            .filter(|input| style >= 6 && !self.in_secondaries.contains(input))
        {
            Some(input) => self.uses.push((input, Input)),
            None => self.read_one(Stages::FRAGMENT_SHADER),
        }
        for _ in 0..if style == 4 { 2 } else { 1 } {
            let (color, has_contents) = self.output(Kind::Color, side, samples);
            // Two attachments must blend alike, for want of a device feature.
            let keeps = has_contents && style != 4 && self.rng.u32(..4) > 0;
            let load = match (keeps, has_depth || resolves_depth || self.rng.bool()) {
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
        if resolves_depth {
            let [drawn, resolved] = [samples, 1].map(|samples| self.fresh(Kind::Depth, side, samples));
            self.uses
                .extend([(drawn, Depth(Load::Clear)), (resolved, DepthResolve(ResolveMode::SampleZero))]);
        }
        if has_depth {
            let known = self.old(|it| (it.kind, it.side, it.samples) == (Kind::Depth, side, 1));
            let (depth, has_contents) =
                (known.unwrap_or_else(|| self.fresh(Kind::Depth, side, 1)), known.is_some());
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

    /// Clears an image of another format or shape, and draws to its first layer or to each view.
    fn draw_rare(&mut self) {
        let (sampler, format, layers, depth) = self
            .rng
            .choice([
                (Sampler::Flat, Format::Rgba16Float, 1, 0),
                (Sampler::Flat, Format::Rgba32Float, 1, 0),
                (Sampler::Flat, Format::Rgb10A2Unorm, 1, 0),
                (Sampler::Integer, Format::R32Uint, 1, 0),
                (Sampler::Array, Format::Rgba8Unorm, 2, 0),
                (Sampler::Array, Format::Rgba8Unorm, 3, 0),
                (Sampler::Cube, Format::Rgba8Unorm, 6, 0),
                (Sampler::CubeArray, Format::Rgba8Unorm, 12, 0),
                (Sampler::Volume, Format::Rgba8Unorm, 1, 2),
            ])
            .unwrap();
        let desc = ImageDesc { layers, ..ImageDesc::new(SIDE, SIDE, format) };
        let image =
            self.graph.add_image_with("rare", desc, ResourceOptions { depth, ..Default::default() }).unwrap();
        let range = Subresources { layers, ..Subresources::FIRST };
        self.read_one(Stages::FRAGMENT_SHADER);
        self.uses.push((Cell { range, ..cell(image, Kind::Rare(sampler), SIDE, 1) }, Color(Load::Clear)));
        self.finish(Action::Draw);
    }

    /// Draws with no attachment, over the graph's size.
    fn draw_to_buffer(&mut self) {
        self.read_one(Stages::FRAGMENT_SHADER);
        let (buffer, _) = self.output(Kind::Buffer, SIDE, 1);
        self.uses.push((buffer, StorageWrite(Stages::FRAGMENT_SHADER)));
        self.finish(Action::Draw);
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
        let Some(from) = self
            .old(|it| matches!(it.kind, Kind::Color | Kind::Buffer) && (it.side, it.samples) == (SIDE, 1))
        else {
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
pub fn declare(graph: &mut GraphFrame<'_>, seed: u64, history: &str, imports: Imports) -> Vec<Job> {
    let usage = Usage::COLOR
        | Usage::INPUT
        | Usage::SAMPLED
        | Usage::STORAGE
        | Usage::TRANSFER_SOURCE
        | Usage::TRANSFER_DESTINATION;
    let history = graph.add_history(history, ImageDesc::new(SIDE, SIDE, Format::Rgba8Unorm), usage).unwrap();
    let readback = graph
        .import_buffer("readback", imports.readback, State::TRANSFER_DESTINATION, Gpu::READBACK)
        .unwrap();
    let image = |resource| cell(resource, Kind::Color, SIDE, 1);
    let compressed = Attachment { image: imports.compressed, before: RESTING, after: RESTING };
    let compressed =
        cell(graph.import_image("compressed", compressed).unwrap(), Kind::Rare(Sampler::Flat), 4, 1);
    let blank = vec![image(history.current)];
    let written = [compressed].into_iter().chain(history.previous.map(image)).collect();
    let mut generator = Generator {
        graph,
        rng: Rng::with_seed(seed),
        blank,
        written,
        uses: Vec::new(),
        jobs: Vec::new(),
        inputs: Vec::new(),
        in_secondaries: Vec::new(),
    };
    generator.dispatch();
    for _ in 0..generator.rng.u32(4..14) {
        match generator.rng.u32(..14) {
            0 | 1 => generator.dispatch(),
            2 => generator.copy(),
            3 => generator.tree(),
            4..=6 => generator.draw_rare(),
            7 => generator.draw_to_buffer(),
            _ => generator.draw(),
        }
    }
    for _ in 0..RESULTS {
        let result = generator.old(|it| matches!(it.kind, Kind::Color | Kind::Buffer) && it.samples == 1);
        generator.uses.extend(result.map(|result| (result, TransferRead)));
    }
    generator.uses.push((cell(readback, Kind::Buffer, SIDE, 1), TransferWrite));
    generator.finish(Action::Copy);
    generator.jobs
}
