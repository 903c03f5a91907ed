//! `ppgraph view`. Frames are drawn off screen, as `render` draws them, and copied to the window: so it shows
//! the same pixels, on either backend.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use ppgraph::Rotation;
use ppgraph_player::{Assets, Bitmap, FRAMES_PER_SECOND, Mode, Player, Scene};
use softbuffer::Surface;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{ElementState, KeyEvent, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use super::watch::Watch;
use super::{Playing, Retaining, message};

/// The side of a square of the pattern behind transparent pixels.
const CHECKER: u32 = 8;

#[derive(clap::Args)]
#[command(after_help = "Space pauses, and Escape quits.")]
pub struct View {
    /// The scene, as JSON.
    scene: PathBuf,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    retaining: Retaining,
}

impl View {
    pub fn run(self) -> Result<()> {
        let mut assets = Assets::default();
        let scene = Scene::load(&self.scene, &mut assets)?;
        let mut host = self.playing.open_host()?;
        let events = EventLoop::new().map_err(|error| {
            // winit puts a line of its own source before the cause.
            let error = error.to_string();
            anyhow!(
                "there is no display to open a window on: {}",
                error.split_once(": ").map_or(&*error, |(_, cause)| cause)
            )
        })?;
        let proxy = events.create_proxy();
        // It fails only once the loop has ended.
        let mut watch = Watch::new(move || proxy.send_event(()).unwrap_or(()))?;
        watch.set(assets.files());

        let mut viewer = Viewer {
            player: Player::new(scene, &mut *host, Rotation::None)?.retaining(self.retaining.retain),
            path: self.scene,
            mode: self.playing.mode,
            watch,
            surface: None,
            clock: Clock::Running(Instant::now()),
            failure: None,
        };
        events.run_app(&mut viewer)?;
        let failure = viewer.failure.take();
        drop(viewer);
        failure.map_or_else(|| host.close(), Err)
    }
}

struct Viewer<'a> {
    player: Player<'a>,
    path: PathBuf,
    mode: Mode,
    watch: Watch,
    surface: Option<Surface<Rc<Window>, Rc<Window>>>,
    clock: Clock,
    failure: Option<anyhow::Error>,
}

#[derive(Clone, Copy)]
enum Clock {
    /// Since then.
    Running(Instant),
    /// After so long.
    Paused(Duration),
}

impl Clock {
    fn elapsed(self) -> Duration {
        match self {
            Self::Running(start) => start.elapsed(),
            Self::Paused(elapsed) => elapsed,
        }
    }

    fn toggled(self) -> Self {
        match self {
            Self::Running(start) => Self::Paused(start.elapsed()),
            Self::Paused(elapsed) => Self::Running(Instant::now() - elapsed),
        }
    }
}

impl Viewer<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let size = PhysicalSize::<u32>::from(self.player.scene().size);
        let attributes =
            Window::default_attributes().with_title(self.path.display().to_string()).with_inner_size(size);
        let window = Rc::new(events.create_window(attributes)?);
        let display = softbuffer::Context::new(Rc::clone(&window)).map_err(window_error)?;
        self.surface = Some(Surface::new(&display, window).map_err(window_error)?);
        Ok(())
    }

    /// Goes on with the files as they are now, or else with the last scene that could be drawn.
    fn reload(&mut self) -> Result<()> {
        let (good, mut assets) = (self.player.scene().clone(), Assets::default());
        let loaded = Scene::load(&self.path, &mut assets);
        self.watch.set(assets.files());
        let drawn =
            loaded.and_then(|scene| self.player.replace(scene)).and_then(|()| self.player.play(self.mode));
        let mut title = self.path.display().to_string();
        match drawn {
            Ok(_) => eprintln!("ppgraph: reloaded {title}"),
            Err(error) => {
                eprintln!("ppgraph: {}", message(&error));
                title += " (has errors; showing the last good version)";
                self.player.replace(good)?;
            }
        }
        if let Some(surface) = &self.surface {
            surface.window().set_title(&title);
        }
        self.request_redraw();
        Ok(())
    }

    fn draw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some(surface) = &mut self.surface else { return Ok(()) };
        let PhysicalSize { width, height } = surface.window().inner_size();
        // A minimised window asks to be drawn again when it comes back.
        let Some(size) = NonZeroU32::new(width).zip(NonZeroU32::new(height)) else { return Ok(()) };
        if let Clock::Running(_) = self.clock {
            events.set_control_flow(ControlFlow::wait_duration(Duration::from_secs_f64(
                FRAMES_PER_SECOND.recip(),
            )));
        }
        self.player.seek((self.clock.elapsed().as_secs_f64() * FRAMES_PER_SECOND) as u64);
        self.player.play(self.mode)?;
        let picture = self.player.picture()?;

        surface.resize(size.0, size.1).map_err(window_error)?;
        let mut pixels = surface.buffer_mut().map_err(window_error)?;
        fit(&picture, &mut pixels, [width, height]);
        pixels.present().map_err(window_error)
    }

    fn exit_on_error(&mut self, events: &ActiveEventLoop, step: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = step(self) {
            self.failure.get_or_insert(error);
            events.exit();
        }
    }

    fn request_redraw(&self) {
        if let Some(surface) = &self.surface {
            surface.window().request_redraw();
        }
    }
}

impl ApplicationHandler for Viewer<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.exit_on_error(events, |viewer| viewer.open(events));
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let StartCause::ResumeTimeReached { .. } = cause {
            events.set_control_flow(ControlFlow::Wait);
            self.request_redraw();
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, (): ()) {
        if self.watch.has_changed() {
            self.exit_on_error(events, Self::reload);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => self.exit_on_error(events, |viewer| viewer.draw(events)),
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, .. },
                ..
            } => match logical_key {
                Key::Named(NamedKey::Escape) => events.exit(),
                Key::Named(NamedKey::Space) => {
                    self.clock = self.clock.toggled();
                    self.request_redraw();
                }
                _ => {}
            },
            _ => {}
        }
    }
}

/// Its errors hold raw handles, so they cannot be sent between threads as they are.
fn window_error(error: softbuffer::SoftBufferError) -> anyhow::Error {
    anyhow!("the window: {error}")
}

/// Writes `picture` as `0RGB` into the middle of a window, as large as fits, over a checkerboard.
fn fit(picture: &Bitmap, window: &mut [u32], [width, height]: [u32; 2]) {
    let size = picture.size().map(f64::from);
    let step = (size[0] / f64::from(width)).max(size[1] / f64::from(height));
    let source = |pixel: u32, side: u32, axis: usize| {
        let at = (f64::from(pixel) + 0.5 - f64::from(side) / 2.0) * step + size[axis] / 2.0;
        (0.0..size[axis]).contains(&at).then_some(at as u32)
    };
    let columns: Vec<_> = (0..width).map(|x| source(x, width, 0)).collect();
    for (y, row) in (0..).zip(window.chunks_mut(width as usize)) {
        let source_y = source(y, height, 1);
        for ((x, pixel), source_x) in (0..).zip(row).zip(&columns) {
            *pixel = source_x.zip(source_y).map_or(0, |at| {
                let [red, green, blue, alpha] = picture.0[at].0;
                let grey = if (x / CHECKER + y / CHECKER).is_multiple_of(2) { 102 } else { 153 };
                let behind = (grey * u32::from(255 - alpha) / 255) as u8;
                u32::from_be_bytes([
                    0,
                    red.saturating_add(behind),
                    green.saturating_add(behind),
                    blue.saturating_add(behind),
                ])
            });
        }
    }
}
