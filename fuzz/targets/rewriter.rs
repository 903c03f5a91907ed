//! Any shaders that load can be fused, in any legal way. The input is the choices, and then SPIR-V modules.

#![no_main]

mod linked;
mod modules;

const CHOICES: usize = 64;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choices, code)) = bytes.split_at_checked(CHOICES) else { return };
    let shaders = Vec::from_iter(modules::split(code).take(4).filter_map(|code| linked::load(code, None)));
    linked::check(&shaders, choices);
});
