//! From glslang's log to an error that names files and lines.

use super::include::Files;
use crate::error::{Error, error};
use crate::shader::spirv::RENAMED;

const MAX_REPORTED_ERRORS: usize = 8;

/// Turns lines such as `ERROR: 0:12: text` into `file:12: text`. `not_included` is why an `#include` failed, if one did.
pub(super) fn failure(log: &str, files: &Files<'_>, not_included: Option<Error>) -> Error {
    let locate = |line: &str| {
        let located = line.split_once(':').and_then(|(file, rest)| Some((file.parse::<i32>().ok()?, rest)));
        let (file, text) =
            located.map_or_else(|| (0, format!(" {line}")), |(file, rest)| (file, rest.to_owned()));
        let name = files.name(file.try_into().unwrap_or(0));
        format!("{name}:{}", text.trim_end().replace(RENAMED, "").replace("'' : ", ""))
    };
    let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
    let causes = errors
        .filter(|line| !line.contains("compilation terminated") && !line.contains("compilation errors"));
    let mut lines: Vec<_> = causes.take(MAX_REPORTED_ERRORS).map(locate).collect();
    let place = lines.iter().find_map(|line| line.split_once(" '#include' : Could not process"));
    if let Some(((place, _), cause)) = place.zip(not_included) {
        return Error::new(cause.kind(), format!("{place} {cause}"));
    }
    // Preprocessing stops at an `#error`, and then misses every open `#endif`.
    lines.truncate(lines.iter().position(|line| line.contains("'#error'")).map_or(usize::MAX, |at| at + 1));
    if lines.is_empty() {
        error!(Shader, "it does not compile: {log}")
    } else {
        error!(Shader, "{}", lines.join("\n"))
    }
}
