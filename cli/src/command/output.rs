//! Where results go. Each is whole in memory before its file is touched, and every failed write is an error.

use std::io::{Cursor, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::ImageFormat;
use ppgraph_cli::Bitmap;

/// Refuses an output that would replace a file that the command reads.
pub fn spare_inputs<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    // An output that cannot be resolved does not exist yet.
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
    ensure!(!is_input, "{}: it is an input too, and would be overwritten", output.display());
    Ok(())
}

pub fn save(bytes: impl AsRef<[u8]>, path: &Path) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| path.display().to_string())
}

pub fn save_png(picture: Bitmap, path: &Path) -> Result<()> {
    let mut png = Cursor::new(Vec::new());
    picture.into_straight().write_to(&mut png, ImageFormat::Png)?;
    save(png.into_inner(), path)
}

/// Refuses a name that promises something other than a PNG.
pub fn png_path() -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    use clap::builder::{PathBufValueParser, TypedValueParser};

    PathBufValueParser::new().try_map(|path| match ImageFormat::from_path(&path) {
        Ok(format) if format != ImageFormat::Png => {
            Err("the picture is saved as a PNG; end its name with .png")
        }
        _ => Ok(path),
    })
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}
