//! Makes variables of the constants that GLSL allows, and glslang cannot work out.

use foldhash::HashSet;

use super::tokens::{is_name, placed_tokens};

/// The built-in functions that glslang does not fold.
const NOT_FOLDED: [&str; 9] =
    ["inverse", "transpose", "determinant", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"];

/// Takes the `const` off each global that calls one of those, or uses another such global.
pub(super) fn without_unfolded(code: &str) -> String {
    let tokens: Vec<_> = placed_tokens(code).collect();
    let (mut out, mut variables, mut depth) = (code.to_owned(), HashSet::default(), 0usize);
    for (index, &(at, token)) in tokens.iter().enumerate() {
        match token {
            "(" | "{" => depth += 1,
            ")" | "}" => depth = depth.saturating_sub(1),
            "const" if depth == 0 => {
                let rest = tokens[index + 1..].iter().map(|&(_, token)| token);
                let statement: Vec<_> = rest.take_while(|token| !matches!(*token, ";" | "const")).collect();
                let calls = statement.windows(2).any(|pair| NOT_FOLDED.contains(&pair[0]) && pair[1] == "(");
                if calls || statement.iter().any(|token| variables.contains(token)) {
                    out.replace_range(at..at + token.len(), &" ".repeat(token.len()));
                    variables.extend(declared(&statement));
                }
            }
            _ => {}
        }
    }
    out
}

/// Before each `=`, the last name that is not in the brackets of an array.
fn declared<'a>(statement: &[&'a str]) -> Vec<&'a str> {
    let (mut names, mut last, mut in_brackets) = (Vec::new(), None, false);
    for &token in statement {
        match token {
            "[" | "]" => in_brackets = token == "[",
            "=" => names.extend(last.take()),
            _ if is_name(token) && !in_brackets => last = Some(token),
            _ => {}
        }
    }
    names
}
