//! A value that changes at some frames.

/// The values of one key over time.
pub(super) struct Track<T> {
    first: T,
    /// Each with the frame from which it holds. The frames rise.
    later: Vec<(u64, T)>,
}

impl<T> Track<T> {
    pub fn new(first: T) -> Self {
        Self { first, later: Vec::new() }
    }

    /// Makes `value` hold from `frame` on, in place of all that was set for that time before.
    pub fn set(&mut self, frame: u64, value: T) {
        self.later.truncate(self.later.partition_point(|(start, _)| *start < frame));
        self.later.push((frame, value));
    }

    pub fn at(&self, frame: u64) -> &T {
        let started = &self.later[..self.later.partition_point(|(start, _)| *start <= frame)];
        started.last().map_or(&self.first, |(_, value)| value)
    }

    /// Its one value, if it never changes.
    pub fn constant(&self) -> Option<&T> {
        self.later.is_empty().then_some(&self.first)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        [&self.first].into_iter().chain(self.later.iter().map(|(_, value)| value))
    }
}
