//! From a document to a scene: loads what it names, and flattens its tree.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use kurbo::{Affine, Rect, Vec2};
use ppgraph::{Blend, Edge, Effect, Format, Instance, LayerFormat, MAX_EFFECTS, ShaderOptions};

use super::document::{self, Alpha, Document, Kind, Node};
use super::values::MAX_NUMBER;
use super::{Assets, Bounds, Chain, Place, Scene, Sprite, Step, Use, stages, table_image};
use crate::bitmap::Bitmap;
use crate::image_file::Profile;

pub(super) fn build(document: &Document, folder: &Path, assets: &mut Assets) -> Result<Scene> {
    let scene = Scene {
        size: document.size.0,
        background: document.background.map_or([0.0, 0.0, 0.0, 1.0], |color| color.premultiplied()),
        time: document.time.map_or(0.0, |time| time.0),
        steps: Vec::new(),
        sprites: Vec::new(),
        chains: Vec::new(),
        images: Vec::new(),
    };
    let mut builder = Builder { scene, folder, assets, images: HashMap::new(), place: String::new() };
    builder
        .nodes(&document.nodes, Around { chain: None, opacity: 1.0 })
        .with_context(|| Place(builder.place))?;
    Ok(builder.scene)
}

struct Builder<'a> {
    scene: Scene,
    folder: &'a Path,
    assets: &'a mut Assets,
    /// The index of each image in the scene.
    images: HashMap<*const Bitmap, usize>,
    /// The JSON path of what is being built. An error leaves it as it was then.
    place: String,
}

/// What a node takes from those around it.
#[derive(Clone, Copy)]
struct Around {
    chain: Option<usize>,
    /// The product over the groups inside that chain.
    opacity: f32,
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

    fn nodes(&mut self, nodes: &[Node], around: Around) -> Result<()> {
        let mut nodes = nodes.iter().enumerate();
        nodes
            .try_for_each(|(index, node)| self.at(&format!("nodes[{index}]"), |this| this.node(node, around)))
    }

    fn node(&mut self, node: &Node, mut around: Around) -> Result<()> {
        if let Some(key) = node.stray_key() {
            bail!("unknown field `{key}` for this type of node");
        }
        around.opacity *= node.opacity.map_or(1.0, |opacity| opacity.0 as f32);
        match node.kind {
            Kind::Sprite => self.sprite(node, around),
            Kind::Group => self.nodes(node.nodes.as_deref().unwrap_or_default(), around),
            Kind::Chain => self.chain(node, around),
        }
    }

    fn sprite(&mut self, node: &Node, around: Around) -> Result<()> {
        let color = node.color.map_or([1.0; 4], |color| color.premultiplied());
        let sprite = Sprite {
            rect: node.rect.context("missing field `rect`")?.0,
            color: color.map(|value| value * around.opacity),
            image: self.optional_image("image", node.image.as_deref())?,
            velocity: node
                .velocity
                .map_or(Vec2::ZERO, |velocity| Vec2::new(velocity.0[0].0, velocity.0[1].0)),
            depth: node.depth.map_or(0.0, |depth| depth.0 as f32),
            chain: around.chain,
        };
        self.scene.steps.push(Step::Draw(self.scene.sprites.len()));
        self.scene.sprites.push(sprite);
        Ok(())
    }

    fn chain(&mut self, node: &Node, around: Around) -> Result<()> {
        let children = node.nodes.as_deref().unwrap_or_default();
        let source = self.optional_image("image", node.image.as_deref())?;
        ensure!(source.is_none() || children.is_empty(), "a chain has an `image` or `nodes`, not both");
        let whole_image = source.map(|image| {
            let [width, height] = self.scene.images[image].size().map(f64::from);
            Bounds::Rect(Rect::new(0.0, 0.0, width, height))
        });

        let transform = node.transform.map(|numbers| Affine::new(numbers.0.map(|number| number.0)));
        let outer = around.chain.map_or(Affine::IDENTITY, |parent| self.scene.chains[parent].to_frame);
        let to_frame = outer * transform.unwrap_or_default();
        let largest = to_frame.as_coeffs().into_iter().map(f64::abs).fold(0.0, f64::max);
        ensure!(
            largest <= MAX_NUMBER,
            "the transforms so far multiply to {largest:e}; the limit is {MAX_NUMBER:e}"
        );

        let inherited =
            around.chain.map_or_else(LayerFormat::default, |parent| self.scene.chains[parent].format);
        let format = LayerFormat {
            color: node.format.map_or(inherited.color, Into::into),
            depth: node.depth_buffer.map_or(inherited.depth, |wanted| wanted.then_some(Format::Depth16)),
            ..inherited
        };

        let chain = Chain {
            name: self.place.clone(),
            parent: around.chain,
            opacity: around.opacity,
            effects: self.effects("effects", node.effects.as_deref().unwrap_or_default())?,
            backdrop: self.effects("backdrop", node.backdrop.as_deref().unwrap_or_default())?,
            bounds: node.bounds.or(whole_image).unwrap_or(Bounds::Children),
            transform,
            to_frame,
            blend: self.at("blend", |_| node.blend.as_deref().map_or(Ok(Blend::Normal), blend))?,
            edge: node.edge.map(|edge| match edge {
                document::Edge::Transparent => Edge::Transparent,
                document::Edge::Clamp => Edge::Clamp,
                document::Edge::Mirror => Edge::Mirror,
            }),
            clip: node.clip.map(|clip| clip.0),
            mask: self.optional_image("mask", node.mask.as_deref())?,
            source,
            format,
        };
        let index = self.scene.chains.len();
        self.scene.chains.push(chain);
        self.scene.steps.push(Step::Begin(index));
        self.nodes(children, Around { chain: Some(index), opacity: 1.0 })?;
        self.scene.steps.push(Step::End);
        Ok(())
    }

