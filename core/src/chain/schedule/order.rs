//! Which items of a surface may change places, and the order that makes the most of that.
//!
//! The picture is that of the order in which the host declared them. Two items that share no texel give the same
//! picture in either order, whatever they blend with or test. So only these pairs keep theirs:
//!
//! - Items that overlap. A draw of the host's that has no bounds overlaps all of its layer.
//! - An item, and a chain that copies texels of it for a backdrop or a blend. The copy is made between two segments of
//!   the pass. Items that it must contain go into an earlier segment than the chain; later ones go into the chain's or after.
//!
//! Each item goes as early as that allows. First that settles the segments, so that all chains which read their parent
//! and do not overlap share one split. Then each segment is ordered in *waves*. In a wave, items are sorted by their
//! *batch key*, which those have in common that can be one instanced draw. An item that would so come before one that
//! it overlaps goes into the next wave.
//!
//! Items are handled as tickets: a number that sorts an item into its place, and has its index in the low bits.

use arrayvec::ArrayVec;

use super::overlap::Overlaps;
use super::sort::sort;
use crate::space::{Area, Page};

/// Enough for every draw, stage and second blend of a frame.
const INDEX_BITS: u32 = 26;

pub(super) fn index_of(ticket: u64) -> usize {
    (ticket % (1 << INDEX_BITS)) as usize
}

/// What a ticket is sorted by: its segment; its wave and its batch key; or, for a checkpoint's copy, its surface.
pub(super) fn rank_of(ticket: u64) -> u64 {
    ticket >> INDEX_BITS
}

pub(super) fn ticket(rank: u64, index: usize) -> u64 {
    rank << INDEX_BITS | index as u64
}

/// Sorts tickets that come in the declared order by their ranks. `spare` is scratch.
pub(super) fn sort_tickets(tickets: &mut [u64], spare: &mut Vec<u64>) {
    sort(tickets, INDEX_BITS, spare);
}

/// Ranks tickets by segment, and sorts them. They come in the declared order. `footprint` gives, for an index, the
/// texels that the item draws, and those that it copies first, which may be none.
pub(super) fn into_segments(
    tickets: &mut [u64],
    (overlaps, spare): (&mut Overlaps, &mut Vec<u64>),
    footprint: impl Fn(usize) -> (Area<Page>, Area<Page>),
) {
    let touched = |index: usize| {
        let (drawn, copied) = footprint(index);
        (drawn.union(copied), copied)
    };
    overlaps.reset(tickets.iter().map(|&ticket| touched(index_of(ticket)).0));
    for entry in &mut *tickets {
        let (area, copied) = touched(index_of(*entry));
        let mut segment = overlaps.greatest_under(area);
        // Even over nothing, a copy needs a segment before it, which clears the layer.
        if !copied.is_empty() {
            segment = segment.max(overlaps.greatest_under(copied) + 1);
        }
        // Nothing has to wait for segment 0.
        if segment > 0 {
            overlaps.add(area, segment);
        }
        *entry = ticket(segment, index_of(*entry));
    }
    sort_tickets(tickets, spare);
}

/// The same with no reordering: each item that copies begins a segment.
pub(super) fn into_declared_segments(tickets: &mut [u64], copies: impl Fn(usize) -> bool) {
    let mut segment = 0;
    for entry in tickets {
        segment += u64::from(copies(index_of(*entry)));
        *entry = ticket(segment, index_of(*entry));
    }
}

/// Sorts the tickets of one segment into waves. They come in the declared order, with their batch keys as ranks.
pub(super) fn into_waves(
    tickets: &mut [u64],
    (overlaps, spare): (&mut Overlaps, &mut Vec<u64>),
    area_of: impl Fn(usize) -> Area<Page>,
) {
    const WAVE: u64 = 1 << u16::BITS;
    if is_batched(tickets) {
        return;
    }
    overlaps.reset(tickets.iter().map(|&ticket| area_of(index_of(ticket))));
    for entry in &mut *tickets {
        let (key, area) = (rank_of(*entry), area_of(index_of(*entry)));
        let under = overlaps.greatest_under(area);
        let rank = under - under % WAVE + key + if key < under % WAVE { WAVE } else { 0 };
        overlaps.add(area, rank);
        *entry = ticket(rank, index_of(*entry));
    }
    sort_tickets(tickets, spare);
}

/// Whether there are only a few batch keys, and each in one run, so that no order could make fewer runs.
fn is_batched(tickets: &[u64]) -> bool {
    let mut keys = ArrayVec::<u64, 8>::new();
    let mut runs = tickets.chunk_by(|&one, &next| rank_of(one) == rank_of(next)).map(|run| rank_of(run[0]));
    // The host's draws are no batch, wherever they are.
    runs.all(|key| key == 0 || (!keys.contains(&key) && keys.try_push(key).is_ok()))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn areas(rng: &mut Rng) -> Vec<Area<Page>> {
        let area =
            |_| Area::of_size([rng.u32(1..60), rng.u32(1..60)]).shift([rng.i32(0..300), rng.i32(0..300)]);
        (0..120).map(area).collect()
    }

    /// For each index, its place in the order and its rank.
    fn places(tickets: &[u64]) -> Vec<(usize, u64)> {
        let place = |index| tickets.iter().position(|&ticket| index_of(ticket) == index).unwrap();
        (0..tickets.len()).map(place).map(|place| (place, rank_of(tickets[place]))).collect()
    }

    #[test]
    fn waves_keep_the_order_of_all_that_overlap_and_make_fewer_runs() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..30 {
            let areas = areas(&mut rng);
            let mut tickets = Vec::from_iter((0..areas.len()).map(|index| ticket(rng.u64(..4), index)));
            into_waves(&mut tickets, (&mut Overlaps::default(), &mut vec![]), |index| areas[index]);
            let places = places(&tickets);
            for (later, earlier) in
                (0..areas.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
            {
                assert!(!areas[earlier].overlaps(areas[later]) || places[earlier].0 < places[later].0);
            }
            let runs = tickets.chunk_by(|&one, &next| rank_of(one) == rank_of(next)).count();
            assert!(runs < 40, "{runs} runs, where the declared order has about 90");
        }
    }

    #[test]
    fn a_copy_has_all_that_was_declared_under_it_and_nothing_later() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..30 {
            let drawn = areas(&mut rng);
            let mut copy =
                |area: &Area<Page>| if rng.bool() { area.grow([rng.i32(0..9); 2]) } else { Area::EMPTY };
            let copied = Vec::from_iter(drawn.iter().map(&mut copy));
            let mut tickets = Vec::from_iter(0..drawn.len() as u64);
            into_segments(&mut tickets, (&mut Overlaps::default(), &mut vec![]), |index| {
                (drawn[index], copied[index])
            });
            let places = places(&tickets);
            let meet = |one: Area<Page>, other| !one.intersect(other).is_empty();
            for (later, earlier) in
                (0..drawn.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
            {
                assert!(!meet(drawn[earlier], drawn[later]) || places[earlier].0 < places[later].0);
                assert!(!meet(drawn[earlier], copied[later]) || places[earlier].1 < places[later].1);
                assert!(!meet(copied[earlier], drawn[later]) || places[earlier].1 <= places[later].1);
            }
            assert!(
                copied.iter().zip(&places).all(|(copied, (_, segment))| copied.is_empty() || *segment > 0)
            );
        }
    }
}
