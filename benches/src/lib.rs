//! The contenders that need no other library: ppgraph itself, and Vulkan written by hand.
//!
//! `make bench` runs them, with those of `peers/`, through the program `targets`.

#![allow(unsafe_code)]

mod by_hand;
mod frame_cost;
mod passes;
mod recorder;

use anyhow::{Context, Result, bail};
use ppgraph_harness::Contender;
use ppgraph_player::bench::Workload;
use ppgraph_player::{Backend, Host, HostOptions, Mode, Player};

pub use frame_cost::{FrameCost, steady_stats};

/// Makes a contender, and lends it to `visit`.
///
/// | `kind` | `subject` | What a frame does |
/// |---|---|---|
/// | `play`, `play-gl` | a workload or a scene file | draws it |
/// | `finish-gl` | the same | draws it on OpenGL, and waits for it |
/// | `record`, `record-inline` | the same | describes and records it, and submits nothing |
/// | `record-no-twins` | the same | as `record`, with a new template for every chain |
/// | `play-retained`, `record-retained`, `record-inline-retained` | the same | as without the suffix, with an id on every chain |
/// | `full-screen` | a workload of colour effects | draws it by hand, with full-screen targets |
/// | `floor` | a number of passes | draws them by hand |
/// | `graph`, `fresh-graph` | the same | draws them as a graph, which is the last frame's or a new one |
/// | `c-graph`, `fresh-c-graph` | the same | the same through the C library |
/// | `record-graph`, `record-fresh-graph` | the same | declares and records that graph, and submits nothing |
pub fn with_contender<T>(
    kind: &str,
    subject: &str,
    options: &HostOptions,
    visit: impl FnOnce(&mut dyn Contender) -> Result<T>,
) -> Result<T> {
    let passes = || subject.parse::<usize>().with_context(|| format!("`{subject}` is no number of passes"));
    let (mut host, mode): (Box<dyn Host>, _) = match kind {
        "play" | "play-retained" => (Backend::Vulkan.open(options)?, Mode::Planned),
        "play-gl" | "finish-gl" => (Backend::Gl.open(options)?, Mode::Planned),
        "record" | "record-retained" => (Box::new(recorder::Recorder::new(options)?), Mode::Planned),
        "record-no-twins" => {
            let mut options = options.clone();
            options.context.optimizations -= ppgraph::Optimizations::TWINS;
            (Box::new(recorder::Recorder::new(&options)?), Mode::Planned)
        }
        "record-inline" | "record-inline-retained" => {
            (Box::new(recorder::Recorder::new(options)?), Mode::Inline)
        }
        "full-screen" => return visit(&mut by_hand::FullScreen::new(&Workload::named(subject)?, options)?),
        "floor" => return visit(&mut by_hand::Floor::new(passes()?, options)?),
        "c-graph" | "fresh-c-graph" => {
            return visit(&mut passes::CPasses::new(passes()?, kind != "c-graph", options)?);
        }
        "graph" | "fresh-graph" | "record-graph" | "record-fresh-graph" => {
            let mut graph = passes::Passes::new(passes()?, options)?;
            (graph.fresh, graph.submits) = (kind.contains("fresh"), !kind.contains("record"));
            return visit(&mut graph);
        }
        _ => bail!("there is no contender `{kind}`"),
    };
    let player = Player::new(ppgraph_player::bench::scene(subject)?, &mut *host, Default::default())?;
    let player = player.retaining(kind.ends_with("-retained"));
    visit(&mut Played { player, mode, waits: kind == "finish-gl" })
}

struct Played<'a> {
    player: Player<'a>,
    mode: Mode,
    waits: bool,
}

impl Contender for Played<'_> {
    fn frame(&mut self) -> Result<()> {
        self.player.play(self.mode)?;
        if self.waits { self.player.host().wait() } else { Ok(()) }
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        Ok(self.player.picture()?.0.into_raw())
    }
}
