//! The floor's run of passes, as a graph that is declared in Rust or in C.

mod c;
mod engine;
mod rust;

pub use c::CPasses;
pub use rust::Passes;
