//! Prints the random scene of a seed, to look into a failure with `ppgraph render`.

use ppgraph_tests::random::{Variety, scene};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let seed =
        arguments.last().and_then(|seed| seed.parse().ok()).expect("usage: random_scene [upright] SEED");
    println!(
        "{}",
        scene(seed, if arguments[0] == "upright" { Variety::Upright } else { Variety::Everything })
    );
}
