//! Packs blocks with lifetimes into one heap.
//!
//! Every offset is the end of another block, rounded up to the alignment. So where all blocks have one size, as
//! in a class of OpenGL's, offsets are multiples of it.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;

use super::tables::{List, Lists, sort_by};

/// The pairs of blocks alive together, per block, up to which whole orders are tried.
const PAIRS_PER_BLOCK: usize = 48;
const UNPLACED: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub size: u64,
    pub alignment: u64,
    pub first: u32,
    pub last: u32,
}

impl Block {
    fn align(&self, offset: u64) -> u64 {
        (offset + self.alignment - 1) & !(self.alignment - 1)
    }
}

/// Gives each block memory of its own.
pub fn side_by_side<'a>(blocks: &[Block], scratch: &'a Bump) -> &'a [u64] {
    let mut end = 0;
    let offsets = blocks.iter().map(|block| {
        let offset = block.align(end);
        end = offset + block.size;
        offset
    });
    scratch.alloc_slice_fill_iter(offsets)
}

pub fn heap_size(blocks: &[Block], offsets: &[u64]) -> u64 {
    blocks.iter().zip(offsets).map(|(block, offset)| offset + block.size).max().unwrap_or(0)
}

/// The offsets of `blocks`, which are sorted by their first step.
pub fn overlapping<'a>(blocks: &[Block], scratch: &'a Bump) -> &'a [u64] {
    let by_end = scratch.alloc_slice_fill_iter(0..blocks.len() as u32);
    sort_by(by_end, |&index| blocks[index as usize].last.into());
    if blocks.iter().all(|block| (block.size, block.alignment) == (blocks[0].size, blocks[0].alignment)) {
        return in_slots(blocks, by_end, scratch);
    }
    let (mut ended, mut alive, mut bound, mut pairs) = (0, 0, 0, 0);
    for (index, block) in blocks.iter().enumerate() {
        while blocks[by_end[ended] as usize].last < block.first {
            alive -= blocks[by_end[ended] as usize].size;
            ended += 1;
        }
        alive += block.size;
        bound = alive.max(bound);
        pairs += (index - ended) as u64;
    }
    if pairs > (PAIRS_PER_BLOCK * blocks.len()) as u64 {
        sweep(blocks, by_end, scratch)
    } else {
        best_of_orders(blocks, bound, scratch)
    }
}

/// Blocks of one shape need no search: each takes a slot that is free, or else a new one, and none could do better.
fn in_slots<'a>(blocks: &[Block], by_end: &[u32], scratch: &'a Bump) -> &'a [u64] {
    let mut offsets = List::<u64>::with_capacity_in(blocks.len(), scratch);
    let mut ending = by_end.iter().map(|&index| index as usize).peekable();
    let mut top = 0;
    for block in blocks {
        let freed = ending.next_if(|&index| blocks[index].last < block.first).map(|ended| offsets[ended]);
        let offset = freed.unwrap_or(block.align(top));
        top = top.max(offset + block.size);
        offsets.push(offset);
    }
    offsets.into_bump_slice()
}

/// Tries best fit in several orders, until one reaches `bound`, the most bytes alive at once.
fn best_of_orders<'a>(blocks: &[Block], bound: u64, scratch: &'a Bump) -> &'a [u64] {
    let priorities: [fn(&Block) -> u64; 4] = [
        |block| block.size,
        |block| block.size * u64::from(block.last - block.first + 1),
        |block| u64::from(block.last - block.first),
        |block| u64::from(block.last),
    ];
    let neighbours = neighbours(blocks, scratch);
    let mut best = (u64::MAX, &[][..]);
    let (mut order, mut taken) = (List::<(u64, u64)>::new_in(scratch), List::new_in(scratch));
    for priority in priorities {
        order.clear();
        order.extend((0..).zip(blocks).map(|(index, block)| (u64::MAX - priority(block), index)));
        order.sort_unstable();
        let offsets = scratch.alloc_slice_fill_copy(blocks.len(), UNPLACED);
        let mut size = 0;
        for &(_, index) in &order {
            taken.clear();
            for &other in neighbours.get(index as u32) {
                let offset = offsets[other as usize];
                if offset != UNPLACED {
                    taken.push((offset, offset + blocks[other as usize].size));
                }
            }
            let block = &blocks[index as usize];
            offsets[index as usize] = tightest_gap(block, &mut taken);
            size = size.max(offsets[index as usize] + block.size);
            if size >= best.0 {
                break;
            }
        }
        if size < best.0 {
            best = (size, offsets);
        }
        // Nothing is worth trying for less than a 256th.
        if best.0 <= bound + bound / 256 {
            break;
        }
    }
    best.1
}

