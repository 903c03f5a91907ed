//! Effects in numbers, for filling caches.

use std::ops::Range;

use ppgraph::{Effect, Instance, Shader, ShaderOptions, ShaderSource, ShaderStage, compile_glsl};

const SWAP: &[u8] = b"#version 450
    layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color; layout(binding = 0) uniform sampler2D source;
    void main() { color = texture(source, uv).bgra; }";

/// An effect for each number. Those of two numbers share no program, since their shaders' names differ.
pub fn distinct_effects(numbers: Range<usize>) -> Vec<Instance> {
    let words = compile_glsl(ShaderSource { name: "swap", code: SWAP }, ShaderStage::Fragment).unwrap();
    let effect = |number| {
        let source = ShaderSource { name: &format!("swap {number}"), code: bytemuck::cast_slice(&words) };
        Effect::from_shader(Shader::new(source, None).unwrap(), &ShaderOptions::default()).unwrap().instance()
    };
    numbers.map(effect).collect()
}