    fn effects(&mut self, key: &str, effects: &[document::Effect]) -> Result<Vec<Use>> {
        let count = effects.len();
        ensure!(count <= MAX_EFFECTS, "`{key}` has {count} effects; the limit is {MAX_EFFECTS}");
        let effects = effects.iter().enumerate();
        effects
            .map(|(index, effect)| self.at(&format!("{key}[{index}]"), |this| this.use_of(effect)))
            .collect()
    }

    fn use_of(&mut self, entry: &document::Effect) -> Result<Use> {
        let mut instance = self.effect(entry)?.instance();
        instance.set_enabled(entry.enabled.unwrap_or(true));
        let mut textures = Vec::new();
        for (name, path) in &entry.textures {
            let image = self.at(&format!("textures.{name}"), |this| {
                let known: Vec<_> = instance.effect().textures().collect();
                ensure!(known.contains(&name.as_str()), "the effect has no such texture; it has {known:?}");
                this.texture(path, entry, &mut instance)
            })?;
            textures.push((name.clone(), image));
        }
        for (name, values) in &entry.params {
            self.at(&format!("params.{name}"), |_| Ok(instance.set(name, &values.0)?))?;
        }
        Ok(Use { instance, textures })
    }

    /// Loads a texture of an effect. A colour table also sets the parameters that say how to read it.
    fn texture(&mut self, path: &Path, entry: &document::Effect, instance: &mut Instance) -> Result<usize> {
        let (path, is_lut) = (self.folder.join(path), entry.effect.as_deref() == Some("lut"));
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cube")) {
            let (texture, domain) = self.assets.lut(&path, is_lut)?;
            for (name, end) in ["domain_min", "domain_max"].into_iter().zip(domain) {
                let usual = end == [f32::from(name == "domain_max"); 3];
                if !usual || instance.effect().find_parameter(name).is_ok() {
                    instance.set(name, &end).context("the table has a domain of its own")?;
                }
            }
            return Ok(self.index_of(texture));
        }
        let image = self.assets.image(&path, Profile::Ignore)?;
        if is_lut {
            table_image::describe(&image.0, instance, |name| entry.params.contains_key(name))
                .with_context(|| path.display().to_string())?;
        }
        Ok(self.index_of(image))
    }

    fn effect(&mut self, entry: &document::Effect) -> Result<Effect> {
        match (&entry.effect, &entry.shader, &entry.stages) {
            (Some(name), None, None) => match entry.shader_key() {
                Some(key) => bail!("unknown field `{key}` for a built-in effect; it goes with `shader`"),
                None => self.assets.builtin(name),
            },
            (None, None, Some(stages)) => stages::effect(entry, stages, self.folder, self.assets),
            (None, Some(fragment), None) => {
                let reach = entry.reach.clone().map(|reach| reach.0).unwrap_or_default();
                ensure!(reach.terms.is_empty(), "a `reach` that follows parameters needs `stages`");
                let vertex = entry.vertex.as_ref().map(|vertex| self.folder.join(vertex));
                let shader = self.assets.shader(&self.folder.join(fragment), vertex.as_deref())?;
                let options = ShaderOptions {
                    reach: reach.constant,
                    read_radius: entry.read_radius.map(|radius| radius.0 as f32),
                    straight_alpha: entry.alpha == Some(Alpha::Straight),
                    origin: entry.origin.map(Into::into),
                    ..ShaderOptions::default()
                };
                self.assets.shader_effect(shader, &options)
            }
            _ => bail!("an effect has either `effect` or `shader` or `stages`"),
        }
    }

    fn optional_image(&mut self, key: &str, path: Option<&Path>) -> Result<Option<usize>> {
        let Some(path) = path else { return Ok(None) };
        let image = self.at(key, |this| this.assets.image(&this.folder.join(path), Profile::Convert))?;
        Ok(Some(self.index_of(image)))
    }

    fn index_of(&mut self, image: Arc<Bitmap>) -> usize {
        *self.images.entry(Arc::as_ptr(&image)).or_insert_with(|| {
            self.scene.images.push(image);
            self.scene.images.len() - 1
        })
    }
}

fn blend(name: &str) -> Result<Blend> {
    Blend::from_name(name).with_context(|| {
        let known: Vec<_> = Blend::ALL.iter().map(|(_, name)| *name).collect();
        format!("there is no blend mode `{name}`; there are: {}", known.join(", "))
    })
}
