//! The tests that need a driver, in one binary so that they are linked once. With no driver they fail.

mod conformance;
mod effects;
mod equivalence;
mod gl;
mod graph;
mod player;
mod reference;
mod shaders;
mod stored;
mod vulkan;

#[global_allocator]
static HEAP: ppgraph_tests::heap::Counting = ppgraph_tests::heap::Counting;
