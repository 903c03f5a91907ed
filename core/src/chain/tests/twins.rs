//! A twin is planned and drawn as it would have been by itself.

use fastrand::Rng;

use super::*;
use crate::chain::node::NodeId;

/// A few kinds of chain, many times over: on and off screen, at any fraction of a pixel, and inside each other.
fn crowd(tree: &mut Tree, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let usable = |name: &&str| Effect::builtin(name).unwrap().textures().count() == 0;
    let names: Vec<_> = Effect::builtin_names().filter(usable).collect();
    let mut kinds: Vec<Vec<Instance>> = Vec::new();
    for _ in 0..3 {
        kinds.push((0..rng.usize(..3)).map(|_| effect(names[rng.usize(..names.len())], &[])).collect());
    }
    kinds.push(vec![effect("drop_shadow", &[("sigma", &[rng.f32() * 12.0]), ("offset", &[3.5, -2.0])])]);
    kinds.push(vec![effect("blur", &[("sigma", &[rng.f32() * 9.0])]), effect("hue_rotate", &[])]);
    for _ in 0..150 {
        member(tree, &mut rng, &mut kinds, 0);
    }
}

fn member(tree: &mut Tree, rng: &mut Rng, kinds: &mut [Vec<Instance>], depth: u32) {
    let kind = rng.usize(..kinds.len());
    // Now and then a value changes, which may or may not be one that shapes the nodes.
    if let Some(instance) = kinds[kind].last_mut().filter(|_| rng.u32(..6) == 0)
        && let Some(parameter) = rng.choice(instance.effect().parameters()).cloned()
    {
        let [min, max] = parameter.range;
        let values: Vec<_> = parameter.default.iter().map(|_| (rng.u8(..4) as f32).clamp(min, max)).collect();
        instance.set(&parameter.name, &values).unwrap();
    }
    let instances = kinds[kind].clone();
    let [x, y] = [1400.0, 840.0].map(|side: f32| (rng.f32() * side * 2.0).round() / 2.0 - 80.0);
    let (scale, [x, y]) =
        ([1.0, 1.0, 1.0, -2.0][rng.usize(..4)], if depth == 0 { [x, y] } else { [4.0, 9.0] });
    let desc = ChainDesc {
        effects: &instances.iter().collect::<Vec<_>>(),
        bounds: Some(Rect::new(0.0, 0.0, 40.0, 30.0)),
        transform: Some([scale, 0.0, 0.0, 1.0, x, y]),
        blend: if rng.u32(..8) == 0 { Blend::Multiply } else { Blend::Normal },
        edge: (rng.u32(..12) == 0).then_some(Edge::Clamp),
        ..ChainDesc::default()
    };
    chain(tree, &desc, f32::from(rng.u8(..8)) / 7.0, |tree| {
        if depth < 2 && rng.u32(..4) == 0 {
            member(tree, rng, kinds, depth + 1);
        }
    });
}

/// All that lowering and demand gave each chain that is seen, with nodes counted from the chain's first.
fn plans(tree: &Tree) -> Vec<String> {
    let plan = |id: ChainId| {
        let chain = tree.chain(id);
        let own = |node: NodeId| node - chain.nodes.start;
        let nodes = chain.nodes.clone().map(|index| tree.node(index)).filter(|node| !node.need.is_empty());
        let nodes = nodes.map(|node| {
            let reads = tree.reads_of(node).iter().map(|read| (own(read.node), read.radius, read.boundary));
            let stage = node.shade().map(|shade| {
                let effect = &tree.uses[shade.effect as usize].effect;
                let count = effect.parameters().iter().map(|parameter| parameter.default.len()).sum();
                (effect.name(), shade.stage, &tree.values_of(shade.effect)[..count])
            });
            let reads: Vec<_> = reads.collect();
            format!("{:?}", (node.extent, node.need, node.level, own(node.group), node.unfused, reads, stage))
        });
        format!("{id} {:?} {} {:?}", chain.region, chain.own_bytes, nodes.collect::<Vec<_>>())
    };
    (1..tree.chains.len() as ChainId).filter(|&id| tree.is_visible(id)).map(plan).collect()
}

#[test]
fn twins_have_the_nodes_and_demand_that_they_would_have_had() {
    let (mut reusing, mut afresh, mut copies) = (Planner::new(), Planner::new(), 0);
    afresh.planning.optimizations -= Optimizations::TWINS;
    for seed in 0..12 {
        let [reused, fresh] =
            [&mut reusing, &mut afresh].map(|planner| plans(&planner.frame(|tree| crowd(tree, seed)).tree));
        assert_eq!(reused.len(), fresh.len(), "seed {seed}");
        reused.iter().zip(&fresh).for_each(|(reused, fresh)| assert_eq!(reused, fresh, "seed {seed}"));
        copies += (0..).zip(&reusing.tree.nodes).filter(|(id, node)| node.original != *id).count();
    }
    assert!(copies > 1000, "only {copies} nodes were copies");
}

#[test]
fn a_print_gives_the_quad_that_would_have_been_worked_out() {
    let (mut printing, mut afresh) = (Planner::new(), Planner::new());
    for seed in 0..12 {
        let printed = &printing.frame(|tree| crowd(tree, seed)).output;
        let without_prints = |tree: &mut Tree| {
            tree.prints.room = 0;
            crowd(tree, seed);
        };
        let fresh = &afresh.frame(without_prints).output;
        assert_eq!(printed.graph, fresh.graph);
        let (printed, fresh) = (&printed.draws, &fresh.draws);
        assert_eq!(
            (&printed.items, &printed.quads, &printed.textures),
            (&fresh.items, &fresh.quads, &fresh.textures)
        );
        let pipelines = |draws: &crate::draw::Draws| -> Vec<_> {
            draws
                .pipelines
                .iter()
                .map(|pipeline| (pipeline.program.fragment.clone(), pipeline.state))
                .collect()
        };
        assert_eq!(pipelines(printed), pipelines(fresh));
        assert_eq!(printed.uniforms.len(), fresh.uniforms.len());
        for (at, (printed, fresh)) in printed.uniforms.iter().zip(&fresh.uniforms).enumerate() {
            let close = (printed - fresh).abs() <= 3e-7 * fresh.abs().max(1.0);
            assert!(close, "seed {seed}: float {at} is {printed}, not {fresh}");
        }
    }
}
