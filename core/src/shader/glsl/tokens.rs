//! Splits text that has no comments into words and single characters.

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| is_word_part(c) && !c.is_ascii_digit())
}

/// Every piece of the text, white space included, so that they join up to it again.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text.find(|c| !is_word_part(c)).unwrap_or(text.len());
        let piece;
        (piece, text) = text.split_at(word.max(first.len_utf8()));
        Some(piece)
    })
}

pub(super) fn is_space(piece: &str) -> bool {
    piece.trim().is_empty()
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter(|piece| !is_space(piece))
}

/// Each token, after the index of its first byte.
pub(super) fn placed_tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let placed = pieces(text).scan(0, |at, piece| Some((std::mem::replace(at, *at + piece.len()), piece)));
    placed.filter(|(_, piece)| !is_space(piece))
}

/// The name of a line's preprocessor directive, and the rest of the line.
pub(super) fn directive(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start().strip_prefix('#')?.trim_start();
    Some(line.split_at(pieces(line).next()?.len()))
}
