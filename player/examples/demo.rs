//! Renders a scene to a PNG on Vulkan. It needs no C++, so `make demo` builds it much sooner than the command.

use anyhow::{Result, bail};
use ppgraph_player::{Assets, Backend, HostOptions, Mode, Player, Scene};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [scene, picture] = &arguments[..] else { bail!("usage: demo SCENE.json PICTURE.png") };
    let scene = Scene::load(scene.as_ref(), &mut Assets::default())?;
    let mut host = Backend::Vulkan.open(&HostOptions::default())?;
    let mut player = Player::new(scene, &mut *host, Default::default())?;
    player.play(Mode::Planned)?;
    Ok(player.picture()?.into_straight().save(picture)?)
}
