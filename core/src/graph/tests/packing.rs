//! How near placement comes to the lower bound, over frames like those of real engines.

use std::collections::HashMap;

use fastrand::Rng;

use super::*;

struct Frame {
    rng: Rng,
    sketch: Sketch,
    size: [u32; 2],
}

impl Frame {
    /// A pass that samples `inputs` into a new image, at the frame's size halved `level` times.
    fn filter(&mut self, inputs: &[ResourceId], level: u32, format: Format) -> ResourceId {
        self.render(inputs, ImageDesc::new(self.size[0] >> level, self.size[1] >> level, format))
    }

    fn render(&mut self, inputs: &[ResourceId], desc: ImageDesc) -> ResourceId {
        let output = self.sketch.image("image", desc);
        let mut uses: Vec<_> = inputs.iter().map(|&input| (input, SAMPLED)).collect();
        uses.push((output, if desc.format.is_color() { CLEAR } else { Access::Depth(Load::Clear) }));
        self.sketch.draw("pass", &uses);
        output
    }

    fn blur(&mut self, input: ResourceId, level: u32, format: Format) -> ResourceId {
        let across = self.filter(&[input], level, format);
        self.filter(&[across], level, format)
    }

    /// Shadows, a G-buffer, ambient occlusion and lighting. Returns colour and depth.
    fn scene(&mut self) -> (ResourceId, ResourceId) {
        let [width, height] = self.size;
        let mut inputs = Vec::new();
        for _ in 0..self.rng.u32(..5) {
            let side = 512 << self.rng.u32(..3);
            inputs.push(self.render(&[], ImageDesc::new(side, side, Format::Depth16)));
        }
        let depth = self.sketch.image("depth", ImageDesc::new(width, height, Format::Depth32Float));
        let mut uses = vec![(depth, Access::Depth(Load::Clear))];
        for &format in &[Format::Rgba8Unorm, Format::Rgb10A2Unorm, Format::Rgba16Float, Format::Rg16Float]
            [..self.rng.usize(..5)]
        {
            uses.push((self.sketch.image("g-buffer", ImageDesc::new(width, height, format)), CLEAR));
        }
        self.sketch.draw("geometry", &uses);
        inputs.extend(uses.iter().map(|used| used.0));
        if self.rng.bool() {
            let level = self.rng.u32(..2);
            let occlusion = self.filter(&[depth], level, Format::R8Unorm);
            inputs.push(self.blur(occlusion, level, Format::R8Unorm));
        }
        (self.filter(&inputs, 0, Format::Rgba16Float), depth)
    }

    fn effect(&mut self, color: ResourceId, depth: ResourceId, format: Format) -> ResourceId {
        let side = match self.rng.u32(..4) {
            // Bloom.
            0 => {
                let mut pyramid = vec![color];
                for level in 1..self.rng.u32(4..8) {
                    pyramid.push(self.filter(&[pyramid[level as usize - 1]], level, Format::Rg11B10Float));
                }
                let mut sum = pyramid.pop().unwrap();
                while let [_, .., below] = pyramid[..] {
                    pyramid.pop();
                    sum = self.filter(&[sum, below], pyramid.len() as u32, Format::Rg11B10Float);
                }
                sum
            }
            // Depth of field, or reflections.
            1 => {
                let level = self.rng.u32(1..3);
                let small = self.filter(&[color, depth], level, format);
                self.blur(small, level, format)
            }
            // Edges for antialiasing.
            2 => self.filter(&[color], 0, Format::R8Unorm),
            _ => color,
        };
        self.filter(&[color, side], 0, format)
    }

