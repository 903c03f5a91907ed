//! What small engines do: each chain is captured to a cleared full-screen target, and so is each effect.
//!
//! It is as fast as that way gets. Each effect has a shader of its own, two targets serve all chains, and the
//! last effect draws straight into the frame.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ppgraph::{ShaderSource, ShaderStage, compile_glsl};
use ppgraph_harness::Contender;
use ppgraph_host::{Frames, Gpu, Texture};
use ppgraph_player::bench::Workload;
use ppgraph_player::host::Quad;
use ppgraph_player::host::vulkan::{Bindings, SpritePipeline, upload};
use ppgraph_player::scene::Sprite;
use ppgraph_player::{Bitmap, HostOptions};
use serde_json::Value;

use super::canvas::{Canvas, Start};
use super::{WHOLE_QUAD, open_gpu, read};

const TARGET: usize = 2;
/// The sets of the two layers come first, and those of the scene's images follow.
const WHITE: usize = 2;

/// An effect's name, and whether it is the last of its chain, which blends.
type Program = (String, bool);

struct Chain {
    /// Each with its descriptor set.
    sprites: Vec<(Quad, usize)>,
    /// The quad's colour carries the parameters, and then the opacity.
    effects: Vec<(Program, Quad)>,
}

pub struct FullScreen {
    frames: Frames,
    canvas: Canvas,
    bindings: Bindings,
    sprite_pipeline: SpritePipeline,
    effect_pipelines: HashMap<Program, SpritePipeline>,
    _textures: Vec<Texture>,
    chains: Vec<Chain>,
    background: [f32; 4],
    gpu: Rc<Gpu>,
}

impl FullScreen {
    pub fn new(workload: &Workload, options: &HostOptions) -> Result<Self> {
        let (scene, gpu) = (workload.scene()?, open_gpu(options)?);
        let nodes = workload.document["nodes"].as_array().context("a scene has nodes")?;
        ensure!(nodes.len() == scene.chains.len(), "only a flat list of chains is drawn by hand");
        let chain = |(index, node): (usize, &Value)| {
            let inside = scene.sprites.iter().filter(|sprite| sprite.chain == Some(index));
            let sprites = inside.map(|sprite| place(sprite, scene.size)).collect();
            Ok(Chain { sprites, effects: effects(node, scene.chains[index].opacity)? })
        };
        let chains = nodes.iter().enumerate().map(chain).collect::<Result<Vec<_>>>()?;
        let mut effect_pipelines = HashMap::new();
        for (program, _) in chains.iter().flat_map(|chain| &chain.effects) {
            if !effect_pipelines.contains_key(program) {
                effect_pipelines.insert(program.clone(), effect_pipeline(&gpu, program)?);
            }
        }

        let (mut frames, white) = (Frames::new(&gpu)?, Bitmap::white());
        let bitmaps = [&white].into_iter().chain(scene.images.iter().map(|image| &**image));
        let textures = bitmaps.map(|bitmap| upload(&gpu, &mut frames, bitmap));
        let textures = textures.collect::<Result<Vec<_>>>()?;
        let (canvas, sprite_pipeline) = (Canvas::new(&gpu, scene.size, 3)?, SpritePipeline::new(&gpu)?);
        let sampled = [canvas.texture(0), canvas.texture(1)].into_iter().chain(&textures);
        let bindings = sprite_pipeline.bind(&sampled.map(|texture| texture.info.view).collect::<Vec<_>>())?;
        let (background, _textures) = (scene.background, textures);
        Ok(Self {
            frames,
            canvas,
            bindings,
            sprite_pipeline,
            effect_pipelines,
            _textures,
            chains,
            background,
            gpu,
        })
    }
}

impl Contender for FullScreen {
    fn frame(&mut self) -> Result<()> {
        const EMPTY: Start = Start::Cleared([0.0; 4]);
        let (commands, sets) = (self.frames.begin()?, &self.bindings.sets);
        let mut frame = Start::Cleared(self.background);
        // SAFETY: the commands are recording, and each effect samples what the pass before has drawn.
        unsafe {
            for chain in &self.chains {
                self.canvas.pass(commands, (0, EMPTY), None, || {
                    for (quad, set) in &chain.sprites {
                        self.sprite_pipeline.draw_in_viewport(commands, quad, sets[*set]);
                    }
                });
                for (index, (program @ (_, last), quad)) in chain.effects.iter().enumerate() {
                    let source = index % 2;
                    let target = if *last { (TARGET, frame) } else { (1 - source, EMPTY) };
                    let draw =
                        || self.effect_pipelines[program].draw_in_viewport(commands, quad, sets[source]);
                    self.canvas.pass(commands, target, Some(source), draw);
                }
                frame = Start::Kept;
            }
            self.canvas.finish(commands, TARGET);
        }
        self.frames.submit(None)
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        read(&self.gpu, &mut self.frames, self.canvas.texture(TARGET))
    }
}

fn place(sprite: &Sprite, size: [u32; 2]) -> (Quad, usize) {
    let clip = |start: f64, length: f64, along: f32, side: u32| {
        (start as f32 + length as f32 * along) * 2.0 / side as f32 - 1.0
    };
    let rect = sprite.rect;
    let corners = WHOLE_QUAD.corners.map(|[_, _, u, v]| {
        [clip(rect.x0, rect.width(), u, size[0]), clip(rect.y0, rect.height(), v, size[1]), u, v]
    });
    (Quad { corners, color: sprite.color, depth: 0.0 }, sprite.image.map_or(WHITE, |image| WHITE + 1 + image))
}

fn effects(chain: &Value, opacity: f32) -> Result<Vec<(Program, Quad)>> {
    let effects = chain["effects"].as_array().context("only chains with effects are drawn by hand")?;
    let effect = |(index, effect): (usize, &Value)| {
        let (name, last) = (effect["effect"].as_str()?, index + 1 == effects.len());
        let (y, x) = match effect["params"]["degrees"].as_f64() {
            Some(degrees) => degrees.to_radians().sin_cos(),
            None => (0.0, effect["params"]["amount"].as_f64()?),
        };
        let color = [x as f32, y as f32, 0.0, if last { opacity } else { 1.0 }];
        Some(((name.to_owned(), last), Quad { color, ..WHOLE_QUAD }))
    };
    effects
        .iter()
        .enumerate()
        .map(effect)
        .collect::<Option<_>>()
        .context("only colour effects are drawn by hand")
}

fn effect_pipeline(gpu: &Rc<Gpu>, (name, last): &Program) -> Result<SpritePipeline> {
    let parameters = if name == "hue_rotate" { "xy" } else { "x" };
    let code = format!(
        "#version 450
        layout(set = 0, binding = 0) uniform sampler2D image;
        layout(location = 0) in vec2 uv;
        layout(location = 1) flat in vec4 values;
        layout(location = 0) out vec4 result;
        {}
        void main() {{
            vec4 texel = texture(image, uv);
            vec3 color = clamp({name}(texel.rgb / max(texel.a, 1e-6), values.{parameters}), 0.0, 1.0);
            result = vec4(color, 1.0) * (texel.a * values.w);
        }}",
        include_str!("../../glsl/effects.glsl"),
    );
    let words = compile_glsl(ShaderSource { name, code: code.as_bytes() }, ShaderStage::Fragment)?;
    SpritePipeline::with_fragment(gpu, bytemuck::cast_slice(&words), *last)
}
