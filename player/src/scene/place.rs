//! Where in a scene an error is.

/// The context of an error that is a JSON path, such as `nodes[2].effects[0]`. It has a type so that a message can
/// tell it from the cause.
#[derive(Debug)]
pub struct Place(pub String);

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
