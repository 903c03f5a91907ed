//! The built-in effects within the least that ES 2.0 promises, and effects of several stages.

use ppgraph::{Limits, Options};
use ppgraph_player::{Backend, HostOptions};
use ppgraph_tests::Rig;

use super::Driver;
use crate::effects::{Studio, stages, walk};

fn studio(driver: Driver) -> Studio {
    let context = Options { limits: Some(Limits::GLES2), ..Options::default() };
    Studio::on(Rig::new(Backend::Gl, HostOptions { gl: driver.version, context, ..HostOptions::default() }))
}

on_drivers!(built_ins_match_vulkan: bare_es2);
fn built_ins_match_vulkan(driver: Driver) {
    walk::matches_vulkan(studio(driver));
}

on_drivers!(stages_read_each_input: es2 core);
fn stages_read_each_input(driver: Driver) {
    stages::check_all(studio(driver));
}
