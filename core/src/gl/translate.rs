//! SPIR-V to the GLSL of one context, on any thread.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use foldhash::HashMap;
use hashlink::LinkedHashMap;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::reflect::Resource;
use spirv_cross2::spirv::Decoration;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Module, SpirvCrossError};

use super::api::{Api, Version};
use super::copy_program;
use super::filtering::filtering_form;
use super::format::is_drawable;
use super::rewrite::{Editor, arrays, mediump};
use crate::backend::Compiler;
use crate::draw::Pipeline;
use crate::error::{Error, Result, error};
use crate::format::Format;
use crate::shader::{InstanceLayout, InstanceLimits, Program, instanced};

/// The uniform arrays of the vertex and the fragment stage.
pub(super) const VECTORS: [&str; 2] = ["pp_vertex", "pp_fragment"];

pub(super) fn attribute_name(location: u32) -> String {
    format!("pp_attribute{location}")
}

pub(super) fn texture_name(unit: u32) -> String {
    format!("pp_texture{unit}")
}

/// The GLSL that a context takes, and the forms of programs that it may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    version: Version,
    fragment_highp: bool,
    /// None if the context has no instancing, or that is switched off.
    instancing: Option<InstanceLimits>,
    /// It can have float textures that it cannot filter.
    filters_in_programs: bool,
    /// It can draw to sRGB, and has no call that copies that.
    copies_by_drawing: bool,
}

impl Dialect {
    pub fn of(api: &Api, instancing: bool) -> Self {
        Self {
            version: api.version,
            fragment_highp: api.has.fragment_highp,
            instancing: api.has.instancing.filter(|_| instancing),
            filters_in_programs: api.has.texture_float_bits > api.has.filtered_float_bits,
            copies_by_drawing: !api.has.blit && is_drawable(api, Format::Rgba8Srgb),
        }
    }

    fn glsl(self) -> GlslVersion {
        match (self.version.es, self.version.number) {
            (true, ..30) => GlslVersion::Glsl100Es,
            (true, _) => GlslVersion::Glsl300Es,
            (false, ..30) => GlslVersion::Glsl120,
            (false, 30) => GlslVersion::Glsl130,
            (false, 31) => GlslVersion::Glsl140,
            (false, 32) => GlslVersion::Glsl150,
            (false, _) => GlslVersion::Glsl330,
        }
    }

    /// Gives a stage the best precision that there is: at mediump, a coordinate is half a texel off in a large
    /// image, and a shader would not draw what it draws on Vulkan.
    fn precision(self, fragment: bool) -> &'static str {
        match (self.version.es, fragment && !self.fragment_highp) {
            (false, _) => "",
            (true, false) => "#define lowp highp\n#define mediump highp\n",
            (true, true) => "#define lowp mediump\n#define highp mediump\n",
        }
    }

    fn translate(self, program: &Program) -> Result<Sources> {
        let stage = |words, fragment| {
            let refuse = |cause: &dyn std::fmt::Display| {
                error!(Unsupported, "{} cannot run on {}: {cause}", program.name, self.version)
            };
            let words = self.rewrite(words, fragment).map_err(|cause| refuse(&cause))?;
            let text = self.translate_stage(&words, fragment).map_err(|cause| refuse(&cause))?;
            let (version, rest) = text.split_once('\n').unwrap_or((&text, ""));
            Ok(format!("{version}\n{}{rest}", self.precision(fragment)))
        };
        Ok([stage(&program.vertex, false)?, stage(&program.fragment, true)?])
    }

    /// Does for a stage what SPIRV-Cross leaves undone for this dialect.
    fn rewrite(self, words: &[u32], fragment: bool) -> Result<Vec<u32>> {
        let mut editor = Editor::new(words)?;
        if self.version.is_es2() || arrays::has_nested(&editor) {
            arrays::split(&mut editor)?;
        }
        if fragment && !self.fragment_highp {
            mediump::fit(&mut editor);
        }
        Ok(editor.finish())
    }

    fn translate_stage(self, words: &[u32], fragment: bool) -> Result<String, SpirvCrossError> {
        let mut compiler = spirv_cross2::Compiler::<Glsl>::new(Module::from_words(words))?;
        let resources = compiler.shader_resources()?.all_resources()?;
        // Old GLSL binds everything by name, so the names are made from the numbers.
        let mut rename = |resources: &[Resource<'_>], decoration, name: fn(u32) -> String| {
            resources.iter().try_for_each(|resource| {
                let number =
                    compiler.decoration(resource.id, decoration)?.and_then(|value| value.as_literal());
                compiler.set_name(resource.id, name(number.unwrap_or(0)))
            })
        };
        let varyings = if fragment { &resources.stage_inputs } else { &resources.stage_outputs };
        rename(varyings, Decoration::Location, |location| format!("pp_varying{location}"))?;
        rename(&resources.sampled_images, Decoration::Binding, texture_name)?;
        if !fragment {
            rename(&resources.stage_inputs, Decoration::Location, attribute_name)?;
        }
        for block in &resources.uniform_buffers {
            compiler.set_name(block.base_type_id, VECTORS[usize::from(fragment)])?;
            compiler.flatten_buffer_block(block.id)?;
        }
        let mut options = Glsl::options();
        options.version = self.glsl();
        options.enable_420pack_extension = false;
        options.common.flatten_multidimensional_arrays = true;
        options.es_default_float_precision_highp = true;
        Ok(compiler.compile(&options)?.to_string())
    }
}

