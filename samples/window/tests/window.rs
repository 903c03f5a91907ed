//! Runs the sample under Xvfb with the validation layer, presses its keys, resizes it and checks its pixels.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);
const SKY: [f32; 3] = [0.1, 0.2, 0.4];
const SUN: [f32; 3] = [1.0, 0.6, 0.2];
const SPOT: [f32; 3] = [0.8, 0.2, 0.0];
const LIT: [f32; 3] = [0.2, 0.9, 0.3];
const UNLIT: [f32; 3] = [0.2; 3];

/// A process that does not outlive the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Desktop {
    sample: Running,
    _server: Running,
    display: String,
    folder: TempDir,
    size: [u32; 2],
}

impl Desktop {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-noreset",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            "800x600x24",
            "-fbdir",
        ]);
        let mut server =
            Running(server.arg(folder.path()).stdout(Stdio::piped()).spawn().expect("Xvfb is installed"));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        let display = format!(":{number}");
        let sample = Command::new(env!("CARGO_BIN_EXE_ppgraph-window"))
            .env("DISPLAY", &display)
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
            .stdout(File::create(folder.path().join("findings")).unwrap())
            .spawn();
        Self { sample: Running(sample.unwrap()), _server: server, display, folder, size: [800, 600] }
    }

    /// Runs an xdotool command on the sample's window.
    fn act(&self, command: &str) {
        let mut xdotool = Command::new("xdotool");
        xdotool.env("DISPLAY", &self.display).args(["search", "--name", "^ppgraph"]).args(command.split(' '));
        assert!(xdotool.status().expect("xdotool is installed").success(), "xdotool {command}");
    }

    fn press(&self, key: &str) {
        self.act(&format!("windowfocus --sync key --window 0 {key}"));
    }

    fn resize(&mut self, [width, height]: [u32; 2]) {
        self.act(&format!("windowsize {width} {height}"));
        self.size = [width, height];
    }

    /// The window, which is at the screen's top left. Xvfb keeps the screen as an XWD file.
    fn screenshot(&self) -> RgbImage {
        let file = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (header, row, palette) = (field(0), field(12), field(19) * 12);
        RgbImage::from_fn(self.size[0], self.size[1], |x, y| {
            let pixel = &file[(header + palette + y * row + x * 4) as usize..];
            [pixel[2], pixel[1], pixel[0]].into()
        })
    }

    /// Waits until the window shows what `check` wants, and saves that for people to look at.
    fn expect(&mut self, name: &str, check: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let (start, path) =
            (Instant::now(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("window-{name}.png")));
        loop {
            assert_eq!(self.sample.0.try_wait().unwrap(), None, "the sample has ended");
            let picture = self.screenshot();
            let found = check(&picture);
            if found || start.elapsed() > PATIENCE {
                picture.save(&path).unwrap();
                assert!(found, "the window never looked right; see {}", path.display());
                return picture;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn expect_colors(&mut self, name: &str, colors: &[([f32; 2], [f32; 3])]) -> RgbImage {
        self.expect(name, |picture| {
            let corner = picture.get_pixel(picture.width() - 1, picture.height() - 1).0;
            is_near(corner, SKY) && colors.iter().all(|(place, color)| is_near(at(picture, *place), *color))
        })
    }
}

/// The pixel at a place in the scene's units, from the middle.
fn at(picture: &RgbImage, [x, y]: [f32; 2]) -> [u8; 3] {
    let (width, height) = (picture.width() as f32, picture.height() as f32);
    let scale = width.min(height) / 100.0;
    picture.get_pixel((width / 2.0 + x * scale) as u32, (height / 2.0 + y * scale) as u32).0
}

fn is_near(pixel: [u8; 3], color: [f32; 3]) -> bool {
    pixel.iter().zip(color).all(|(level, wanted)| (f32::from(*level) - wanted * 255.0).abs() <= 2.0)
}

#[test]
fn the_window_follows_its_keys_and_its_size() {
    let sun = |change: fn([f32; 3]) -> [f32; 3]| {
        [
            ([0.0, 5.0], change(SUN)),
            ([-18.5, 0.0], change(SUN)),
            ([0.0, -11.0], change(SPOT)),
            ([21.5, 0.0], SKY),
        ]
    };
    let mut desktop = Desktop::start();
    let first = desktop.expect_colors("start", &sun(|color| color));
    desktop.expect("moved", |picture| *picture != first);
    for size in [[260, 420], [400, 240]] {
        desktop.resize(size);
        desktop.expect_colors(&format!("{}x{}", size[0], size[1]), &sun(|color| color));
    }

    desktop.expect_colors("menu", &[([-11.0, -40.0], UNLIT)]);
    desktop.press("1");
    desktop.expect_colors("lamp", &[([-11.0, -40.0], LIT), ([0.0, -40.0], UNLIT)]);
    desktop.expect_colors("grayscale", &sun(|[r, g, b]| [0.2126 * r + 0.7152 * g + 0.0722 * b; 3]));
    desktop.press("1 3");
    desktop.expect_colors("invert", &sun(|color| color.map(|value| 1.0 - value)));
    desktop.press("3 2");
    desktop.expect("blur", |picture| {
        is_near(at(picture, [0.0, 5.0]), SUN) && (90..190).contains(&at(picture, [0.0, 20.0])[0])
    });
    desktop.press("2 f");
    desktop.expect_colors("fade", &sun(|color| [0, 1, 2].map(|at| 0.25 * color[at] + 0.75 * SKY[at])));
    desktop.press("f");
    for (turns, spot) in [(1, [11.0, 0.0]), (2, [0.0, 11.0]), (3, [-11.0, 0.0])] {
        desktop.press("r");
        desktop.expect_colors(&format!("turned-{turns}"), &[(spot, SPOT), ([0.0, -11.0], SUN)]);
    }

    desktop.press("Escape");
    let start = Instant::now();
    while desktop.sample.0.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(desktop.sample.0.try_wait().unwrap().is_some_and(|status| status.success()));
    assert_eq!(fs::read_to_string(desktop.folder.path().join("findings")).unwrap(), "");
}
