//! Animated nested chains in a window: `cargo run --release -p ppgraph-window`.
//!
//! `scene.rs` describes the chains, and `renderer.rs` records them. The rest is what any Vulkan program has.

#![allow(unsafe_code)]

mod device;
mod discs;
mod renderer;
mod scene;
mod swapchain;

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{KeyEvent, Touch, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use renderer::Renderer;
use scene::Scene;

const TITLE: &str = "ppgraph - 1: grayscale, 2: blur, 3: invert, F: fade, R: rotate, Esc: quit";

/// Shows the window until it is closed.
pub fn run(event_loop: EventLoop<()>) -> Result<()> {
    let mut app = App { scene: Scene::new()?, renderer: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome
}

/// The Android entry point, for a `NativeActivity`.
#[cfg(target_os = "android")]
#[unsafe(no_mangle)]
fn android_main(app: winit::platform::android::activity::AndroidApp) {
    use winit::platform::android::EventLoopBuilderExtAndroid;
    let event_loop = EventLoop::builder().with_android_app(app).build();
    if let Err(error) = event_loop.map_err(Into::into).and_then(run) {
        eprintln!("{error:#}");
    }
}

struct App {
    /// Effects belong to no device, so they outlive the renderer.
    scene: Scene,
    /// None while Android has taken the window away.
    renderer: Option<Renderer>,
    outcome: Result<()>,
}

impl App {
    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            (self.outcome, self.renderer) = (result, None);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let attributes =
            Window::default_attributes().with_title(TITLE).with_inner_size(LogicalSize::new(800, 600));
        let renderer = event_loop.create_window(attributes).map_err(Into::into).and_then(Renderer::new);
        let result = renderer.map(|renderer| self.renderer = Some(renderer));
        self.exit_on_error(event_loop, result);
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.renderer = None;
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.renderer = None;
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(renderer) = &mut self.renderer else { return };
        match event {
            WindowEvent::RedrawRequested => {
                let result = renderer.draw(&mut self.scene);
                self.exit_on_error(event_loop, result);
            }
            WindowEvent::Resized(_) => renderer.resize(),
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::Touch(Touch { phase: TouchPhase::Started, .. }) => self.scene.toggle_fade(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() => match key {
                KeyCode::Digit1 => self.scene.toggle_effect(0),
                KeyCode::Digit2 => self.scene.toggle_effect(1),
                KeyCode::Digit3 => self.scene.toggle_effect(2),
                KeyCode::KeyF => self.scene.toggle_fade(),
                KeyCode::KeyR => renderer.extra_turns += 1,
                KeyCode::Escape => event_loop.exit(),
                _ => {}
            },
            _ => {}
        }
    }
}
