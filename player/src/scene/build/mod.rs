//! From a document to a scene: loads and checks all that it names, in every change too.

mod effect;
mod inputs;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use kurbo::{Affine, Rect, Vec2};
use ppgraph::{Blend, Edge};

use super::document::{self, Changing, Document, Kind};
use super::script::{ChainNode, Content, Node, Script, SideNode, SpriteNode};
use super::track::Track;
use super::values::MAX_NUMBER;
use super::{Assets, Place, Scene};
use crate::bitmap::Bitmap;
use crate::image_file::Profile;

pub(super) fn build(document: &Document, folder: &Path, assets: &mut Assets) -> Result<Scene> {
    let mut builder = Builder {
        script: Script::default(),
        folder,
        assets,
        images: Vec::new(),
        image_indices: HashMap::new(),
        side_layers: HashMap::new(),
        place: String::new(),
        changes_around: 0,
        reloaded_values: 0,
    };
    let roots = builder.nodes(&document.nodes, Transforms::Fixed(Affine::IDENTITY));
    let Builder { mut script, images, place, .. } = builder;
    script.roots = roots.context(Place(place))?;
    script.frames.sort_unstable();
    script.frames.dedup();

    let mut scene = Scene {
        size: document.size.0,
        background: document.background.map_or([0.0, 0.0, 0.0, 1.0], |color| color.premultiplied()),
        time: document.time.map_or(0.0, |time| time.0),
        steps: Vec::new(),
        sprites: Vec::new(),
        chains: Vec::new(),
        images,
        script: None,
        reached: script.frames.partition_point(|&frame| frame == 0),
    };
    script.flatten(0, &mut scene);
    scene.script = (!script.frames.is_empty()).then(|| Arc::new(script));
    Ok(scene)
}

struct Builder<'a> {
    script: Script,
    folder: &'a Path,
    assets: &'a mut Assets,
    images: Vec<Arc<Bitmap>>,
    image_indices: HashMap<*const Bitmap, usize>,
    /// The side layers that are built, by the address of their nodes.
    side_layers: HashMap<*const document::Node, SideNode>,
    /// The JSON path of what is being built. An error leaves it as it was then.
    place: String,
    /// How many entries of `changes` that place is inside.
    changes_around: usize,
    /// How many values the changes of effects have loaded so far.
    reloaded_values: usize,
}

/// A node with its changes, each of which has its frame.
#[derive(Clone, Copy)]
struct Keys<'a> {
    own: &'a document::Node,
    changes: &'a [(u64, &'a document::Node)],
}

impl Keys<'_> {
    /// The values of one key that needs no loading. `get` gives the one in a node or in a change, if the key is there.
    fn track<T>(self, default: T, get: impl Fn(&document::Node) -> Option<T>) -> Track<T> {
        let mut track = Track::new(get(self.own).unwrap_or(default));
        for &(frame, change) in self.changes {
            if let Some(value) = get(change) {
                track.set(frame, value);
            }
        }
        track
    }
}

/// What the transforms around a node multiply to.
#[derive(Clone, Copy)]
enum Transforms {
    Fixed(Affine),
    /// Some of them change. In no frame do they stretch or move by more than this. Multiplying them out for each
    /// frame would take as long as the number of chains times that of the changes.
    Changing {
        stretch: f64,
        shift: f64,
    },
}

impl Transforms {
    fn then(self, inner: &Track<Option<Affine>>) -> Self {
        let (outer_stretch, outer_shift) = match (self, inner.constant()) {
            (Self::Fixed(outer), Some(inner)) => return Self::Fixed(outer * inner.unwrap_or_default()),
            (Self::Fixed(outer), None) => (outer.spectral_norm(), outer.translation().length()),
            (Self::Changing { stretch, shift }, _) => (stretch, shift),
        };
        let most =
            |of: fn(Affine) -> f64| inner.values().map(|one| of(one.unwrap_or_default())).fold(0.0, f64::max);
        Self::Changing {
            stretch: outer_stretch * most(Affine::spectral_norm),
            shift: outer_shift + outer_stretch * most(|one| one.translation().length()),
        }
    }

    fn largest_entry(self) -> f64 {
        match self {
            Self::Fixed(product) => product.as_coeffs().into_iter().map(f64::abs).fold(0.0, f64::max),
            Self::Changing { stretch, shift } => stretch.max(shift),
        }
    }
}

