//! The tests that need a driver, in one binary so that they are linked once. With no driver they fail.

mod conformance;
mod equivalence;
mod reference;
