//! What the library gives to each input of a shader.

use rspirv::spirv::BuiltIn;

use super::lanes::Lane;
use crate::error::{Result, ensure};
use crate::shader::spirv::{Class, Leaf, Module, Number, unsupported};
use crate::shader::{MODEL_VIEWS, PROJECTIONS};

/// Where `ppgraph.glsl` declares the input behind `pp_position()`.
const LOCAL_LOCATION: u32 = 31;
/// Axmol's `COLOR0`.
const AXMOL_COLOR_LOCATION: u32 = 10;

/// `lanes` for each vector of a leaf of floats. Other numbers are 0.
fn repeat(module: &Module, leaf: &Leaf, lanes: [Lane; 4]) -> Vec<Lane> {
    let lanes = if leaf.number == Some(Number::Float) { lanes } else { [Lane::ZERO; 4] };
    module
        .pieces(leaf.ty)
        .iter()
        .flat_map(|piece| &lanes[..module.size(piece.ty) as usize])
        .copied()
        .collect()
}

fn is_vec2(module: &Module, leaf: &Leaf) -> bool {
    module.size(module.pieces(leaf.ty)[0].ty) == 2
}

fn name_has(leaf: &Leaf, parts: &[&str]) -> bool {
    let name = leaf.name.to_lowercase();
    parts.iter().any(|part| name.contains(part))
}

/// A uniform of numbers. The matrices are those that the effect layer sets by name.
pub(super) fn uniform(leaf: &Leaf) -> Vec<Lane> {
    let lane = match leaf.name.as_str() {
        _ if leaf.range.len() != 16 => Lane::Unknown,
        name if PROJECTIONS.contains(&name) => Lane::Matrix { projects: true },
        name if MODEL_VIEWS.contains(&name) => Lane::Matrix { projects: false },
        _ => Lane::Unknown,
    };
    vec![lane; leaf.range.len()]
}

/// An input of a vertex shader. One that does not use the library's projection expects clip space.
pub(super) fn attribute(module: &Module, leaf: &Leaf, projects: bool) -> Result<Vec<Lane>> {
    let position = if projects { Lane::POSITION } else { Lane::CLIP };
    let lanes = match leaf.built_in {
        Some(BuiltIn::VertexId | BuiltIn::VertexIndex) => {
            return Err(unsupported(
                "a vertex's index; a shader that only covers the screen can be left out, as an effect has a quad",
            ));
        }
        Some(other) => return Err(unsupported(format_args!("the built-in {other:?}"))),
        None if name_has(leaf, &["vertexcoord"]) => position,
        None if name_has(leaf, &["coord", "uv"]) => Lane::UV,
        None if name_has(leaf, &["col"]) => [Lane::ONE; 4],
        None if name_has(leaf, &["pos", "vertex"]) || leaf.location == Some(0) => position,
        None if is_vec2(module, leaf) => Lane::UV,
        None if leaf.name.is_empty() || leaf.location == Some(AXMOL_COLOR_LOCATION) => [Lane::ONE; 4],
        None => [Lane::ZERO, Lane::ZERO, Lane::ZERO, Lane::ONE],
    };
    Ok(repeat(module, leaf, lanes))
}

fn is_local(leaf: &Leaf) -> bool {
    leaf.location == Some(LOCAL_LOCATION) && matches!(leaf.name.as_str(), "" | "pp_local")
}

/// An input of a fragment shader that no vertex shader writes.
pub(super) fn made_up(module: &Module, leaf: &Leaf) -> Result<Vec<Lane>> {
    let lanes = match leaf.built_in {
        Some(BuiltIn::FragCoord) => {
            [Lane::Grid(0), Lane::Grid(1), Lane::Constant(0.5f32.to_bits()), Lane::ONE]
        }
        Some(BuiltIn::PointCoord) => Lane::UV,
        Some(BuiltIn::FrontFacing) => return Ok(vec![Lane::Constant(1); leaf.range.len()]),
        Some(BuiltIn::HelperInvocation) => [Lane::ZERO; 4],
        Some(other) => return Err(unsupported(format_args!("the built-in {other:?}"))),
        None if is_local(leaf) => [Lane::Local(0), Lane::Local(1), Lane::ZERO, Lane::ONE],
        None if is_vec2(module, leaf) => Lane::UV,
        None if leaf.range.len() > 2 && name_has(leaf, &["coord", "uv", "position"]) => Lane::UV,
        None => [Lane::ONE; 4],
    };
    Ok(repeat(module, leaf, lanes))
}

/// The index of the vertex shader's leaf that feeds an input: by location if both have one, else by name.
pub(super) fn feeder(vertex: &Module, input: &Leaf) -> Result<Option<usize>> {
    let feeds = |output: &Leaf| match (output.location, input.location) {
        _ if output.class != Class::Output || output.built_in.or(input.built_in).is_some() => false,
        (Some(a), Some(b)) => a == b,
        _ => output.name == input.name,
    };
    let found = vertex.leaves.iter().position(feeds);
    if let Some(output) = found.map(|index| &vertex.leaves[index]) {
        let fits = output.number == input.number && output.range.len() >= input.range.len();
        ensure!(fits, Shader, "the varying `{}` has another type in the vertex shader", input.name);
    }
    Ok(found)
}
