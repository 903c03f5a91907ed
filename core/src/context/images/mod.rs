//! Images that outlive a graph: the host's, and those that the library keeps for open layers and for histories. They
//! are all in one store, with one clock.

mod clock;
mod histories;
mod pool;
mod store;

pub(super) use histories::Version;
pub(super) use pool::Pooled;
pub(super) use store::{Declared, ImageStore};
