//! A scene: the frames of a small engine, read from JSON and flattened into the calls that one of them makes.
//!
//! A file is parsed into a `document`, from which `build` makes a `script`: the tree with every value that it will
//! ever have, loaded and checked. The script is flattened for the first frame, and again wherever something changes.

mod assets;
mod build;
mod document;
mod layout;
mod place;
mod script;
mod stages;
mod table_image;
mod track;
mod values;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use kurbo::{Affine, Rect, Vec2};
use ppgraph::{Blend, Edge, Filter, Instance, LayerFormat, MaskMode};

pub use assets::Assets;
pub(crate) use layout::{Layout, covered_pixels, is_upright};
pub use place::Place;

use crate::bitmap::Bitmap;
use script::Script;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// Reading recurses over the nodes, as deep as the file's nesting limit allows.
const READER_STACK_BYTES: usize = 64 << 20;

/// A scene with its images and effects loaded, as it is in one frame. It belongs to no device.
#[derive(Clone)]
pub struct Scene {
    /// The frame's width and height, upright.
    pub size: [u32; 2],
    /// The colour that the frame starts with, premultiplied.
    pub background: [f32; 4],
    /// The time of the first frame, in seconds.
    pub time: f64,
    /// What a frame does, in order.
    pub steps: Vec<Step>,
    /// The host's own draws.
    pub sprites: Vec<Sprite>,
    /// The chains and their side layers; each comes before those inside it.
    pub chains: Vec<Chain>,
    /// The images that sprites, chains and effects refer to by index.
    pub images: Vec<Arc<Bitmap>>,
    /// None if it has no changes.
    script: Option<Arc<Script>>,
    /// How many of the script's frames with changes have been reached.
    reached: usize,
}

/// One call of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Draws the sprite with this index.
    Draw(usize),
    /// Begins the chain with this index.
    Begin(usize),
    /// Ends the innermost chain.
    End,
}

/// A rectangle that the host draws.
#[derive(Clone, Debug)]
pub struct Sprite {
    /// Where it is at the first frame, in its chain's units.
    pub rect: Rect,
    /// Premultiplied, with its own opacity and its groups'.
    pub color: [f32; 4],
    /// The image that is stretched over it.
    pub image: Option<usize>,
    /// How far it moves in a frame.
    pub velocity: Vec2,
    /// What it is tested by, and writes, in a layer with depth.
    pub depth: f32,
    /// The innermost chain around it.
    pub chain: Option<usize>,
}

/// Where a chain's content is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bounds {
    /// In the union of its children's bounds.
    Children,
    /// Anywhere: it is a camera chain.
    Frame,
    /// In this rectangle.
    Rect(Rect),
}

/// A chain, in its own units.
#[derive(Clone)]
pub struct Chain {
    /// Its place in the file, such as `nodes[2].nodes[0]`.
    pub name: String,
    /// Tells it from the scene's other chains, in every frame. Never 0.
    pub id: u64,
    /// The innermost chain around it.
    pub parent: Option<usize>,
    /// Its own opacity times its groups'.
    pub opacity: f32,
    /// The effects on its content.
    pub effects: Vec<Use>,
    /// The effects on what lies behind it.
    pub backdrop: Vec<Use>,
    /// Where its content is drawn.
    pub bounds: Bounds,
    /// From its units to its parent's.
    pub transform: Option<Affine>,
    /// From its units to the frame's pixels.
    pub to_frame: Affine,
    /// How it is blended into its parent.
    pub blend: Blend,
    /// What its effects read outside the layer.
    pub edge: Option<Edge>,
    /// Cuts the result of the effects.
    pub clip: Option<Rect>,
    /// Rounds the corners of that, or of the bounds.
    pub clip_radius: [f32; 4],
    /// Scales the result.
    pub mask: Option<Mask>,
    /// If it is no chain but a side layer of its parent, its number. Of its other keys only `name` and `id` count then.
    pub side_layer: Option<u8>,
    /// The image that stands in for its content.
    pub source: Option<usize>,
    /// Its layer's attachments.
    pub format: LayerFormat,
    /// Its layer's pixels for one of its parent's, along each axis.
    pub resolution: Option<f32>,
    /// Whether it is moved to whole pixels.
    pub snap: bool,
}

/// What a mask or a texture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input<S = u8> {
    /// The image with this index.
    Image(usize),
    /// The chain's side layer with this number.
    SideLayer(S),
}

/// A chain's mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask<S = u8> {
    /// What it is.
    pub input: Input<S>,
    /// What of it counts.
    pub mode: MaskMode,
    /// Whether it keeps what it would take away.
    pub invert: bool,
}

/// A texture of an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture<S = u8> {
    /// The sampler's name.
    pub name: String,
    /// What it is.
    pub input: Input<S>,
    /// Whether it tiles.
    pub repeat: bool,
    /// How it is filtered.
    pub filter: Filter,
}

/// One use of an effect.
#[derive(Clone)]
pub struct Use {
    /// The effect with its parameters set.
    pub instance: Instance,
    /// What its samplers get once there is a device.
    pub textures: Vec<Texture>,
    /// The index of its effect in the script.
    index: usize,
}

impl Scene {
    /// Reads the scene at `path`, and the files that it names unless `assets` has them.
    pub fn load(path: &Path, assets: &mut Assets) -> Result<Self> {
        let json = assets.read(path, MAX_FILE_BYTES)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&json, folder, assets).with_context(|| path.display().to_string())
    }

    /// Reads a scene from memory. Its paths are relative to `folder`.
    pub fn parse(json: &[u8], folder: &Path, assets: &mut Assets) -> Result<Self> {
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .stack_size(READER_STACK_BYTES)
                .spawn_scoped(scope, || build::build(&document::parse(json)?, folder, assets))?
                .join()
                .map_err(|_| anyhow!("the scene reader panicked"))?
        })
    }

    /// Makes the steps, sprites and chains those of the frame with this number, and says whether it had to replace
    /// them. An effect that is there before and after keeps its instance, but its textures have to be set again.
    pub fn seek(&mut self, frame: u64) -> bool {
        let Some(script) = &self.script else { return false };
        let reached = script.frames.partition_point(|&start| start <= frame);
        if reached == self.reached {
            return false;
        }
        self.reached = reached;
        Arc::clone(script).flatten(frame, self);
        true
    }
}
