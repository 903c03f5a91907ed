//! Linear filtering of float textures that the context cannot filter.
//!
//! OpenGL ES takes such a texture for incomplete, and reads it as black, unless both its filters are `GL_NEAREST`.
//! So it is bound with those, and a variant of the program does the filtering.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::Gl;
use super::api::Api;
use super::images::{Image, Images};
use super::prepare::Prepared;
use super::programs::Linked;
use super::rewrite::{Editor, bilinear};
use crate::draw::{Draws, Filter, Texture};
use crate::error::Result;
use crate::shader::Program;

/// Whether the program, and not the context, has to filter this read of `image`.
pub(super) fn is_left_to_program(api: &Api, texture: &Texture, image: &Image) -> bool {
    texture.filter == Filter::Linear && image.float_bits > api.has.filtered_float_bits
}

/// The variant of one pipeline's program that filters the textures whose bits are set in `units`.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub pipeline: u32,
    pub units: u8,
    pub linked: Linked,
}

impl Prepared {
    /// The units and images of those of a quad's textures that its program has to filter.
    pub fn left_to_program<'a>(
        &'a self,
        api: &'a Api,
        images: &'a Images,
        textures: &'a [Texture],
    ) -> impl Iterator<Item = (u8, &'a Image)> {
        (0..).zip(textures).filter_map(|(unit, texture)| {
            let image = images.get(self.texture(texture)).ok()?;
            is_left_to_program(api, texture, image).then_some((unit, image))
        })
    }

    /// The same units, as bits.
    pub fn units_left_to_program(&self, api: &Api, images: &Images, textures: &[Texture]) -> u8 {
        self.left_to_program(api, images, textures).fold(0, |units, (unit, _)| units | 1 << unit)
    }

    pub fn variant(&self, pipeline: u32, units: u8) -> Option<Linked> {
        let found =
            self.variants.iter().find(|variant| (variant.pipeline, variant.units) == (pipeline, units));
        found.map(|variant| variant.linked)
    }
}

impl Gl {
    /// Links each variant that a job's quads need.
    pub(super) fn prepare_variants(&mut self, draws: &Draws) -> Result<()> {
        for quad in &draws.quads {
            let (pipeline, program) = (quad.pipeline, &draws.pipelines[quad.pipeline as usize].program);
            let textures = draws.textures_of(quad, program.textures);
            let units = self.prepared.units_left_to_program(&self.api, &self.images, textures);
            if units != 0 && self.prepared.variant(pipeline, units).is_none() {
                let linked = self.programs.get(&self.api, &self.variants.get(program, units)?)?;
                self.prepared.variants.push(Variant { pipeline, units, linked });
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Variants {
    /// By the original's address and the units that are filtered. The `Weak` keeps that address from being reused.
    programs: HashMap<(usize, u8), (Weak<Program>, Arc<Program>)>,
}

impl Variants {
    /// Drops those whose originals are gone.
    pub fn sweep(&mut self) {
        self.programs.retain(|_, (original, _)| original.strong_count() > 0);
    }

    /// `program`, made to filter the textures whose bits are set in `units`. After its own fragment vectors it takes
    /// one for each of them in turn, which starts with the texture's width and height.
    fn get(&mut self, program: &Arc<Program>, units: u8) -> Result<Arc<Program>> {
        let key = (Arc::as_ptr(program).addr(), units);
        if let Some((_, variant)) = self.programs.get(&key) {
            return Ok(variant.clone());
        }
        self.sweep();

        let mut editor = Editor::new(&program.fragment)?;
        bilinear::filter(&mut editor, units, program.fragment_vectors);
        let variant = Arc::new(Program {
            name: format!("{} with its own filtering", program.name),
            vertex: program.vertex.clone(),
            fragment: editor.finish(),
            vertex_values: program.vertex_values.clone(),
            fragment_values: program.fragment_values.clone(),
            fragment_vectors: program.fragment_vectors + units.count_ones(),
            ..**program
        });
        self.programs.insert(key, (Arc::downgrade(program), variant.clone()));
        Ok(variant)
    }
}
