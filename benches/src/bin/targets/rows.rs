//! The targets, and how each is measured.

use anyhow::{Result, ensure};
use ppgraph_player::bench::markdown_table;

use crate::runner::{Case, Difference, Runner, Time};

/// The passes of a frame in which the cost of one is counted. The frame's own cost is shared among them.
const PASSES: usize = 16;
const LISTED_FUNCTIONS: usize = 30;

const IDENTICAL: Difference = Difference { mean: 0.0, largest: 0 };
/// Each effect that is not fused rounds to 8 bits.
const ROUNDED: Difference = Difference { mean: 1.0, largest: 3 };
/// Blurs are downsampled, each in its own way.
const APPROXIMATED: Difference = Difference { mean: 1.5, largest: 12 };

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Row {
    /// Instructions per pass above the floor, with the graph unchanged.
    Passes,
    /// The same, compiled afresh.
    Fresh,
    /// The same for vk-graph and libplacebo.
    Peers,
    /// Instructions per chain.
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
    /// A stack of colour effects and a large blur, against libplacebo.
    Libplacebo,
    /// The size of the C library.
    Size,
}

pub struct Table {
    runner: Runner,
    scene: String,
    rows: Vec<[String; 4]>,
}

fn case(kind: &'static str, subject: impl ToString) -> Case {
    Case(kind, subject.to_string())
}

impl Table {
    pub fn new(runner: Runner, scene: String) -> Self {
        Self { runner, scene, rows: Vec::new() }
    }

