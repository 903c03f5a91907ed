//! Finds, among the rectangles that were added so far, the greatest rank of those that a given one overlaps.
//!
//! A grid lists in each cell the rectangles that touch it, the latest first. The answer is exact, so that panels a
//! pixel apart do not wait for each other, unless a cell is so crowded that the search gives up. It is then too
//! great, which is always safe.

use crate::space::{Area, Page};

/// The most rectangles that are looked at in one cell.
const MAX_SEARCH: usize = 64;

/// A rectangle in one cell's list.
#[derive(Clone, Copy, Debug, Default)]
struct Link {
    area: Area<Page>,
    rank: u64,
    /// The greatest rank of this and of all that follow it in the list.
    greatest: u64,
    next: u32,
}

/// Where the cells lie.
#[derive(Clone, Copy, Debug, Default)]
struct Grid {
    origin: [i32; 2],
    /// A cell is `2^shift` texels wide.
    shift: u32,
    columns: usize,
}

impl Grid {
    /// Calls `visit` with the index of each cell that a rectangle touches.
    #[inline(always)]
    fn for_cells(&self, area: Area<Page>, mut visit: impl FnMut(usize)) {
        let cell = |at: i32, axis: usize| ((at - self.origin[axis]) as u32 >> self.shift) as usize;
        let [[left, right], [top, bottom]] =
            [0, 1].map(|axis| [cell(area.min[axis], axis), cell(area.max[axis] - 1, axis)]);
        let (mut at, mut end_of_row, last) =
            (top * self.columns + left, top * self.columns + right, bottom * self.columns + right);
        loop {
            visit(at);
            if at == last {
                return;
            }
            (at, end_of_row) = match at == end_of_row {
                true => (at + self.columns - (right - left), end_of_row + self.columns),
                false => (at + 1, end_of_row),
            };
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Overlaps {
    grid: Grid,
    /// Row after row, the first link of each cell's list.
    cells: Vec<u32>,
    /// Link 0 ends every list, and has rank 0.
    links: Vec<Link>,
}

impl Overlaps {
    /// Empties it, and sizes its cells for these rectangles. It takes no others, and none is empty.
    pub fn reset(&mut self, areas: impl Iterator<Item = Area<Page>>) {
        let (mut bounds, mut count, mut squares) =
            (Area::<Page>::new([i32::MAX; 2], [i32::MIN; 2]), 0u64, 0u64);
        for area in areas {
            bounds = bounds.hull(area);
            let longer = (area.max[0] - area.min[0]).max(area.max[1] - area.min[1]) as u64;
            (count, squares) = (count + 1, squares.saturating_add(longer * longer));
        }
        self.links.clear();
        self.links.push(Link::default());
        self.cells.clear();
        if let Some(mean_square) = squares.checked_div(count) {
            // The first bounds the cells that all rectangles touch, and the second the cells that there are, each by
            // a few times the number of rectangles.
            let side = mean_square.max(bounds.count() / count).isqrt();
            let shift = side.next_power_of_two().ilog2().min(30);
            let [columns, rows] = bounds.size().map(|side| (side >> shift) as usize + 1);
            self.grid = Grid { origin: bounds.min, shift, columns };
            self.cells.resize(columns * rows, 0);
        }
    }

    /// 0 if it overlaps none.
    #[inline(always)]
    pub fn greatest_under(&self, area: Area<Page>) -> u64 {
        let mut greatest = 0;
        self.grid.for_cells(area, |cell| greatest = self.search(self.cells[cell], area, greatest));
        greatest
    }

    /// The same in one cell's list, or `greatest` if that is more.
    #[inline(always)]
    fn search(&self, mut next: u32, area: Area<Page>, mut greatest: u64) -> u64 {
        for _ in 0..MAX_SEARCH {
            let link = &self.links[next as usize];
            if link.greatest <= greatest {
                return greatest;
            }
            if link.area.overlaps(area) {
                greatest = greatest.max(link.rank);
            }
            next = link.next;
        }
        greatest.max(self.links[next as usize].greatest)
    }

    #[inline(always)]
    pub fn add(&mut self, area: Area<Page>, rank: u64) {
        self.grid.for_cells(area, |cell| {
            let next = std::mem::replace(&mut self.cells[cell], self.links.len() as u32);
            let greatest = self.links[next as usize].greatest.max(rank);
            self.links.push(Link { area, rank, greatest, next });
        });
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// The same search over all pairs.
    fn naive(earlier: &[(Area<Page>, u64)], area: Area<Page>) -> u64 {
        let under = earlier.iter().filter(|(other, _)| !other.intersect(area).is_empty());
        under.map(|(_, rank)| *rank).max().unwrap_or(0)
    }

    /// For each of some random rectangles, what the grid and the naive search find.
    fn answers(rng: &mut Rng, count: usize, side: impl Fn(&mut Rng) -> u32) -> Vec<(u64, u64)> {
        let spread = rng.i32(1..2000);
        let mut item = |_| {
            let corner = [(); 2].map(|()| rng.i32(-spread..spread));
            (Area::of_size([side(rng), side(rng)]).shift(corner), rng.u64(..1000))
        };
        let (items, mut grid) = (Vec::from_iter((0..count).map(&mut item)), Overlaps::default());
        grid.reset(items.iter().map(|(area, _)| *area));
        let answer = |(index, &(area, rank)): (usize, &(Area<Page>, u64))| {
            let found = grid.greatest_under(area);
            grid.add(area, rank);
            (found, naive(&items[..index], area))
        };
        items.iter().enumerate().map(answer).collect()
    }

    #[test]
    fn the_grid_finds_what_the_naive_search_does() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..300 {
            let (count, longest) = (rng.usize(..=MAX_SEARCH), 1 << rng.u32(1..12));
            let answers = answers(&mut rng, count, |rng| rng.u32(1..longest));
            assert!(answers.iter().all(|(found, naive)| found == naive), "{answers:?}");
        }
    }

    #[test]
    fn a_crowded_grid_never_finds_too_little() {
        let (mut rng, mut too_great) = (Rng::with_seed(2), 0);
        for _ in 0..20 {
            // The few large ones make the cells large, and so crowded with the small ones.
            let answers = answers(&mut rng, 1000, |rng| if rng.u8(..20) == 0 { 3000 } else { 2 });
            assert!(answers.iter().all(|(found, naive)| found >= naive));
            too_great += answers.iter().filter(|(found, naive)| found > naive).count();
        }
        assert!(too_great > 0, "no search gave up");
    }
}
