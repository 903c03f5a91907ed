//! The `ppgraph` command as a user runs it: in a folder far from the checkout.

mod authoring;
mod bench;
mod changes;
mod errors;
mod images;
mod outputs;
mod plan;
mod render;
mod tables;
#[cfg(feature = "view")]
mod view;

use std::path::PathBuf;
use std::process::Command;

use image::RgbaImage;
use serde_json::{Value, json};

/// The command's working folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ppgraph"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn succeed(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must exit with `code`, say each of `words` and write no picture.
    #[track_caller]
    fn fail(&self, arguments: &str, code: i32, words: &[&str]) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}, for {words:?}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
        assert!(!self.path("out.png").exists());
    }

    /// The picture that a command writes, with validation.
    #[track_caller]
    fn picture(&self, arguments: &str) -> RgbaImage {
        self.succeed(&format!("{arguments} -o picture.png --validate"));
        image::open(self.path("picture.png")).unwrap().into_rgba8()
    }

    #[track_caller]
    fn render(&self, scene: &Value, options: &str) -> RgbaImage {
        self.write("scene.json", scene.to_string());
        self.picture(&format!("render scene.json {options}"))
    }
}

/// An 8 by 8 scene, all white, through `effects`.
fn one_chain(effects: Value) -> Value {
    let sprite = json!({"type": "sprite", "rect": [0, 0, 8, 8]});
    json!({"size": [8, 8], "nodes": [{"type": "chain", "effects": effects, "nodes": [sprite]}]})
}

/// A white pixel inside `depth` chains. It is text, since a deep `Value` would overflow the stack.
fn nested(depth: usize) -> String {
    let (open, close) = (r#"{"type": "chain", "nodes": ["#.repeat(depth), "]}".repeat(depth));
    format!(r#"{{"size": [2, 1], "nodes": [{open}{{"type": "sprite", "rect": [0, 0, 1, 1]}}{close}]}}"#)
}
