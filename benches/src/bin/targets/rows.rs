//! The targets, and how each is measured.

use std::path::Path;

use anyhow::{Result, ensure};
use ppgraph_benches::{FrameCost, steady_stats};
use ppgraph_player::{Mode, bench};

use crate::report::Report;
use crate::runner::{Case, Difference, Runner, Time};

/// The passes of a frame in which the cost of one is counted. The frame's own cost is shared among them.
const PASSES: usize = 16;

const IDENTICAL: Difference = Difference { mean: 0.0, largest: 0 };
/// Each effect that is not fused rounds to 8 bits.
const ROUNDED: Difference = Difference { mean: 1.0, largest: 3 };
/// Blurs are downsampled, each in its own way.
const APPROXIMATED: Difference = Difference { mean: 1.5, largest: 12 };
/// Few pixels differ by much: those along the sides of a backdrop, which only the library mirrors, and of a turned
/// sprite.
const SKIA: Difference = Difference { mean: 0.25, largest: 80 };

/// What a workload like a game's frame is held to.
struct Game {
    name: &'static str,
    passes: Option<f64>,
    draws: Option<f64>,
    /// The least that Skia's frame time may be, over ours.
    skia: f64,
}

const GAMES: [Game; 5] = [
    Game { name: "frosted-200", passes: Some(10.0), draws: Some(40.0), skia: 10.0 },
    Game { name: "blend-200", passes: Some(4.0), draws: Some(40.0), skia: 1.5 },
    Game { name: "hud-200", passes: Some(6.0), draws: Some(40.0), skia: 3.5 },
    Game { name: "crowd-1000", passes: Some(8.0), draws: Some(200.0), skia: 4.0 },
    Game { name: "pause", passes: None, draws: None, skia: 3.0 },
];
/// The most render area that any of them may take, in screens.
const SCREENS: f64 = 6.0;

/// The workloads whose chains stand still, each with the most that its frame may take, with ids, over its plain twin's.
const STILL: [(&str, f64); 2] = [("hud-200", 1.3), ("pause", 1.6)];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Row {
    /// The render passes, draws and render area of the game workloads. A debug build can count these.
    Games,
    /// Skia's frame time over ours on OpenGL, for the game workloads.
    Skia,
    /// Instructions per chain of a crowd whose members differ, over the same sprites with no chain.
    Crowd,
    /// The same in inline mode.
    CrowdInline,
    /// Both, at ten times the crowd.
    LargeCrowd,
    /// With ids: the render passes of still chains, and the memory of a moving crowd. A debug build can count these.
    Kept,
    /// With ids: the frame time of still chains, against the same sprites with no chain.
    KeptTime,
    /// With ids: instructions per kept chain, and those of a moving crowd against the same with no ids.
    KeptInstructions,
    /// Instructions per pass above the floor, with the graph unchanged.
    Passes,
    /// The same through the C library, unchanged and compiled afresh.
    PassesC,
    /// The same, compiled afresh.
    Fresh,
    /// The same for vk-graph and libplacebo.
    Peers,
    /// Instructions per chain of sprites that are alike.
    Chains,
    /// The same in inline mode.
    Inline,
    /// The same on OpenGL.
    Gl,
    /// The cost of a pass and of a chain, at 10,000 against 100.
    Scaling,
    /// A stack of colour effects, against an empty frame and a target per effect.
    Color,
    /// Sprites with colour effects, against full-screen captures.
    Sprites,
    /// Blurs against an empty frame.
    Blur,
    /// The time of a blur in a row of 30, against one in a row of 3.
    ManyBlurs,
    /// A stack of colour effects and a large blur, against libplacebo.
    Libplacebo,
    /// The size of the C library.
    Size,
}

/// Measures rows, and adds them to its report.
pub struct Bench {
    pub runner: Runner,
    pub report: Report,
    /// Workloads or scene files that stand in for a row's own.
    pub scenes: Vec<String>,
}

fn case(kind: &'static str, subject: impl ToString) -> Case {
    Case(kind, subject.to_string())
}

