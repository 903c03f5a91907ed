//! SPIR-V is refused, or makes a shader that links. A second module is the vertex shader.

#![no_main]

mod linked;
mod modules;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut modules = modules::split(bytes);
    if let Some(shader) = modules.next().and_then(|fragment| linked::load(fragment, modules.next())) {
        linked::check(&[shader], &[]);
    }
});
