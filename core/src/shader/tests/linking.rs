//! Linked programs are valid, and ask for no more than they need.

use rspirv::spirv::Op;

use super::*;

const BOUNDARIES: [Boundary; 6] =
    [Boundary::Open, Boundary::Transparent, Boundary::Cut, Boundary::Clamp, Boundary::Mirror, Boundary::Any];

fn count(words: &[u32], op: Op) -> usize {
    spirv::instructions(words).unwrap().iter().filter(|raw| raw.op == op).count()
}

fn gain() -> Shader {
    legacy(
        "uniform float u_gain; void main() { gl_FragColor = texture2D(CC_Texture0, v_texCoord) * u_gain; }",
    )
}

fn run_of(shader: &Shader, len: u8, straight: bool) -> Recipe {
    let mut recipe = Recipe::of(shader, Boundary::Open);
    for n in 1..len {
        recipe.steps.push(Step { sources: [Source::Step(n - 1); MAX_TEXTURES], ..recipe.steps[0].clone() });
    }
    for step in &mut recipe.steps {
        (step.straight_inputs, step.straight_output) = (straight.into(), straight);
    }
    recipe
}

/// Each legacy shader, with the boundaries and the kinds of colour taking turns.
pub(super) fn legacy_recipes() -> Vec<Recipe> {
    let custom = load(corpus::CUSTOM[1], Some(corpus::CUSTOM[0])).unwrap();
    let shaders = corpus::LEGACY.iter().map(|body| legacy(body)).chain([custom]);
    let recipes = shaders.enumerate().map(|(n, shader)| {
        let mut recipe = Recipe {
            opacity: n % 2 == 0,
            alpha_textures: n as u8 / 2,
            alpha_output: n % 3 == 0,
            ..Recipe::of(&shader, BOUNDARIES[n % BOUNDARIES.len()])
        };
        let step = &mut recipe.steps[0];
        (step.straight_inputs, step.straight_output, step.storage) = (
            n as u8,
            n % 3 == 0,
            [Storage::Float, Storage::Unorm, Storage::Truncated, Storage::Unorm][n % 4],
        );
        recipe
    });
    let copy = Recipe { textures: [Boundary::Cut].into_iter().collect(), ..Recipe::default() };
    recipes.chain([run_of(&gain(), MAX_STEPS as u8, true), copy]).collect()
}

#[test]
fn legacy_shaders_link_within_their_stated_floats() {
    for recipe in legacy_recipes() {
        let program = link_valid(&recipe);
        let len = |value: &Value| value.len(|step| &recipe.steps[usize::from(step)].shader);
        let floats: u32 = program.fragment_values.iter().map(len).sum();
        assert_eq!(program.fragment_vectors, floats.div_ceil(4));
        if let [step] = &recipe.steps[..] {
            let general =
                recipe.textures.iter().filter(|&&boundary| boundary == Boundary::Any).count() as u32;
            let extra = u32::from(recipe.opacity)
                + u32::from(step.storage == Storage::Float)
                + general * Boundary::FLOATS_OF_ANY;
            assert!(floats <= step.shader.reflection().max_floats + extra, "{recipe:?}");
        }
    }
}

#[cfg(feature = "gl")]
#[test]
fn legacy_shaders_become_glsl_es_100() {
    use spirv_cross2::compile::CompilableTarget;
    use spirv_cross2::compile::glsl::GlslVersion;
    use spirv_cross2::targets::Glsl;

    for recipe in legacy_recipes() {
        let program = link(&recipe).unwrap();
        for (file, words) in [("linked.vert", &program.vertex), ("linked.frag", &program.fragment)] {
            let mut options = Glsl::options();
            options.version = GlslVersion::Glsl100Es;
            let compiler =
                spirv_cross2::Compiler::<Glsl>::new(spirv_cross2::Module::from_words(words)).unwrap();
            let text = compiler.compile(&options).unwrap().to_string();
            tool("glslangValidator", file, text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        }
    }
}

#[test]
fn spirv_of_every_version_and_finish_links() {
    let finishes = [
        ("--target-env spirv1.0", ""),
        ("--target-env spirv1.3 -g", ""),
        ("--target-env spirv1.4 -gVS", ""),
        ("--target-env spirv1.5", "--strip-debug"),
        ("--target-env spirv1.6", ""),
        ("--target-env spirv1.0", "-O"),
        ("--target-env spirv1.6", "-Os --strip-debug"),
        ("--target-env spirv1.3", "--merge-return --ssa-rewrite --merge-blocks"),
    ];
    for (flags, passes) in finishes {
        let shader = shader(&compile_outside(corpus::VULKAN, flags, passes));
        assert_eq!(reads(&shader), [Reads::OwnPixel, Reads::Anywhere], "{flags} {passes}");
        link_valid(&Recipe::of(&shader, Boundary::Transparent));
    }
    link_valid(&Recipe::of(&shader(corpus::VULKAN), Boundary::Open));
}

#[test]
fn a_fused_run_reads_once_and_asks_for_one_map() {
    let program = link_valid(&run_of(&gain(), 3, true));
    let uniforms = [0, 1, 2].map(|step| Value::Uniform { step, index: 0 });
    assert_eq!(program.fragment_values, uniforms);
    assert_eq!(program.vertex_values, [Value::Quad, Value::QuadToTexture { texture: 0 }]);
    assert_eq!(count(&program.fragment, Op::ImageSampleImplicitLod), 1);
    // Light makes a step's cover depend on the colour before it, so no straight colour passes from step to step.
    assert_eq!(
        count(&program.fragment, Op::FDiv),
        2 * 3,
        "a step divides its colour and its alpha by the cover"
    );
}

#[test]
fn a_read_at_the_pixel_skips_uv_in_a_shader_that_also_taps() {
    let code = "#include <ppgraph.glsl>
        void main() { gl_FragColor = texture2D(CC_Texture0, v_texCoord) + pp_tap(CC_Texture0, vec2(1.0)); }";
    let program = link_valid(&Recipe::of(&legacy(code), Boundary::Open));
    assert_eq!(program.vertex_values, [Value::Quad, Value::QuadToTexture { texture: 0 }]);
    assert_eq!(program.fragment_values, [Value::TapToTexture { step: 0, texture: 0 }]);
}

#[test]
fn a_large_array_is_not_copied() {
    let code = "uniform vec4 table[200]; void main() { gl_FragColor = table[int(v_texCoord.x * 200.0)]; }";
    let program = link_valid(&Recipe::of(&legacy(code), Boundary::Open));
    assert_eq!(program.fragment_vectors, 200);
    assert!(count(&program.fragment, Op::Store) < 10);
}

#[test]
fn a_step_cannot_feed_a_sampler_that_reads_elsewhere() {
    let wide = legacy("void main() { gl_FragColor = texture2D(CC_Texture0, v_texCoord.yx); }");
    assert!(link(&run_of(&wide, 2, false)).unwrap_err().to_string().contains("CC_Texture0"));
}

#[test]
fn every_built_in_links() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/spirv")).unwrap();
    for file in folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        let code = ppgraph_shaders::spirv(file.trim_end_matches(".frag.spv")).unwrap();
        link_valid(&Recipe::of(&Shader::new(source(&file, code), None).unwrap(), Boundary::Transparent));
    }
}
