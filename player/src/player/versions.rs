//! The content versions that the player gives its chains, when it asks for their results to be kept.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use kurbo::Vec2;

use crate::scene::{Scene, Sprite, Step};

/// A version for each chain of a scene, indexed as they are.
///
/// An engine counts up as its objects change. The player can seek, and its scene can be edited or replaced, so it takes
/// a hash of what a chain holds directly: its sprites, and the ids of its chains, in their order.
pub(super) struct Versions {
    /// Tells this scene from all others that a context has seen, which have the same ids and other images.
    salt: u64,
    chains: Vec<Content>,
    is_stale: bool,
    frame: u64,
}

#[derive(Clone)]
struct Content {
    hasher: DefaultHasher,
    hash: u64,
    has_moving_sprite: bool,
}

impl Versions {
    pub fn new() -> Self {
        static SCENES: AtomicU64 = AtomicU64::new(0);
        Self { salt: SCENES.fetch_add(1, Ordering::Relaxed), chains: Vec::new(), is_stale: true, frame: 0 }
    }

    /// Notes that the scene may have changed.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// Makes them those of the frame with this number. It reads the scene only if that may have changed.
    pub fn update(&mut self, scene: &Scene, frame: u64) {
        self.frame = frame;
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut hasher = DefaultHasher::new();
        self.salt.hash(&mut hasher);
        self.chains.clear();
        self.chains.resize(scene.chains.len(), Content { hasher, hash: 0, has_moving_sprite: false });
        for step in &scene.steps {
            match *step {
                Step::Draw(sprite) => {
                    let Sprite { rect, color, image, velocity, depth, chain } = scene.sprites[sprite];
                    let Some(content) = chain.map(|chain| &mut self.chains[chain]) else { continue };
                    let place =
                        [rect.x0, rect.y0, rect.x1, rect.y1, velocity.x, velocity.y].map(f64::to_bits);
                    (place, color.map(f32::to_bits), image, depth.to_bits()).hash(&mut content.hasher);
                    content.has_moving_sprite |= velocity != Vec2::ZERO;
                }
                Step::Begin(chain) => {
                    if let Some(parent) =
                        scene.chains[chain].parent.filter(|_| scene.chains[chain].side_layer.is_none())
                    {
                        scene.chains[chain].id.hash(&mut self.chains[parent].hasher);
                    }
                }
                Step::End => {}
            }
        }
        self.chains.iter_mut().for_each(|content| content.hash = content.hasher.finish());
    }

    /// The version of the chain with this index.
    pub fn of(&self, chain: usize) -> u64 {
        let content = &self.chains[chain];
        content.hash.wrapping_add(if content.has_moving_sprite { self.frame } else { 0 })
    }
}
