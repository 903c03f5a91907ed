//! A scene's tree with every value that it will have, and how one frame of it is flattened.

use std::collections::HashMap;

use kurbo::{Affine, Rect, Vec2};
use ppgraph::{Blend, Edge, Format, Instance, LayerFormat};

use super::track::Track;
use super::{Bounds, Chain, Input, Mask, Scene, Sprite, Step, Texture, Use};

/// In a script a side layer is the index of its node. It gets a number in each frame that has it.
pub(super) type SideNode = usize;

/// Nodes and effects refer to each other by index, so that nothing recurses as deep as a file nests.
#[derive(Default)]
pub(super) struct Script {
    pub nodes: Vec<Node>,
    /// The outermost nodes.
    pub roots: Vec<usize>,
    pub effects: Vec<Track<UseNode>>,
    /// The frames at which anything changes, rising.
    pub frames: Vec<u64>,
}

pub(super) struct Node {
    pub visible: Track<bool>,
    pub opacity: Track<f32>,
    pub content: Content,
}

pub(super) enum Content {
    Sprite(Box<SpriteNode>),
    Group(Track<Vec<usize>>),
    Chain(Box<ChainNode>),
    SideLayer { name: String, nodes: Vec<usize> },
}

/// The keys of a [`Sprite`], before it takes anything from the nodes around it.
pub(super) struct SpriteNode {
    pub rect: Track<Rect>,
    pub color: Track<[f32; 4]>,
    pub image: Track<Option<usize>>,
    pub velocity: Track<Vec2>,
    pub depth: Track<f32>,
}

/// The keys of a [`Chain`], before it takes anything from the nodes around it.
pub(super) struct ChainNode {
    pub name: String,
    pub nodes: Track<Vec<usize>>,
    pub effects: Track<Vec<usize>>,
    pub backdrop: Track<Vec<usize>>,
    pub bounds: Track<Option<Bounds>>,
    pub transform: Track<Option<Affine>>,
    pub blend: Track<Blend>,
    pub edge: Track<Option<Edge>>,
    pub clip: Track<Option<Rect>>,
    pub clip_radius: Track<[f32; 4]>,
    pub mask: Track<Option<Mask<SideNode>>>,
    pub source: Track<Option<usize>>,
    pub format: Track<Option<Format>>,
    pub depth_buffer: Track<Option<bool>>,
    pub resolution: Track<Option<f32>>,
    pub snap: Track<bool>,
}

/// The keys of a [`Use`].
pub(super) struct UseNode {
    pub instance: Instance,
    pub textures: Vec<Texture<SideNode>>,
}

/// What a node takes from those around it.
#[derive(Clone, Copy)]
struct Around {
    chain: Option<usize>,
    /// The product over the groups inside that chain.
    opacity: f32,
    /// The node is that chain's side layer with this number.
    side_layer: Option<u8>,
}

/// The side layers of one chain in one frame. The first has the number 1.
#[derive(Default)]
struct Sides(Vec<SideNode>);

impl Sides {
    fn number(&mut self, input: Input<SideNode>) -> Input {
        match input {
            Input::Image(image) => Input::Image(image),
            Input::SideLayer(node) => {
                self.0.push(node);
                // The library refuses a number that is too high.
                Input::SideLayer(self.0.len().try_into().unwrap_or(u8::MAX))
            }
        }
    }
}

/// The next thing to do in a walk of the tree.
enum Visit {
    Node(usize, Around),
    EndOfChain,
}

impl Script {
    /// Replaces the steps, sprites and chains of `scene` by those of `frame`.
    pub fn flatten(&self, frame: u64, scene: &mut Scene) {
        let uses = scene.chains.drain(..).flat_map(|chain| chain.effects.into_iter().chain(chain.backdrop));
        let mut earlier: HashMap<_, _> = uses.map(|used| (used.index, used)).collect();
        let mut use_of = |index: usize, sides: &mut Sides| {
            continued(earlier.remove(&index), (index, self.effects[index].at(frame)), sides)
        };
        scene.steps.clear();
        scene.sprites.clear();

        fn visits(nodes: &[usize], around: Around) -> impl Iterator<Item = Visit> {
            nodes.iter().rev().map(move |&node| Visit::Node(node, around))
        }
        let mut pending: Vec<_> =
            visits(&self.roots, Around { chain: None, opacity: 1.0, side_layer: None }).collect();
        while let Some(visit) = pending.pop() {
            let Visit::Node(index, mut around) = visit else {
                scene.steps.push(Step::End);
                continue;
            };
            let (node, id) = (&self.nodes[index], index as u64 + 1);
            if !node.visible.at(frame) {
                continue;
            }
            around.opacity *= node.opacity.at(frame);
            match &node.content {
                Content::Sprite(sprite) => {
                    scene.steps.push(Step::Draw(scene.sprites.len()));
                    scene.sprites.push(sprite.at(frame, around));
                }
                Content::Group(nodes) => pending.extend(visits(nodes.at(frame), around)),
                Content::Chain(chain) => {
                    let mut sides = Sides::default();
                    let own = chain.at(frame, id, around, scene, &mut sides, &mut use_of);
                    let inside = begin(scene, own);
                    pending.push(Visit::EndOfChain);
                    pending.extend(visits(chain.nodes.at(frame), inside));
                    // They are visited first, as those of a backdrop have to be.
                    let numbered = sides.0.iter().zip(1..=u8::MAX);
                    pending.extend(numbered.map(|(&node, number)| {
                        Visit::Node(node, Around { side_layer: Some(number), ..inside })
                    }));
                }
                Content::SideLayer { name, nodes } => {
                    let inside = begin(scene, side_layer(name, id, around, scene));
                    pending.push(Visit::EndOfChain);
                    pending.extend(visits(nodes, inside));
                }
            }
        }
    }
}

