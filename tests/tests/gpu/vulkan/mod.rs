//! The library inside a Vulkan engine, with validation on.

#![allow(unsafe_code)]

mod budgets;
mod depth;
mod diagnostics;
mod faults;
mod formats;
mod hosts;
mod inputs;
mod sizes;
mod threads;
