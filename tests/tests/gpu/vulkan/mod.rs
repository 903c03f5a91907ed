//! The library inside a Vulkan engine, with validation on.

#![allow(unsafe_code)]

mod budgets;
mod canaries;
mod depth;
mod diagnostics;
mod faults;
mod formats;
mod hosts;
mod inputs;
mod limits;
mod sizes;
mod threads;
