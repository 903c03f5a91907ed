//! The C ABI: handles and the panic guard, and no logic.
//!
//! `include/ppgraph.h` is `preamble.h` and then each public module, in this order, under the first line of its
//! documentation: `cargo run -p ppgraph-tools -- header` writes it. So documentation here is written for C, and a
//! type comes before its first use. "The header's rules" are those of the preamble, which every caller promises.

#![allow(unsafe_code)]
#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(clippy::missing_safety_doc, reason = "the header's rules hold for every call")]

mod exclusive;
mod graph_repeats;
mod handles;
mod raw;
mod vk;

pub mod version;

pub mod status;

pub mod geometry;

pub mod formats;

pub mod layer;

mod state;

pub mod context;

pub mod image;

pub mod vulkan_hooks;

pub mod vulkan;

pub mod gl;

pub mod effect;

pub mod stages;

pub mod instance;

pub mod lut;

pub mod frame;

pub mod chain;

pub mod resource_descs;

pub mod graph_resources;

pub mod pass_descs;

pub mod graph;

pub mod graph_vulkan;

pub mod graph_ranges;

pub mod warm;

pub mod stats;
