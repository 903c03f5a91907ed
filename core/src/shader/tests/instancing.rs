//! The instanced forms of programs are valid, keep within a device's limits, and lose no value.

use super::linking::legacy_recipes;
use super::*;

/// The least that Vulkan promises, and that ES 2.0 does.
const VULKAN: InstanceLimits = InstanceLimits { attributes: 16, varyings: 15, flat: true };
const ES2: InstanceLimits = InstanceLimits { attributes: 8, varyings: 8, flat: false };

/// A program that uses `expression` for its colour, and the floats of its only parameter.
fn with_parameter(declaration: &str, expression: &str) -> (Program, std::ops::Range<usize>) {
    let shader = legacy(&format!("uniform {declaration}; void main() {{ gl_FragColor = {expression}; }}"));
    let program = link(&Recipe::of(&shader, Boundary::Open)).unwrap();
    let reads = program.reads[1].iter().find(|reads| matches!(reads.value, Value::Uniform { .. })).unwrap();
    let [start, end] =
        [reads.floats.start, reads.floats.end].map(|at| (4 * program.vertex_vectors + at) as usize);
    (program, start..end)
}

#[test]
fn each_value_is_carried_or_shared_within_the_limits() {
    for (recipe, limits) in legacy_recipes().iter().flat_map(|recipe| [(recipe, VULKAN), (recipe, ES2)]) {
        let program = link(recipe).unwrap();
        let (form, layout) = instanced(&program, limits).unwrap();
        validate(&form).unwrap_or_else(|error| panic!("{recipe:?}: {error}"));
        assert!(form.attributes < limits.attributes && form.varyings <= limits.varyings, "{recipe:?}");
        assert_eq!(layout.carried.iter().map(|run| run.len()).sum::<usize>(), 4 * form.attributes as usize);

        let has = |runs: &[std::ops::Range<usize>], float: u32| {
            runs.iter().any(|run| run.contains(&(float as usize)))
        };
        for (values, first) in program.reads.iter().zip([0, 4 * program.vertex_vectors]) {
            for reads in values {
                let is_shared = reads.floats.clone().all(|float| has(&layout.shared, first + float));
                let is_carried =
                    reads.loads.iter().all(|(_, vector)| has(&layout.carried, first + 4 * vector));
                assert!(is_shared || (is_carried && !reads.is_indexed), "{:?} of {recipe:?}", reads.value);
                assert!(!is_shared || reads.value != Value::Quad);
            }
        }
    }
}

#[test]
fn a_parameter_is_carried_only_by_flat_varyings() {
    let (program, floats) = with_parameter("vec4 tint", "tint");
    assert_eq!(instanced(&program, VULKAN).unwrap().1.shared, []);
    assert_eq!(instanced(&program, ES2).unwrap().1.shared, [floats]);
}

#[test]
fn an_array_that_is_indexed_or_has_no_room_is_shared() {
    let sum = Vec::from_iter((0..20).map(|index| format!("table[{index}]"))).join(" + ");
    for expression in ["table[int(v_texCoord.x * 20.0)]", &sum] {
        let (program, floats) = with_parameter("vec4 table[20]", expression);
        let (_, layout) = instanced(&program, VULKAN).unwrap();
        assert_eq!(layout.shared, std::slice::from_ref(&floats));

        let one = vec![0.0; floats.end];
        for (changed, can_share) in [(0, true), (floats.start, false), (floats.end - 1, false)] {
            let mut other = one.clone();
            other[changed] = 1.0;
            assert_eq!(layout.can_share(&one, &other), can_share);
        }
    }
}
