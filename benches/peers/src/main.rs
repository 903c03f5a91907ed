//! The peers' contenders. `ppgraph-peers --serve TASK KIND SUBJECT` reads the 64x64 test card from standard input.

mod graph;
mod placebo;

use std::io::Read;

use anyhow::{Result, bail};
use ppgraph_harness::serve;

const CARD_SIDE: u32 = 64;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, _, task, kind, subject] = &arguments[..] else { bail!("`make bench` runs this program") };
    let mut card = [0; (CARD_SIDE * CARD_SIDE * 4) as usize];
    std::io::stdin().read_exact(&mut card)?;
    match kind.as_str() {
        "vk-graph" => serve(task, &mut graph::Passes::new(subject.parse()?, &card)?),
        "libplacebo" => serve(task, &mut placebo::Placebo::new(subject, &card)?),
        _ => bail!("there is no peer `{kind}`"),
    }
}