/// The text of the vertex and the fragment shader.
pub(super) type Sources = [String; 2];

/// Tells programs apart for as long as whoever keys by it holds the program, if only weakly.
pub(super) fn address(program: &Arc<Program>) -> usize {
    Arc::as_ptr(program).addr()
}

/// The instanced form of a program. It is translated and linked as a program of its own.
#[derive(Debug)]
pub(super) struct Instanced {
    pub program: Arc<Program>,
    pub layout: InstanceLayout,
}

/// What is known of a program that the planner draws with.
struct Forms {
    /// They stay for as long as the program does.
    program: Weak<Program>,
    instanced: Option<Arc<Instanced>>,
    filtering: Option<Arc<Program>>,
    /// [`Compiler::is_warm`] has said yes, so no frame links another form.
    promised: bool,
}

struct Entry {
    /// The entry stays for as long as the program does.
    program: Weak<Program>,
    /// A failure is kept too, or each frame would compile it again.
    sources: Result<Arc<Sources>>,
    linked: bool,
    /// A warm-up fails if the driver refuses it. Another form can stand in for an instanced one, and few frames ask for
    /// a filtering one.
    is_needed: bool,
}

impl Entry {
    fn new(program: &Arc<Program>, sources: Result<Arc<Sources>>, is_needed: bool) -> Self {
        Self { program: Arc::downgrade(program), sources, linked: false, is_needed }
    }
}

struct Shared {
    dialect: Dialect,
    /// In the order that they came, which is the order that they are linked in.
    entries: LinkedHashMap<usize, Entry>,
    /// By the address of the plain form.
    forms: HashMap<usize, Forms>,
    /// Once it is made, it stays.
    copy_program: Option<Arc<Program>>,
}

impl Shared {
    fn forms_of(&mut self, program: &Arc<Program>) -> &mut Forms {
        let new =
            || Forms { program: Arc::downgrade(program), instanced: None, filtering: None, promised: false };
        self.forms.entry(address(program)).or_insert_with(new)
    }

    fn is_linked(&self, program: &Arc<Program>) -> bool {
        self.entries.get(&address(program)).is_some_and(|entry| entry.linked)
    }

    fn linked_instanced(&self, program: &Arc<Program>) -> Option<&Arc<Instanced>> {
        self.forms.get(&address(program))?.instanced.as_ref().filter(|form| self.is_linked(&form.program))
    }
}

/// The half of compiling that needs no GL context.
pub(super) struct Translator(Mutex<Shared>);

impl Translator {
    pub fn new(dialect: Dialect) -> Self {
        Self(Mutex::new(Shared {
            dialect,
            entries: LinkedHashMap::new(),
            forms: HashMap::default(),
            copy_program: None,
        }))
    }

    pub fn sources(&self, program: &Arc<Program>) -> Result<Arc<Sources>> {
        self.translate(program, program.attributes == 0)
    }

    fn translate(&self, program: &Arc<Program>, is_needed: bool) -> Result<Arc<Sources>> {
        loop {
            let shared = self.lock();
            if let Some(entry) = shared.entries.get(&address(program)) {
                return entry.sources.clone();
            }
            let dialect = shared.dialect;
            // The recording thread must not wait for another's translation.
            drop(shared);
            let sources = dialect.translate(program).map(Arc::new);
            let mut shared = self.lock();
            if shared.dialect == dialect && !shared.entries.contains_key(&address(program)) {
                shared.entries.insert(address(program), Entry::new(program, sources, is_needed));
            }
        }
    }

    /// The instanced form that a frame may draw a program's quads with: one that is linked, or else one that is worth
    /// linking now, because they are `repeated`.
    pub fn instanced_for_frame(&self, program: &Arc<Program>, repeated: bool) -> Option<Arc<Instanced>> {
        let shared = self.lock();
        if let Some(form) = shared.linked_instanced(program) {
            return Some(form.clone());
        }
        let may_link = repeated && !shared.forms.get(&address(program)).is_some_and(|forms| forms.promised);
        drop(shared);
        may_link.then(|| self.instanced(program)).flatten()
    }