    /// A panel of the interface, with panels inside it and effects over it.
    fn panel(&mut self, size: [u32; 2], depth: u32) -> ResourceId {
        let [width, height] = size.map(|side| self.rng.u32(side / 4..=side).max(8));
        let children: Vec<_> =
            (0..self.rng.u32(..=depth)).map(|_| self.panel([width, height], depth - 1)).collect();
        let mut layer = self.render(&children, ImageDesc::new(width, height, Format::Rgba8Unorm));
        for _ in 0..self.rng.u32(..3) {
            let reach = self.rng.u32(..32);
            layer = self.render(&[layer], ImageDesc::new(width + reach, height + reach, Format::Rgba8Unorm));
        }
        layer
    }
}

fn realistic_graph(seed: u64) -> Sketch {
    let mut rng = Rng::with_seed(seed);
    let size = [[1280, 720], [1920, 1080], [2400, 1080], [3840, 2160]][rng.usize(..4)];
    let mut frame = Frame { rng, sketch: Sketch::default(), size };
    let mut layers = Vec::new();
    let has_scene = frame.rng.u32(..4) > 0;
    if has_scene {
        let (mut color, depth) = frame.scene();
        for format in [Format::Rgba16Float, Format::Rgba8Unorm] {
            for _ in 0..frame.rng.u32(1..4) {
                color = frame.effect(color, depth, format);
            }
        }
        layers.push(color);
    }
    for _ in 0..frame.rng.u32(if has_scene { 0..4 } else { 2..7 }) {
        layers.push(frame.panel(size, 2));
    }
    let mut uses: Vec<_> = layers.into_iter().map(|layer| (layer, SAMPLED)).collect();
    uses.push((frame.sketch.swapchain(), CLEAR));
    frame.sketch.draw("present", &uses);
    frame.sketch
}

/// The bytes that the plan's schedule takes if an image is reused only as one of the same description.
fn same_size_reuse(plan: &Plan) -> u64 {
    let mut placed: Vec<_> =
        plan.resources.iter().filter_map(|resource| Some((resource.desc, resource.placement?))).collect();
    placed.sort_by_key(|(_, placement)| placement.first_step);
    let mut pools: HashMap<ResourceDesc, Vec<u32>> = HashMap::new();
    let mut bytes = 0;
    for (desc, placement) in placed {
        let pool = pools.entry(desc).or_default();
        if let Some(busy_until) = pool.iter_mut().find(|busy_until| **busy_until < placement.first_step) {
            *busy_until = placement.last_step;
        } else {
            pool.push(placement.last_step);
            bytes += placement.size;
        }
    }
    bytes
}

/// One memory type, with 64 KiB pages.
struct Paged;

impl Memory for Paged {
    fn requirements(
        &mut self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements> {
        Ok(Requirements { class: 0, ..Device::Desktop.requirements(desc, usage, options)? })
    }
}

#[test]
fn heaps_are_near_the_lower_bound() {
    let mut excess: [Vec<f64>; 3] = Default::default();
    for seed in 0..1000 {
        let sketch = realistic_graph(seed);
        let plan = compile(&sketch.graph, &sketch, ALL, &mut Paged).unwrap();
        if seed % 10 == 0 {
            verify(&sketch.graph, &sketch, &plan).unwrap();
        }
        for (list, bytes) in
            excess.iter_mut().zip([plan.transient_bytes(), same_size_reuse(&plan), plan.unaliased_bytes])
        {
            list.push((bytes as f64 / plan.peak_live_bytes as f64 - 1.0) * 100.0);
        }
    }
    let [ours, same_size, none] = excess.map(|mut list| {
        list.sort_by(f64::total_cmp);
        (list.iter().sum::<f64>() / 1000.0, list[989], list[999])
    });
    for (name, (mean, p99, worst)) in
        [("overlapping", ours), ("same-size reuse", same_size), ("no reuse", none)]
    {
        println!(
            "{name:>15}: over the lower bound by {mean:.1}% on average, {p99:.1}% at p99, {worst:.1}% at worst"
        );
    }
    assert!(ours.0 <= 3.0 && ours.1 <= 20.0, "{ours:?}");
    assert!(ours.0 < same_size.0 && same_size.0 < none.0);
}
