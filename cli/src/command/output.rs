//! Where results go. No input is written over, and a write that fails leaves the old file as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::ImageFormat;
use tempfile::NamedTempFile;

/// How many symbolic links in a row are followed, as on Linux.
const MAX_LINKS: usize = 40;

/// Refuses outputs that would replace a file that the command reads, or each other.
pub fn check_outputs<'a>(outputs: &[&Path], inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    for (index, output) in outputs.iter().enumerate() {
        let name = output.display();
        let is_among = |others: &[&Path]| others.iter().any(|other| is_same_file(output, other));
        ensure!(!is_among(&inputs), "{name}: it is an input too, and would be overwritten");
        ensure!(!is_among(&outputs[..index]), "{name}: two outputs would be written to this one file");
    }
    Ok(())
}

/// Whether two paths lead to one ordinary file, by any links and spellings, or would once it is made.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.exists(), b.exists()) {
        // Comparing opens both, which would block on a pipe.
        (true, true) => a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false),
        (false, false) => matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b),
        _ => false,
    }
}

/// The absolute path, free of links, of the file that writing to `path` would change or make.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
    Ok(folder.canonicalize()?.join(name))
}

/// Writes files. None takes its old one's place until all are whole on the disk.
pub fn save(files: &[(&Path, &[u8])]) -> Result<()> {
    let staged =
        files.iter().map(|&(path, bytes)| stage(path, bytes).with_context(|| path.display().to_string()));
    for (staged, (path, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        if let Some((file, target)) = staged {
            file.persist(target)
                .map_err(|failed| failed.error)
                .with_context(|| path.display().to_string())?;
        }
    }
    Ok(())
}

/// Writes a temporary file beside the one that `path` leads to, and returns both. A device, a pipe and standard
/// output cannot be replaced, so they get the bytes at once.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // Opening the old file also refuses one that is read-only, which renaming would not.
    let old = match OpenOptions::new().append(true).open(path) {
        Ok(mut file) => {
            let metadata = file.metadata()?;
            if !metadata.is_file() || is_standard_output(&file) {
                return file.write_all(bytes).map(|()| None);
            }
            Some(metadata)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = resolve(path)?;
    // Made as any other file is, since tempfile's own way lets only the owner read it.
    let mut file =
        tempfile::Builder::new().make_in(target.with_file_name(""), |path| fs::File::create_new(path))?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; for anyone else it becomes their own, as in an editor.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(Some((file, target)))
}

fn is_standard_output(file: &fs::File) -> bool {
    let file = file.try_clone().and_then(same_file::Handle::from_file);
    matches!((file, same_file::Handle::stdout()), (Ok(file), Ok(output)) if file == output)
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