    pub fn measure(&mut self, row: Row) -> Result<()> {
        match row {
            Row::Passes => self.per_pass("graph", "graph unchanged", Some(1000.0)),
            Row::Fresh => self.per_pass("fresh-graph", "compiled afresh", Some(8000.0)),
            Row::Peers => {
                self.per_pass("vk-graph", "vk-graph", None)?;
                self.per_pass("libplacebo", "libplacebo", None)
            }
            Row::Chains => {
                self.per_chain("record", "planned", Some(4000.0))?;
                self.per_chain("record-no-twins", "planned, without twins", None)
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
            Row::Libplacebo => {
                self.against_libplacebo("color-stack", ROUNDED)?;
                self.against_libplacebo("blur-64", APPROXIMATED)
            }
            Row::Size => {
                let megabytes = self.runner.library_size()? as f64 / 1e6;
                let measure = "Stripped `libppgraph.so`, Vulkan only, without the GLSL compiler";
                self.add(measure, Some(("3 MB".into(), megabytes <= 3.0)), format!("{megabytes:.2} MB"));
                Ok(())
            }
        }
    }

    /// `target` comes with whether it is met. A row with none is for comparison.
    fn add(&mut self, measure: &str, target: Option<(String, bool)>, measured: String) {
        let (target, met) =
            target.map_or_else(Default::default, |(text, met)| (text, if met { "yes" } else { "no" }));
        self.rows.push([measure.into(), target, measured, met.into()]);
    }

    fn add_count(&mut self, measure: &str, limit: Option<f64>, count: f64) {
        self.add(measure, limit.map(|limit| (grouped(limit), count <= limit)), grouped(count));
    }

    fn per_pass(&mut self, kind: &'static str, what: &str, limit: Option<f64>) -> Result<()> {
        let (contender, floor) = (case(kind, PASSES), case("floor", PASSES));
        self.runner.compare(&contender, &floor, IDENTICAL)?;
        let floor = self.runner.count(&floor, PASSES)?.total;
        let above = self.runner.count(&contender, PASSES)?.total - floor;
        self.add_count(&format!("Instructions per pass above the floor, {what}"), limit, above);
        Ok(())
    }

    fn per_chain(&mut self, kind: &'static str, what: &str, limit: Option<f64>) -> Result<()> {
        let chains = ppgraph_player::bench::scene(&self.scene)?.chains.len();
        ensure!(chains > 0, "{} has no chains", self.scene);
        let count = self.runner.count(&case(kind, &self.scene), chains)?;
        // With the host's, since the optimiser moves some of the library's code into its caller.
        let measure = format!("Instructions per chain outside the driver, {}, {what}", self.scene);
        self.add_count(&measure, limit, count.library + count.host);
        Ok(())
    }

    fn scaling(&mut self, what: &str, kind: &'static str, prefix: &str) -> Result<()> {
        let mut cost = |units| self.runner.count(&case(kind, format!("{prefix}{units}")), units);
        let [many, few] = [cost(10_000)?, cost(100)?].map(|count| count.library + count.host);
        let ratio = many / few;
        let measure = format!("Instructions at 10,000 against 100, per {what}");
        self.add(&measure, Some(("1.5x".into(), ratio <= 1.5)), format!("{ratio:.2}x"));
        Ok(())
    }

    fn against_empty(&mut self, contender: &Case, what: &str, limit: Option<f64>) -> Result<()> {
        let Time { clock, cpu } = self.runner.ratio(contender, &case("play", "empty-720"))?;
        let target = limit.map(|limit| (format!("{limit}x"), clock <= limit));
        self.add(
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
        self.add(&measure, Some(("50x less".into(), cpu >= 50.0)), format!("{cpu:.0}x less"));
        Ok(())
    }

    fn against_libplacebo(&mut self, workload: &str, limit: Difference) -> Result<()> {
        let (ours, theirs) = (case("play", workload), case("libplacebo", workload));
        self.runner.compare(&theirs, &ours, limit)?;
        let Time { clock, cpu } = self.runner.ratio(&ours, &theirs)?;
        let measure = format!("{workload}, frame time against libplacebo");
        self.add(
            &measure,
            Some(("below 1x".into(), clock < 1.0)),
            format!("{clock:.2}x (CPU time {cpu:.2}x)"),
        );
        Ok(())
    }

    /// Prints the targets, and then the figures that they come from.
    pub fn print(&self, with_functions: bool) {
        let Runner { counts, times, differences, folder, .. } = &self.runner;
        print_table(["Measure", "Target", "Measured", "Met"], self.rows.iter().cloned());
        let count_rows = counts.iter().map(|(case, profile)| {
            // A peer and its host are not told apart.
            let part = |count| if case.is_peer() { String::new() } else { grouped(count) };
            let [library, host, driver] = [profile.library, profile.host, profile.driver()].map(part);
            [case.to_string(), grouped(profile.total), library, host, driver]
        });
        print_table(["Instructions per pass or chain", "All", "Library", "Host", "Driver"], count_rows);
        let milliseconds = |seconds: f64| format!("{:.2}", seconds * 1e3);
        let time_rows = times
            .iter()
            .map(|(case, time)| [case.to_string(), milliseconds(time.clock), milliseconds(time.cpu)]);
        print_table(["Milliseconds per frame", "Clock", "CPU time"], time_rows);
        let difference_rows = differences.iter().map(|(case, Difference { mean, largest })| {
            [case.to_string(), format!("{mean:.2}"), largest.to_string()]
        });
        print_table(["Difference of the picture, in levels", "Mean", "Largest"], difference_rows);

        if with_functions {
            for (case, profile) in counts {
                let functions = profile.functions.iter().take(LISTED_FUNCTIONS);
                let rows = functions.map(|(name, cost)| [format!("`{name}`"), grouped(*cost)]);
                print_table([&case.to_string(), "Instructions"], rows);
            }
            println!("The whole profiles are in {}, for callgrind_annotate.", folder.display());
        }
    }
}

fn print_table<const N: usize>(head: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) {
    if rows.len() > 0 {
        println!("{}", markdown_table(head, rows));
    }
}

/// A whole number, with commas.
fn grouped(number: f64) -> String {
    match number.round() {
        number if number.abs() < 1000.0 => format!("{number}"),
        number => format!("{},{:03}", grouped((number / 1000.0).trunc()), number.abs() % 1000.0),
    }
}
