//! The way into the linker for `fuzz/`.

use super::{
    Boundary, InstanceLimits, MAX_STEPS, MAX_TEXTURES, Reads, Recipe, Shader, Source, Step, Storage,
    instanced, link,
};

const BOUNDARIES: [Boundary; 6] =
    [Boundary::Transparent, Boundary::Open, Boundary::Cut, Boundary::Clamp, Boundary::Mirror, Boundary::Any];

impl Shader {
    /// Links a legal recipe of `shaders`, which `choices` pick, and gives the modules of both its forms. Panics if
    /// that fails. With no choices it is the first shader alone. Only a shader that is alone may have a vertex
    /// shader.
    pub fn fuzz_link(shaders: &[Self], choices: &[u8]) -> [Vec<u32>; 4] {
        let mut choices = choices.iter();
        let mut below = |count: usize| choices.next().map_or(0, |&choice| usize::from(choice) % count);
        let mut recipe = Recipe {
            opacity: below(2) == 1,
            alpha_textures: below(256) as u8,
            alpha_output: below(2) == 1,
            ..Recipe::default()
        };
        let textures = MAX_TEXTURES - below(MAX_TEXTURES);
        recipe.textures.extend((0..textures).map(|_| BOUNDARIES[below(BOUNDARIES.len())]));
        for (shader, index) in shaders.iter().cycle().zip(0..=below(MAX_STEPS)) {
            let mut sources = [Source::Nothing; MAX_TEXTURES];
            for (slot, sampler) in shader.reflection().samplers.iter().enumerate() {
                sources[slot] = match below(4) {
                    1 => Source::Nothing,
                    2.. if index > 0 && sampler.reads != Reads::Anywhere => Source::Step(below(index) as u8),
                    _ => Source::Texture(((slot + below(textures)) % textures) as u8),
                };
            }
            let (straight_inputs, flags) = (below(256) as u8, below(6));
            let straight_output = flags & 1 != 0;
            let storage = [Storage::Unorm, Storage::Float, Storage::Truncated][flags >> 1];
            recipe.steps.push(Step {
                shader: shader.clone(),
                sources,
                straight_inputs,
                straight_output,
                storage,
            });
        }
        let program = link(&recipe).unwrap();
        let limits = InstanceLimits { attributes: 16 - below(9) as u32, varyings: 15, flat: below(2) == 0 };
        let (form, _) = instanced(&program, limits).unwrap();
        [program.vertex, program.fragment, form.vertex, form.fragment]
    }
}
