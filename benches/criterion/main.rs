//! `cargo bench -p ppgraph-benches -- FILTER`: times for compiling graphs, recording chains, and whole frames.

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use ppgraph::{Access, Context, Format, GraphDesc, Load, PassDesc, PassKind, Stages};
use ppgraph_benches::with_contender;
use ppgraph_player::bench::Workload;
use ppgraph_player::{Backend, HostOptions};

const COUNTS: [u64; 4] = [10, 100, 1000, 10_000];

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    compiling(&mut criterion);
    let recorded = [
        ("passes", "record-graph", ""),
        ("chains", "record", "sprites-"),
        ("inline chains", "record-inline", "sprites-"),
    ];
    for (what, kind, prefix) in recorded {
        let mut group = criterion.benchmark_group(format!("record {what}"));
        for count in COUNTS {
            frames(group.throughput(Throughput::Elements(count)), kind, &format!("{prefix}{count}"));
        }
    }
    for (name, kind) in [("frame", "play"), ("OpenGL frame", "play-gl")] {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        Workload::NAMES.iter().for_each(|workload| frames(&mut group, kind, workload));
    }
    criterion.final_summary();
}

/// Times the steady frames of a contender. It is made for each sample, so those that are filtered out cost nothing.
fn frames(group: &mut BenchmarkGroup<'_, WallTime>, kind: &str, subject: &str) {
    group.bench_function(subject, |bencher| {
        let timed = with_contender(kind, subject, &HostOptions::default(), |contender| {
            ppgraph_harness::warm_up(contender)?;
            bencher.iter(|| contender.frame().unwrap());
            Ok(())
        });
        timed.unwrap();
    });
}

fn compiling(criterion: &mut Criterion) {
    let mut host = Backend::Vulkan.open(&HostOptions::default()).unwrap();
    let (mut group, mut serial) = (criterion.benchmark_group("compile"), 0);
    for passes in COUNTS {
        group.throughput(Throughput::Elements(passes)).bench_function(passes.to_string(), |bencher| {
            bencher.iter(|| {
                serial += 1;
                compile(host.context(), passes as usize, serial).unwrap();
            });
        });
    }
}

/// Declares and compiles a graph whose images have mixed sizes and lifetimes. A new `serial` makes it a new one.
fn compile(context: &mut Context, passes: usize, serial: u64) -> ppgraph::Result<()> {
    let mut graph = context.begin_graph(&GraphDesc::new([1920, 1080]))?;
    graph.add_buffer("unused", serial)?;
    let (mut readable, mut uses) = (Vec::with_capacity(passes), Vec::new());
    for pass in 0..passes {
        let format = [Format::Rgba8Unorm, Format::Rgba16Float][pass % 2];
        let output = graph.add_image("image", graph.relative([1.0, 0.5, 0.25][pass % 3], format))?;
        uses.clear();
        uses.push(output.used(Access::Color(Load::Discard)));
        let inputs = [1, 2 + pass * 5 % 7].into_iter().filter_map(|back| pass.checked_sub(back));
        uses.extend(inputs.map(|input| readable[input]));
        graph.add_pass(&PassDesc {
            keep: pass + 1 == passes,
            ..PassDesc::new("pass", PassKind::Graphics, 0, &uses)
        })?;
        readable.push(output.used(Access::Sampled(Stages::FRAGMENT_SHADER)));
    }
    graph.compile().map(drop)
}
