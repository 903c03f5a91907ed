//! A host with validation on, that plays one scene after another.

use anyhow::Result;
use ppgraph::Rotation;
use ppgraph_player::{Assets, Backend, Bitmap, Host, HostOptions, Mode, Player, Scene};
use serde_json::Value;

use crate::{Tolerance, compare};

/// Both ways to record.
pub const MODES: [Mode; 2] = [Mode::Planned, Mode::Inline];
/// Every way that a target can be turned.
pub const ROTATIONS: [Rotation; 4] = [Rotation::None, Rotation::Cw90, Rotation::Cw180, Rotation::Cw270];

/// A device, a context and loaded files. Making one and warming its pipelines is most of a test's time, so
/// a test keeps its rig for all its scenes.
pub struct Rig {
    /// The host.
    pub host: Box<dyn Host>,
    /// The files of the scenes so far.
    pub assets: Assets,
}

impl Rig {
    /// Vulkan, with every optimisation.
    pub fn vulkan() -> Self {
        Self::new(Backend::Vulkan, HostOptions::default())
    }

    /// Validation is on whatever `options` say. Panics if there is no driver or no layer.
    pub fn new(backend: Backend, options: HostOptions) -> Self {
        let host = backend.open(&HostOptions { validate: true, ..options }).expect("a host with validation");
        Self { host, assets: Assets::default() }
    }

    /// Loads a scene whose paths are relative to [`scenes_folder`](crate::scenes_folder).
    pub fn scene(&mut self, json: &Value) -> Scene {
        Scene::parse(json.to_string().as_bytes(), &crate::scenes_folder(), &mut self.assets)
            .expect("a valid scene")
    }

    /// The first frame of a scene, upright. A finding of the validation is an error.
    pub fn play(&mut self, scene: &Scene, mode: Mode, rotation: Rotation) -> Result<Bitmap> {
        let mut player = Player::new(scene.clone(), &mut *self.host, rotation)?;
        player.play(mode)?;
        player.picture()
    }

    /// Plays a scene and compares it with `expected`. Returns what is wrong, under `name`, if anything is.
    pub fn fault(
        &mut self,
        name: &str,
        scene: &Scene,
        (mode, rotation): (Mode, Rotation),
        expected: &Bitmap,
        tolerance: Tolerance,
    ) -> Option<String> {
        let name = format!("{name} {mode:?} {rotation:?}");
        let picture = self.play(scene, mode, rotation).map_err(|error| format!("{name}: {error:#}"));
        picture.and_then(|picture| compare(&name, &picture, expected, tolerance)).err()
    }

    /// Loads a scene and plays it with no rotation. Panics on any error.
    pub fn render(&mut self, json: &Value, mode: Mode) -> Bitmap {
        let scene = self.scene(json);
        self.play(&scene, mode, Rotation::None).expect("a rendered scene")
    }

    /// Destroys the device. Panics if anything was leaked.
    pub fn close(self) {
        self.host.close().expect("a clean shutdown");
    }
}
