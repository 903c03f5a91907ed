//! For the lists that a graph writes over, where the graph before has left them.

/// Writes over an item of a list, or adds one to its end.
#[inline(always)]
pub(super) fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
