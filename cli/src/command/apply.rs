//! `ppgraph apply`: a scene of one image in one chain, made from the arguments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kurbo::Affine;
use ppgraph::{Rotation, Sides};
use ppgraph_player::image_file::{ImageFile, Profile, encode_png};
use ppgraph_player::{Assets, Bitmap, Player, Scene};
use serde_json::{Value, json};

use super::output::{check_outputs, is_same_file, png_path, save};
use super::{Playing, is_file_name, message};

#[derive(clap::Args)]
#[command(
    after_help = "Example: ppgraph apply hero.png -o out.png --grow hue_rotate degrees=90 wobble.frag u_size=2,3 @reach=4"
)]
pub struct Apply {
    /// A PNG, JPEG, WebP, BMP or TGA.
    input: String,
    /// Built-in effects and shader files, in order. After each come its parameters and textures, as
    /// NAME=1,2,3 and NAME=IMAGE; after a shader also @vertex=FILE, @reach=N, @read_radius=N, @alpha=straight,
    /// @origin=bottom_left, @wrap=repeat.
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
        let input = Path::new(&self.input);
        let file = ImageFile::open(input, Profile::Keep).with_context(|| self.input.clone())?;
        let in_place = is_same_file(input, &self.output);
        if in_place {
            check_in_place(&file).with_context(|| self.input.clone())?;
        }
        let (width, height) = file.pixels.dimensions();
        let mut assets = Assets::default();
        assets.set_image(input, Bitmap::from_straight(file.pixels))?;
        let mut effects = effects(&self.words)?;
        settle_origins(&mut effects, &mut assets)?;
        let sprite = json!({"type": "sprite", "rect": [0, 0, width, height], "image": self.input});
        let mut chain = json!({"type": "chain", "effects": effects, "nodes": [sprite]});
        if !self.grow {
            chain["bounds"] = "frame".into();
            chain["edge"] = "clamp".into();
        }
        let json =
            json!({"size": [width, height], "background": [0, 0, 0, 0], "time": self.time, "nodes": [chain]});
        let mut scene =
            Scene::parse(json.to_string().as_bytes(), Path::new(""), &mut assets).map_err(without_place)?;
        // In place, the output is the picture, and so neither a shader nor any other input.
        if !in_place {
            check_outputs(&[&self.output], assets.files())?;
        }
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
        save(&[(&self.output, &encode_png(&picture.into_straight(), &file.metadata)?)])
    }
}

/// Refuses to replace a file by a PNG that would hold less.
fn check_in_place(file: &ImageFile) -> Result<()> {
    const ADVICE: &str = "give the output another name";
    ensure!(!file.is_deep, "it has 16 bits a channel, and in place it would be left with 8; {ADVICE}");
    ensure!(!file.is_animated, "it is animated, and in place it would be left with one frame; {ADVICE}");
    Ok(())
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
            effects.push(match is_file_name(word) {
                true => json!({"shader": word}),
                false => json!({"effect": word}),
            });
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
            ("@origin", _) if text == "top_left" || text == "bottom_left" => effect["origin"] = text.into(),
            ("@wrap", _) if text == "clamp" || text == "repeat" => effect[name] = text.into(),
            ("@reach" | "@read_radius", Ok(&[length])) if length >= 0.0 => effect[&name[1..]] = length.into(),
            _ if name.starts_with('@') => {
                bail!(
                    "`{word}` is none of @vertex=FILE, @reach=LENGTH, @read_radius=LENGTH, \
                     @alpha=straight|premultiplied, @origin=top_left|bottom_left and @wrap=clamp|repeat"
                )
            }
            (_, Ok(numbers)) => effect["params"][name] = numbers.into(),
            _ if text == "true" || text == "false" => effect["params"][name] = (text == "true").into(),
            _ if Path::new(text).is_file() => effect["textures"][name] = text.into(),
            _ => bail!("`{word}`: `{text}` is neither numbers with commas between them nor a file"),
        }
    }
    effects.iter_mut().for_each(wrap_textures);
    Ok(effects)
}

/// `@wrap` is no key of an effect, but of each of its textures, before or after which it may come.
fn wrap_textures(effect: &mut Value) {
    let Some(wrap) = effect.as_object_mut().and_then(|keys| keys.remove("@wrap")) else { return };
    let textures = effect.get_mut("textures").and_then(Value::as_object_mut);
    for texture in textures.into_iter().flat_map(|textures| textures.values_mut()) {
        *texture = json!({"image": texture.take(), "wrap": wrap});
    }
}

/// The picture is a sprite to its shaders, also where its chain covers the frame, unless they have an origin already.
fn settle_origins(effects: &mut [Value], assets: &mut Assets) -> Result<()> {
    for effect in effects.iter_mut().filter(|effect| effect.get("origin").is_none()) {
        let [fragment, vertex] = ["shader", "vertex"].map(|key| effect[key].as_str().map(Path::new));
        let Some(fragment) = fragment else { continue };
        if assets.shader(fragment, vertex)?.origin().is_none() {
            effect["origin"] = "top_left".into();
        }
    }
    Ok(())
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
    anyhow!(message::split(&error).1.replace("chain `nodes[0]`: ", ""))
}
