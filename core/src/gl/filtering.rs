//! Linear filtering of float textures that the context cannot filter.
//!
//! OpenGL ES takes such a texture for incomplete, and reads it as black, unless both its filters are `GL_NEAREST`.
//! So it is bound with those, and a variant of the program does the filtering.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::api::Api;
use super::images::Image;
use super::rewrite::{Editor, bilinear};
use crate::draw::{Filter, Texture};
use crate::error::Result;
use crate::shader::Program;

/// Whether the program, and not the context, has to filter this read of `image`.
pub(super) fn is_left_to_program(api: &Api, texture: &Texture, image: &Image) -> bool {
    texture.filter == Filter::Linear && image.float_bits > api.has.filtered_float_bits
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
    pub fn get(&mut self, program: &Arc<Program>, units: u8) -> Result<Arc<Program>> {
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
            fragment_vectors: program.fragment_vectors + units.count_ones(),
            ..program.without_code()
        });
        self.programs.insert(key, (Arc::downgrade(program), variant.clone()));
        Ok(variant)
    }
}
