//! Measures the library against its targets, beside the floor and its peers, and prints Markdown.

mod profile;
mod report;
mod rows;
mod runner;

use anyhow::{Result, ensure};
use clap::Parser;
use ppgraph_player::{Backend, HostOptions};

use rows::{Bench, Row};
use runner::Runner;

/// Measures the library against its targets, beside the floor and its peers, and prints Markdown.
#[derive(Parser)]
struct Arguments {
    /// The rows to measure; by default all.
    rows: Vec<Row>,
    /// Measure `games`, `skia`, `crowd`, `crowd-inline`, `chains`, `inline` and `gl` on this workload or scene file.
    /// It may be given more than once.
    #[arg(long = "scene", value_name = "SCENE")]
    scenes: Vec<String>,
    /// Time each side of a ratio this often.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Also list the functions that the counted instructions are in.
    #[arg(long)]
    profile: bool,
    /// Be one measurement.
    #[arg(long, hide = true, num_args = 3)]
    serve: Option<Vec<String>>,
}

fn main() -> Result<()> {
    let Arguments { rows, scenes, rounds, profile, serve } = Arguments::parse();
    if let Some([task, kind, subject]) = serve.as_deref() {
        let serve = |contender: &mut dyn ppgraph_harness::Contender| ppgraph_harness::serve(task, contender);
        return ppgraph_benches::with_contender(kind, subject, &HostOptions::default(), serve);
    }
    let only_counts = !rows.is_empty() && rows.iter().all(|row| matches!(row, Row::Games | Row::Kept));
    ensure!(!cfg!(debug_assertions) || only_counts, "this is a debug build; run `make bench`");

    let mut bench = Bench { runner: Runner::new(rounds.into())?, report: Default::default(), scenes };
    let rows = if rows.is_empty() { clap::ValueEnum::value_variants() } else { &rows[..] };
    // A row that cannot be measured does not cost the others.
    let failures: Vec<_> = rows.iter().filter_map(|row| bench.measure(*row).err()).collect();
    let device = Backend::Vulkan.open(&HostOptions::default())?.device_name();
    println!("On {device}, with {} CPU threads.\n", std::thread::available_parallelism()?);
    bench.report.print(&bench.runner, profile);
    failures.iter().for_each(|failure| eprintln!("{failure:#}"));
    ensure!(failures.is_empty(), "{} of the rows could not be measured", failures.len());
    Ok(())
}
