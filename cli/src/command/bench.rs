//! `ppgraph bench`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ppgraph_player::bench::{self, Workload};
use ppgraph_player::{Assets, Host, Player, Scene};
use serde::Serialize;

use super::output::{check_outputs, print, save};
use super::render::median_microseconds;
use super::{Playing, Retaining};

/// Enough to make every pipeline, and all that frames in flight need.
const WARM_UP_FRAMES: u32 = 4;
/// The same, once what stands still has been kept.
const RETAINED_WARM_UP_FRAMES: u32 = 12;
const MIN_FRAMES: usize = 3;
const MAX_MILLISECONDS: i64 = 600_000;

#[derive(clap::Args)]
pub struct Bench {
    /// Built-in workloads, or scene files.
    #[arg(default_values = Workload::NAMES)]
    workloads: Vec<String>,
    /// Play each for this many milliseconds.
    #[arg(long, value_name = "MS", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(..=MAX_MILLISECONDS))]
    duration: u32,
    /// Also write the results as JSON.
    #[arg(long, value_name = "OUT.json")]
    json: Option<PathBuf>,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    retaining: Retaining,
}

/// The counts are those of the last frame.
#[derive(Serialize)]
struct Measured<'a> {
    name: &'a str,
    frames: u32,
    /// The mean time from one frame to the next.
    frame_us: f64,
    /// The median time to describe and record a frame, the driver's share included.
    cpu_us: Option<f64>,
    /// The median between the timestamps around a frame, if the device takes any.
    gpu_us: Option<f64>,
    render_passes: u32,
    draws: u32,
    barrier_calls: u32,
    transient_bytes: u64,
    loaded_bytes: u64,
    stored_bytes: u64,
    kept_chains: u32,
    kept_bytes: u64,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let mut assets = Assets::default();
        let scenes = self.workloads.iter().map(|name| match bench::is_file(name) {
            true => Scene::load(Path::new(name), &mut assets),
            false => Workload::named(name)?.scene(),
        });
        let scenes = scenes.collect::<Result<Vec<_>>>()?;
        check_outputs(self.json.as_deref().as_slice(), assets.files())?;
        let mut host = self.playing.open_host()?;
        let (device, mut results) = (host.device_name(), Vec::new());
        for (name, scene) in self.workloads.iter().zip(scenes) {
            results.push(self.measure(name, scene, &mut *host).with_context(|| name.clone())?);
        }
        host.close()?;

        let table = bench::markdown_table(Measured::HEAD, results.iter().map(Measured::row));
        print(format!("{device}\n\n{table}"))?;
        let Some(path) = &self.json else { return Ok(()) };
        let json = serde_json::json!({"device": device, "workloads": results});
        save(&[(path, format!("{json:#}\n").as_bytes())])
    }

    fn measure<'a>(&self, name: &'a str, scene: Scene, host: &mut dyn Host) -> Result<Measured<'a>> {
        let mut player = Player::new(scene, host, Default::default())?.retaining(self.retaining.retain);
        for _ in 0..if self.retaining.retain { RETAINED_WARM_UP_FRAMES } else { WARM_UP_FRAMES } {
            player.play(self.playing.mode)?;
        }
        // The frames that compile must not be among those that are timed.
        player.picture()?;
        while player.host().take_gpu_time().is_some() {}

        let (start, mut cpu_times, mut gpu_times) = (Instant::now(), Vec::new(), Vec::new());
        while cpu_times.len() < MIN_FRAMES || start.elapsed() < Duration::from_millis(self.duration.into()) {
            cpu_times.push(player.play(self.playing.mode)?);
            gpu_times.extend(player.host().take_gpu_time());
        }
        // Reading waits for the frames in flight. It is then done again, to learn what it costs by itself.
        player.picture()?;
        let elapsed = start.elapsed();
        player.picture()?;
        let elapsed = elapsed.saturating_sub(start.elapsed() - elapsed);
        gpu_times.extend(std::iter::from_fn(|| player.host().take_gpu_time()));

        let (stats, frames) = (player.host().context().stats(), cpu_times.len() as u32);
        player.host().context().trim()?;
        Ok(Measured {
            name,
            frames,
            frame_us: (elapsed / frames).as_nanos() as f64 / 1e3,
            cpu_us: median_microseconds(cpu_times),
            gpu_us: median_microseconds(gpu_times),
            render_passes: stats.render_passes,
            draws: stats.draws,
            barrier_calls: stats.barrier_calls,
            transient_bytes: stats.transient_bytes,
            loaded_bytes: stats.loaded_bytes,
            stored_bytes: stats.stored_bytes,
            kept_chains: stats.kept_chains,
            kept_bytes: stats.kept_bytes,
        })
    }
}

impl Measured<'_> {
    const HEAD: [&'static str; 11] = [
        "Workload",
        "Frame ms",
        "CPU ms",
        "GPU ms",
        "Passes",
        "Draws",
        "Transient MB",
        "Loaded MB",
        "Stored MB",
        "Kept",
        "Kept MB",
    ];

    fn row(&self) -> [String; 11] {
        let milliseconds = |time: Option<f64>| time.map_or("-".into(), |time| format!("{:.3}", time / 1e3));
        let megabytes = |bytes: u64| format!("{:.1}", bytes as f64 / 1e6);
        [
            self.name.into(),
            milliseconds(Some(self.frame_us)),
            milliseconds(self.cpu_us),
            milliseconds(self.gpu_us),
            self.render_passes.to_string(),
            self.draws.to_string(),
            megabytes(self.transient_bytes),
            megabytes(self.loaded_bytes),
            megabytes(self.stored_bytes),
            self.kept_chains.to_string(),
            megabytes(self.kept_bytes),
        ]
    }
}
