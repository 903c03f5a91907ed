//! Runs the passes over both stages, and sums them up as a [`Reflection`].

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{BuiltIn, Op};

use super::lanes::{Facts, Lane};
use super::reads::{self, Read, Space};
use super::tables::{self, Lookup};
use super::{discard, inputs, linear, prune};
use crate::error::{Result, ensure};
use crate::shader::spirv::{Class, Id, Instruction, Leaf, Module, Number, Type, unsupported};
use crate::shader::{Conventions, MAX_TEXTURES, PROJECTIONS, Reads, Reflection, Sampler, Scalar, Uniform};

/// Vulkan promises 16 vectors. One is the library's, and flat and smooth floats do not share one.
const MAX_VARYING_FLOATS: usize = 56;

/// One stage, ready to link.
#[derive(Debug)]
pub(crate) struct Stage {
    pub module: Module,
    /// For each leaf, what it holds when the code starts.
    pub given: Vec<Vec<Lane>>,
    /// For each leaf, whether the code touches its private copy.
    pub used: Vec<bool>,
    /// By leaf: the index in [`Reflection::uniforms`].
    pub uniforms: HashMap<usize, u16>,
    /// The leaf of the colour, or of `gl_Position`.
    pub output: Option<usize>,
    pub reads: HashMap<Id, Read>,
    pub lookups: HashMap<Id, Lookup>,
    /// The global that is true after a discard.
    pub discarded: Option<Id>,
    /// The sampler whose alpha at the pixel is proven to be the alpha that is written.
    pub keeps_alpha_of: Option<u8>,
    /// Moreover, it reads nothing else, and the colour that it writes is linear in the colour that it reads.
    pub is_linear: bool,
}

#[derive(Debug)]
pub(crate) struct Analysed {
    pub reflection: Reflection,
    pub fragment: Stage,
    /// Only a vertex shader that must really run.
    pub vertex: Option<Stage>,
}

pub(crate) fn analyse(
    name: &str,
    conventions: Conventions,
    fragment: Module,
    vertex: Option<Module>,
) -> Result<Analysed> {
    let mut fragment = Stage::new(fragment, inputs::made_up)?;
    let mut vertex = vertex.map(Stage::of_vertex).transpose()?;
    let custom_vertex = vertex.as_mut().map_or(Ok(false), |vertex| connect(vertex, &mut fragment))?;

    let mut samplers = fragment.number_samplers()?;
    fragment.output = colour_output(&fragment.module)?;
    let all = ((1u32 << samplers.len()) - 1) as u8;
    let facts = Facts::new(&fragment.module, &fragment.given);
    fragment.reads = reads::find(&fragment.module, &facts, all);
    let colour = fragment.output.map(|leaf| &fragment.module.leaves[leaf]);
    let kept_alpha = colour.and_then(|colour| reads::kept_alpha(&facts, colour, &fragment.reads));
    let is_linear = colour
        .zip(kept_alpha)
        .is_some_and(|(colour, (read, _))| linear::is_linear(&fragment.module, colour, read));
    reads::drop_known_operands(&mut fragment.module, &fragment.reads);
    fragment.discarded = discard::lower(&mut fragment.module);
    fragment.keeps_alpha_of = kept_alpha.filter(|_| fragment.discarded.is_none()).map(|(_, sampler)| sampler);
    fragment.is_linear = is_linear && fragment.discarded.is_none();
    fragment.prune();

    // A derivative looks at the neighbouring pixels' values, and a custom vertex shader moves the pixel.
    let wide = custom_vertex || fragment.module.code().any(Instruction::is_derivative);
    for (sampler, index) in samplers.iter_mut().zip(0..) {
        let reach = |space| match space {
            Space::Size => Reads::Never,
            Space::Own if !wide => Reads::OwnPixel,
            _ => Reads::Anywhere,
        };
        sampler.reads = fragment.spaces(index).map(reach).max().unwrap_or(Reads::Never);
    }

    let mut uniforms = Vec::new();
    fragment.list_uniforms(&mut uniforms)?;
    let max_floats = fragment.max_floats(samplers.len() as u8);
    if let Some(vertex) = &mut vertex {
        if custom_vertex {
            vertex.prune();
            check_custom(vertex, &fragment)?;
        }
        vertex.list_uniforms(&mut uniforms)?;
        vertex.default_matrices(&mut uniforms);
    }
    let name = name.to_owned();
    let projects =
        vertex.iter().flat_map(|vertex| &vertex.given).any(|lanes| lanes.contains(&Lane::Position(0)));
    let reflection =
        Reflection { name, uniforms, samplers, conventions, projects, custom_vertex, max_floats };
    Ok(Analysed { reflection, fragment, vertex: vertex.filter(|_| custom_vertex) })
}

