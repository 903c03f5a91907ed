//! The `ppgraph` command.

mod command;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match command::Command::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("ppgraph: {}", command::message(&error));
            ExitCode::FAILURE
        }
    }
}
