//! GLSL is refused, or makes a shader that links. What follows a zero byte is the vertex shader.
//!
//! glslang runs, but only the text front end and the linker guide the fuzzer.

#![no_main]

mod linked;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut stages = bytes.splitn(2, |&byte| byte == 0);
    if let Some(shader) = stages.next().and_then(|fragment| linked::load(fragment, stages.next())) {
        linked::check(&[shader], &[]);
    }
});
