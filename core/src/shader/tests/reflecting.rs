//! Uniforms, samplers, orientation and identity.

use spirv_reflect::types::{ReflectBlockVariable, ReflectDescriptorType};

use super::*;

fn uniform<'a>(shader: &'a Shader, name: &str) -> &'a Uniform {
    let uniforms = &shader.reflection().uniforms;
    uniforms
        .iter()
        .find(|uniform| uniform.name == name)
        .unwrap_or_else(|| panic!("no {name} in {uniforms:?}"))
}

#[test]
fn uniforms_keep_their_types_initialisers_and_use() {
    let shader = legacy(
        "struct Light { vec2 at; bool on; };
         uniform Light lights[2]; uniform mat2 turn = mat2(1, 2, 3, 4); uniform int count = -3;
         uniform bool filter = true; uniform float idle[2] = float[](0.5, 2.0);
         void main() { float dead = idle[0]; if (filter) gl_FragColor.xy = turn * lights[1].at * count; }",
    );
    for (name, scalar, len, initial, used) in [
        ("lights[0].at", Scalar::Float, 2, None, false),
        ("lights[1].at", Scalar::Float, 2, None, true),
        ("lights[1].on", Scalar::Bool, 1, None, false),
        ("turn", Scalar::Float, 4, Some(vec![1.0, 2.0, 3.0, 4.0]), true),
        ("count", Scalar::Int, 1, Some(vec![-3.0]), true),
        ("filter", Scalar::Bool, 1, Some(vec![1.0]), true),
        ("idle", Scalar::Float, 2, Some(vec![0.5, 2.0]), false),
    ] {
        assert_eq!(*uniform(&shader, name), Uniform { name: name.to_owned(), scalar, len, initial, used });
    }
}

#[test]
fn samplers_come_in_the_order_of_declaration() {
    let code = "#version 450
        layout(location = 0) out vec4 c; uniform sampler2D first; uniform float gain; uniform sampler2D second, third;
        void main() { c = texture(third, vec2(gain)) + texture(second, vec2(0)); }";
    let ahead = compile_glsl(source("test.frag", code), ShaderStage::Fragment).unwrap();
    for shader in [shader(code), shader(&bytes(&ahead))] {
        let names: Vec<_> = shader.reflection().samplers.iter().map(|sampler| &sampler.name).collect();
        assert_eq!(names, ["first", "second", "third"]);
        assert!(uniform(&shader, "gain").used);
    }
}

fn flatten(prefix: &str, block: &ReflectBlockVariable, out: &mut Vec<(String, u32)>) {
    for member in &block.members {
        let name = format!("{prefix}{}", member.name);
        let (matrix, vector) = (&member.numeric.matrix, member.numeric.vector.component_count);
        let len = (matrix.column_count * matrix.row_count).max(vector).max(1);
        match member.members.is_empty() {
            true => out.push((name, len * member.array.dims.iter().product::<u32>())),
            false => flatten(&format!("{name}."), member, out),
        }
    }
}

#[test]
fn spirv_reflect_agrees() {
    let frozen = compile_outside(corpus::VULKAN, "", "--freeze-spec-const --fold-spec-const-op-composite");
    let effect = shader(&frozen);
    let linked = link(&Recipe::of(&effect, Boundary::Clamp)).unwrap();
    for code in [frozen, bytes(&linked.fragment)] {
        let second = spirv_reflect::ShaderModule::load_u8_data(&code).unwrap();
        let (mut uniforms, mut samplers) = (Vec::new(), Vec::new());
        for binding in second.enumerate_descriptor_bindings(None).unwrap() {
            match binding.descriptor_type {
                ReflectDescriptorType::UniformBuffer => flatten("", &binding.block, &mut uniforms),
                ReflectDescriptorType::Sampler => {}
                _ => samplers.push(binding.name),
            }
        }
        second
            .enumerate_push_constant_blocks(None)
            .unwrap()
            .iter()
            .for_each(|b| flatten("", b, &mut uniforms));
        uniforms.sort();

        let shader = shader(&code);
        let mut ours: Vec<_> = shader.reflection().uniforms.iter().map(|u| (u.name.clone(), u.len)).collect();
        ours.sort();
        assert_eq!(ours, uniforms);
        assert!(shader.reflection().samplers.iter().map(|sampler| &sampler.name).eq(&samplers));
    }
}

