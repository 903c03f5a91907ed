//! The host's one kind of draw.

use anyhow::{Error, Result, ensure};
use glow::HasContext;
use ppgraph::Layer;

use crate::host::Quad;

const VERTEX: &str = "
uniform vec4 corners[4];
uniform float depth;
attribute float index;
varying vec2 uv;
void main() {
    vec4 corner = corners[int(index)];
    gl_Position = vec4(corner.xy, 2.0 * depth - 1.0, 1.0);
    uv = corner.zw;
}";

const FRAGMENT: &str = "
uniform sampler2D image;
uniform vec4 color;
varying vec2 uv;
void main() {
    result = texture2D(image, uv) * color;
}";

/// What makes the two texts valid in this context.
fn preambles(version: &glow::Version) -> [&'static str; 2] {
    match (version.is_embedded, version.major) {
        (true, _) => ["", "precision highp float; precision highp sampler2D;\n#define result gl_FragColor\n"],
        (false, ..3) => ["#version 120\n", "#version 120\n#define result gl_FragColor\n"],
        (false, _) => [
            "#version 330\n#define attribute in\n#define varying out\n",
            "#version 330\n#define varying in\n#define texture2D texture\nout vec4 result;\n",
        ],
    }
}

/// Its objects go with the context. Its vertex attribute is set once, as by an engine that caches state.
pub(super) struct Sprites {
    program: glow::Program,
    corners: Option<glow::UniformLocation>,
    color: Option<glow::UniformLocation>,
    depth: Option<glow::UniformLocation>,
}

impl Sprites {
    /// # Safety
    /// The context is current.
    pub unsafe fn new(gl: &glow::Context) -> Result<Self> {
        // SAFETY: the context is current, and the objects are new.
        unsafe {
            let program = gl.create_program().map_err(Error::msg)?;
            let stages = [(glow::VERTEX_SHADER, VERTEX), (glow::FRAGMENT_SHADER, FRAGMENT)];
            for ((stage, text), preamble) in stages.into_iter().zip(preambles(gl.version())) {
                let shader = gl.create_shader(stage).map_err(Error::msg)?;
                gl.shader_source(shader, &format!("{preamble}{text}"));
                gl.compile_shader(shader);
                ensure!(
                    gl.get_shader_compile_status(shader),
                    "the sprite shader: {}",
                    gl.get_shader_info_log(shader)
                );
                gl.attach_shader(program, shader);
            }
            gl.bind_attrib_location(program, 0, "index");
            gl.link_program(program);
            ensure!(
                gl.get_program_link_status(program),
                "the sprite shader: {}",
                gl.get_program_info_log(program)
            );

            if gl.version().major >= 3 {
                gl.bind_vertex_array(Some(gl.create_vertex_array().map_err(Error::msg)?));
            }
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(gl.create_buffer().map_err(Error::msg)?));
            gl.buffer_data_u8_slice(
                glow::ARRAY_BUFFER,
                bytemuck::bytes_of(&[0f32, 1.0, 2.0, 3.0]),
                glow::STATIC_DRAW,
            );
            gl.vertex_attrib_pointer_f32(0, 1, glow::FLOAT, false, 0, 0);
            gl.enable_vertex_attrib_array(0);
            let [corners, color, depth] =
                ["corners", "color", "depth"].map(|name| gl.get_uniform_location(program, name));
            Ok(Self { program, corners, color, depth })
        }
    }

    /// # Safety
    /// The context is current.
    pub unsafe fn draw(&self, gl: &glow::Context, quad: &Quad, texture: glow::Texture, layer: &Layer) {
        let viewport = layer.wide_viewport;
        // SAFETY: the context is current, and the buffer holds four indices.
        unsafe {
            gl.viewport(viewport.x as i32, viewport.y as i32, viewport.width as i32, viewport.height as i32);
            gl.enable(glow::BLEND);
            gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            gl.use_program(Some(self.program));
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.uniform_4_f32_slice(self.corners.as_ref(), quad.corners.as_flattened());
            gl.uniform_4_f32_slice(self.color.as_ref(), &quad.color);
            if layer.format.depth.is_none() {
                return gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4);
            }
            gl.uniform_1_f32(self.depth.as_ref(), quad.depth);
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::LEQUAL);
            gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4);
            gl.disable(glow::DEPTH_TEST);
        }
    }
}
