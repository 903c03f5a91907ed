//! Finds and reads the files that a shader includes, as glslang's preprocessor comes to them.

use std::io;

use foldhash::HashSet;

use super::dialect::Dialect;
use super::text::Text;
use super::{axmol, limits};
use crate::error::{Error, Result, error};
use crate::shader::ShaderSource;

/// Gives the bytes of the file at a path.
pub(super) type Read<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

const LIBRARY: &str = "ppgraph.glsl";

struct File {
    name: String,
    text: Text,
}

/// A shader, which has the number 0, and all that it has included. Each file is read once.
pub(super) struct Files<'a> {
    read: Option<Read<'a>>,
    files: Vec<File>,
    /// The paths at which there is no file.
    missing: HashSet<String>,
}

impl<'a> Files<'a> {
    pub fn new(shader: ShaderSource<'_>, read: Option<Read<'a>>) -> Result<Self> {
        let text = Text::new(shader.code).map_err(|error| shader.blame(error))?;
        Ok(Self {
            read,
            files: vec![File { name: shader.name.to_owned(), text }],
            missing: HashSet::default(),
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.files.iter().map(|file| &file.text)
    }

    pub fn shader(&self) -> &Text {
        &self.files[0].text
    }

    /// A shader's own `#line` can give any number, which then stands for the shader.
    pub fn name(&self, number: usize) -> &str {
        &self.files.get(number).unwrap_or(&self.files[0]).name
    }

    /// Puts the shader's name before an error that does not start with a file's.
    pub fn blame(&self, error: Error) -> Error {
        let message = error.to_string();
        match self.files.iter().any(|file| message.starts_with(&format!("{}:", file.name))) {
            true => error,
            false => Error::new(error.kind(), format!("{}: {message}", self.name(0))),
        }
    }

    /// The number of the file that the file `from` calls `written`.
    fn find(&mut self, written: &str, from: usize, dialect: &Dialect) -> Result<usize> {
        if written == LIBRARY {
            return self.add(LIBRARY, ppgraph_shaders::INCLUDE.as_bytes());
        }
        let mut paths = [from, 0].map(|file| beside(self.name(file), written)).to_vec();
        paths.dedup();
        for path in &paths {
            if let Some(number) = self.open(path)? {
                return Ok(number);
            }
        }
        if written == axmol::BASE_NAME && axmol::is_its_version(&dialect.version) {
            return self.add("<base.glsl>", axmol::BASE.as_bytes());
        }
        Err(match self.read {
            Some(_) => error!(Shader, "cannot include `{written}`: there is no file {}", paths.join(" or ")),
            None => error!(Shader, "cannot include `{written}`: no callback was given that reads files"),
        })
    }

    /// None if there is no such file.
    fn open(&mut self, path: &str) -> Result<Option<usize>> {
        let known = self.files.iter().position(|file| beside("", &file.name) == path);
        let Some(read) = self.read.filter(|_| known.is_none() && !self.missing.contains(path)) else {
            return Ok(known);
        };
        match read(path) {
            Ok(bytes) => self.add(path, &bytes).map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                self.missing.insert(path.to_owned());
                Ok(None)
            }
            Err(cause) => Err(error!(Shader, "cannot include {path}: {cause}")),
        }
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        // The shader may have a library file's name, and is not that file.
        if let Some(index) = self.files[1..].iter().position(|file| file.name == name) {
            return Ok(index + 1);
        }
        let text = Text::new(bytes);
        let text =
            text.map_err(|error| Error::new(error.kind(), format!("cannot include {name}: {error}")))?;
        self.files.push(File { name: name.to_owned(), text });
        Ok(self.files.len() - 1)
    }
}

/// The path of `written` from the folder of `file`, with `/` between its parts and no `.` or `..` that can go.
fn beside(file: &str, written: &str) -> String {
    let (file, written) = (file.replace('\\', "/"), written.replace('\\', "/"));
    let is_absolute = written.starts_with('/') || written.get(1..3) == Some(":/");
    let folder = file.rfind('/').filter(|_| !is_absolute).map_or("", |slash| &file[..=slash]);
    let path = format!("{folder}{written}");
    let relative = path.trim_start_matches('/');
    let mut parts = Vec::new();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    // Two slashes start the name of a server on Windows.
    format!("{}{}", &path[..path.len() - relative.len()], parts.join("/"))
}

/// One run of the preprocessor over a shader.
pub(super) struct Inclusions<'a, 'b> {
    pub files: &'a mut Files<'b>,
    dialect: &'a Dialect,
    /// The files from the shader to the one that was included last.
    open: Vec<usize>,
    seen: HashSet<usize>,
    /// The text of all that were seen, in which macros are measured.
    all: String,
    count: usize,
    bytes: usize,
}

impl<'a, 'b> Inclusions<'a, 'b> {
    /// Also gives the shader's own text for the preprocessor.
    pub fn start(files: &'a mut Files<'b>, dialect: &'a Dialect) -> Result<(Self, String)> {
        let text = dialect.prepare(files.shader());
        limits::check_unexpanded(&text)?;
        let seen = HashSet::from_iter([0]);
        Ok((Self { files, dialect, open: vec![0], seen, all: text.clone(), count: 0, bytes: 0 }, text))
    }

    /// The number and the text of an included file. `depth` is 1 for an `#include` in the shader itself.
    pub fn include(&mut self, written: &str, depth: usize) -> Result<(usize, String)> {
        self.open.truncate(depth.max(1));
        self.count += 1;
        limits::check_inclusions(depth, self.count)?;
        let number = self.files.find(written, self.open[self.open.len() - 1], self.dialect)?;
        let (is_new, file) = (self.seen.insert(number), &self.files.files[number].text);
        if !is_new && file.is_included_once() {
            return Ok((number, String::new()));
        }
        // A guard stops a file the second time that it is open, so only a third time is a cycle.
        let mut times = (0..self.open.len()).filter(|&at| self.open[at] == number);
        if let (Some(first), Some(second)) = (times.next(), times.next()) {
            let names: Vec<_> = self.open[first..=second].iter().map(|&file| self.files.name(file)).collect();
            let cycle = names.join(" -> ");
            return Err(error!(
                Shader,
                "a file includes itself: {cycle}; give it a guard, or `#pragma once`"
            ));
        }
        let text = self.dialect.prepare(file);
        self.bytes += text.len();
        limits::check_included_bytes(self.bytes)?;
        if is_new {
            self.all += &text;
            // A macro of one file may be used in any other.
            limits::check_unexpanded(&self.all)?;
        }
        self.open.push(number);
        Ok((number, text))
    }
}
