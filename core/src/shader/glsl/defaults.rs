//! GL Transitions' defaults, which are in comments: `uniform vec2 a, b /* = vec2(1) */; // = vec2(0, 1)`.

use super::text::Text;
use super::tokens::{is_name, placed_tokens};
use super::uniforms::statements;

/// The text, with each such comment as an initialiser, and every line where it was.
///
/// A comment within a statement belongs to the name before it. One after it, on its line, belongs to all that have none.
pub(super) fn initialised(text: &Text) -> String {
    let Text { code, comments } = text;
    let value_within = |from: usize, to: usize| {
        let first = comments.partition_point(|(at, _)| *at < from);
        comments[first..].iter().take_while(|(at, _)| *at <= to).find_map(|(_, comment)| value(comment))
    };
    let (mut out, mut copied) = (String::new(), 0);
    for statement in statements(code).iter().filter(|statement| !statement.ty.contains("sampler")) {
        let end = statement.range.end;
        let blanks = code[end..].len() - code[end..].trim_start_matches([' ', ';']).len();
        let shared = value_within(end, end + blanks);
        for (index, declarator) in statement.declarators.iter().enumerate() {
            let (range, next) = (&declarator.range, statement.declarators.get(index + 1));
            let own = value_within(range.start, next.map_or(range.end, |next| next.range.start - 1));
            let written = &code[range.clone()];
            let Some(value) = own.as_ref().or(shared.as_ref()).filter(|_| !written.contains('=')) else {
                continue;
            };
            out += &code[copied..range.end];
            copied = range.end;
            // The site is lenient about types, and takes `1` for a `bool`.
            let constructor = if written.contains('[') { "" } else { statement.ty };
            out += &format!(" = {constructor}({value})");
        }
    }
    out + &code[copied..]
}

/// The expression after a comment's `=`, on one line, and without any remark that follows it.
fn value(comment: &str) -> Option<String> {
    let rest = comment.trim_start().strip_prefix('=')?.split("//").next()?.split("/*").next()?;
    let (mut depth, mut end, mut before) = (0, 0, "");
    for (at, token) in placed_tokens(rest) {
        let is_operand = token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
        // An operand is whole if it ends the expression so far. A number such as `1.5` is three tokens with no gap.
        let follows_operand = end > 0 && !matches!(before, "+" | "-" | "*" | "/");
        let goes_on = match token {
            ";" => false,
            _ if depth > 0 => true,
            "(" | "[" => !follows_operand || at == end || is_name(before) && before.contains(['2', '3', '4']),
            "+" | "-" | "*" | "/" => true,
            _ => is_operand && (!follows_operand || at == end),
        };
        if !goes_on {
            break;
        }
        depth += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
        (before, end) = (token, at + token.len());
    }
    let value = rest[..end].trim_end_matches(['+', '-', '*', '/']).replace('\n', " ");
    (!value.trim().is_empty()).then_some(value)
}
