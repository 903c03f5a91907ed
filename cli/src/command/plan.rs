//! `ppgraph plan`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ppgraph::Rotation;
use ppgraph_cli::plan::{Dot, Dump, Svg, Text};
use ppgraph_player::{Assets, Mode, Player, Scene};

use super::Playing;
use super::output::{check_outputs, print, save};

const MAX_DUMP_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The schedule, the memory and the fusions.
    #[value(alias = "txt")]
    Text,
    /// Passes and resources, for Graphviz.
    #[value(aliases = ["gv", "graphviz"])]
    Dot,
    /// A chart of memory offset against time.
    Svg,
    /// The dump itself.
    Json,
}

#[derive(clap::Args)]
pub struct Plan {
    /// A scene, whose first frame is planned, or a dump.
    #[arg(value_name = "SCENE.json|PLAN.json")]
    input: PathBuf,
    /// The file to write, in place of standard output.
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write. By default the output's extension says, or else it is text.
    #[arg(short, long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    playing: Playing,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let extension = self.output.as_ref().and_then(|path| path.extension()?.to_str());
        let promises_bitmap = extension.and_then(image::ImageFormat::from_extension).is_some();
        ensure!(!promises_bitmap, "a plan is not saved as a bitmap; for the chart, end its name with .svg");
        let mut assets = Assets::default();
        let (dump, json) = self.read(&mut assets)?;
        check_outputs(self.output.as_deref().as_slice(), assets.files())?;
        let implied = extension.and_then(|extension| clap::ValueEnum::from_str(extension, true).ok());
        let bytes = match self.format.or(implied).unwrap_or(Format::Text) {
            Format::Text => Text(&dump).to_string().into(),
            Format::Dot => Dot(&dump).to_string().into(),
            Format::Svg => Svg(&dump).to_string().into(),
            Format::Json => json,
        };
        match &self.output {
            Some(path) => save(&[(path, &bytes)]),
            None => print(bytes),
        }
    }

    fn read(&self, assets: &mut Assets) -> Result<(Dump, Vec<u8>)> {
        let place = || self.input.display().to_string();
        let json = assets.read(&self.input, MAX_DUMP_BYTES)?;
        if let Some(dump) = Dump::parse(&json).with_context(place)? {
            let is_untouched = self.playing == Playing::default();
            ensure!(is_untouched, "{}: it is a dump, and the options for playing go with a scene", place());
            return Ok((dump, json));
        }
        ensure!(self.playing.mode == Mode::Planned, "an inline frame is many small plans, and none is kept");
        let scene = Scene::load(&self.input, assets)?;
        let mut host = self.playing.open_host()?;
        Player::new(scene, &mut *host, Rotation::None)
            .and_then(|mut player| player.play(Mode::Planned))
            .with_context(place)?;
        let json = host.context().plan().context("the frame has no plan")?.to_json().into_bytes();
        host.close()?;
        Ok((Dump::parse(&json)?.context("the library's dump is unreadable")?, json))
    }
}