impl Builder<'_> {
    fn at<T>(&mut self, key: &str, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let length = self.place.len();
        if length > 0 {
            self.place.push('.');
        }
        self.place.push_str(key);
        let built = build(self)?;
        self.place.truncate(length);
        Ok(built)
    }

    fn in_change<T>(&mut self, number: usize, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.changes_around += 1;
        let built = self.at(&format!("changes[{number}]"), build);
        self.changes_around -= 1;
        built
    }

    /// The changes of a node or an effect, with their frames, which the script notes.
    fn changes<'a, T: Changing>(&mut self, owner: &'a T) -> Result<Vec<(u64, &'a T)>> {
        ensure!(owner.frame().is_none(), "unknown field `frame`; it belongs in an entry of `changes`");
        let with_frame = |(number, change): (usize, &'a T)| {
            self.in_change(number, |this| {
                ensure!(change.changes().is_none(), "a change cannot have `changes` of its own");
                let frame = change.frame().context("missing field `frame`")?;
                this.script.frames.push(frame);
                Ok((frame, change))
            })
        };
        owner.changes().unwrap_or_default().iter().enumerate().map(with_frame).collect()
    }

    /// As [`Keys::track`], for a key whose values have to be loaded.
    fn track<T>(
        &mut self,
        keys: Keys<'_>,
        default: T,
        mut load: impl FnMut(&mut Self, &document::Node) -> Result<Option<T>>,
    ) -> Result<Track<T>> {
        let mut track = Track::new(load(self, keys.own)?.unwrap_or(default));
        for (number, &(frame, change)) in keys.changes.iter().enumerate() {
            if let Some(value) = self.in_change(number, |this| load(this, change))? {
                track.set(frame, value);
            }
        }
        Ok(track)
    }

    /// Adds nodes to the script, and returns their indices.
    fn nodes(&mut self, nodes: &[document::Node], around: Transforms) -> Result<Vec<usize>> {
        let add = |(number, node)| {
            let node = self.at(&format!("nodes[{number}]"), |this| this.node(node, around))?;
            self.script.nodes.push(node);
            Ok(self.script.nodes.len() - 1)
        };
        nodes.iter().enumerate().map(add).collect()
    }

    fn node(&mut self, node: &document::Node, around: Transforms) -> Result<Node> {
        let kind = node.kind.context("missing field `type`")?;
        let check = |given: &document::Node| {
            if let Some(key) = given.stray_key(kind) {
                bail!("unknown field `{key}` for this type of node");
            }
            ensure!(
                given.kind.is_none_or(|given| given == kind),
                "a node cannot change its `type`; show another in its place, with `visible`"
            );
            Ok(())
        };
        check(node)?;
        let keys = Keys { own: node, changes: &self.changes(node)? };
        for (number, (_, change)) in keys.changes.iter().enumerate() {
            self.in_change(number, |_| check(change))?;
        }
        Ok(Node {
            visible: keys.track(true, |given| given.visible),
            opacity: keys.track(1.0, |given| Some(given.opacity?.0 as f32)),
            content: match kind {
                Kind::Sprite => Content::Sprite(self.sprite(keys)?),
                Kind::Group => Content::Group(self.children(keys, around)?),
                Kind::Chain => Content::Chain(self.chain(keys, around)?),
            },
        })
    }

    fn children(&mut self, keys: Keys<'_>, around: Transforms) -> Result<Track<Vec<usize>>> {
        self.track(keys, Vec::new(), |this, given| {
            given.nodes.as_ref().map(|nodes| this.nodes(nodes, around)).transpose()
        })
    }

    fn sprite(&mut self, keys: Keys<'_>) -> Result<Box<SpriteNode>> {
        ensure!(keys.own.rect.is_some(), "missing field `rect`");
        Ok(Box::new(SpriteNode {
            rect: keys.track(Rect::ZERO, |given| Some(given.rect?.0)),
            color: keys.track([1.0; 4], |given| Some(given.color?.premultiplied())),
            image: self.track(keys, None, |this, given| this.image("image", given.image.as_deref()))?,
            velocity: keys
                .track(Vec2::ZERO, |given| given.velocity.map(|by| Vec2::new(by.0[0].0, by.0[1].0))),
            depth: keys.track(0.0, |given| Some(given.depth?.0 as f32)),
        }))
    }

    fn chain(&mut self, keys: Keys<'_>, around: Transforms) -> Result<Box<ChainNode>> {
        let source = self.track(keys, None, |this, given| this.image("image", given.image.as_deref()))?;
        let has_nodes = keys.track(false, |given| Some(!given.nodes.as_ref()?.is_empty()));
        let check_content = |frame| {
            let has_both = source.at(frame).is_some() && *has_nodes.at(frame);
            ensure!(!has_both, "a chain has an `image` or `nodes`, not both");
            Ok(())
        };
        check_content(0)?;
        for (number, &(frame, _)) in keys.changes.iter().enumerate() {
            self.in_change(number, |_| check_content(frame))?;
        }

        let transform =
            keys.track(None, |given| Some(Some(Affine::new(given.transform?.0.map(|number| number.0)))));
        let around = around.then(&transform);
        let largest = around.largest_entry();
        ensure!(
            largest <= MAX_NUMBER,
            "the transforms so far multiply to {largest:e}; the limit is {MAX_NUMBER:e}"
        );

        Ok(Box::new(ChainNode {
            name: self.place.clone(),
            effects: self.track(keys, Vec::new(), |this, given| {
                given.effects.as_ref().map(|effects| this.effects("effects", effects, around)).transpose()
            })?,
            backdrop: self.track(keys, Vec::new(), |this, given| {
                given.backdrop.as_ref().map(|effects| this.effects("backdrop", effects, around)).transpose()
            })?,
            bounds: keys.track(None, |given| given.bounds.map(Some)),
            transform,
            blend: self.track(keys, Blend::Normal, |this, given| {
                given.blend.as_ref().map(|name| this.at("blend", |_| blend(name))).transpose()
            })?,
            edge: keys.track(None, |given| given.edge.map(edge).map(Some)),
            clip: keys.track(None, |given| Some(Some(given.clip?.0))),
            clip_radius: self.track(keys, [0.0; 4], |this, given| {
                given
                    .clip_radius
                    .as_ref()
                    .map(|radii| this.at("clip_radius", |_| clip_radius(&radii.0)))
                    .transpose()
            })?,
            mask: self.track(keys, None, |this, given| {
                given
                    .mask
                    .as_ref()
                    .map(|mask| this.at("mask", |this| this.mask(&mask.0, around).map(Some)))
                    .transpose()
            })?,
            source,
            format: keys.track(None, |given| Some(Some(given.format?.into()))),
            depth_buffer: keys.track(None, |given| given.depth_buffer.map(Some)),
            resolution: keys.track(None, |given| Some(Some(given.resolution?.0 as f32))),
            snap: keys.track(false, |given| given.snap),
            nodes: self.children(keys, around)?,
        }))
    }

    /// The value of a key that names an image, if the key is there.
    fn image(&mut self, key: &str, path: Option<&Path>) -> Result<Option<Option<usize>>> {
        let Some(path) = path else { return Ok(None) };
        let image = self.at(key, |this| this.assets.image(&this.folder.join(path), Profile::Convert))?;
        Ok(Some(Some(self.index_of(image))))
    }

    fn index_of(&mut self, image: Arc<Bitmap>) -> usize {
        *self.image_indices.entry(Arc::as_ptr(&image)).or_insert_with(|| {
            self.images.push(image);
            self.images.len() - 1
        })
    }
}

fn blend(name: &str) -> Result<Blend> {
    Blend::from_name(name).with_context(|| {
        let known: Vec<_> = Blend::ALL.iter().map(|(_, name)| *name).collect();
        format!("there is no blend mode `{name}`; there are: {}", known.join(", "))
    })
}

fn clip_radius(given: &[f32]) -> Result<[f32; 4]> {
    let radii = match *given {
        [radius] => [radius; 4],
        [a, b, c, d] => [a, b, c, d],
        _ => bail!("it has {} numbers; it takes one, or four from the top left clockwise", given.len()),
    };
    let valid = radii.iter().all(|&radius| (0.0..=MAX_NUMBER).contains(&radius.into()));
    ensure!(valid, "it is {given:?}; a radius runs from 0 to {MAX_NUMBER:e}");
    Ok(radii)
}

fn edge(edge: document::Edge) -> Edge {
    match edge {
        document::Edge::Transparent => Edge::Transparent,
        document::Edge::Clamp => Edge::Clamp,
        document::Edge::Mirror => Edge::Mirror,
        document::Edge::Repeat => Edge::Repeat,
    }
}
