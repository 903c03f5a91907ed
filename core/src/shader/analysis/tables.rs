//! Finds reads of large uniform arrays. Other uniforms are copied to private memory, which compilers see
//! through; an array with a computed index would really be copied, at every pixel.

use foldhash::HashMap;
use rspirv::spirv::Op;

use crate::shader::spirv::{Class, Id, Instruction, Module, Type};

/// Smaller arrays fit GLSL ES 1.00, which cannot index the linked uniforms as a look-up does.
const MIN_FLOATS: usize = 65;

/// A load whose ids are now indices into a leaf.
#[derive(Clone, Debug)]
pub(crate) struct Lookup {
    pub leaf: usize,
    /// For each index: how many parts it chooses among, and the scalars in each.
    pub axes: Vec<(u32, u32)>,
}

/// Rewrites the loads, and gives them by result id.
pub(super) fn rewrite(module: &mut Module) -> HashMap<Id, Lookup> {
    let large = module.leaves.iter().enumerate().filter(|(_, leaf)| {
        leaf.class == Class::Uniform
            && leaf.range.len() >= MIN_FLOATS
            && matches!(module.ty(leaf.ty), Type::Array(..))
    });
    let large: Vec<_> = large.collect();
    let table_of = |chain: &Instruction| {
        module.numbers(module.pointee(chain.id))?;
        large.iter().find_map(|&(index, leaf)| {
            let (path, indices) = chain.ids[1..].split_at_checked(leaf.path.len())?;
            let same = path.iter().map(|&id| module.index(id)).eq(leaf.path.iter().copied().map(Some));
            (chain.ids[0] == leaf.variable && same).then(|| {
                let wholes = std::iter::successors(Some(leaf.ty), |&ty| Some(module.part(ty, 0)?.0));
                let axis = |ty| (module.part_count(ty), module.size(ty) / module.part_count(ty));
                let axes = wholes.take(indices.len()).map(axis).collect();
                (chain.id, (Lookup { leaf: index, axes }, indices.to_vec()))
            })
        })
    };
    let chains: HashMap<_, _> =
        module.code().filter(|inst| inst.op == Op::AccessChain).filter_map(table_of).collect();

    let mut lookups = HashMap::default();
    for load in module.code_mut().filter(|inst| inst.op == Op::Load) {
        if let Some((lookup, indices)) = chains.get(&load.ids[0]) {
            load.ids.clone_from(indices);
            lookups.insert(load.id, lookup.clone());
        }
    }
    lookups
}
