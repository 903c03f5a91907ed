//! What `ppgraph bench` shares with the project's other benchmarks: scenes that need no files, and tables.

mod game;
mod nodes;
mod synthetic;
mod workload;

use std::path::Path;

use anyhow::Result;

pub use nodes::card;
pub use workload::Workload;

use crate::{Assets, Scene};

/// Whether `name` is a scene file's. No workload's name has a dot or a slash.
pub fn is_file(name: &str) -> bool {
    name.contains(['.', '/', std::path::MAIN_SEPARATOR])
}

/// The scene file or the [`Workload`] of this name.
pub fn scene(name: &str) -> Result<Scene> {
    match is_file(name) {
        true => Scene::load(Path::new(name), &mut Assets::default()),
        false => Workload::named(name)?.scene(),
    }
}

/// A table that also reads well in a terminal: names to the left, and figures to the right.
pub fn markdown_table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let cells = [head.map(str::to_owned)].into_iter().chain(rows);
    let mut rows: Vec<_> = cells.map(|row| row.map(|cell| cell.replace('|', "\\|"))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max));
    let rule = |column: usize| "-".repeat(widths[column] - 1) + if column == 0 { "-" } else { ":" };
    rows.insert(1, std::array::from_fn(rule));
    let line = |row: &[String; N]| {
        let figures = row.iter().zip(widths).skip(1).map(|(cell, width)| format!(" {cell:>width$} |"));
        format!("| {:width$} |{}\n", row[0], figures.collect::<String>(), width = widths[0])
    };
    rows.iter().map(line).collect()
}
