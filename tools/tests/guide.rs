//! The guide's code is the samples', which are compiled and run.

use std::fs::read_to_string;
use std::path::Path;

#[test]
fn each_listing_of_the_guide_is_in_a_sample() {
    let read =
        |path: &str| read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap();
    let unindented = |text: &str| text.lines().map(|line| line.trim().to_owned() + "\n").collect::<String>();
    let guide = read("docs/guide.md");
    for (fence, sample) in [("```c\n", "samples/c/fade.c"), ("```cpp\n", "samples/imgui/main.cpp")] {
        let code = unindented(&read(sample));
        assert!(guide.contains(fence), "the guide shows nothing of {sample}");
        for listing in guide.split(fence).skip(1).filter_map(|rest| rest.split("```").next()) {
            assert!(
                code.contains(&unindented(listing)),
                "{sample} lacks this listing of the guide:\n{listing}"
            );
        }
    }
}
