//! Seeded damage: a shader is refused, or else it links to valid SPIR-V.

use super::*;

/// `PPGRAPH_MUTATIONS` asks for a longer run.
fn rounds(usual: u64) -> u64 {
    std::env::var("PPGRAPH_MUTATIONS").map_or(usual, |count| count.parse().unwrap())
}

/// Mostly small changes to operands, which leave the instructions in step and reach the later checks.
fn mutate(rng: &mut fastrand::Rng, words: &mut Vec<u32>) {
    let (at, other) = (rng.usize(1..words.len()), rng.usize(5..words.len()));
    match rng.u8(..16) {
        0 => words.truncate(at.max(6)),
        1 => words[at] = rng.u32(..),
        2 => words[at] ^= 1 << rng.u8(..32),
        3 => words.swap(at, other),
        4..=6 => words[at] = words[other],
        7..=9 => words[at] = rng.u32(..=words[3]),
        _ => words[at] = words[at].wrapping_add_signed(rng.i32(-4..=4)),
    }
}

#[test]
fn damaged_spirv_is_refused_or_links() {
    let words = |bytes: Vec<u8>| spirv::words_of(&bytes).unwrap().unwrap();
    let compiled = |shader: Shader| (shader.0.compiled.fragment.clone(), shader.0.compiled.vertex.clone());
    let mut originals = vec![
        (words(compile_outside(corpus::VULKAN, "", "")), None),
        (words(compile_outside(corpus::VULKAN, "--target-env spirv1.6", "-O --strip-debug")), None),
        compiled(load(corpus::CUSTOM[1], Some(corpus::CUSTOM[0])).unwrap()),
    ];
    originals.extend(corpus::LEGACY[6..9].iter().map(|body| compiled(legacy(body))));

    let (mut linked, mut checked) = (0, foldhash::HashSet::default());
    for seed in 0..rounds(600) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut fragment, mut vertex) = originals[seed as usize % originals.len()].clone();
        mutate(&mut rng, vertex.as_mut().filter(|_| seed % 12 < 6).unwrap_or(&mut fragment));
        let (fragment, vertex) = (bytes(&fragment), vertex.as_deref().map(bytes));
        let Ok(shader) = Shader::new(source("f", &fragment), vertex.as_ref().map(|code| source("v", code)))
        else {
            continue;
        };
        let program = link(&Recipe::of(&shader, Boundary::Transparent)).unwrap();
        linked += 1;
        if checked.insert([program.vertex.clone(), program.fragment.clone()]) {
            validate(&program).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
    }
    assert!(linked > 0 && linked < rounds(600) / 2, "{linked} were accepted");
}

#[test]
fn damaged_glsl_is_refused_or_links() {
    let mut linked = 0;
    for seed in 0..rounds(300) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let text = format!("{}{}", corpus::HEAD, corpus::LEGACY[seed as usize % corpus::LEGACY.len()]);
        let mut words: Vec<_> =
            text.as_bytes().split_inclusive(|byte| !byte.is_ascii_alphanumeric()).collect();
        let (at, other, noise) = (rng.usize(..words.len()), rng.usize(..words.len()), [rng.u8(..)]);
        match rng.u8(..4) {
            0 => words[at] = &noise,
            1 => words[at] = &[],
            2 => words[at] = words[other],
            _ => words.insert(at, words[other]),
        }
        if let Ok(shader) = load(&words.concat(), None) {
            link(&Recipe::of(&shader, Boundary::Open)).unwrap();
            linked += 1;
        }
    }
    assert!(linked > 0);
}

#[test]
fn any_damage_to_a_compiled_file_is_noticed() {
    let file = legacy(corpus::LEGACY[1]).to_bytes();
    for at in 8..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(load(&changed, None).is_err() && load(&file[..at], None).is_err(), "byte {at}");
    }
}

#[test]
fn a_case_that_falls_out_of_order_is_refused() {
    let code = "#version 330\nuniform int n; out vec4 c;
        void main() { switch (n) { case 0: c.x = 1.0; case 1: c.y = 1.0; break; case 2: c.z = 1.0; } }";
    let mut words = shader(code).0.compiled.fragment.clone();
    let switch = words.iter().position(|&word| word == 9 << 16 | rspirv::spirv::Op::Switch as u32).unwrap();
    words.swap(switch + 6, switch + 8);
    assert!(load(&bytes(&words), None).unwrap_err().to_string().contains("out of order"));
}