/// The targets of a game workload, or of a scene file that is named after one.
fn game(scene: &str) -> Option<&'static Game> {
    GAMES.iter().find(|game| Path::new(scene).file_stem().is_some_and(|stem| stem == game.name))
}

/// The scene with the same sprites and no chain. That of `NAME.json` is `NAME-plain.json`.
fn plain_twin(scene: &str) -> String {
    scene.strip_suffix(".json").map_or_else(|| format!("{scene}-plain"), |stem| format!("{stem}-plain.json"))
}

fn chains_of(scene: &str) -> Result<usize> {
    let chains = bench::scene(scene)?.chains.len();
    ensure!(chains > 0, "{scene} has no chains");
    Ok(chains)
}

impl Bench {
    pub fn measure(&mut self, row: Row) -> Result<()> {
        let games = GAMES.map(|game| game.name);
        match row {
            Row::Games => self.for_scenes(&games, Self::frame_cost),
            Row::Skia => self.for_scenes(&games, Self::against_skia),
            Row::Crowd => self.for_scenes(&["crowd-1000"], Self::planned_crowd),
            Row::CrowdInline => self.for_scenes(&["crowd-1000"], Self::inline_crowd),
            Row::LargeCrowd => {
                self.planned_crowd("crowd-10000")?;
                self.inline_crowd("crowd-10000")
            }
            Row::Kept => self.kept_counts(),
            Row::KeptTime => STILL.into_iter().try_for_each(|(scene, limit)| self.kept_time(scene, limit)),
            Row::KeptInstructions => {
                self.kept_instructions(["record", "record-retained"], "planned")?;
                self.kept_instructions(["record-inline", "record-inline-retained"], "inline")
            }
            Row::Passes => self.per_pass("graph", "graph unchanged", Some(1000.0)),
            Row::PassesC => {
                self.runner.build_c_host()?;
                self.per_pass("c-graph", "graph unchanged, through C", Some(1000.0))?;
                self.per_pass("fresh-c-graph", "compiled afresh, through C", Some(8000.0))
            }
            Row::Fresh => self.per_pass("fresh-graph", "compiled afresh", Some(8000.0)),
            Row::Peers => {
                self.per_pass("vk-graph", "vk-graph", None)?;
                self.per_pass("libplacebo", "libplacebo", None)
            }
            Row::Chains => {
                self.per_chain("record", "planned", Some(4000.0))?;
                self.per_chain("record-no-twins", "planned, without templates", None)
            }
            Row::Inline => self.per_chain("record-inline", "inline", Some(10_000.0)),
            Row::Gl => self.per_chain("play-gl", "OpenGL", Some(10_000.0)),
            Row::Scaling => {
                self.scaling("chain", "record", "sprites-")?;
                self.scaling("pass, graph unchanged", "record-graph", "")?;
                self.scaling("pass, compiled afresh", "record-fresh-graph", "")
            }
            Row::Color => {
                self.against_empty(&case("play", "color-stack"), "color-stack", Some(2.8))?;
                let by_hand = case("full-screen", "color-stack");
                self.runner.compare(&by_hand, &case("play", "color-stack"), ROUNDED)?;
                self.against_empty(&by_hand, "color-stack with a target per effect", None)
            }
            Row::Sprites => self.against_captures("sprites-50-color"),
            Row::Blur => {
                self.against_empty(&case("play", "blur-4"), "blur-4", Some(4.5))?;
                self.against_empty(&case("play", "blur-64"), "blur-64", Some(3.0))
            }
            Row::ManyBlurs => self.row_of_blurs(),
            Row::Libplacebo => {
                self.against_libplacebo("color-stack", ROUNDED)?;
                self.against_libplacebo("blur-64", APPROXIMATED)
            }
            Row::Size => {
                let megabytes = self.runner.library_size()? as f64 / 1e6;
                let measure = "Stripped `libppgraph.so`, Vulkan only, without the GLSL compiler";
                self.report.add(
                    measure,
                    Some(("3 MB".into(), megabytes <= 3.0)),
                    format!("{megabytes:.2} MB"),
                );
                Ok(())
            }
        }
    }

