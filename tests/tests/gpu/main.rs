//! The tests that need a driver, in one binary so that they are linked once. With no driver they fail.

// Each `#[test]` here runs in a process of its own. Debian 12's validation layer keeps a process's devices in one table
// with no lock, and crashes now and then if one thread makes or destroys a device while another uses one.
#[macro_use(test)]
extern crate test_fork;

mod conformance;
mod effects;
mod equivalence;
mod gl;
mod graph;
mod keeping;
mod player;
mod published;
mod reference;
mod reordering;
mod resolution;
mod shaders;
mod shapes;
mod stored;
mod vulkan;

#[global_allocator]
static HEAP: ppgraph_tests::heap::Counting = ppgraph_tests::heap::Counting;
