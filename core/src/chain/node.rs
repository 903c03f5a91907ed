//! A node is an image that a chain could need. Most never get memory: they are culled, or fused.

use std::fmt;
use std::ops::Range;

use super::tree::ChainId;
use crate::draw::Filter;
use crate::format::Format;
use crate::shader::{Boundary, Storage};
use crate::space::Area;

/// An index into [`super::Tree::nodes`]. A node reads only nodes before it.
pub(super) type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Op {
    /// The layer: the host draws it. The root chain's is the target.
    Capture,
    /// A copy of the parent's layer, as it is when the chain begins.
    Backdrop,
    /// One of [`super::Tree::pictures`].
    Picture(u32),
    /// A stage of one of [`super::Tree::uses`].
    Shade(Shade),
    /// Draws what it reads into a layer: the chain's result into the parent's, or its backdrop into its own.
    Composite,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shade {
    pub effect: u32,
    pub stage: u8,
    /// The target pixels in one unit of `pp_tap`, by columns; by default the chain's local units.
    pub taps: Option<[f32; 4]>,
    /// Its uv is in the target's pixels, and does not run over the bounds.
    pub uv_in_pixels: bool,
    /// It stands for a stage of the host's effect that a later frame reads: the use and the stage.
    pub history: Option<(u32, u8)>,
}

impl Shade {
    pub fn new(effect: u32, stage: u8) -> Self {
        Self { effect, stage, taps: None, uv_in_pixels: false, history: None }
    }
}

/// How far from its own pixel a node reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Radius {
    OwnPixel,
    /// In target pixels.
    Within([f32; 2]),
    /// Within so many pixels of its own, or of the nearest one on screen.
    TowardScreen(f32),
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub node: NodeId,
    /// Bit `n` is set if the shader's sampler `n` reads this.
    pub samplers: u8,
    pub radius: Radius,
    /// What is read is moved by this many target pixels.
    pub shift: [f32; 2],
    pub boundary: Boundary,
    pub filter: Filter,
    /// It reads a capture's depth, not its colour.
    pub depth: bool,
}

impl Read {
    /// Sampler 0 reads `node` at its own pixel.
    pub fn of(node: NodeId, boundary: Boundary) -> Self {
        let (radius, filter) = (Radius::OwnPixel, Filter::Linear);
        Self { node, samplers: 1, radius, shift: [0.0; 2], boundary, filter, depth: false }
    }

    /// The same, with this filter. Unfiltered, an image does not fade into what is outside it either.
    pub fn filtered(self, filter: Filter) -> Self {
        let sharp = filter == Filter::Nearest && self.boundary == Boundary::Transparent;
        Self { filter, boundary: if sharp { Boundary::Cut } else { self.boundary }, ..self }
    }
}

/// Why a stage has an image of its own, and is not part of the shader that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unfused {
    /// Fusion is switched off.
    Disabled,
    /// The fused program is not warm, and the frame forbids compiling or the chain was warmed up.
    NotWarm,
    /// The reader is not proven to read only its own pixel.
    ReadsNeighbours,
    /// More than one stage reads it, or a later frame does.
    SeveralReaders,
    /// The two differ in resolution.
    Resolution,
    /// The reader draws beyond it.
    Reach,
    /// Its format drops channels.
    Format,
    /// One of the two has a vertex shader of its own.
    VertexShader,
    /// The device's uniforms or textures would not be enough.
    DeviceLimits,
}

impl fmt::Display for Unfused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Disabled => "fusion is switched off",
            Self::NotWarm => "the fused program is not warm",
            Self::ReadsNeighbours => "the second reads more than its own pixel",
            Self::SeveralReaders => "the first has several readers",
            Self::Resolution => "they differ in resolution",
            Self::Reach => "the second draws beyond the first",
            Self::Format => "the first's format drops channels",
            Self::VertexShader => "one has its own vertex shader",
            Self::DeviceLimits => "one shader would pass the device's limits",
        })
    }
}

/// Two stages of which the second reads the first, and whether they became one shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fusion<'a> {
    /// The chain's number, from 1, in the order that chains were begun.
    pub chain: u32,
    /// The chain's name.
    pub chain_name: &'a str,
    /// The first stage's effect.
    pub first: &'a str,
    /// The second's, or `composite`.
    pub second: &'a str,
    /// None if they are fused.
    pub unfused: Option<Unfused>,
}

/// Where a node's texels are.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    /// An index into [`super::Output::surfaces`].
    pub surface: u32,
    /// Where [`Node::need`] starts in it.
    pub offset: [i32; 2],
}

/// What a program holds so far, or may hold.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    pub steps: u16,
    pub textures: u16,
    pub floats: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub op: Op,
    pub chain: ChainId,
    /// Its grid: a texel is `2^shrink` target pixels along each axis, and texel 0 starts where
    /// [`super::Screen::grid_origin`] says.
    pub shrink: [u8; 2],
    /// The texels that it has a value at. What lies outside is for each reader's [`Boundary`] to say.
    pub extent: Area,
    pub format: Format,
    pub storage: Storage,
    /// A run of [`super::Tree::reads`].
    pub reads: Range<u32>,
    pub readers: u16,

    /// The texels that can matter; empty if it is culled.
    pub need: Area,
    /// More of it can matter than an image holds, so its `need` ends where the node does not.
    pub capped: bool,
    /// The node in whose program it is drawn: itself, unless it is fused.
    pub group: NodeId,
    pub load: Load,
    pub unfused: Option<Unfused>,
    /// The most passes between it and the target. Nodes of one level never read each other.
    pub level: u32,
    pub slot: Slot,
    /// The node that it is a twin's copy of, demand and all; otherwise itself.
    pub original: NodeId,
    /// The latest print of one of its copies.
    pub print: Option<u32>,
}

impl Node {
    /// Target pixels in one of its texels.
    pub fn texel(&self) -> [f64; 2] {
        self.shrink.map(|shrink| f64::from(1u32 << shrink))
    }

    /// Where some of its texels are in its surface.
    pub fn in_slot(&self, texels: Area) -> Area {
        texels.moved([self.slot.offset[0] - self.need.min[0], self.slot.offset[1] - self.need.min[1]])
    }

    pub fn shade(&self) -> Option<&Shade> {
        if let Op::Shade(shade) = &self.op { Some(shade) } else { None }
    }

    /// Whether it needs a slot. `id` is its own.
    pub fn is_stored(&self, id: NodeId) -> bool {
        self.group == id && !self.need.is_empty() && !matches!(self.op, Op::Picture(_) | Op::Composite)
    }
}