/// For each block, the blocks that are alive with it.
fn neighbours<'a>(blocks: &[Block], scratch: &'a Bump) -> Lists<'a> {
    let mut lists = Lists::with_capacity(blocks.len(), scratch);
    let mut alive = List::<u32>::new_in(scratch);
    for (index, block) in (0..).zip(blocks) {
        alive.retain(|&other| blocks[other as usize].last >= block.first);
        alive.iter().for_each(|&other| lists.push(other));
        let later =
            (index + 1..blocks.len() as u32).take_while(|&other| blocks[other as usize].first <= block.last);
        later.for_each(|other| lists.push(other));
        lists.close();
        alive.push(index);
    }
    lists
}

/// The offset of the smallest gap between `taken` ranges that holds the block, or else the one above them all.
fn tightest_gap(block: &Block, taken: &mut [(u64, u64)]) -> u64 {
    taken.sort_unstable();
    let (mut free, mut best) = (0, (u64::MAX, 0));
    for &(start, end) in &*taken {
        if start >= free + block.size && start >= block.align(free) + block.size {
            best = best.min((start - free, free));
        }
        free = free.max(end);
    }
    block.align(if best.0 == u64::MAX { free } else { best.1 })
}

/// Best fit in the order of the schedule, which stays fast however many blocks are alive at once.
fn sweep<'a>(blocks: &[Block], by_end: &[u32], scratch: &'a Bump) -> &'a [u64] {
    let mut free = FreeList::default();
    let mut offsets = List::<u64>::with_capacity_in(blocks.len(), scratch);
    let mut ending = by_end.iter().map(|&index| index as usize).peekable();
    for block in blocks {
        while let Some(ended) = ending.next_if(|&index| blocks[index].last < block.first) {
            free.release(offsets[ended], offsets[ended] + blocks[ended].size);
        }
        offsets.push(free.take(block));
    }
    offsets.into_bump_slice()
}

#[derive(Default)]
struct FreeList {
    /// The end of each gap, by its start.
    gaps: BTreeMap<u64, u64>,
    /// The size and start of each gap.
    by_size: BTreeSet<(u64, u64)>,
    /// All from here up is free, and in no gap.
    top: u64,
}

impl FreeList {
    fn take(&mut self, block: &Block) -> u64 {
        // A gap may be too small once aligned; past a few of those, go on to one that cannot be.
        let near = self.by_size.range((block.size, 0)..).take(4);
        let roomy = self.by_size.range((block.size + block.alignment - 1, 0)..).take(1);
        let gap =
            near.chain(roomy).copied().find(|&(size, start)| block.align(start) + block.size <= start + size);
        let start = gap.map_or(self.top, |(_, start)| start);
        let offset = block.align(start);
        if let Some((size, _)) = gap {
            self.remove(start, start + size);
            self.insert(offset + block.size, start + size);
        } else {
            self.top = offset + block.size;
        }
        self.insert(start, offset);
        offset
    }

    fn release(&mut self, mut start: u64, mut end: u64) {
        if let Some((&below, _)) = self.gaps.range(..start).next_back().filter(|gap| *gap.1 == start) {
            self.remove(below, start);
            start = below;
        }
        if let Some(&above) = self.gaps.get(&end) {
            self.remove(end, above);
            end = above;
        }
        if end == self.top {
            self.top = start;
        } else {
            self.insert(start, end);
        }
    }

    fn insert(&mut self, start: u64, end: u64) {
        if start < end {
            self.gaps.insert(start, end);
            self.by_size.insert((end - start, start));
        }
    }

    fn remove(&mut self, start: u64, end: u64) {
        self.gaps.remove(&start);
        self.by_size.remove(&(end - start, start));
    }
}