    /// Measures each of the scenes that were asked for, or else each of `usual`.
    fn for_scenes(&mut self, usual: &[&str], measure: impl Fn(&mut Self, &str) -> Result<()>) -> Result<()> {
        match self.scenes.clone() {
            asked if asked.is_empty() => usual.iter().try_for_each(|scene| measure(self, scene)),
            asked => asked.iter().try_for_each(|scene| measure(self, scene)),
        }
    }

    fn frame_cost(&mut self, scene: &str) -> Result<()> {
        let (FrameCost { passes, draws, screens }, game) =
            (FrameCost::of(bench::scene(scene)?)?, game(scene));
        let report = &mut self.report;
        report.add_count(
            &format!("{scene}, render passes"),
            game.and_then(|game| game.passes),
            passes.into(),
        );
        report.add_count(&format!("{scene}, draws"), game.and_then(|game| game.draws), draws.into());
        let target = game.map(|_| (SCREENS.to_string(), screens <= SCREENS));
        report.add(&format!("{scene}, screens of render area"), target, format!("{screens:.1}"));
        Ok(())
    }

    fn against_skia(&mut self, scene: &str) -> Result<()> {
        let (ours, theirs) = (case("finish-gl", scene), case("skia", scene));
        self.runner.compare(&theirs, &ours, SKIA)?;
        let Time { clock, cpu } = self.runner.ratio(&theirs, &ours)?;
        let target = game(scene).map(|game| (format!("{}x or more", game.skia), clock >= game.skia));
        let measure = format!("{scene}, Skia's frame time over ours");
        self.report.add(&measure, target, format!("{clock:.2}x (CPU time {cpu:.2}x)"));
        Ok(())
    }

    fn planned_crowd(&mut self, scene: &str) -> Result<()> {
        self.over_plain_twin(scene, "record", "planned", 5000.0)
    }

    fn inline_crowd(&mut self, scene: &str) -> Result<()> {
        self.over_plain_twin(scene, "record-inline", "inline", 12_000.0)
    }

    fn over_plain_twin(&mut self, scene: &str, kind: &'static str, mode: &str, limit: f64) -> Result<()> {
        let chains = chains_of(scene)?;
        let chained = self.runner.count(&case(kind, scene), chains)?.outside_driver();
        let plain = self.runner.count(&case(kind, plain_twin(scene)), chains)?.outside_driver();
        let measure = format!("Instructions per chain over the plain twin, {scene}, {mode}");
        self.report.add_count(&measure, Some(limit), chained - plain);
        Ok(())
    }

    fn kept_counts(&mut self) -> Result<()> {
        for (mode, name) in [(Mode::Planned, "planned"), (Mode::Inline, "inline")] {
            for (scene, _) in STILL {
                let passes = steady_stats(bench::scene(scene)?, mode, true)?.render_passes;
                self.report.add_count(
                    &format!("{scene} with ids, render passes, {name}"),
                    Some(1.0),
                    passes.into(),
                );
            }
            let bytes =
                |retain| anyhow::Ok(steady_stats(bench::scene("crowd-1000")?, mode, retain)?.allocated_bytes);
            let (with, without) = (bytes(true)?, bytes(false)?);
            let measure = format!("crowd-1000 with ids, device memory against none, {name}");
            let measured = format!("{:.2}x", with as f64 / without as f64);
            self.report.add(&measure, Some(("1x".into(), with <= without)), measured);
        }
        Ok(())
    }

    fn kept_time(&mut self, scene: &str, limit: f64) -> Result<()> {
        let Time { clock, cpu } =
            self.runner.ratio(&case("play-retained", scene), &case("play", plain_twin(scene)))?;
        let measure = format!("{scene} with ids, frame time against the plain twin");
        let target = (format!("{limit}x"), clock <= limit);
        self.report.add(&measure, Some(target), format!("{clock:.2}x (CPU time {cpu:.2}x)"));
        Ok(())
    }