/// Feeds the fragment's inputs from the vertex shader, and says whether that must really run.
fn connect(vertex: &mut Stage, fragment: &mut Stage) -> Result<bool> {
    let outputs = &vertex.module.leaves;
    vertex.output = outputs.iter().position(|leaf| {
        let vec4 = vertex.module.numbers(leaf.ty) == Some((Number::Float, 4));
        leaf.class == Class::Output && leaf.built_in == Some(BuiltIn::Position) && vec4
    });
    let position = vertex.output.map(|index| &outputs[index]);
    let position = position.ok_or_else(|| unsupported("a vertex shader that never writes gl_Position"))?;

    let mentioned = mentioned(&fragment.module);
    let mut pairs = Vec::new();
    for (index, input) in fragment.module.leaves.iter().enumerate() {
        if input.class == Class::Input && mentioned.contains(&input.variable) {
            pairs.extend(inputs::feeder(&vertex.module, input)?.map(|output| (index, input, output)));
        }
    }
    let facts = Facts::new(&vertex.module, &vertex.given);
    let copied = |output: usize, scalar: u32| match facts.output(&outputs[output], scalar) {
        lane @ (Lane::Uv(_) | Lane::Constant(_)) => Some(lane),
        Lane::Unset => Some(Lane::ZERO),
        _ => None,
    };
    let scalars = |input: &Leaf| 0..input.range.len() as u32;
    let passes_through = [0, 1, 2, 3].map(|axis| facts.output(position, axis)) == Lane::CLIP
        && pairs.iter().all(|&(_, input, output)| scalars(input).all(|n| copied(output, n).is_some()));
    for (index, input, output) in pairs {
        let lane = |scalar: u32| match copied(output, scalar) {
            Some(lane) if passes_through || matches!(lane, Lane::Constant(_)) => lane,
            _ => Lane::Varying { leaf: output as u16, scalar: scalar as u16, flat: input.flat },
        };
        fragment.given[index] = scalars(input).map(lane).collect();
    }
    Ok(!passes_through)
}

fn check_custom(vertex: &Stage, fragment: &Stage) -> Result<()> {
    if vertex.module.code().any(Instruction::is_image) {
        return Err(unsupported("textures in its vertex shader"));
    }
    let fragment_only = |inst: &Instruction| matches!(inst.op, Op::Kill | Op::DemoteToHelperInvocation);
    if vertex.module.code().any(|inst| fragment_only(inst) || inst.is_derivative()) {
        return Err(unsupported("discard or derivatives in its vertex shader"));
    }
    let floats = fragment.used_lanes().filter(|lane| matches!(lane, Lane::Varying { .. })).count();
    ensure!(
        floats <= MAX_VARYING_FLOATS,
        Limit,
        "varyings have {floats} floats; the limit is {MAX_VARYING_FLOATS}"
    );
    Ok(())
}

/// The output at location 0, or else the first that has no location.
fn colour_output(module: &Module) -> Result<Option<usize>> {
    let at = |location| {
        let is_colour = |leaf: &Leaf| leaf.class == Class::Output && leaf.built_in.is_none();
        module.leaves.iter().position(|leaf| is_colour(leaf) && leaf.location == location)
    };
    match at(Some(0)).or(at(None)) {
        Some(index) if module.leaves[index].number != Some(Number::Float) => {
            Err(unsupported("an integer output"))
        }
        found => Ok(found),
    }
}

fn mentioned(module: &Module) -> HashSet<Id> {
    module.code().flat_map(|inst| &inst.ids).copied().collect()
}

impl Stage {
    fn new(module: Module, input: impl Fn(&Module, &Leaf) -> Result<Vec<Lane>>) -> Result<Self> {
        let mentioned = mentioned(&module);
        let given = |leaf: &Leaf| match leaf.class {
            Class::Uniform => Ok(inputs::uniform(leaf)),
            Class::Input if mentioned.contains(&leaf.variable) => input(&module, leaf),
            Class::Input | Class::Output => Ok(Vec::new()),
        };
        let given = module.leaves.iter().map(given).collect::<Result<_>>()?;
        let (used, (uniforms, reads, lookups)) = (vec![false; module.leaves.len()], Default::default());
        Ok(Self {
            module,
            given,
            used,
            uniforms,
            output: None,
            reads,
            lookups,
            discarded: None,
            keeps_alpha_of: None,
            is_linear: false,
        })
    }

    fn of_vertex(module: Module) -> Result<Self> {
        let mentioned = mentioned(&module);
        let projection =
            |leaf: &Leaf| PROJECTIONS.contains(&&*leaf.name) && mentioned.contains(&leaf.variable);
        let projects = module.leaves.iter().any(projection);
        Self::new(module, |module, leaf| inputs::attribute(module, leaf, projects))
    }

    fn prune(&mut self) {
        self.lookups = tables::rewrite(&mut self.module);
        self.used = prune::prune(&mut self.module, self.discarded);
        prune::zero_unwritten(&mut self.module);
        let left: HashSet<Id> = self.module.code().map(|inst| inst.id).collect();
        self.reads.retain(|id, _| left.contains(id));
        self.lookups.retain(|id, _| left.contains(id));
    }

    fn needs_uniform(&self, leaf: usize) -> bool {
        self.used[leaf] || self.lookups.values().any(|lookup| lookup.leaf == leaf)
    }