    fn instanced(&self, program: &Arc<Program>) -> Option<Arc<Instanced>> {
        let mut shared = self.lock();
        let limits = shared.dialect.instancing?;
        let form = &mut shared.forms_of(program).instanced;
        if form.is_none() {
            let (program, layout) = instanced(program, limits).ok()?;
            *form = Some(Arc::new(Instanced { program: Arc::new(program), layout }));
        }
        form.clone()
    }

    /// The form of a program that can [filter its textures itself](super::filtering), translated.
    pub fn filtering(&self, program: &Arc<Program>) -> Result<Arc<Program>> {
        if let Some(form) = &self.lock().forms_of(program).filtering {
            return Ok(form.clone());
        }
        let made = Arc::new(filtering_form(program)?);
        let form = self.lock().forms_of(program).filtering.get_or_insert(made).clone();
        self.translate(&form, false).map(|_| form)
    }

    pub fn copy_program(&self) -> Result<Arc<Program>> {
        if let Some(program) = &self.lock().copy_program {
            return Ok(program.clone());
        }
        let made = Arc::new(copy_program::link()?);
        Ok(self.lock().copy_program.get_or_insert(made).clone())
    }

    pub fn set_linked(&self, address: usize) {
        if let Some(entry) = self.lock().entries.get_mut(&address) {
            entry.linked = true;
        }
    }

    /// The driver refused the program's text.
    pub fn set_failed(&self, address: usize, error: Error) {
        if let Some(entry) = self.lock().entries.get_mut(&address) {
            entry.sources = Err(error);
        }
    }

    /// Drops the text of programs that are gone.
    pub fn sweep(&self) {
        let mut shared = self.lock();
        shared.forms.retain(|_, forms| forms.program.strong_count() > 0);
        shared.entries.retain(|_, entry| entry.program.strong_count() > 0);
    }

    /// The programs that are translated and wait to be linked, each with whether a warm-up needs it.
    pub fn unlinked(&self) -> Vec<(Arc<Program>, bool)> {
        let shared = self.lock();
        let waiting = shared.entries.iter().filter(|(_, entry)| !entry.linked && entry.sources.is_ok());
        waiting.filter_map(|(_, entry)| Some((entry.program.upgrade()?, entry.is_needed))).collect()
    }

    /// Nothing is linked any more, and the context now takes `dialect`.
    pub fn restart(&self, dialect: Dialect) {
        let mut shared = self.lock();
        let same = std::mem::replace(&mut shared.dialect, dialect) == dialect;
        // Instanced forms were made for the old limits, so those that there were are made again.
        let Shared { forms, entries, .. } = &mut *shared;
        for forms in forms.values_mut().filter(|_| !same) {
            let Some(old) = forms.instanced.take() else { continue };
            entries.remove(&address(&old.program));
            let Some(plain) = forms.program.upgrade() else { continue };
            let new = dialect.instancing.and_then(|limits| instanced(&plain, limits).ok());
            forms.instanced =
                new.map(|(program, layout)| Arc::new(Instanced { program: Arc::new(program), layout }));
            let program = forms.instanced.as_ref().map_or(&plain, |form| &form.program);
            let sources = dialect.translate(program).map(Arc::new);
            entries.insert(address(program), Entry::new(program, sources, program.attributes == 0));
        }
        for (_, entry) in shared.entries.iter_mut() {
            entry.linked = false;
            if let Some(program) = entry.program.upgrade().filter(|_| !same || entry.sources.is_err()) {
                entry.sources = dialect.translate(&program).map(Arc::new);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Compiler for Translator {
    fn warm(&self, pipeline: &Pipeline) -> Result<()> {
        // These are linked before the plain form, so all that a frame could want is there once that is warm.
        let dialect = self.lock().dialect;
        if dialect.copies_by_drawing {
            self.sources(&self.copy_program()?)?;
        }
        if dialect.filters_in_programs && pipeline.program.textures > 0 {
            // A frame that needs it tells what is wrong with it.
            let _ = self.filtering(&pipeline.program);
        }
        self.sources(&pipeline.program)?;
        if let Some(form) = self.instanced(&pipeline.program) {
            // The plain form can stand in for it.
            let _ = self.sources(&form.program);
        }
        Ok(())
    }

    fn is_warm(&self, pipeline: &Pipeline) -> bool {
        let (mut shared, program) = (self.lock(), &pipeline.program);
        let is_warm = shared.is_linked(program) || shared.linked_instanced(program).is_some();
        if is_warm {
            shared.forms_of(program).promised = true;
        }
        is_warm
    }
}
