//! `ppgraph apply`: a scene of one image in one chain, made from the arguments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kurbo::Affine;
use ppgraph::{Rotation, Sides};
use ppgraph_cli::{Assets, Player, Scene};
use serde_json::{Value, json};

use super::output::{png_path, save_png};
use super::{Playing, is_shader_file};

#[derive(clap::Args)]
#[command(
    after_help = "Example: ppgraph apply hero.png -o out.png --grow hue_rotate degrees=90 wobble.frag u_size=2,3 @reach=4"
)]
pub struct Apply {
    /// A PNG or a JPEG.
    input: String,
    /// Built-in effects and shader files, in order. After each come its parameters and textures, as
    /// NAME=1,2,3 and NAME=IMAGE; after a shader also @vertex=FILE, @reach=N, @read_radius=N, @alpha=straight.
    #[arg(value_name = "EFFECT", required = true)]
    words: Vec<String>,
    /// The PNG to write.
    #[arg(short, long, value_name = "OUT.png", value_parser = png_path())]
    output: PathBuf,
    /// Enlarge the picture by the effects' reach. They then read transparent beyond the image, and not its
    /// clamped edge.
    #[arg(long)]
    grow: bool,
    /// The time that animated effects see.
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = finite, allow_negative_numbers = true)]
    time: f64,
    #[command(flatten)]
    playing: Playing,
}

impl Apply {
    pub fn run(self) -> Result<()> {
        let mut assets = Assets::default();
        let [width, height] = assets.image(Path::new(&self.input))?.size();
        let sprite = json!({"type": "sprite", "rect": [0, 0, width, height], "image": self.input});
        let mut chain = json!({"type": "chain", "effects": effects(&self.words)?, "nodes": [sprite]});
        if !self.grow {
            chain["bounds"] = "frame".into();
        }
        let json =
            json!({"size": [width, height], "background": [0, 0, 0, 0], "time": self.time, "nodes": [chain]});
        let mut scene =
            Scene::parse(json.to_string().as_bytes(), Path::new(""), &mut assets).map_err(without_place)?;
        if self.grow {
            grow(&mut scene);
        }

        let mut host = self.playing.open_host()?;
        let play = || {
            let mut player = Player::new(scene, &mut *host, Rotation::None)?;
            player.play(self.playing.mode)?;
            player.picture()
        };
        let picture = play().map_err(without_place)?;
        host.close()?;
        save_png(picture, &self.output)
    }
}

/// The `effects` of a scene's chain.
fn effects(words: &[String]) -> Result<Vec<Value>> {
    let mut effects = Vec::new();
    for word in words {
        let Some((name, text)) = word.split_once('=') else {
            let is_value = word.split(',').all(|number| finite(number).is_ok());
            ensure!(
                !is_value,
                "`{word}` needs its parameter's name, as in NAME={word}; `ppgraph effects` lists them"
            );
            effects.push(json!({if is_shader_file(word) { "shader" } else { "effect" }: word}));
            continue;
        };
        let effect = effects.last_mut().with_context(|| format!("`{word}` comes before any effect"))?;
        let numbers: Result<Vec<f64>, _> = text.split(',').map(finite).collect();
        ensure!(
            !name.starts_with('@') || effect.get("shader").is_some(),
            "`{word}` goes with a shader's file, not with a built-in effect"
        );
        match (name, numbers.as_deref()) {
            ("@vertex", _) => effect["vertex"] = text.into(),
            ("@alpha", _) if text == "straight" || text == "premultiplied" => effect["alpha"] = text.into(),
            ("@reach" | "@read_radius", Ok(&[length])) if length >= 0.0 => effect[&name[1..]] = length.into(),
            _ if name.starts_with('@') => {
                bail!(
                    "`{word}` is none of @vertex=FILE, @reach=LENGTH, @read_radius=LENGTH and @alpha=straight"
                )
            }
            (_, Ok(numbers)) => effect["params"][name] = numbers.into(),
            _ if text == "true" || text == "false" => effect["params"][name] = (text == "true").into(),
            _ if Path::new(text).is_file() => effect["textures"][name] = text.into(),
            _ => bail!("`{word}`: `{text}` is neither numbers with commas between them nor a file"),
        }
    }
    Ok(effects)
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("it is not a number")
}

/// Makes room around the scene's one chain for all that its effects draw.
fn grow(scene: &mut Scene) {
    let chain = &mut scene.chains[0];
    let [left, top, right, bottom] = chain.effects.iter().fold([0u32; 4], |sum, effect| {
        let Sides { left, top, right, bottom } = effect.instance.reach();
        std::array::from_fn(|side| sum[side].saturating_add([left, top, right, bottom][side].ceil() as u32))
    });
    chain.to_frame = Affine::translate((f64::from(left), f64::from(top)));
    chain.transform = Some(chain.to_frame);
    let [width, height] = scene.size;
    scene.size =
        [width.saturating_add(left).saturating_add(right), height.saturating_add(top).saturating_add(bottom)];
}

/// Takes the JSON path off an error, since the user wrote no JSON.
fn without_place(error: anyhow::Error) -> anyhow::Error {
    let causes = error.chain().map(ToString::to_string).filter(|cause| !cause.starts_with("nodes["));
    anyhow!(causes.collect::<Vec<_>>().join(": ").replace("chain `nodes[0]`: ", ""))
}
