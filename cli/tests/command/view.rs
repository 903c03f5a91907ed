//! `ppgraph view`, on an X server of its own whose screen is a file.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::{Folder, one_chain};

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn reloads_on_save_and_keeps_the_last_good_shader() {
    let folder = Folder::new();
    let paint = |color: &str| format!("void main() {{\n    gl_FragColor = {color};\n}}\n");
    folder.write("paint.frag", paint("vec4(1.0, 0.0, 0.0, 1.0)"));
    folder.write("scene.json", one_chain(json!([{"shader": "paint.frag"}])).to_string());

    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-nocursor", "-nolisten", "tcp", "-screen", "0", "8x8x24", "-fbdir"]);
    let server = server.arg(folder.path("")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut server = Running(server.expect("Xvfb"));
    let display = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut viewer = folder.command("view scene.json --validate");
    viewer.env("DISPLAY", format!(":{display}")).env_remove("WAYLAND_DISPLAY");
    let _viewer = Running(viewer.stderr(std::fs::File::create(folder.path("log")).unwrap()).spawn().unwrap());
    // The file ends with the last pixel, as blue, green, red and a spare byte.
    let shows = |[red, green, blue]: [u8; 3]| {
        folder.read("Xvfb_screen0").last_chunk::<4>().unwrap()[..3] == [blue, green, red]
    };
    let log = || String::from_utf8(folder.read("log")).unwrap();
    wait_until("it is red", || shows([255, 0, 0]));

    folder.write("paint.new", paint("vec4(0.0, 1.0, 0.0, 1.0)"));
    std::fs::rename(folder.path("paint.new"), folder.path("paint.frag")).unwrap();
    wait_until("it is green", || shows([0, 255, 0]));

    folder.write("paint.frag", paint("undeclared"));
    wait_until("it names the error", || log().contains("paint.frag:2"));
    assert!(shows([0, 255, 0]));

    folder.write("scene.json", one_chain(json!([{"shader": "later.frag"}])).to_string());
    wait_until("it misses the file", || log().contains("later.frag"));
    folder.write("later.frag", paint("vec4(0.0, 0.0, 1.0, 1.0)"));
    wait_until("it is blue", || shows([0, 0, 255]));

    folder.write("later.frag", format!("#include \"color.glsl\"\n{}", paint("COLOR")));
    wait_until("it misses the included file", || log().contains("color.glsl"));
    folder.write("color.glsl", "#define COLOR vec4(1.0, 1.0, 0.0, 1.0)");
    wait_until("it is yellow", || shows([255, 255, 0]));
    folder.write("color.glsl", "#define COLOR vec4(1.0)");
    wait_until("it is white", || shows([255; 3]));
}

#[test]
fn says_when_there_is_no_display() {
    let folder = Folder::new();
    folder.write("scene.json", one_chain(json!([])).to_string());
    let output = folder
        .command("view scene.json")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no display"));
}
