//! Each mistake in a graph gets an error that names the pass and the resource.

use super::*;
use crate::error::ErrorKind;

fn assert_refused(sketch: &Sketch, kind: ErrorKind, words: &[&str]) {
    let error = compile(&sketch.graph, sketch, ALL, &mut Device::Software).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

/// A pass draws to a good image as `first`, and uses a written one of shape `desc` as `access`.
fn assert_clash(first: Access, desc: ImageDesc, access: Access, fault: &str) {
    let mut sketch = Sketch::default();
    let samples = if matches!(access, Access::Resolve(_)) { 4 } else { 1 };
    let (good, bad) = (sketch.image("good", ImageDesc { samples, ..RGBA }), sketch.image("bad", desc));
    sketch.add_pass("fill", PassKind::Transfer, &[(bad, Access::TransferWrite)]);
    sketch.draw("culprit", &[(good, first), (bad, access)]);
    assert_refused(&sketch, ErrorKind::Graph, &["`culprit`", "`bad`", fault]);
}

#[test]
fn reading_what_nobody_wrote() {
    for (import, access) in [(false, SAMPLED), (false, KEEP), (true, KEEP), (true, Access::Input)] {
        let mut sketch = Sketch::default();
        let empty =
            if import { sketch.import("empty", State::UNDEFINED, None) } else { sketch.image("empty", RGBA) };
        let target = sketch.swapchain();
        sketch.draw("reader", &[(target, CLEAR), (empty, access)]);
        sketch.draw("too late", &[(empty, CLEAR)]);
        assert_refused(&sketch, ErrorKind::Graph, &["`reader`", "`empty`", "nothing has written it"]);
    }
}

#[test]
fn reading_a_level_that_nobody_wrote() {
    let mut sketch = Sketch::default();
    let (pyramid, target) = (sketch.image("pyramid", ImageDesc { mips: 2, ..RGBA }), sketch.swapchain());
    sketch.draw("top", &[]);
    sketch.graph.add_use(pyramid, Subresources::FIRST, CLEAR);
    sketch.draw("reader", &[(target, CLEAR), (pyramid, SAMPLED)]);
    assert_refused(&sketch, ErrorKind::Graph, &["`reader`", "`pyramid`", "mip level 1 of layer 0"]);
}

#[test]
fn feedback_loops() {
    for read in [SAMPLED, Access::Input] {
        let mut sketch = Sketch::default();
        let image = sketch.import("mirror", State::SAMPLED, None);
        sketch.draw("loop", &[(image, read), (image, KEEP)]);
        assert_refused(&sketch, ErrorKind::Graph, &["`loop`", "`mirror`", "feedback loop"]);
    }
}

#[test]
fn attachments_that_do_not_match() {
    assert_clash(CLEAR, ImageDesc { width: 32, ..RGBA }, CLEAR, "size mismatch");
    assert_clash(CLEAR, ImageDesc { height: 32, ..RGBA }, Access::Input, "size mismatch");
    assert_clash(CLEAR, ImageDesc { samples: 4, ..RGBA }, CLEAR, "sample count mismatch");
    assert_clash(CLEAR, ImageDesc { samples: 4, ..RGBA }, Access::Resolve(0), "sample count mismatch");
    assert_clash(
        CLEAR,
        ImageDesc { format: Format::Rgba16Float, ..RGBA },
        Access::Resolve(0),
        "format mismatch",
    );
    assert_clash(CLEAR, RGBA, Access::Resolve(1), "no colour attachment 1");
    assert_clash(CLEAR, ImageDesc { layers: 2, ..RGBA }, CLEAR, "it has 2 layers");
    assert_clash(CLEAR, ImageDesc { mips: 2, ..RGBA }, CLEAR, "one mip level");
}

#[test]
fn accesses_that_do_not_suit() {
    assert_clash(CLEAR, RGBA, Access::Depth(Load::Clear), "Rgba8Unorm");
    assert_clash(CLEAR, ImageDesc { format: Format::Depth16, ..RGBA }, CLEAR, "Depth16");
    assert_clash(CLEAR, RGBA, Access::Vertex, "cannot be used as Vertex");
    assert_clash(CLEAR, RGBA, Access::TransferRead, "kind Graphics");
    assert_clash(CLEAR, RGBA, Access::Sampled(Stages::COMPUTE_SHADER), "kind Graphics");
}

#[test]
fn ranges_out_of_bounds() {
    let first = Subresources::FIRST;
    for range in [
        Subresources { mip: 255, mips: 255, ..first },
        Subresources { layer: 1, ..first },
        Subresources { mips: 0, ..first },
    ] {
        let mut sketch = Sketch::default();
        let image = sketch.image("small", RGBA);
        sketch.add_pass("copy", PassKind::Transfer, &[]);
        sketch.graph.add_use(image, range, Access::TransferWrite);
        assert_refused(&sketch, ErrorKind::Graph, &["`copy`", "`small`", "out of range"]);
    }
}

#[test]
fn impossible_images() {
    for (desc, kind, fault) in [
        (ImageDesc { width: 0, ..RGBA }, ErrorKind::Graph, "empty"),
        (ImageDesc { mips: 8, ..RGBA }, ErrorKind::Graph, "allows 7"),
        (ImageDesc { samples: 3, ..RGBA }, ErrorKind::Graph, "3 samples"),
        (ImageDesc { width: 70_000, ..RGBA }, ErrorKind::Limit, "70000x64, and the limit is 65536"),
        (ImageDesc { layers: 3000, ..RGBA }, ErrorKind::Limit, "3000 layers, and the limit is 2048"),
    ] {
        let mut sketch = Sketch::default();
        sketch.image("odd", desc);
        assert_refused(&sketch, kind, &["`odd`", fault]);
    }
}

#[test]
fn too_few_and_too_many_attachments() {
    for (count, kind, fault) in [(0, ErrorKind::Graph, "no attachment"), (9, ErrorKind::Limit, "limit is 8")]
    {
        let mut sketch = Sketch::default();
        let uses: Vec<_> = (0..count).map(|_| (sketch.image("color", RGBA), CLEAR)).collect();
        sketch.draw("wide", &uses);
        assert_refused(&sketch, kind, &["`wide`", fault]);
    }
}

#[test]
fn nothing_can_follow_the_external_pass() {
    let mut sketch = Sketch::default();
    let image = sketch.import("picture", State::SAMPLED, Some(State::COLOR));
    sketch.add_pass("root", PassKind::External, &[(image, SAMPLED)]);
    assert_refused(&sketch, ErrorKind::Graph, &["`root`", "`picture`", "cannot be left"]);
    sketch.draw("late", &[(image, CLEAR)]);
    assert_refused(&sketch, ErrorKind::Graph, &["`root`", "not the last"]);
}