#[test]
fn every_dialect_compiles_and_has_its_orientation() {
    let old = "varying vec2 v; uniform sampler2D s; void main() { gl_FragColor = texture2D(s, v); }";
    let new = "precision mediump float; in vec2 v; out vec4 c; uniform sampler2D s;
               void main() { vec4 sample = texture(s, v); c = sample; }";
    let cocos = "in vec2 v; out vec4 c; void main() { c = texture(CC_Texture0, v); }";
    let bound = "layout(location = 0) in vec2 v; layout(location = 0) out vec4 c; uniform float k = 2.0;
                 layout(set = 2, binding = 1) uniform sampler2D s; layout(push_constant, std430) uniform P { float p; };
                 void main() { c = texture(s, v) * k * p; }";
    for (version, body, opengl) in [
        ("", old, true),
        ("#version 100", old, true),
        ("// Licence\n\n  #  version 110", old, true),
        ("#version 120", old, true),
        ("#version 130", old, true),
        ("#version 130", &old.replace(" s;", " texture;").replace("(s,", "(texture,"), true),
        ("#version 330", &cocos.replace("out", "uniform Frame { vec4 CC_Time; }; out"), true),
        ("#version 150 compatibility", old, true),
        ("#version 300 es", new, true),
        ("#version 310 es", new, true),
        ("#version 330 core", new, true),
        ("#version 330", cocos, true),
        ("#version 440", new, true),
        ("#version 460", cocos, false),
        ("#version 450", bound, false),
    ] {
        let shader = shader(&format!("{version}\n{body}"));
        assert_eq!(
            (shader.reflection().conventions.opengl, reads(&shader)),
            (opengl, vec![Reads::OwnPixel]),
            "{version}"
        );
    }
}

#[test]
fn the_preprocessor_sees_the_shaders_own_version() {
    let body =
        "#if defined(GL_ES) && __VERSION__ == 100\nuniform float es;\n#else\nuniform float desktop;\n#endif
                void main() {}";
    uniform(&shader(body), "es");
    uniform(&shader(&format!("#version 120\n{body}")), "desktop");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_shader() {
    let clean = "#version 100\n\nuniform vec4 c;\nvoid main() { gl_FragColor = c; }\n";
    let saved = b"\xef\xbb\xbf#version 100\r\n// \x95\x5c\r\nuniform/* \xff\xfe */vec4\xc2\xa0c;\rvoid main() { gl_FragColor = c; }";
    assert_eq!(shader(saved), shader(clean));
}

#[test]
fn shaders_are_equal_by_content_on_any_thread() {
    let expected: Vec<_> = corpus::LEGACY.iter().map(|body| legacy(body)).collect();
    assert_eq!(
        foldhash::HashSet::from_iter(expected.iter().map(|shader| shader.0.hash)).len(),
        expected.len()
    );
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert!(corpus::LEGACY.iter().map(|body| legacy(body)).eq(expected.iter().cloned()))
            });
        }
    });
}

#[test]
fn a_compiled_file_holds_the_whole_shader() {
    let original = load(corpus::CUSTOM[1], Some(corpus::CUSTOM[0])).unwrap();
    let mut file = original.to_bytes();
    let loaded = shader(&file);
    assert!(
        loaded == original && loaded.reflection().custom_vertex && loaded.reflection().conventions.opengl
    );
    file[8] = 3;
    assert!(load(&file, None).unwrap_err().to_string().contains("format version 3"));
}
