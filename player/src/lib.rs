//! The scene player behind the `ppgraph` command: a small engine that uses the library like any other.
//!
//! It is a library only for this project's command, tests and benchmarks, and may change in any release.
//!
//! ```no_run
//! use ppgraph_player::{Assets, Backend, HostOptions, Mode, Player, Scene};
//!
//! let scene = Scene::load("scene.json".as_ref(), &mut Assets::default())?;
//! let mut host = Backend::Vulkan.open(&HostOptions::default())?;
//! let mut player = Player::new(scene, &mut *host, Default::default())?;
//! player.play(Mode::Planned)?;
//! player.picture()?.into_straight().save("scene.png")?;
//! # anyhow::Ok(())
//! ```

#![doc(hidden)]

pub mod bench;
mod bitmap;
pub mod host;
pub mod image_file;
mod player;
pub mod scene;

pub use bitmap::Bitmap;
pub use host::{Backend, Host, HostOptions};
pub use player::{FRAMES_PER_SECOND, Mode, Player};
pub use scene::{Assets, Scene};
