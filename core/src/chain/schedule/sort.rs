//! Sorts the numbers that stand for a schedule's items and slots.
//!
//! A crowd has thousands, and only a few of their bits tell them apart. So a radix sort takes two or three passes, and a
//! third of the instructions of a comparison sort. The crates that have one allocate for every call.

/// Fewer numbers are not worth a table of counts.
const MANY: usize = 128;

/// Sorts numbers by all but their `low_bits`. Those that tie, and come in order, stay so. `spare` is scratch.
#[inline(always)]
pub(super) fn sort(numbers: &mut [u64], low_bits: u32, spare: &mut Vec<u64>) {
    match numbers.len() {
        ..=1 => {}
        2..MANY => numbers.sort_unstable(),
        _ => radix_sort(numbers, low_bits, spare),
    }
}

#[inline(never)]
fn radix_sort(numbers: &mut [u64], low_bits: u32, spare: &mut Vec<u64>) {
    let differing = numbers.iter().fold(0, |bits, number| bits | (number ^ numbers[0]));
    let mut unsorted = differing >> low_bits << low_bits;
    spare.resize(numbers.len().max(spare.len()), 0);
    let (mut to, mut from, mut is_in_spare) = (&mut spare[..numbers.len()], numbers, false);
    while unsorted != 0 {
        let shift = unsorted.trailing_zeros();
        sort_by_byte(from, to, shift);
        (from, to, is_in_spare, unsorted) = (to, from, !is_in_spare, unsorted & !(0xff << shift));
    }
    if is_in_spare {
        to.copy_from_slice(from);
    }
}

/// A stable counting sort, by the eight bits from `shift` up.
fn sort_by_byte(from: &[u64], to: &mut [u64], shift: u32) {
    let (byte, mut places) = (|number: u64| usize::from((number >> shift) as u8), [0; 256]);
    from.iter().for_each(|&number| places[byte(number)] += 1);
    places.iter_mut().fold(0u32, |before, count| before + std::mem::replace(count, before));
    for &number in from {
        let place = &mut places[byte(number)];
        to[*place as usize] = number;
        *place += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sorts_as_a_comparison_sort_does() {
        let (mut rng, mut spare) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..200 {
            // Any few bits may differ, the highest too.
            let mask = (0..rng.u32(..5)).fold(u64::MAX, |mask, _| mask & rng.u64(..)) << 10;
            let mut numbers = Vec::from_iter((0..rng.u64(..600)).map(|index| rng.u64(..) & mask | index));
            let mut sorted = numbers.clone();
            sorted.sort_unstable();
            sort(&mut numbers, 10, &mut spare);
            assert_eq!(numbers, sorted);
        }
    }
}
