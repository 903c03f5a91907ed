//! What each pointer points into.

use std::ops::Range;

use foldhash::HashMap;
use rspirv::spirv::Op;

use crate::shader::spirv::{Id, Module};

/// Scalars of a variable, or of what a pointer parameter stands for.
#[derive(Clone)]
pub(super) struct Place {
    pub root: Id,
    pub range: Range<u32>,
    /// Otherwise an index is not constant, and the pointer is somewhere in the range.
    pub exact: bool,
}

/// The place of every pointer. Pointers are never chosen between or stored, so each has one.
pub(super) fn places(module: &Module) -> HashMap<Id, Place> {
    let parameters = module.functions.iter().flat_map(|function| &function.parameters);
    let locals = module.code().filter(|inst| inst.op == Op::Variable).map(|inst| &inst.id);
    let whole = |&root: &Id| (root, Place { root, range: 0..module.size(module.pointee(root)), exact: true });
    let roots = module.globals.keys().chain(parameters).chain(locals);
    let mut places: HashMap<_, _> = roots.filter(|&&id| module.pointee(id) != 0).map(whole).collect();

    for inst in module.code().filter(|inst| inst.op == Op::AccessChain) {
        let (mut place, mut ty) = (places[&inst.ids[0]].clone(), module.pointee(inst.ids[0]));
        for &index in &inst.ids[1..] {
            match module.index(index).and_then(|index| module.part(ty, index)) {
                Some((part, offset)) if place.exact => {
                    let start = place.range.start + offset;
                    (ty, place.range) = (part, start..start + module.size(part));
                }
                _ => place.exact = false,
            }
        }
        places.insert(inst.id, place);
    }
    places
}