    fn kept_instructions(&mut self, [without, with]: [&'static str; 2], mode: &str) -> Result<()> {
        // The plain twin is no baseline here: it draws the sprites that a kept chain skips.
        let kept = self.runner.count(&case(with, "hud-200"), chains_of("hud-200")?)?.library;
        let measure = format!("Instructions per kept chain in the library, hud-200, {mode}");
        self.report.add_count(&measure, Some(1500.0), kept);

        let chains = chains_of("crowd-1000")?;
        let mut count =
            |kind| anyhow::Ok(self.runner.count(&case(kind, "crowd-1000"), chains)?.outside_driver());
        let ratio = count(with)? / count(without)?;
        let measure = format!("crowd-1000 with ids, instructions against none, {mode}");
        self.report.add(&measure, Some(("1.05x".into(), ratio <= 1.05)), format!("{ratio:.3}x"));
        Ok(())
    }

    /// Each blur of a row spreads the picture further, so later ones cover more pixels than the first.
    fn row_of_blurs(&mut self) -> Result<()> {
        let Time { clock, cpu } = self.runner.ratio(&case("play", "blurs-30"), &case("play", "blurs-3"))?;
        let (target, measured) = (("15x".into(), clock <= 15.0), format!("{clock:.1}x (CPU time {cpu:.1}x)"));
        self.report.add("blurs-30, frame time against blurs-3", Some(target), measured);
        Ok(())
    }

    fn per_pass(&mut self, kind: &'static str, what: &str, limit: Option<f64>) -> Result<()> {
        let (contender, floor) = (case(kind, PASSES), case("floor", PASSES));
        self.runner.compare(&contender, &floor, IDENTICAL)?;
        let floor = self.runner.count(&floor, PASSES)?.total;
        let above = self.runner.count(&contender, PASSES)?.total - floor;
        self.report.add_count(&format!("Instructions per pass above the floor, {what}"), limit, above);
        Ok(())
    }

    fn per_chain(&mut self, kind: &'static str, what: &str, limit: Option<f64>) -> Result<()> {
        self.for_scenes(&["sprites-1000"], |this, scene| {
            let count = this.runner.count(&case(kind, scene), chains_of(scene)?)?.outside_driver();
            let measure = format!("Instructions per chain outside the driver, {scene}, {what}");
            this.report.add_count(&measure, limit, count);
            Ok(())
        })
    }

    fn scaling(&mut self, what: &str, kind: &'static str, prefix: &str) -> Result<()> {
        let mut cost = |units| self.runner.count(&case(kind, format!("{prefix}{units}")), units);
        let [many, few] = [cost(10_000)?, cost(100)?].map(|count| count.outside_driver());
        let ratio = many / few;
        let measure = format!("Instructions at 10,000 against 100, per {what}");
        self.report.add(&measure, Some(("1.5x".into(), ratio <= 1.5)), format!("{ratio:.2}x"));
        Ok(())
    }

    fn against_empty(&mut self, contender: &Case, what: &str, limit: Option<f64>) -> Result<()> {
        let Time { clock, cpu } = self.runner.ratio(contender, &case("play", "empty-720"))?;
        let target = limit.map(|limit| (format!("{limit}x"), clock <= limit));
        self.report.add(
            &format!("{what}, frame time against empty-720"),
            target,
            format!("{clock:.2}x (CPU time {cpu:.2}x)"),
        );
        Ok(())
    }

    fn against_captures(&mut self, workload: &str) -> Result<()> {
        let (ours, theirs) = (case("play", workload), case("full-screen", workload));
        self.runner.compare(&theirs, &ours, ROUNDED)?;
        let cpu = self.runner.ratio(&theirs, &ours)?.cpu;
        let measure = format!("{workload}, CPU time against full-screen captures");
        self.report.add(&measure, Some(("50x less".into(), cpu >= 50.0)), format!("{cpu:.0}x less"));
        Ok(())
    }

    fn against_libplacebo(&mut self, workload: &str, limit: Difference) -> Result<()> {
        let (ours, theirs) = (case("play", workload), case("libplacebo", workload));
        self.runner.compare(&theirs, &ours, limit)?;
        let Time { clock, cpu } = self.runner.ratio(&ours, &theirs)?;
        let measure = format!("{workload}, frame time against libplacebo");
        self.report.add(
            &measure,
            Some(("below 1x".into(), clock < 1.0)),
            format!("{clock:.2}x (CPU time {cpu:.2}x)"),
        );
        Ok(())
    }
}
