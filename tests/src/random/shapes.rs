//! Round clips, drawn masks and textures, and repeating edges, for random scenes.

use serde_json::{Value, json};

use super::{MAX_DEPTH, Maker, Place, Variety};

impl Maker {
    /// Gives some of the chains at and under `node` some of those.
    pub(super) fn add_shapes(&mut self, node: &mut Value, mut place: Place) {
        let entry = |index: usize| node["transform"][index].as_f64().unwrap_or(0.0);
        place = Place { depth: place.depth + 1, slanted: place.slanted || entry(0) * entry(1) != 0.0 };
        let Some(children) = node.get_mut("nodes").and_then(Value::as_array_mut) else { return };
        children.iter_mut().for_each(|child| self.add_shapes(child, place));
        let is_leaf = children.iter().all(|child| child["type"] == "sprite");
        if node["type"] != "chain" {
            return;
        }
        if self.chance(0.3) {
            node["clip_radius"] = self.radii();
        }
        if self.chance(0.3) {
            node["mask"] = self.mask(place);
        }
        // These show just where the region ends, which the reference knows only before anything has grown it.
        let is_free = self.variety == Variety::Everything;
        if (is_free || (is_leaf && node["edge"].is_null())) && self.chance(0.25) {
            let overlay = self.overlay(place);
            let effects = node["effects"].as_array_mut().expect("a list of effects");
            effects.insert(if is_free { self.rng.usize(..=effects.len()) } else { 0 }, overlay);
        }
        if node["backdrop"].is_array() && self.chance(0.5) {
            node["backdrop"][0] = self.overlay(place);
        }
        if node["edge"] == "mirror" || (is_free && self.chance(0.1)) {
            node["edge"] = "repeat".into();
        }
    }

    pub(super) fn radii(&mut self) -> Value {
        match self.chance(0.5) {
            true => self.pick(&[2.0, 5.5, 12.0, 999.0]).into(),
            false => json!([(); 4].map(|()| self.pick(&[0, 3, 8, 30]))),
        }
    }

    pub(super) fn mask(&mut self, place: Place) -> Value {
        let mut mask = if self.chance(0.7) { self.drawn(place) } else { json!({"image": "assets/orb.png"}) };
        (mask["mode"], mask["invert"]) = (self.pick(&["alpha", "luminance"]).into(), self.chance(0.4).into());
        mask
    }

    /// An effect with a drawn texture.
    fn overlay(&mut self, place: Place) -> Value {
        let shift = [(); 2].map(|()| self.pick(&[0.0, 0.25, -0.5, 1.25]));
        json!({"shader": "assets/overlay.frag", "params": {"u_shift": shift}, "textures": self.textures(place)})
    }

    /// For [`Self::overlay`].
    pub(super) fn textures(&mut self, place: Place) -> Value {
        let is_drawn = self.variety == Variety::Upright || self.chance(0.7);
        let image = json!({"image": self.pick(&["assets/orb.png", "assets/card.png"])});
        let mut texture = if is_drawn { self.drawn(place) } else { image };
        texture["wrap"] = self.pick(&["clamp", "repeat"]).into();
        json!({"u_other": texture})
    }

    fn drawn(&mut self, place: Place) -> Value {
        let place = Place { depth: place.depth.max(MAX_DEPTH - 1), ..place };
        let mut nodes = [self.nodes(place), self.nodes(place)].concat();
        if place.depth < MAX_DEPTH {
            nodes.iter_mut().for_each(|node| self.add_shapes(node, place));
        }
        json!({"nodes": nodes})
    }
}
