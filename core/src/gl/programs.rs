//! Linked GL programs.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glow::HasContext;

use super::api::Api;
use super::state::{HostState, Setting};
use super::translate::{
    Dialect, Instanced, Sources, Translator, VECTORS, address, attribute_name, texture_name,
};
use crate::backend::Diagnostics;
use crate::cache::SWEEP_PERIOD;
use crate::error::{Result, ensure, error};
use crate::shader::Program;

#[derive(Clone, Copy, Debug)]
pub(super) struct Linked {
    pub name: glow::NativeProgram,
    /// The uniform array of each stage, unless the driver found it unused.
    pub vectors: [Option<glow::NativeUniformLocation>; 2],
}

/// The forms that a job may draw a program in. There is at least one.
pub(super) struct LinkedForms {
    pub plain: Option<Linked>,
    pub instanced: Option<(Linked, Arc<Instanced>)>,
}

pub(super) struct Programs {
    pub translator: Arc<Translator>,
    /// Each stays for as long as its program does, which a prepared job holds.
    linked: HashMap<usize, (Weak<Program>, Linked)>,
    /// Since the last sweep.
    frames: u64,
    diagnostics: Diagnostics,
}

impl Programs {
    pub fn new(api: &Api, diagnostics: Diagnostics) -> Self {
        let translator = Arc::new(Translator::new(Dialect::of(api, diagnostics.instancing)));
        Self { translator, linked: HashMap::default(), frames: 0, diagnostics }
    }

    pub fn get(&mut self, api: &Api, program: &Arc<Program>) -> Result<Linked> {
        match self.linked.get(&address(program)) {
            Some((_, linked)) => Ok(*linked),
            None => self.link(api, program),
        }
    }

    /// For a job, in which some of the program's quads are `repeated` or none is.
    pub fn forms(&mut self, api: &Api, program: &Arc<Program>, repeated: bool) -> Result<LinkedForms> {
        let plain = self.linked.get(&address(program)).map(|(_, linked)| *linked);
        if plain.is_some() && !repeated {
            return Ok(LinkedForms { plain, instanced: None });
        }
        // If the driver refuses the instanced form, the plain one draws, or tells what is wrong.
        let form = self.translator.instanced_for_frame(program, repeated);
        let instanced = form.and_then(|form| Some((self.get(api, &form.program).ok()?, form)));
        let plain = if instanced.is_some() { plain } else { Some(self.get(api, program)?) };
        Ok(LinkedForms { plain, instanced })
    }

    /// Links at most `count` of the programs that were warmed, and tells how many are left.
    pub fn link_warmed(&mut self, api: &Api, count: usize) -> Result<usize> {
        // A host may warm up any number of effects with no frame between.
        self.sweep(api);
        let waiting = self.translator.unlinked();
        for (program, is_needed) in waiting.iter().take(count) {
            match self.get(api, program) {
                Ok(_) => self.translator.set_linked(address(program)),
                Err(error) if *is_needed => return Err(error),
                Err(error) => log::debug!("a warm-up leaves out a form of a program: {error}"),
            }
        }
        Ok(waiting.len().saturating_sub(count))
    }

    pub fn end_frame(&mut self, api: &Api) {
        self.frames += 1;
        if self.frames >= SWEEP_PERIOD {
            self.sweep(api);
        }
    }

    /// Deletes those whose programs are gone.
    pub fn sweep(&mut self, api: &Api) {
        self.frames = 0;
        self.translator.sweep();
        self.delete(api, |program| program.strong_count() == 0);
    }

    pub fn clear(&mut self, api: &Api) {
        self.delete(api, |_| true);
    }

    /// The programs died with their context. All wait to be linked again.
    pub fn forget(&mut self, api: &Api) {
        self.linked.clear();
        self.translator.restart(Dialect::of(api, self.diagnostics.instancing));
    }

    fn delete(&mut self, api: &Api, goes: fn(&Weak<Program>) -> bool) {
        for (_, (_, linked)) in self.linked.extract_if(|_, (program, _)| goes(program)) {
            // SAFETY: the context is current, and the program is the library's.
            unsafe { api.delete_program(linked.name) };
        }
    }

    #[cold]
    fn link(&mut self, api: &Api, program: &Arc<Program>) -> Result<Linked> {
        let sources = self.translator.sources(program)?;
        // SAFETY: the context is current.
        let name = unsafe { api.create_program() }.map_err(|_| {
            error!(DeviceLost, "OpenGL made no program: is its context current, and not lost?")
        })?;
        if let Err(error) = build(api, name, program, &sources) {
            self.translator.set_failed(address(program), error.clone());
            // SAFETY: the context is current, and the program was just made.
            unsafe { api.delete_program(name) };
            return Err(error);
        }
        if self.diagnostics.labels {
            api.label(glow::PROGRAM, name.0.get(), &program.name);
        }
        let mut state = HostState::default();
        state.set(api, Setting::Program, [name.0.get()]);
        // SAFETY: the context is current, and the program is linked and in use.
        let vectors = unsafe {
            for unit in 0..program.textures {
                api.uniform_1_i32(api.get_uniform_location(name, &texture_name(unit)).as_ref(), unit as i32);
            }
            VECTORS.map(|array| api.get_uniform_location(name, array))
        };
        state.give_back(api);
        let linked = Linked { name, vectors };
        self.linked.insert(address(program), (Arc::downgrade(program), linked));
        self.translator.set_linked(address(program));
        Ok(linked)
    }
}

fn build(api: &Api, name: glow::NativeProgram, program: &Program, sources: &Sources) -> Result<()> {
    let mut complaints = String::new();
    // SAFETY: the context is current, and all the objects are new.
    let linked = unsafe {
        for (stage, text) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(sources) {
            let shader = api.create_shader(stage).map_err(|cause| error!(Backend, "{cause}"))?;
            api.shader_source(shader, text);
            api.compile_shader(shader);
            if !api.get_shader_compile_status(shader) {
                log::debug!("the driver refused this text of {}:\n{text}", program.name);
                complaints += &api.get_shader_info_log(shader);
            }
            api.attach_shader(name, shader);
            // It lives on until its program goes.
            api.delete_shader(shader);
        }
        for location in 0..=program.attributes {
            api.bind_attrib_location(name, location, &attribute_name(location));
        }
        api.link_program(name);
        let linked = api.get_program_link_status(name);
        if !linked && complaints.is_empty() {
            complaints = api.get_program_info_log(name);
        }
        linked
    };
    ensure!(linked, Unsupported, "{} cannot run on {}: {}", program.name, api.version, complaints.trim_end());
    Ok(())
}
