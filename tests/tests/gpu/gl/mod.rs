//! The OpenGL backend, on each version of OpenGL.

#![allow(unsafe_code)]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "every block makes GL calls on the test's own context, which is current throughout"
)]

use std::process::Command;

use ppgraph_player::host::GlVersion;

/// A driver as a test sees it.
#[derive(Clone, Copy, Debug)]
struct Driver {
    version: GlVersion,
    /// The library is told of no extension that it can do without.
    bare: bool,
}

const DRIVER_VARIABLE: &str = "PPGRAPH_TEST_GL_DRIVER";

/// Mesa settles on a version once in a process, so this runs the test called `name` again in a new one.
fn on(driver: Driver, name: &str, test: fn(Driver)) {
    if std::env::var_os(DRIVER_VARIABLE).is_some() {
        return test(driver);
    }
    let (_crate, name) = name.split_once("::").unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", name, "--nocapture"])
        .envs([(DRIVER_VARIABLE, "1"), ("MESA_DEBUG", "1")])
        .envs(driver.version.mesa_override())
        .output()
        .unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.contains(" 1 passed"), "{}\n{out}\n{errors}", output.status);
    print!("{out}");
}

/// Makes a test of a function for each of the named drivers, or for all.
macro_rules! on_drivers {
    ($test:ident) => {
        on_drivers!($test: es2 bare_es2 es3 gl21 bare_gl21 core);
    };
    ($test:ident: $($driver:ident)+) => {
        mod $test {
            // `on` makes the process.
            $(#[core::prelude::v1::test]
            fn $driver() {
                let name = concat!(module_path!(), "::", stringify!($driver));
                crate::gl::on(crate::gl::driver(stringify!($driver)), name, super::$test);
            })+
        }
    };
}

fn driver(name: &str) -> Driver {
    let version = name.strip_prefix("bare_");
    Driver {
        version: clap::ValueEnum::from_str(version.unwrap_or(name), false).unwrap(),
        bare: version.is_some(),
    }
}

mod caches;
mod conformance;
mod copies;
mod effects;
mod floats;
mod instancing;
mod keeping;
mod lifetime;
mod picky;
mod shaders;
mod stage;
mod state;
mod tables;
mod targets;
mod warming;
mod workarounds;
