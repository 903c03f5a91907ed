//! `glsl/NAME.EXT` becomes `spirv/NAME.EXT.spv`.
//!
//! A first line such as `// variants: PAIRS = 2 3` makes `NAME_2.EXT.spv` and `NAME_3.EXT.spv` instead, each
//! with that macro defined.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ppgraph::{ShaderSource, ShaderStage, compile_glsl};
use rspirv::binary::Assemble;

use crate::Result;

/// What each generated file must hold; `None` if it must not exist.
type Files = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub fn run(workspace: &Path, check: bool) -> Result<()> {
    let mut files = Files::new();
    compile_below(workspace, &mut files)?;
    let list = built_in_list(&workspace.join("shaders/spirv"), &files);
    files.insert(workspace.join("shaders/src/list.rs"), Some(list.into_bytes()));

    files.retain(|path, wanted| fs::read(path).ok() != *wanted);
    if check && !files.is_empty() {
        let stale: String = files.keys().map(|path| format!("out of date: {}\n", path.display())).collect();
        return Err(format!("{stale}run `cargo run -p ppgraph-tools -- shaders`").into());
    }
    for (path, wanted) in files {
        println!("{} {}", if wanted.is_some() { "writing" } else { "removing" }, path.display());
        path.parent().map(fs::create_dir_all).transpose()?;
        wanted.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))?;
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?)
}

/// Looks for a `glsl/` beside each `Cargo.toml`, outside hidden folders and build output.
fn compile_below(folder: &Path, files: &mut Files) -> Result<()> {
    for path in entries(folder)?.into_iter().filter(|path| path.is_dir() && !path.is_symlink()) {
        match &*path.file_name().unwrap_or_default().to_string_lossy() {
            "glsl" if folder.join("Cargo.toml").exists() => {
                compile_folder(&path, &folder.join("spirv"), files)?
            }
            name if name == "target" || name.starts_with('.') => {}
            _ => compile_below(&path, files)?,
        }
    }
    Ok(())
}

fn compile_folder(glsl: &Path, spirv: &Path, files: &mut Files) -> Result<()> {
    let existing = if spirv.exists() { entries(spirv)? } else { Vec::new() };
    let compiled = existing.into_iter().filter(|path| path.extension().is_some_and(|end| end == "spv"));
    files.extend(compiled.map(|path| (path, None)));
    for path in entries(glsl)? {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension, stage) = match file.rsplit_once('.') {
            Some((stem, end @ "vert")) => (stem, end, ShaderStage::Vertex),
            Some((stem, end @ "frag")) => (stem, end, ShaderStage::Fragment),
            Some((stem, end @ "comp")) => (stem, end, ShaderStage::Compute),
            _ => continue,
        };
        for (suffix, code) in variants(&String::from_utf8_lossy(&fs::read(&path)?)) {
            let words =
                compile_glsl(ShaderSource { name: &path.to_string_lossy(), code: code.as_bytes() }, stage)?;
            let bytes = without_local_names(&words)?.into_iter().flat_map(u32::to_le_bytes).collect();
            files.insert(spirv.join(format!("{stem}{suffix}.{extension}.spv")), Some(bytes));
        }
    }
    Ok(())
}

/// Reflection needs only the names of globals and their types. The others are a tenth of the bytes.
fn without_local_names(words: &[u32]) -> Result<Vec<u32>> {
    let mut module = rspirv::dr::load_words(words)?;
    let globals: Vec<_> = module.types_global_values.iter().filter_map(|global| global.result_id).collect();
    module.debug_names.retain(|name| globals.contains(&name.operands[0].unwrap_id_ref()));
    Ok(module.assemble())
}

/// Each variant's suffix and text. The definition takes the comment's line, so errors keep their numbers.
fn variants(text: &str) -> Vec<(String, String)> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let Some((name, values)) = first.split_once("// variants:").and_then(|(_, list)| list.split_once('='))
    else {
        return vec![(String::new(), text.to_owned())];
    };
    values
        .split_whitespace()
        .map(|value| (format!("_{value}"), format!("#define {name} {value}\n{rest}")))
        .collect()
}

fn built_in_list(spirv: &Path, files: &Files) -> String {
    let mut list = String::from(
        "//! Written by `cargo run -p ppgraph-tools -- shaders`.\n\n\
         #[rustfmt::skip]\npub(crate) static SHADERS: &[(&str, &[u8])] = &[\n",
    );
    for (path, _) in files.iter().filter(|(path, wanted)| path.starts_with(spirv) && wanted.is_some()) {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = file.strip_suffix(".frag.spv") {
            list += &format!("    ({name:?}, include_bytes!({:?})),\n", format!("../spirv/{file}"));
        }
    }
    list + "];\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_are_written_and_stale_files_are_noticed() {
        let workspace = tempfile::tempdir().unwrap();
        let at = |path: &str| workspace.path().join(path);
        fs::create_dir_all(at("shaders/glsl")).unwrap();
        fs::write(at("shaders/Cargo.toml"), "").unwrap();
        let write = |values: &str| {
            let code = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(N); }";
            fs::write(at("shaders/glsl/fill.frag"), format!("// variants: N = {values}\n{code}")).unwrap();
        };
        write("2 3");
        assert!(run(workspace.path(), true).is_err());
        run(workspace.path(), false).unwrap();
        run(workspace.path(), true).unwrap();
        let [two, three] = [2, 3].map(|n| at(&format!("shaders/spirv/fill_{n}.frag.spv")));
        assert_ne!(fs::read(&two).unwrap(), fs::read(&three).unwrap());

        write("2");
        assert!(run(workspace.path(), true).unwrap_err().to_string().contains("fill_3.frag.spv"));
        run(workspace.path(), false).unwrap();
        let list = fs::read_to_string(at("shaders/src/list.rs")).unwrap();
        assert!(list.contains("\"fill_2\"") && !list.contains("fill_3") && !three.exists());
    }
}
