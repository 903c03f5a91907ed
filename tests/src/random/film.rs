//! Random scenes that change now and then, and stand still in between.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{FIXED_BLENDS, Maker, Place, READING_BLENDS, Variety};

/// The frames of a [`film`].
pub const FILM_FRAMES: u64 = 64;

/// A random [`scene`](super::scene) with `changes` of every kind. The same for the same seed.
pub fn film(seed: u64) -> Value {
    let mut scene = super::scene(seed, Variety::Everything);
    let mut maker = Maker { rng: Rng::with_seed(!seed), variety: Variety::Everything };
    let mut nodes = Vec::new();
    list_nodes(&scene, "", false, &mut nodes);
    let mut frame = 0;
    while frame < FILM_FRAMES {
        // Short waits catch a result that is about to be kept, or has only just been.
        frame += maker.pick(&[1, 2, 3, 4, 6, 6, 7, 8]);
        for _ in 0..maker.rng.u32(1..=3) {
            let (pointer, slanted) = &nodes[maker.rng.usize(..nodes.len())];
            let node = scene.pointer_mut(pointer).expect("a node that was listed");
            maker.change(node, frame, Place { depth: 2, slanted: *slanted });
        }
    }
    scene
}

/// Adds the JSON pointer of each node under `parent`, and whether its content is off the pixel grid.
fn list_nodes(parent: &Value, pointer: &str, slanted: bool, nodes: &mut Vec<(String, bool)>) {
    for (index, node) in parent["nodes"].as_array().into_iter().flatten().enumerate() {
        let [a, b, ..] = transform_of(node);
        let (pointer, slanted) = (format!("{pointer}/nodes/{index}"), slanted || a * b != 0.0);
        for inside in ["", "/mask", "/effects/0/textures/u_other", "/backdrop/0/textures/u_other"] {
            let inner = node.pointer(inside).into_iter();
            inner.for_each(|inner| list_nodes(inner, &format!("{pointer}{inside}"), slanted, nodes));
        }
        // Chains have most of the keys.
        let weight = if node["type"] == "chain" { 3 } else { 1 };
        nodes.extend(std::iter::repeat_n((pointer, slanted), weight));
    }
}

/// The value that the last change of `key` gives it, or else its first.
fn latest<'a>(owner: &'a Value, key: &str) -> &'a Value {
    let changes = owner["changes"].as_array().into_iter().flatten();
    changes.rev().find_map(|change| change.get(key)).unwrap_or(&owner[key])
}

fn transform_of(node: &Value) -> [f64; 6] {
    serde_json::from_value(latest(node, "transform").clone()).unwrap_or([1.0, 0.0, 0.0, 1.0, 0.0, 0.0])
}

fn set(owner: &mut Value, frame: u64, key: &str, value: impl Into<Value>) {
    let change = json!({"frame": frame, key: value.into()});
    match owner["changes"].as_array_mut() {
        Some(changes) => changes.push(change),
        None => owner["changes"] = json!([change]),
    }
}

impl Maker {
    fn change(&mut self, node: &mut Value, frame: u64, place: Place) {
        let back = frame + self.pick(&[1, 2, 7]);
        if self.chance(0.1) {
            set(node, frame, "visible", false);
            set(node, back, "visible", true);
        } else if node["type"] == "group" || self.chance(0.1) {
            set(node, frame, "opacity", self.pick(&[1.0, 1.0, 0.7, 0.4, 0.0]));
        } else if node["type"] == "sprite" {
            self.change_sprite(node, [frame, back], place);
        } else if self.chance(0.35) {
            self.move_chain(node, [frame, back]);
        } else if self.chance(0.45) {
            self.change_effects(node, [frame, back], place);
        } else {
            self.change_chain(node, frame, place);
        }
    }

    fn change_sprite(&mut self, sprite: &mut Value, [frame, back]: [u64; 2], place: Place) {
        match self.rng.u32(..4) {
            0 => set(sprite, frame, "rect", self.rect(36)),
            1 if !place.slanted => {
                set(sprite, frame, "image", self.pick(&["assets/orb.png", "assets/card.png"]))
            }
            2 => {
                set(sprite, frame, "velocity", self.pick(&[[1.0, 0.0], [-0.4, 0.4]]));
                set(sprite, back, "velocity", [0, 0]);
            }
            _ => set(sprite, frame, "color", self.color()),
        }
    }

