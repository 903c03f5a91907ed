//! The desktop entry point.

fn main() -> anyhow::Result<()> {
    ppgraph_window::run(winit::event_loop::EventLoop::new()?)
}
