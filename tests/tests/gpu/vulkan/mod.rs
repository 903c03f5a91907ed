//! The library inside a Vulkan engine, with validation on.

#![allow(unsafe_code)]

mod budgets;
mod caches;
mod canaries;
mod depth;
mod diagnostics;
mod edges;
mod faults;
mod formats;
mod hosts;
mod inputs;
mod limits;
mod side_layers;
mod sizes;
mod snapping;
mod sources;
mod spill;
mod threads;
mod versions;
mod warming;
mod workarounds;
