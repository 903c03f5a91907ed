//! What the shader targets ask of a shader that was accepted.

use std::io::Write;
use std::process::{Command, Stdio};

use ppgraph::{Effect, Shader, ShaderOptions, ShaderSource};

pub fn load(fragment: &[u8], vertex: Option<&[u8]>) -> Option<Shader> {
    let source = |code| ShaderSource { name: "fuzz", code };
    Shader::new(source(fragment), vertex.map(source)).ok()
}

/// The shaders link, as `choices` say. With `PPGRAPH_FUZZ_VALIDATE` set, `spirv-val` judges the result, which is
/// slow enough to be kept for a replay of the corpus.
pub fn check(shaders: &[Shader], choices: &[u8]) {
    for shader in shaders {
        drop(Effect::from_shader(shader.clone(), &ShaderOptions::default()));
    }
    let modules = Shader::fuzz_link(shaders, choices);
    if std::env::var_os("PPGRAPH_FUZZ_VALIDATE").is_none() {
        return;
    }
    for words in modules {
        let mut validator = Command::new("spirv-val")
            .args(["--target-env", "vulkan1.1", "-"])
            .stdin(Stdio::piped())
            .spawn()
            .expect("spirv-val is installed");
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        validator.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert!(validator.wait().unwrap().success(), "the linked module is not valid");
    }
}
