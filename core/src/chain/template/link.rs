//! Chooses the form that a chain is drawn in, by what is warm, and gives its draws their programs.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::form::{
    FormKind, Linked, Owner, Place, QuadProgram, Step, Template, TexturePlaces, UniformLayout,
};
use super::stage::Task;
use crate::chain::programs::Programs;
use crate::draw::{Limits, LinkedPipeline, Pipeline, PipelineState};
use crate::effect::resolved::Feed;
use crate::error::{Error, Result, ensure, error};
use crate::shader::{Program, Value};

/// Which programs may be used.
#[derive(Clone, Copy)]
pub(crate) enum Compiling<'a> {
    Allowed,
    /// Any, but a chain that was warmed keeps to those that pass this test if it can.
    Avoided(&'a dyn Fn(&Pipeline) -> bool),
    /// Only those that pass this test.
    Forbidden(&'a dyn Fn(&Pipeline) -> bool),
    /// Only the general ones, which a chain falls back on when compiling is forbidden.
    General,
}

pub(in crate::chain) struct Linker<'a> {
    pub programs: &'a Programs,
    pub limits: &'a Limits,
    pub compiling: Compiling<'a>,
    /// Counts frames from 1. A choice is made once for each template in a frame.
    pub frame: u64,
}

/// What is asked of the programs of one chain.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct Wants {
    /// One of its images holds less than its readers need.
    pub is_capped: bool,
    /// Its composite is also drawn into an overflow.
    pub overflows: bool,
    /// Its composite can cut to a round clip.
    pub rounds: bool,
}

impl Wants {
    /// Only such a choice is remembered.
    fn is_usual(self) -> bool {
        !self.is_capped && !self.overflows
    }
}

impl Template {
    /// The form that was chosen for such a chain in the frame with this number, if that is all there is to settle: it is not
    /// if the chain could [join round ones](Linker::joins_round).
    #[inline(always)]
    pub fn known_choice(&self, wants: Wants, frame: u64) -> Option<FormKind> {
        self.choice(wants, frame).filter(|_| self.round_in.load(Relaxed) != frame)
    }

    #[inline(always)]
    fn choice(&self, wants: Wants, frame: u64) -> Option<FormKind> {
        let choice = self.choices[usize::from(wants.rounds)].load(Relaxed);
        let kind = if choice.is_multiple_of(2) { FormKind::Fast } else { FormKind::General };
        (wants.is_usual() && choice / 2 == frame).then_some(kind)
    }
}

impl Linker<'_> {
    /// The form to draw a chain in, with all its programs linked.
    #[inline(never)]
    pub fn choose(&self, template: &Template, wants: Wants) -> Result<FormKind> {
        template.choice(wants, self.frame).map_or_else(|| self.choose_and_link(template, wants), Ok)
    }

    #[cold]
    fn choose_and_link(&self, template: &Template, wants: Wants) -> Result<FormKind> {
        let kind = self.choose_afresh(template, wants)?;
        template.form(kind).all_quads(wants.rounds).try_for_each(|quad| self.link(quad))?;
        if wants.is_usual() {
            template.choices[usize::from(wants.rounds)].store(2 * self.frame + kind as u64, Relaxed);
        }
        Ok(kind)
    }

    /// A chain with a round clip has this template in this frame.
    pub fn note_round(&self, template: &Template) {
        template.round_in.store(self.frame, Relaxed);
    }

    /// Whether the square composites of a template are to be drawn by the program of its round ones, and so in the same
    /// draws. That is done only if there are any, and if it costs no stage its fusion.
    #[inline(never)]
    pub fn joins_round(&self, template: &Template) -> bool {
        template.round_in.load(Relaxed) == self.frame
            && matches!(self.choose(template, Wants { rounds: true, ..Wants::default() }), Ok(FormKind::Fast))
    }

    /// Whether a template can be drawn with no compiling that the host has asked to be spared.
    pub fn is_ready(&self, template: &Template, rounds: bool) -> bool {
        let is_warm = match self.compiling {
            _ if template.choices[usize::from(rounds)].load(Relaxed) / 2 == self.frame => return true,
            Compiling::Forbidden(is_warm) => is_warm,
            Compiling::Avoided(is_warm) if self.programs.is_warmed_chain(template.signature) => is_warm,
            _ => return true,
        };
        let wants = Wants { rounds, ..Wants::default() };
        [best_form(template, wants), FormKind::General]
            .into_iter()
            .any(|kind| self.find_cold(template, kind, wants, is_warm).is_none())
    }

    fn choose_afresh(&self, template: &Template, wants: Wants) -> Result<FormKind> {
        let best = best_form(template, wants);
        let is_warm = match self.compiling {
            Compiling::General => return Ok(FormKind::General),
            Compiling::Forbidden(is_warm) => is_warm,
            Compiling::Avoided(is_warm) if self.programs.is_warmed_chain(template.signature) => is_warm,
            _ => return Ok(best),
        };
        if self.find_cold(template, best, wants, is_warm).is_none() {
            return Ok(best);
        }
        match (self.find_cold(template, FormKind::General, wants, is_warm), self.compiling) {
            (None, _) => Ok(FormKind::General),
            (Some((quad, state)), Compiling::Forbidden(_)) => Err(not_warm(quad, state)),
            // It was warmed for another format or blend. What has to be compiled may as well be fast.
            _ => Ok(best),
        }
    }

    /// The first of a form's pipelines that is not warm. All such are noted for a later warm-up.
    fn find_cold<'t>(
        &self,
        template: &'t Template,
        kind: FormKind,
        Wants { overflows, rounds, .. }: Wants,
        is_warm: &dyn Fn(&Pipeline) -> bool,
    ) -> Option<(&'t QuadProgram, PipelineState)> {
        let mut cold = None;
        for quad in template.form(kind).all_quads(rounds) {
            let program = quad.linked.get().map(|linked| linked.pipelines[0].pipeline.program.clone());
            let program = program.or_else(|| self.programs.linked(&quad.recipe));
            // Only a composite has an opacity.
            let outside = quad.states.iter().filter(|_| overflows && quad.recipe.opacity);
            for state in quad.states.iter().copied().chain(outside.map(|state| state.with_color_alone())) {
                if !program.clone().is_some_and(|program| is_warm(&Pipeline { program, state })) {
                    self.programs.note_missed(&quad.recipe, state);
                    cold = cold.or(Some((quad, state)));
                }
            }
        }
        cold
    }

    fn link(&self, quad: &QuadProgram) -> Result<()> {
        if quad.linked.get().is_some() {
            return Ok(());
        }
        let program = self.programs.link(&quad.recipe)?;
        for (what, needed, limit) in [
            ("uniform vectors", program.fragment_vectors, self.limits.fragment_vectors),
            ("textures", program.textures, self.limits.textures),
        ] {
            let name = &program.name;
            ensure!(needed <= limit, Limit, "{name} needs {needed} {what}; the device's limit is {limit}");
        }
        let pipelines = quad.states.iter().map(|&state| {
            // Of the recipe and not of an address, so that a frame's draws come in the same order in every run.
            let hash = foldhash::quality::FixedState::default().hash_one((&quad.recipe, state));
            let pipeline = Pipeline { program: Arc::clone(&program), state };
            LinkedPipeline { identity: pipeline.identity(), pipeline, hash: hash as u32 }
        });
        quad.linked
            .get_or_init(|| Linked { pipelines: pipelines.collect(), uniforms: lay_out(quad, &program) });
        Ok(())
    }
}