    fn number_samplers(&mut self) -> Result<Vec<Sampler>> {
        let mentioned = mentioned(&self.module);
        // An unused sampler can be given a texture, unless Cocos2d-x declared it or there is no room for it.
        let crowded = self.module.leaves.iter().filter(|leaf| leaf.number.is_none()).count() > MAX_TEXTURES;
        let listed = |leaf: &Leaf| {
            mentioned.contains(&leaf.variable) || !crowded && !leaf.name.starts_with("CC_Texture")
        };
        let textures = self.module.leaves.iter().zip(&mut self.given);
        let textures: Vec<_> = textures.filter(|(leaf, _)| leaf.number.is_none() && listed(leaf)).collect();
        let count = textures.len();
        ensure!(count <= MAX_TEXTURES, Limit, "it has {count} samplers; the limit is {MAX_TEXTURES}");
        let samplers = textures.into_iter().enumerate().map(|(index, (leaf, given))| {
            *given = vec![Lane::Samplers(1 << index)];
            Sampler { name: leaf.name.clone(), reads: Reads::Never }
        });
        Ok(samplers.collect())
    }

    fn list_uniforms(&mut self, list: &mut Vec<Uniform>) -> Result<()> {
        let mut known: HashMap<String, usize> = list.iter().map(|u| u.name.clone()).zip(0..).collect();
        let module = &self.module;
        for (at, leaf) in module.leaves.iter().enumerate().filter(|(_, leaf)| leaf.class == Class::Uniform) {
            let Some(number) = leaf.number else { continue };
            let scalar = match number {
                Number::Float => Scalar::Float,
                Number::Int | Number::Uint => Scalar::Int,
                Number::Bool => Scalar::Bool,
            };
            let (name, len) = (&leaf.name, leaf.range.len() as u32);
            let index = *known.entry(name.clone()).or_insert_with(|| {
                list.push(Uniform { name: name.clone(), scalar, len, initial: None, used: false });
                list.len() - 1
            });
            let uniform = &mut list[index];
            let same = uniform.scalar == scalar && uniform.len == len;
            ensure!(same, Shader, "the uniform `{name}` is declared twice, with different types");
            let initial = module.constants.get(&module.globals[&leaf.variable]);
            let floats =
                |bits: &Vec<u32>| leaf.range.clone().map(|n| number.to_float(bits[n as usize])).collect();
            uniform.initial = uniform.initial.take().or(initial.map(floats));
            uniform.used |= self.needs_uniform(at);
            self.uniforms.insert(at, index as u16);
        }
        Ok(())
    }

    /// Every engine has its own names for a vertex shader's matrices. As identities they leave the quad in place.
    fn default_matrices(&self, list: &mut [Uniform]) {
        for (&leaf, &index) in &self.uniforms {
            if let &Type::Matrix(column, columns) = self.module.ty(self.module.leaves[leaf].ty) {
                let rows = self.module.size(column);
                let identity = (0..rows * columns).map(|n| f32::from(n / rows == n % rows));
                list[usize::from(index)].initial.get_or_insert_with(|| identity.collect());
            }
        }
    }

    /// How the code reads a sampler.
    pub fn spaces(&self, sampler: u8) -> impl Iterator<Item = Space> {
        self.reads.values().filter(move |read| read.samplers >> sampler & 1 != 0).map(|read| read.space)
    }

    fn used_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.given.iter().zip(&self.used).filter(|(_, used)| **used).flat_map(|(lanes, _)| lanes)
    }

    fn max_floats(&self, samplers: u8) -> u32 {
        let floats = |needed: bool, count: u32| if needed { count } else { 0 };
        let has_lane = |test: fn(&Lane) -> bool| floats(self.used_lanes().any(test), 6);
        let uniforms = self.uniforms.keys().filter(|&&leaf| self.needs_uniform(leaf));
        let mut total = uniforms.map(|&leaf| self.module.leaves[leaf].range.len() as u32).sum::<u32>()
            + has_lane(|lane| matches!(lane, Lane::Uv(_)))
            + has_lane(|lane| matches!(lane, Lane::Grid(_)))
            + has_lane(|lane| matches!(lane, Lane::Local(_)))
            + floats(self.module.code().any(Instruction::is_derivative), 4);
        for sampler in 0..samplers {
            let has = |spaces: &[Space]| self.spaces(sampler).any(|space| spaces.contains(&space));
            let any = |test: fn(&Instruction) -> bool| {
                let reads = |inst: &Instruction| self.reads[&inst.id].samplers >> sampler & 1 != 0;
                self.module.code().any(|inst| inst.is_image() && test(inst) && reads(inst))
            };
            total += floats(has(&[Space::Own, Space::Tap]), 6)
                + floats(has(&[Space::Tap]), 4)
                + floats(has(&[Space::Uv]), 6)
                + floats(has(&[Space::Grid]) || any(|inst| inst.ids[2] != 0), 6)
                + floats(has(&[Space::FragCoord]), 6)
                + floats(has(&[Space::Size]) || any(|inst| inst.op == Op::ImageGather), 2)
                // The window, and the texture's size.
                + floats(has(&[Space::Own, Space::Tap, Space::Uv, Space::Grid, Space::FragCoord]), 6);
        }
        total
    }
}
