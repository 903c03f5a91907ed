//! The manual's code is taken from sources that are compiled, and the names that it cites exist.

mod listings;

use std::collections::HashSet;
use std::path::Path;

fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap()
}

/// A page's blocks of code in one language.
fn listings(page: &str, language: &str) -> Vec<String> {
    let (text, fence) = (read(page), format!("```{language}\n"));
    text.split(&fence).skip(1).filter_map(|rest| rest.split("```").next()).map(String::from).collect()
}

#[test]
fn each_listing_is_in_a_source_that_is_compiled() {
    let unindented = |text: &str| text.lines().map(|line| line.trim().to_owned() + "\n").collect::<String>();
    for (page, language, source) in [
        ("README.md", "c", "samples/c/fade.c"),
        ("docs/guide.md", "c", "samples/c/fade.c"),
        ("docs/guide.md", "cpp", "samples/imgui/main.cpp"),
        ("docs/chains.md", "cpp", "tests/c/shapes.cpp"),
        ("docs/opengl.md", "c", "tests/c/gl.c"),
        ("docs/graph.md", "rust", "tools/tests/manual/listings.rs"),
        ("docs/graph.md", "cpp", "tests/c/builder.cpp"),
        ("docs/writing-effects.md", "rust", "tools/tests/manual/listings.rs"),
    ] {
        let (code, listings) = (unindented(&read(source)), listings(page, language));
        assert!(!listings.is_empty(), "{page} shows nothing of {source}");
        for listing in listings {
            assert!(
                code.contains(&unindented(&listing)),
                "{source} lacks this listing of {page}:\n{listing}"
            );
        }
    }
}

#[test]
fn each_c_name_is_in_the_header() {
    fn names(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words.filter(|word| word.starts_with("pp_") || word.starts_with("PP_"))
    }
    let header = read("include/ppgraph.h");
    let code = header.lines().filter_map(|line| line.split("//").next());
    let declared: HashSet<_> = code.flat_map(names).collect();
    // CI has no Cocos2d-x to compile the node with, so this is all that holds it to the header.
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../include/ppgraph_cocos2dx")).unwrap();
    let node =
        folder.map(|entry| format!("include/ppgraph_cocos2dx/{}", entry.unwrap().file_name().display()));
    let others = [
        "docs/c-api.md",
        "docs/cocos2dx.md",
        "docs/graph.md",
        "docs/color-tables.md",
        "docs/guide.md",
        "docs/opengl.md",
        "include/ppgraph.h",
        "include/ppgraph_cocos2dx.hpp",
    ];
    for file in node.chain(others.map(String::from)) {
        for name in names(&read(&file)) {
            assert!(declared.contains(name), "{file} has {name}, which the header does not declare");
        }
    }
}