fn best_form(template: &Template, wants: Wants) -> FormKind {
    let is_too_large = wants.rounds && template.form(FormKind::Fast).round.is_none();
    if wants.is_capped || is_too_large { FormKind::General } else { FormKind::Fast }
}

fn not_warm(quad: &QuadProgram, state: PipelineState) -> Error {
    let shader = quad.recipe.steps.first().map(|step| &step.shader.reflection().name);
    let what = shader.map_or("a chain's composite".to_owned(), |name| format!("the shader `{name}`"));
    error!(
        NotWarm,
        "the frame forbids compiling, and {what} has not been warmed up for drawing into {}; \
         warm its chain up with the formats, blend and tests that it is drawn with",
        state.format
    )
}

/// Finds the place of each of a program's values, with all that a frame would have to look up resolved.
fn lay_out(quad: &QuadProgram, program: &Program) -> UniformLayout {
    let floats = 4 * (program.vertex_vectors + program.fragment_vectors) as usize;
    let textures = vec![TexturePlaces::default(); quad.inputs.len()];
    let mut layout = UniformLayout { floats, textures, ..UniformLayout::default() };
    for (values, mut at) in
        [(&program.vertex_values, 0), (&program.fragment_values, 4 * program.vertex_vectors)]
    {
        for &value in values {
            // Both arrays may have a value, and then the second is one of the others.
            let claim = |place: &mut Place| {
                let is_free = *place == Place::default();
                *place = if is_free { Place(at) } else { *place };
                is_free
            };
            let is_placed = match value {
                Value::Quad => claim(&mut layout.quad),
                Value::Opacity => claim(&mut layout.opacity),
                Value::QuadToTexture { texture } => {
                    claim(&mut layout.textures[usize::from(texture)].quad_to_texture)
                }
                Value::Window { texture } => claim(&mut layout.textures[usize::from(texture)].window),
                Value::TextureSize { texture } => claim(&mut layout.textures[usize::from(texture)].size),
                Value::TapToTexture { step, texture } => {
                    let (place, its_step) = &mut layout.textures[usize::from(texture)].tap_to_texture;
                    claim(place).then(|| *its_step = step).is_some()
                }
                Value::Uniform { step, index } => {
                    let step = &quad.steps[usize::from(step)];
                    add_feed(&mut layout.feeds, at, step, step.feeds[usize::from(index)]);
                    true
                }
                _ => false,
            };
            if !is_placed {
                layout.others.push((at, value));
            }
            at += value.len(|step| &quad.recipe.steps[usize::from(step)].shader);
        }
    }
    layout
}

fn add_feed(feeds: &mut Vec<(u32, Owner, Feed)>, at: u32, step: &Step, feed: Feed) {
    let owner = if let Task::Effect { use_index, .. } = step.task {
        Owner::Use(use_index)
    } else {
        Owner::Stage(step.stage)
    };
    match (feeds.last_mut(), feed) {
        (Some((start, last, Feed::Parameter(run))), Feed::Parameter(span))
            if *last == owner && *start + run.len == at && run.start + run.len == span.start =>
        {
            run.len += span.len;
        }
        _ => feeds.push((at, owner, feed)),
    }
}
