//! Sorts a shader's reads by what they read, and where.

use foldhash::HashMap;
use rspirv::spirv::{BuiltIn, Op};

use super::dependence::dependents;
use super::lanes::{Facts, Lane};
use crate::shader::spirv::{Id, Instruction, Leaf, Module};

/// What a read's coordinate is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// It has none: the read is proven to be at the pixel itself.
    Own,
    Uv,
    /// Texels, whose rows run the way that uv does.
    Grid,
    /// Texels, worked out from `gl_FragCoord`: their rows run its way, so that a fetch there reads the pixel itself.
    FragCoord,
    /// Local units from the pixel.
    Tap,
    /// It is no read, but `textureSize`.
    Size,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    /// A bit for each sampler that it may read.
    pub samplers: u8,
    pub space: Space,
}

/// The reads of a module, by result id.
pub(super) fn find(module: &Module, facts: &Facts<'_>, all_samplers: u8) -> HashMap<Id, Read> {
    let frag_coords = module.leaves.iter().filter(|leaf| leaf.built_in == Some(BuiltIn::FragCoord));
    let from_frag_coord = dependents(module, frag_coords.map(|leaf| leaf.variable));
    let read = |inst: &Instruction| {
        let samplers = match facts.proven(inst.ids[0])[0] {
            Lane::Samplers(samplers) => samplers,
            _ => all_samplers,
        };
        let at = facts.proven(inst.ids[1]);
        let own = at[..2] == Lane::UV[..2] && inst.ids[2] == 0;
        let divisor = || at[module.size(module.type_of(inst.ids[1])) as usize - 1];
        let space = match inst.op {
            Op::ImageQuerySize => Space::Size,
            // The grid need not line up with the pixels drawn, so `gl_FragCoord` proves nothing.
            Op::ImageFetch if from_frag_coord.contains(&inst.ids[1]) => Space::FragCoord,
            Op::ImageFetch | Op::ImageGather => Space::Grid,
            Op::ImageSampleImplicitLod if inst.literals[0] == 1 => Space::Tap,
            Op::ImageSampleImplicitLod if own => Space::Own,
            Op::ImageSampleProjImplicitLod if own && divisor() == Lane::ONE => Space::Own,
            _ => Space::Uv,
        };
        (inst.id, Read { samplers, space })
    };
    module.code().filter(|inst| inst.is_image()).map(read).collect()
}

/// The read, and its sampler, whose alpha at the pixel is all that is ever written to the alpha of `colour`.
pub(super) fn kept_alpha(facts: &Facts<'_>, colour: &Leaf, reads: &HashMap<Id, Read>) -> Option<(Id, u8)> {
    let Lane::AlphaOf(id) = facts.output(colour, 3) else { return None };
    let Read { samplers, space } = reads[&id];
    let is_proven = colour.range.len() == 4 && space == Space::Own && samplers.count_ones() == 1;
    is_proven.then(|| (id, samplers.trailing_zeros() as u8))
}

/// Takes from each read the operands that are now known, so that the code which made them can go.
pub(super) fn drop_known_operands(module: &mut Module, reads: &HashMap<Id, Read>) {
    for inst in module.code_mut() {
        let Some(read) = reads.get(&inst.id) else { continue };
        if read.samplers.count_ones() <= 1 {
            inst.ids[0] = 0;
        }
        if read.space == Space::Own {
            inst.ids[1] = 0;
        }
    }
}
