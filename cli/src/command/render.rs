//! `ppgraph render`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use ppgraph::Rotation;
use ppgraph_player::image_file::{Metadata, encode_png};
use ppgraph_player::{Assets, Player, Scene};

use super::output::{check_outputs, png_path, save};
use super::{Playing, Retaining};

const MAX_FRAMES: i64 = 10_000_000;

#[derive(clap::Args)]
pub struct Render {
    /// The scene, as JSON.
    scene: PathBuf,
    /// The PNG to write.
    #[arg(short, long, value_name = "OUT.png", value_parser = png_path())]
    output: PathBuf,
    /// Play this many frames at 60 Hz.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_FRAMES))]
    frames: u32,
    /// Write the last frame's counts and the median times, as JSON.
    #[arg(long, value_name = "OUT.json")]
    stats: Option<PathBuf>,
    /// Draw into a target that is turned clockwise, as on a phone, and turn the picture back.
    #[arg(long, value_name = "0|90|180|270", default_value = "0", value_parser = rotation)]
    rotate: Rotation,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    retaining: Retaining,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let mut assets = Assets::default();
        let scene = Scene::load(&self.scene, &mut assets)?;
        let outputs: Vec<_> = [&*self.output].into_iter().chain(self.stats.as_deref()).collect();
        check_outputs(&outputs, assets.files())?;
        let mut host = self.playing.open_host()?;
        let (mut cpu_times, mut gpu_times) = (Vec::new(), Vec::new());
        let play = || {
            let mut player = Player::new(scene, &mut *host, self.rotate)?.retaining(self.retaining.retain);
            for _ in 0..self.frames {
                cpu_times.push(player.play(self.playing.mode)?);
                gpu_times.extend(player.host().take_gpu_time());
            }
            player.picture()
        };
        let picture = play().with_context(|| self.scene.display().to_string())?;
        gpu_times.extend(std::iter::from_fn(|| host.take_gpu_time()));
        let stats = host.context().stats();
        host.close()?;

        let png = encode_png(&picture.into_straight(), &Metadata::default())?;
        let stats = serde_json::json!({
            "render_passes": stats.render_passes,
            "draws": stats.draws,
            "barrier_calls": stats.barrier_calls,
            "transient_bytes": stats.transient_bytes,
            "unaliased_bytes": stats.unaliased_bytes,
            "peak_live_bytes": stats.peak_live_bytes,
            "kept_chains": stats.kept_chains,
            "kept_bytes": stats.kept_bytes,
            "cpu_us": median_microseconds(cpu_times),
            "gpu_us": median_microseconds(gpu_times),
        });
        let stats = format!("{stats:#}\n");
        save(&outputs.into_iter().zip([&png, stats.as_bytes()]).collect::<Vec<_>>())
    }
}

fn rotation(degrees: &str) -> Result<Rotation, &'static str> {
    match degrees {
        "0" => Ok(Rotation::None),
        "90" => Ok(Rotation::Cw90),
        "180" => Ok(Rotation::Cw180),
        "270" => Ok(Rotation::Cw270),
        _ => Err("it must be 0, 90, 180 or 270"),
    }
}

pub(super) fn median_microseconds(mut times: Vec<Duration>) -> Option<f64> {
    times.sort_unstable();
    times.get(times.len() / 2).map(|time| time.as_nanos() as f64 / 1000.0)
}