/// Adds a chain or a side layer, and gives what its nodes take from it.
fn begin(scene: &mut Scene, chain: Chain) -> Around {
    scene.steps.push(Step::Begin(scene.chains.len()));
    scene.chains.push(chain);
    Around { chain: Some(scene.chains.len() - 1), opacity: 1.0, side_layer: None }
}

fn side_layer(name: &str, id: u64, around: Around, scene: &Scene) -> Chain {
    let reader = &scene.chains[around.chain.expect("only a chain has side layers")];
    Chain {
        name: name.to_owned(),
        id,
        parent: around.chain,
        side_layer: around.side_layer,
        effects: Vec::new(),
        backdrop: Vec::new(),
        transform: None,
        mask: None,
        source: None,
        ..*reader
    }
}

/// A use with the values of `wanted`. It has the instance, and so the history, of `earlier` if the effect is the same.
fn continued(earlier: Option<Use>, (index, wanted): (usize, &UseNode), sides: &mut Sides) -> Use {
    let same = earlier
        .and_then(|Use { mut instance, .. }| instance.copy_from(&wanted.instance).ok().map(|()| instance));
    let instance = same.unwrap_or_else(|| wanted.instance.clone());
    let is_wanted = |texture: &&Texture<_>| instance.is_enabled() || matches!(texture.input, Input::Image(_));
    let textures =
        wanted.textures.iter().filter(is_wanted).map(|&Texture { ref name, input, repeat, filter }| {
            Texture { name: name.clone(), input: sides.number(input), repeat, filter }
        });
    Use { textures: textures.collect(), instance, index }
}

impl SpriteNode {
    fn at(&self, frame: u64, around: Around) -> Sprite {
        Sprite {
            rect: *self.rect.at(frame),
            color: self.color.at(frame).map(|value| value * around.opacity),
            image: *self.image.at(frame),
            velocity: *self.velocity.at(frame),
            depth: *self.depth.at(frame),
            chain: around.chain,
        }
    }
}

impl ChainNode {
    /// `scene` has the chains around it already.
    fn at(
        &self,
        frame: u64,
        id: u64,
        around: Around,
        scene: &Scene,
        sides: &mut Sides,
        use_of: &mut impl FnMut(usize, &mut Sides) -> Use,
    ) -> Chain {
        let parent = around.chain.map(|parent| &scene.chains[parent]);
        let (source, transform) = (*self.source.at(frame), *self.transform.at(frame));
        let whole_image = source.map(|image| {
            let [width, height] = scene.images[image].size().map(f64::from);
            Bounds::Rect(Rect::new(0.0, 0.0, width, height))
        });
        let inherited = parent.map_or_else(LayerFormat::default, |parent| parent.format);
        let depth = self.depth_buffer.at(frame).map(|wanted| wanted.then_some(Format::Depth16));
        Chain {
            name: self.name.clone(),
            id,
            parent: around.chain,
            opacity: around.opacity,
            effects: self.effects.at(frame).iter().map(|&index| use_of(index, sides)).collect(),
            backdrop: self.backdrop.at(frame).iter().map(|&index| use_of(index, sides)).collect(),
            bounds: self.bounds.at(frame).or(whole_image).unwrap_or(Bounds::Children),
            transform,
            to_frame: parent.map_or(Affine::IDENTITY, |parent| parent.to_frame)
                * transform.unwrap_or_default(),
            blend: *self.blend.at(frame),
            edge: *self.edge.at(frame),
            resolution: *self.resolution.at(frame),
            snap: *self.snap.at(frame),
            clip: *self.clip.at(frame),
            clip_radius: *self.clip_radius.at(frame),
            mask: self.mask.at(frame).map(|Mask { input, mode, invert }| Mask {
                input: sides.number(input),
                mode,
                invert,
            }),
            side_layer: None,
            source,
            format: LayerFormat {
                color: self.format.at(frame).unwrap_or(inherited.color),
                depth: depth.unwrap_or(inherited.depth),
                ..inherited
            },
        }
    }
}
