//! Linear filtering of float textures that the context cannot filter.
//!
//! OpenGL ES takes such a texture for incomplete, and reads it as black, unless both its filters are `GL_NEAREST`.
//! So it is bound with those, and the *filtering form* of the program does the work. A draw tells that form which of its
//! textures to filter, so a program has only one, and a warm-up can make it without knowing the textures.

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

/// After the program's own fragment vectors, its filtering form takes the [`vector`] of each texture in turn.
pub(super) fn filtering_form(program: &Program) -> Result<Program> {
    let mut editor = Editor::new(&program.fragment)?;
    bilinear::filter(&mut editor, program.textures, program.fragment_vectors);
    Ok(Program {
        name: format!("{} with its own filtering", program.name),
        vertex: program.vertex.clone(),
        fragment: editor.finish(),
        fragment_vectors: program.fragment_vectors + program.textures,
        ..program.without_code()
    })
}

/// What the filtering form is told of a texture: the image that it has to filter, or none if the context does that.
pub(super) fn vector(left_to_program: Option<&Image>) -> [f32; 4] {
    match left_to_program {
        Some(Image { desc, .. }) => [desc.width as f32, desc.height as f32, 1.0, 0.0],
        None => [1.0, 1.0, 0.0, 0.0],
    }
}
