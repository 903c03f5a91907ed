//! `include/ppgraph.h` is `ffi/preamble.h`, and then a section for each public module of `ffi/`.
//!
//! cbindgen writes the declarations, sorted by kind. They are put back into the order of the source here, so that
//! the header reads by topic, with each enum's values under its type.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::Result;

const NOTICE: &str = "// Written by `cargo run -p ppgraph-tools -- header` from ffi/. Do not edit.\n";
const ENDING: &str = "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
const WIDTH: usize = 120;

pub fn run(workspace: &Path, check: bool) -> Result<()> {
    let (path, header) = (workspace.join("include/ppgraph.h"), generate(&workspace.join("ffi"))?);
    if !check {
        return Ok(fs::write(path, header)?);
    }
    let stale =
        || format!("out of date: {}\nrun `cargo run -p ppgraph-tools -- header`", path.display()).into();
    (fs::read_to_string(&path)? == header).then_some(()).ok_or_else(stale)
}

fn generate(ffi: &Path) -> Result<String> {
    let root = fs::read_to_string(ffi.join("src/lib.rs"))?;
    let modules = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let mut header = NOTICE.to_owned() + "\n" + &fs::read_to_string(ffi.join("preamble.h"))?;
    for path in modules.map(|module| ffi.join(format!("src/{module}.rs"))) {
        let source = fs::read_to_string(&path)?;
        let title = source.lines().next().unwrap_or_default().trim_start_matches("//! ");
        header += &format!("\n{:=<WIDTH$}\n", format!("// ==== {title} "));

        let names: Vec<_> = source.lines().filter_map(rust_name).collect();
        let text = bindings(&path, &names)?;
        let blocks: HashMap<_, _> =
            text.split("\n\n").filter_map(|block| Some((c_name(block)?, block))).collect();
        for name in names {
            let block = blocks.get(name).ok_or_else(|| format!("cbindgen has left out {name}"))?;
            let is_value = name.starts_with("PP_") && !name.ends_with("VERSION");
            header += &format!("{}{}\n", if is_value { "" } else { "\n" }, block.trim());
        }
    }
    Ok(header + ENDING)
}

fn bindings(path: &Path, names: &[&str]) -> Result<String> {
    let mut config = cbindgen::Config::default();
    (config.language, config.style) = (cbindgen::Language::C, cbindgen::Style::Both);
    config.documentation_style = cbindgen::DocumentationStyle::C99;
    (config.no_includes, config.usize_is_size_t) = (true, true);
    (config.line_length, config.tab_width) = (WIDTH, 4);
    config.export.include = names.iter().map(|&name| name.into()).collect();
    let mut text = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(path).generate()?.write(&mut text);
    // Every struct has a typedef, so uses of one need no `struct`.
    let text = String::from_utf8(text)?.replace("struct pp_", "pp_");
    let line = |line: &str| match line.strip_prefix("typedef pp_") {
        Some(rest) if rest.ends_with('{') => format!("typedef struct pp_{rest}\n"),
        _ => match line.split_once(" -").filter(|_| line.starts_with("#define")) {
            Some((name, magnitude)) => format!("{name} (-{magnitude})\n"),
            None => format!("{line}\n"),
        },
    };
    Ok(text.lines().map(line).collect())
}

/// The first word of a text that is one of the API's names.
fn api_name(text: &str) -> Option<&str> {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| word.starts_with("pp_") || word.starts_with("PP_"))
}

/// What a line of Rust declares for C.
fn rust_name(line: &str) -> Option<&str> {
    api_name(line.strip_prefix("pub ")?)
}

/// What a declaration of cbindgen's declares.
fn c_name(block: &str) -> Option<&str> {
    let line = block.lines().find(|line| !line.is_empty() && !line.starts_with("//"))?;
    match line.split_once('(') {
        _ if line.starts_with("#define") => api_name(line),
        Some((_, pointer)) if line.starts_with("typedef") => api_name(pointer),
        Some((function, _)) => api_name(function.rsplit(' ').next()?),
        None => api_name(line.trim_end_matches(" {").rsplit(' ').next()?),
    }
}
