//! The benchmark scenes by name. They are generated, so that the program is all that a device needs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::nodes::{CARD, FULL_HD, HD, ORB, card, orb};
use super::{game, synthetic};
use crate::{Assets, Bitmap, Scene};

const MAX_SPRITES: u32 = 50_000;

/// A benchmark scene.
pub struct Workload {
    /// The scene, as a file would hold it.
    pub document: Value,
}

impl Workload {
    /// The usual ones. [`named`](Self::named) knows more.
    pub const NAMES: [&str; 19] = [
        "empty-720",
        "color-stack",
        "blur-4",
        "blur-64",
        "deep-8",
        "sprites-50-color",
        "pause-plain",
        "pause",
        "blurs-3",
        "empty-1080",
        "sprites-100",
        "sprites-1000",
        "wide-40",
        "hud-200-plain",
        "hud-200",
        "crowd-1000-plain",
        "crowd-1000",
        "frosted-200",
        "blend-200",
    ];

    /// The workload of this name. `sprites-N`, `crowd-N`, `hud-N`, `frosted-N`, `blend-N` and `blurs-N` take any
    /// count, and `-plain` after a name gives the same sprites with no chain.
    pub fn named(name: &str) -> Result<Self> {
        let mut document = document(name.strip_suffix("-plain").unwrap_or(name))?;
        if name.ends_with("-plain") {
            document["nodes"] = sprites_of(&document, [0.0; 2]).into();
        }
        Ok(Self { document })
    }

    /// Its scene, ready to play.
    pub fn scene(&self) -> Result<Scene> {
        Scene::parse(self.document.to_string().as_bytes(), Path::new(""), &mut Assets::with_images(images()))
    }

    /// Writes it as a scene file, with its images beside it, for a program that cannot generate it.
    pub fn save(&self, path: &Path) -> Result<()> {
        for (name, bitmap) in images() {
            bitmap.into_straight().save(path.with_file_name(name))?;
        }
        fs::write(path, self.document.to_string()).with_context(|| path.display().to_string())
    }
}

fn images() -> [(&'static str, Bitmap); 2] {
    [(CARD, card()), (ORB, orb())]
}

fn document(name: &str) -> Result<Value> {
    Ok(match name {
        "empty-720" => synthetic::empty(HD),
        "empty-1080" => synthetic::empty(FULL_HD),
        "color-stack" => synthetic::color_stack(),
        "blur-4" => synthetic::blurred_frame(4.0),
        "blur-64" => synthetic::blurred_frame(64.0),
        "deep-8" => synthetic::deep(),
        "wide-40" => synthetic::wide(),
        "sprites-50-color" => synthetic::colored_squares(),
        "pause" => game::pause(),
        _ => counted(name)?,
    })
}

/// A workload whose name is a kind and a count.
fn counted(name: &str) -> Result<Value> {
    let parts = name.split_once('-').and_then(|(kind, count)| Some((kind, count.parse().ok()?)));
    let (generate, count, limit): (fn(u32) -> Value, _, _) = match parts {
        Some(("sprites", count)) => (synthetic::sprites, count, MAX_SPRITES),
        Some(("crowd", count)) => (game::crowd, count, MAX_SPRITES),
        Some(("hud", count)) => (game::hud, count, MAX_SPRITES),
        Some(("frosted", count)) => (game::frosted, count, MAX_SPRITES),
        Some(("blend", count)) => (game::blend, count, MAX_SPRITES),
        Some(("blurs", count)) => (synthetic::row_of_blurs, count, ppgraph::MAX_EFFECTS as u32),
        _ => bail!("there is no workload `{name}`; there are: {}", Workload::NAMES.join(", ")),
    };
    ensure!(count <= limit, "the workload `{name}` has too high a count; the limit is {limit}");
    Ok(generate(count))
}

/// The sprites below `node`, in order. Each is moved as its chains move it, but not turned, which a sprite cannot be.
fn sprites_of(node: &Value, moved: [f64; 2]) -> Vec<Value> {
    let number = |value: &Value| value.as_f64().unwrap_or(0.0);
    match node["nodes"].as_array() {
        Some(children) => {
            let moved = [0, 1].map(|axis| moved[axis] + number(&node["transform"][4 + axis]));
            children.iter().flat_map(|child| sprites_of(child, moved)).collect()
        }
        None => {
            let mut sprite = node.clone();
            for (axis, by) in moved.into_iter().enumerate() {
                sprite["rect"][axis] = json!(number(&node["rect"][axis]) + by);
            }
            vec![sprite]
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use kurbo::Rect;

    use super::*;

    fn scene(name: &str) -> Scene {
        Workload::named(name).unwrap().scene().unwrap()
    }

    #[test]
    fn a_count_is_the_number_of_chains_and_a_name_is_always_the_same_scene() {
        for kind in ["sprites", "crowd", "hud", "frosted", "blend"] {
            for count in [0, 1, 200, 201] {
                let name = format!("{kind}-{count}");
                assert_eq!(scene(&name).chains.len(), count, "{name}");
                assert_eq!(document(&name).unwrap(), document(&name).unwrap(), "{name}");
            }
        }
        assert_eq!(scene("blurs-30").chains[0].effects.len(), 30);
    }

    #[test]
    fn a_plain_twin_has_the_same_sprites_in_the_same_places() {
        for name in ["crowd-50", "hud-50", "frosted-50", "pause", "deep-8"] {
            let (chained, plain) = (scene(name), scene(&format!("{name}-plain")));
            assert!(plain.chains.is_empty() && plain.sprites.len() == chained.sprites.len(), "{name}");
            for (sprite, twin) in chained.sprites.iter().zip(&plain.sprites) {
                let to_frame = sprite.chain.map(|chain| chained.chains[chain].to_frame).unwrap_or_default();
                assert_eq!(twin.rect, sprite.rect.with_origin(to_frame * sprite.rect.origin()), "{name}");
                assert_eq!(
                    (twin.color, twin.image, twin.velocity),
                    (sprite.color, sprite.image, sprite.velocity)
                );
            }
        }
    }

    #[test]
    fn no_two_of_a_crowd_are_alike() {
        let crowd = document("crowd-1000").unwrap();
        let members = crowd["nodes"].as_array().unwrap();
        let looks = members.iter().map(|chain| format!("{} {}", chain["effects"], chain["nodes"][0]["rect"]));
        assert!(HashSet::<String>::from_iter(looks).len() >= 995);
        let turned = members.iter().filter(|chain| chain["transform"][0] != 1.0).count();
        assert!((450..550).contains(&turned), "{turned}");
    }

    #[test]
    fn no_frosted_panel_reads_another_or_leaves_the_frame() {
        for (name, reach) in [("frosted-200", 12.0), ("frosted-800", 6.0)] {
            let scene = scene(name);
            let panels = scene.sprites.iter().filter(|sprite| sprite.chain.is_some());
            let read = Vec::from_iter(panels.map(|panel| panel.rect.inflate(reach, reach)));
            for (index, rect) in read.iter().enumerate() {
                assert!(Rect::new(0.0, 0.0, 1920.0, 1080.0).contains_rect(*rect), "{name}: {rect:?}");
                assert!(read[..index].iter().all(|other| !other.overlaps(*rect)), "{name}: {rect:?}");
            }
        }
    }
}
