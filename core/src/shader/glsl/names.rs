//! Finds what a shader declares, with no parser: a name follows a type, or a comma in a declaration.

use foldhash::HashSet;

use super::tokens::is_name;

#[derive(Default)]
pub(super) struct Names<'a> {
    pub functions: HashSet<&'a str>,
    /// Variables, parameters, members and structs.
    pub objects: HashSet<&'a str>,
    /// The objects outside functions and structs.
    pub globals: HashSet<&'a str>,
}

fn is_built_in_type(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
    matches!(word, "void" | "bool" | "int" | "uint" | "float" | "sampler2D" | "struct")
        || stem.len() < word.len() && matches!(stem, "vec" | "ivec" | "uvec" | "bvec" | "mat")
}

impl<'a> Names<'a> {
    pub fn of(words: &[&'a str]) -> Self {
        let (mut names, mut structs) = (Self::default(), HashSet::default());
        // For each open bracket: what it opens, and whether a type came before it, as in `float[2] name`.
        let mut open = Vec::new();
        // The depth in brackets at which a comma continues a declaration.
        let mut declaring = None;
        let (mut typed, mut before) = (false, "");
        for (index, &word) in words.iter().enumerate() {
            let depth = open.len();
            if is_name(word) && (typed || before == "," && declaring == Some(depth)) {
                if words.get(index + 1) == Some(&"(") {
                    names.functions.insert(word);
                } else {
                    names.objects.insert(word);
                    let global = open.iter().all(|&(bracket, _)| bracket == "uniform");
                    names.globals.extend(global.then_some(word));
                    // Each parameter has a type of its own.
                    let lists = open.last().is_none_or(|&(bracket, _)| bracket != "(");
                    declaring = declaring.or(lists.then_some(depth));
                }
                structs.extend((before == "struct").then_some(word));
            }
            typed = match word {
                "(" | "[" | "{" => {
                    let bracket = match (&words[..index], word) {
                        ([.., "for"], "(") => "for",
                        ([.., "uniform", _], "{") => "uniform",
                        _ => word,
                    };
                    open.push((bracket, typed && word == "["));
                    declaring = declaring.filter(|_| word != "{");
                    false
                }
                ")" | "]" | "}" => open.pop().is_some_and(|(_, typed)| typed),
                _ => is_built_in_type(word) || structs.contains(word),
            };
            declaring = declaring.filter(|&at| at <= open.len() && word != ";");
            before = word;
        }
        names
    }

    pub fn has(&self, name: &str) -> bool {
        self.functions.contains(name) || self.objects.contains(name)
    }
}
