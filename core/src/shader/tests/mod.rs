//! Tests that need no GPU. They run `spirv-val`, `spirv-opt` and `glslangValidator`.

mod corpus;
mod damage;
mod including;
mod instancing;
mod linking;
mod published;
mod reading;
mod reflecting;
mod refusing;

use std::process::Command;

use super::*;

fn source<'a>(name: &'a str, code: &'a (impl AsRef<[u8]> + ?Sized)) -> ShaderSource<'a> {
    ShaderSource { name, code: code.as_ref() }
}

fn load(fragment: &(impl AsRef<[u8]> + ?Sized), vertex: Option<&str>) -> Result<Shader> {
    Shader::new(source("test.frag", fragment), vertex.map(|code| source("test.vert", code)))
}

#[track_caller]
fn shader(fragment: &(impl AsRef<[u8]> + ?Sized)) -> Shader {
    load(fragment, None)
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(fragment.as_ref())))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

/// Runs a tool on a file, and gives the file `out` that it may write, or what it printed if it failed.
fn tool(command: &str, file: &str, contents: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), contents).unwrap();
    let mut words = command.split_whitespace();
    let output = Command::new(words.next().unwrap()).args(words).arg(file).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("`{command}` did not start: {error}"));
    match output.status.success() {
        true => Ok(std::fs::read(folder.path().join("out")).unwrap_or_default()),
        false => Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()),
    }
}

fn validate(program: &Program) -> std::result::Result<(), String> {
    for words in [&program.vertex, &program.fragment] {
        assert_eq!(words[1], 0x1_0000);
        tool("spirv-val --target-env vulkan1.1", "linked.spv", &bytes(words))?;
    }
    Ok(())
}

#[track_caller]
fn link_valid(recipe: &Recipe) -> Program {
    let program = link(recipe).unwrap();
    validate(&program).unwrap_or_else(|error| panic!("{}: {error}", program.name));
    program
}

fn legacy(body: &str) -> Shader {
    shader(&format!("{}{body}", corpus::HEAD))
}

fn reads(shader: &Shader) -> Vec<Reads> {
    shader.reflection().samplers.iter().map(|sampler| sampler.reads).collect()
}

/// SPIR-V from the system's compiler, and then through `spirv-opt` if there are passes.
fn compile_outside(code: &str, flags: &str, passes: &str) -> Vec<u8> {
    let compiled =
        tool(&format!("glslangValidator -V {flags} -o out"), "test.frag", code.as_bytes()).unwrap();
    match passes {
        "" => compiled,
        _ => tool(&format!("spirv-opt {passes} -o out"), "in.spv", &compiled).unwrap(),
    }
}
