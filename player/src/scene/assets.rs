//! The files that scenes name, each loaded once.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use ppgraph::{Effect, Lut, LutForm, Shader, ShaderOptions, ShaderSource};

use crate::bitmap::Bitmap;
use crate::image_file::{ImageFile, Profile};

const MAX_SHADER_BYTES: u64 = 16 << 20;
/// The widest texture that every device takes.
const MAX_STRIP_WIDTH: u32 = 2048;

/// A fragment shader's file, and its vertex shader's.
type ShaderFiles = (PathBuf, Option<PathBuf>);
/// A colour table's texture, and its domain.
type Table = (Arc<Bitmap>, [[f32; 3]; 2]);
/// [`ShaderOptions`] in a form that can be hashed.
type OptionBits = (u32, Option<u32>, bool, Option<ppgraph::Origin>);

/// Loaded images and effects. Scenes that share one `Assets` share the pipelines of their effects too.
/// It keeps all that it has loaded, and does not notice when a file changes.
#[derive(Default)]
pub struct Assets {
    /// Images that are in no file, by the path that a scene gives them.
    generated: HashMap<PathBuf, Arc<Bitmap>>,
    images: HashMap<(PathBuf, Profile), Arc<Bitmap>>,
    luts: HashMap<(PathBuf, bool), Table>,
    shaders: HashMap<ShaderFiles, Shader>,
    shader_effects: HashMap<(Shader, OptionBits), Effect>,
    builtins: HashMap<String, Effect>,
    files: BTreeSet<PathBuf>,
}

impl Assets {
    /// Assets in which these paths name these images, and no file.
    pub(crate) fn with_images(images: impl IntoIterator<Item = (&'static str, Bitmap)>) -> Self {
        let generated = images.into_iter().map(|(path, bitmap)| (path.into(), Arc::new(bitmap))).collect();
        Self { generated, ..Self::default() }
    }

    /// Every file that was asked for, also those that failed to load.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// The image at `path`.
    pub(super) fn image(&mut self, path: &Path, profile: Profile) -> Result<Arc<Bitmap>> {
        if let Some(bitmap) = self.generated.get(path) {
            return Ok(Arc::clone(bitmap));
        }
        let key = (self.identify(path)?, profile);
        cached(&mut self.images, key, || {
            let file = ImageFile::open(path, profile).with_context(|| path.display().to_string())?;
            Ok(Arc::new(Bitmap::from_straight(file.pixels)))
        })
    }

    /// Makes `bitmap` what a scene draws for the image at `path`.
    pub fn set_image(&mut self, path: &Path, bitmap: Bitmap) -> Result<()> {
        let key = (self.identify(path)?, Profile::Convert);
        self.images.insert(key, Arc::new(bitmap));
        Ok(())
    }

    /// The `.cube` file at `path`, for the built-in `lut`, or else as the strip that a user's shader expects.
    pub(super) fn lut(&mut self, path: &Path, for_builtin: bool) -> Result<Table> {
        let key = (self.identify(path)?, for_builtin);
        cached(&mut self.luts, key, || {
            let mut lut = Lut::from_cube(&path.display().to_string(), &read(path, Lut::MAX_BYTES as u64)?)?;
            if !for_builtin {
                lut = lut.into_form(LutForm::Strip);
            } else if lut.size()[0] > MAX_STRIP_WIDTH {
                lut = lut.into_form(LutForm::Packed);
            }
            let [width, height] = lut.size();
            let texture =
                image::RgbaImage::from_raw(width, height, lut.to_rgba8()).context("a short table")?;
            Ok((Arc::new(Bitmap(texture)), lut.domain()))
        })
    }

    /// The shader in these files, and in those that they include.
    pub fn shader(&mut self, fragment: &Path, vertex: Option<&Path>) -> Result<Shader> {
        let key = (self.identify(fragment)?, vertex.map(|path| self.identify(path)).transpose()?);
        cached(&mut self.shaders, key, || {
            let read = |path: &Path| anyhow::Ok((path.display().to_string(), read(path, MAX_SHADER_BYTES)?));
            let (fragment, vertex) = (read(fragment)?, vertex.map(read).transpose()?);
            fn source((name, code): &(String, Vec<u8>)) -> ShaderSource<'_> {
                ShaderSource { name, code }
            }
            let include = |path: &str| {
                self.files.insert(std::path::absolute(path)?);
                read_within(Path::new(path), MAX_SHADER_BYTES)
            };
            Ok(Shader::with_includes(source(&fragment), vertex.as_ref().map(source), include)?)
        })
    }

    pub(super) fn shader_effect(&mut self, shader: Shader, options: &ShaderOptions) -> Result<Effect> {
        let bits = (
            options.reach.to_bits(),
            options.read_radius.map(f32::to_bits),
            options.straight_alpha,
            options.origin,
        );
        cached(&mut self.shader_effects, (shader.clone(), bits), || Ok(Effect::from_shader(shader, options)?))
    }

    pub(super) fn builtin(&mut self, name: &str) -> Result<Effect> {
        cached(&mut self.builtins, name.to_owned(), || Ok(Effect::builtin(name)?))
    }

    /// The bytes of the file at `path`, unless it has more than `limit`.
    pub fn read(&mut self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        self.files.insert(std::path::absolute(path)?);
        read(path, limit)
    }

    /// The one name of a file, however a scene spells it.
    fn identify(&mut self, path: &Path) -> Result<PathBuf> {
        self.files.insert(std::path::absolute(path)?);
        path.canonicalize().with_context(|| path.display().to_string())
    }
}

fn cached<K: std::hash::Hash + Eq, V: Clone>(
    cache: &mut HashMap<K, V>,
    key: K,
    load: impl FnOnce() -> Result<V>,
) -> Result<V> {
    if let Some(value) = cache.get(&key) {
        return Ok(value.clone());
    }
    Ok(cache.entry(key).or_insert(load()?).clone())
}

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    read_within(path, limit).with_context(|| path.display().to_string())
}

fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(io::Error::other(format!("the file has {size} bytes; the limit is {limit}")));
    }
    // A pipe tells no size.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("the file has more than the limit of {limit} bytes")));
    }
    Ok(bytes)
}
