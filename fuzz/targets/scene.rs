//! A scene is refused, or its chains pair up and its indices are in range.

#![no_main]

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use ppgraph_player::scene::{Input, Mask, Step};
use ppgraph_player::{Assets, Scene};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/scenes");

/// Shared, so that a run does not compile the same shaders again.
static ASSETS: LazyLock<Mutex<Assets>> = LazyLock::new(Mutex::default);

/// Whether the text could name a file outside [`FOLDER`].
fn strays(json: &[u8]) -> bool {
    json.windows(2).any(|pair| matches!(pair, b"\"/" | b".." | b"\\/" | b"\\u"))
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if strays(json) {
        return;
    }
    let mut assets = ASSETS.lock().unwrap();
    let Ok(scene) = Scene::parse(json, Path::new(FOLDER), &mut assets) else {
        // It remembers each name that it was asked for.
        if assets.files().count() > 1000 {
            *assets = Assets::default();
        }
        return;
    };
    let mut open = Vec::new();
    for step in scene.steps {
        match step {
            Step::Draw(sprite) => assert_eq!(scene.sprites[sprite].chain, open.last().copied()),
            Step::Begin(chain) => {
                assert_eq!(scene.chains[chain].parent, open.last().copied());
                open.push(chain);
            }
            Step::End => assert!(open.pop().is_some()),
        }
    }
    assert!(open.is_empty());
    let image_of = |mask: Mask| if let Input::Image(image) = mask.input { Some(image) } else { None };
    let of_chains = scene.chains.iter().flat_map(|chain| [chain.mask.and_then(image_of), chain.source]);
    let images = scene.sprites.iter().map(|sprite| sprite.image).chain(of_chains);
    assert!(images.flatten().all(|image| image < scene.images.len()));
    assert!(scene.chains.iter().all(|chain| chain.to_frame.is_finite() && chain.opacity.is_finite()));
});
