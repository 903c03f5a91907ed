//! Linked GL programs.

use std::sync::Arc;

use glow::HasContext;
use hashlink::LruCache;

use super::api::Api;
use super::state::{HostState, Setting};
use super::translate::{CORNER, Dialect, MAX_PROGRAMS, Sources, Translator, VECTORS, address, texture_name};
use crate::error::{Result, ensure, error};
use crate::shader::Program;

#[derive(Clone, Copy, Debug)]
pub(super) struct Linked {
    pub name: glow::NativeProgram,
    /// The uniform array of each stage, unless the driver found it unused.
    pub vectors: [Option<glow::NativeUniformLocation>; 2],
}

pub(super) struct Programs {
    pub translator: Arc<Translator>,
    /// Bounded by [`Self::shrink`], between frames, so that no prepared job loses a program.
    linked: LruCache<usize, (Arc<Program>, Linked), foldhash::fast::RandomState>,
    labels: bool,
}

impl Programs {
    pub fn new(api: &Api, labels: bool) -> Self {
        let linked = LruCache::with_hasher(usize::MAX, Default::default());
        Self { translator: Arc::new(Translator::new(Dialect::of(api))), linked, labels }
    }

    pub fn get(&mut self, api: &Api, program: &Arc<Program>) -> Result<Linked> {
        match self.linked.get(&address(program)) {
            Some((_, linked)) => Ok(*linked),
            None => self.link(api, program),
        }
    }

    /// Links at most `count` of the programs that were warmed, and tells how many are left.
    pub fn link_warmed(&mut self, api: &Api, count: usize) -> Result<usize> {
        let waiting = self.translator.unlinked();
        for program in waiting.iter().take(count) {
            self.get(api, program)?;
            self.translator.set_linked(address(program));
        }
        Ok(waiting.len().saturating_sub(count))
    }

    /// Deletes the programs that were used longest ago, down to the bound.
    pub fn shrink(&mut self, api: &Api) {
        self.keep(api, MAX_PROGRAMS);
    }

    pub fn clear(&mut self, api: &Api) {
        self.keep(api, 0);
    }

    /// The programs died with their context. All wait to be linked again.
    pub fn forget(&mut self, api: &Api) {
        self.linked.clear();
        self.translator.restart(Dialect::of(api));
    }

    fn keep(&mut self, api: &Api, count: usize) {
        while self.linked.len() > count
            && let Some((address, (_, linked))) = self.linked.remove_lru()
        {
            self.translator.forget(address);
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
        if self.labels {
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
        self.linked.insert(address(program), (program.clone(), linked));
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
        api.bind_attrib_location(name, 0, CORNER);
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
