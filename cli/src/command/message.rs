//! How an error reads.

use ppgraph_player::scene::Place;

/// The cause, and only then its place in a scene, which grows with the nesting to thousands of characters.
pub fn message(error: &anyhow::Error) -> String {
    let (around, cause) = split(error);
    if around.is_empty() { cause } else { format!("{cause} (in {})", around.join(", at ")) }
}

/// An error's [`Place`] with the file around that, and the rest of it.
pub fn split(error: &anyhow::Error) -> (Vec<String>, String) {
    let mut parts: Vec<_> = error.chain().map(ToString::to_string).collect();
    let place = error.downcast_ref().and_then(|Place(place)| parts.iter().position(|part| part == place));
    let cause = parts.split_off(place.map_or(0, |index| index + 1)).join(": ");
    (parts, cause)
}
