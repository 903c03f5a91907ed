//! Any bytes are refused, or make a shader that links. A second module in them is the vertex shader.

#![no_main]

use ppgraph::{Shader, ShaderSource};

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let second = bytes.chunks(4).skip(1).position(|word| word == SPIRV_MAGIC);
    let (fragment, vertex) = bytes.split_at(second.map_or(bytes.len(), |words| 4 * (words + 1)));
    let source = |code| ShaderSource { name: "fuzz", code };
    if let Ok(shader) = Shader::new(source(fragment), second.map(|_| source(vertex))) {
        shader.fuzz_link();
    }
});
