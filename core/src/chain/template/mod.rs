//! A chain's structure: its stages, which of them fuse, and the programs that draw them.
//!
//! A template follows from its [`Key`] alone. The key is discrete: it has no position, no size and no continuous
//! value. So chains that all differ still share a few templates, and a template serves for many frames. Where a stage
//! lies is left to `layout`, for which each stage has a rule.

mod cache;
mod form;
mod fuse;
mod key;
mod library;
mod link;
mod lower;
mod stage;

pub(super) use cache::Templates;
pub use form::Unfused;
pub(super) use form::{
    Content, Form, FormKind, Input, Linked, OwnStage, Owner, QuadProgram, Step, Template, TexturePlaces,
    UniformLayout,
};
pub(super) use key::{BlurKey, ChainFlags, ChainKey, Key, TextureKey, UseFlags, UseKey};
pub(super) use library::{BLUR_PAIRS, LEAST_STAGGERED, MAX_BLUR_PAIRS};
pub(crate) use link::Compiling;
pub(super) use link::{Linker, Wants};
pub(super) use stage::{ClipTo, Extent, PictureSource, Radius, Read, Region, Role, Stage, Task};
