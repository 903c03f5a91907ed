//! The table of what was measured against its targets, as Markdown.

use ppgraph_player::bench::markdown_table;

use crate::runner::{Difference, Runner};

const LISTED_FUNCTIONS: usize = 30;

#[derive(Default)]
pub struct Report {
    rows: Vec<[String; 4]>,
}

impl Report {
    /// `target` comes with whether it is met. A row with none is for comparison.
    pub fn add(&mut self, measure: &str, target: Option<(String, bool)>, measured: String) {
        let (target, met) =
            target.map_or_else(Default::default, |(text, met)| (text, if met { "yes" } else { "no" }));
        self.rows.push([measure.into(), target, measured, met.into()]);
    }

    /// A whole number that must not pass `limit`.
    pub fn add_count(&mut self, measure: &str, limit: Option<f64>, count: f64) {
        self.add(measure, limit.map(|limit| (grouped(limit), count <= limit)), grouped(count));
    }

    /// Prints the targets, and then the figures that they come from.
    pub fn print(&self, runner: &Runner, with_functions: bool) {
        let Runner { counts, times, differences, folder, .. } = runner;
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