    fn move_chain(&mut self, chain: &mut Value, [frame, back]: [u64; 2]) {
        let start = transform_of(chain);
        let [a, b, c, d, x, y] = start;
        let moved = |right: f64, down: f64| [a, b, c, d, x + right, y + down];
        let [right, down] = [(); 2].map(|()| f64::from(self.rng.i32(-6..=6)));
        match self.rng.u32(..6) {
            0 => set(chain, frame, "transform", moved(right + 0.25, down - 0.375)),
            1 => set(chain, frame, "transform", [a * 1.25, b * 1.25, c, d, x, y]),
            // Off the screen, in part or altogether, and back.
            2 => {
                set(chain, frame, "transform", moved(self.pick(&[-30.0, 30.0, 500.0]), down));
                set(chain, back, "transform", start);
            }
            3 => (1..=4).for_each(|step| {
                set(chain, frame + step - 1, "transform", moved(right * step as f64, step as f64));
            }),
            _ => set(chain, frame, "transform", moved(right, down)),
        }
    }

    fn change_effects(&mut self, chain: &mut Value, [frame, back]: [u64; 2], place: Place) {
        let mut effects = latest(chain, "effects").as_array().cloned().unwrap_or_default();
        if effects.is_empty() || self.chance(0.4) {
            match self.rng.u32(..4) {
                0 => effects.reverse(),
                1 => effects.push(self.effect(true)),
                // These never stand still, until they are switched off.
                kind => {
                    let trail =
                        json!({"shader": "reports/assets/trail.frag", "inputs": {"before": {"history": 0}}});
                    let mut effect = match kind {
                        2 => json!({"shader": "assets/pulse.frag"}),
                        _ => json!({"stages": [trail], "params": {"keep": 0.6}}),
                    };
                    set(&mut effect, back + 6, "enabled", false);
                    effects.push(effect);
                }
            }
            return set(chain, frame, "effects", effects);
        }

        let is_changed = |change: &&mut Value| change.get("effects").is_some();
        let list = match chain
            .get_mut("changes")
            .and_then(|changes| changes.as_array_mut()?.iter_mut().rfind(is_changed))
        {
            Some(change) => &mut change["effects"],
            None => &mut chain["effects"],
        };
        let effect = &mut list[self.rng.usize(..effects.len())];
        if effect["textures"].is_object() && self.chance(0.7) {
            return set(effect, frame, "textures", self.textures(place));
        }
        let is_same =
            |other: &Value| ["effect", "shader", "stages"].iter().all(|key| other[key] == effect[key]);
        match (0..60).map(|_| self.effect(true)).find(is_same) {
            Some(other) if other["params"].is_object() && self.chance(0.7) => {
                set(effect, frame, "params", other["params"].clone());
            }
            _ => set(effect, frame, "enabled", latest(effect, "enabled") == false),
        }
    }

    fn change_chain(&mut self, chain: &mut Value, frame: u64, place: Place) {
        let has_image = chain.get("image").is_some();
        match self.rng.u32(..12) {
            10 => set(chain, frame, "clip_radius", self.radii()),
            11 => set(chain, frame, "mask", self.mask(place)),
            0 => set(
                chain,
                frame,
                "blend",
                self.pick(&[&["normal"], &FIXED_BLENDS[..], &READING_BLENDS[..3]].concat()),
            ),
            1 => set(chain, frame, "clip", self.rect(70)),
            2 => set(chain, frame, "mask", self.pick(&["assets/orb.png", "assets/card.png"])),
            3 => set(chain, frame, "edge", self.pick(&["transparent", "clamp", "mirror", "repeat"])),
            4 if has_image => set(chain, frame, "image", self.pick(&["assets/orb.png", "assets/card.png"])),
            4 => set(chain, frame, "format", self.pick(&["rgba8", "rgba16_float"])),
            5 if !has_image => set(chain, frame, "nodes", self.nodes(place)),
            6 if !has_image => {
                set(chain, frame, "backdrop", [self.effect(false)]);
                set(chain, frame + 8, "backdrop", json!([]));
            }
            8 => set(chain, frame, "resolution", self.pick(&[1.0, 0.5, 0.75])),
            7 if !has_image => set(chain, frame, "bounds", "frame"),
            _ => set(chain, frame, "bounds", self.rect(60)),
        }
    }
}
