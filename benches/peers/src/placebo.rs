//! The Rust side of `placebo.c`.

use std::ffi::{CString, c_char, c_int, c_void};

use anyhow::{Result, ensure};
use ppgraph_harness::Contender;

use crate::CARD_SIDE;

const EFFECTS: &str = concat!(include_str!("../../glsl/effects.glsl"), "\0");

unsafe extern "C" {
    fn contender_open(
        subject: *const c_char,
        effects: *const c_char,
        card: *const u8,
        side: c_int,
    ) -> *mut c_void;
    fn contender_frame(contender: *mut c_void) -> bool;
    fn contender_bytes(contender: *mut c_void) -> usize;
    fn contender_read(contender: *mut c_void, pixels: *mut u8) -> bool;
}

/// It lasts as long as the process.
pub struct Placebo(*mut c_void);

impl Placebo {
    /// `subject` is `color-stack`, `blur-64` or a number of passes.
    pub fn new(subject: &str, card: &[u8; (CARD_SIDE * CARD_SIDE * 4) as usize]) -> Result<Self> {
        let name = CString::new(subject)?;
        // SAFETY: both strings end in a zero, the one that is kept is static, and the card has this size.
        let raw = unsafe {
            contender_open(name.as_ptr(), EFFECTS.as_ptr().cast(), card.as_ptr(), CARD_SIDE as c_int)
        };
        ensure!(!raw.is_null(), "libplacebo cannot draw `{subject}`");
        Ok(Self(raw))
    }
}

impl Contender for Placebo {
    fn frame(&mut self) -> Result<()> {
        // SAFETY: the contender is open.
        ensure!(unsafe { contender_frame(self.0) }, "libplacebo failed to draw");
        Ok(())
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        // SAFETY: the contender is open, and writes as many bytes as it says.
        unsafe {
            let mut pixels = vec![0; contender_bytes(self.0)];
            ensure!(contender_read(self.0, pixels.as_mut_ptr()), "libplacebo failed to read its target");
            Ok(pixels)
        }
    }
}
