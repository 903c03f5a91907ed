//! Writes the two modules of a [`Program`].
//!
//! All that the linker adds is float arithmetic in straight lines, which GLSL ES 1.00 can express.

mod builder;
mod fragment;
mod instanced;
mod math;
mod straight;
mod texture;
mod user;
mod values;
mod vertex;

pub(crate) use instanced::{InstanceLayout, InstanceLimits, instanced};

use super::{MAX_STEPS, Program, Recipe, Source};
use crate::error::{Result, ensure};

/// Links a recipe into one program.
pub(crate) fn link(recipe: &Recipe) -> Result<Program> {
    check(recipe)?;
    let (fragment, varyings) = fragment::build(recipe);
    let vertex = vertex::build(recipe, &varyings);
    let names: Vec<_> = recipe.steps.iter().map(|step| step.shader.reflection().name.as_str()).collect();
    Ok(Program {
        name: if names.is_empty() { "copy".to_owned() } else { names.join(" + ") },
        vertex: vertex.words,
        fragment: fragment.words,
        vertex_values: vertex.values.iter().map(|reads| reads.value).collect(),
        fragment_values: fragment.values.iter().map(|reads| reads.value).collect(),
        vertex_vectors: vertex.vectors,
        fragment_vectors: fragment.vectors,
        textures: recipe.textures.len() as u32,
        varyings: varyings.locations(),
        attributes: 0,
        reads: [vertex.values, fragment.values],
    })
}

fn check(recipe: &Recipe) -> Result<()> {
    let empty = recipe.steps.is_empty() && recipe.textures.is_empty();
    ensure!(!empty, InvalidArgument, "a recipe has no step and no texture");
    for (step, index) in recipe.steps.iter().zip(0..MAX_STEPS as u8) {
        let reflection = step.shader.reflection();
        let alone = !reflection.custom_vertex || recipe.steps.len() == 1;
        ensure!(alone, InvalidArgument, "{} has its own vertex shader and cannot be fused", reflection.name);
        for (sampler, source) in reflection.samplers.iter().zip(step.sources) {
            let readable = match (sampler.reads, source) {
                (super::Reads::Never, _) | (_, Source::Nothing) => true,
                (_, Source::Texture(texture)) => usize::from(texture) < recipe.textures.len(),
                (reads, Source::Step(earlier)) => reads == super::Reads::OwnPixel && earlier < index,
            };
            ensure!(
                readable,
                InvalidArgument,
                "`{}` of {} cannot read {source:?}",
                sampler.name,
                reflection.name
            );
        }
    }
    Ok(())
}
