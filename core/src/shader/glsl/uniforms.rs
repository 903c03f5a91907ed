//! Finds the statements that declare loose uniforms, in text that has no comments.

use std::ops::Range;

use super::tokens::{is_name, placed_tokens};

/// `uniform TYPE a, b[2];`
pub(super) struct Statement<'a> {
    /// From `uniform` to just after the semicolon.
    pub range: Range<usize>,
    pub ty: &'a str,
    pub declarators: Vec<Declarator<'a>>,
}

pub(super) struct Declarator<'a> {
    pub name: &'a str,
    /// From its name to the comma or the semicolon after it.
    pub range: Range<usize>,
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let tokens: Vec<_> = placed_tokens(text).collect();
    let starts = (0..tokens.len()).filter(|&at| tokens[at].1 == "uniform");
    starts.filter_map(|at| statement(&tokens[at..])).collect()
}

/// None for a block, and for whatever else has not the usual form.
fn statement<'a>(tokens: &[(usize, &'a str)]) -> Option<Statement<'a>> {
    let mut rest = tokens[1..].iter().skip_while(|(_, token)| matches!(*token, "lowp" | "mediump" | "highp"));
    let (ty, mut declarators) = (rest.next()?.1, Vec::new());
    loop {
        let &(start, name) = rest.next().filter(|(_, name)| is_name(name) && *name != "uniform")?;
        let mut depth = 0;
        let &(end, last) = rest.find(|(_, token)| {
            depth += i32::from(matches!(*token, "(" | "[")) - i32::from(matches!(*token, ")" | "]"));
            matches!(*token, ";" | "{" | "#" | "uniform") || *token == "," && depth == 0
        })?;
        declarators.push(Declarator { name, range: start..end });
        match last {
            "," => {}
            ";" => return Some(Statement { range: tokens[0].0..end + 1, ty, declarators }),
            _ => return None,
        }
    }
}
