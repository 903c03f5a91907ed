//! Cuts a failing scene down to what makes it fail.

use serde_json::Value;

/// What `fault` says of `scene`, if anything. It is then said of the smallest failing part that can be
/// found, and followed by that part's JSON.
pub fn smallest_fault(mut scene: Value, mut fault: impl FnMut(&Value) -> Option<String>) -> Option<String> {
    let mut message = fault(&scene)?;
    // A change that did not help is not tried again, so that the search takes few renders.
    let mut next = 0;
    while let Some(smaller) = simplifications(&scene).into_iter().nth(next) {
        match fault(&smaller) {
            Some(said) => (scene, message) = (smaller, said),
            None => next += 1,
        }
    }
    Some(format!("{message}\n    {scene}"))
}

/// Copies of a scene or a node, each with one thing less: outer things first.
fn simplifications(node: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    let mut change = |edit: &dyn Fn(&mut Value)| {
        let mut copy = node.clone();
        edit(&mut copy);
        all.push(copy);
    };
    for list in ["nodes", "effects", "backdrop"] {
        for index in 0..node[list].as_array().map_or(0, Vec::len) {
            change(&|copy| drop(copy[list].as_array_mut().map(|items| items.remove(index))));
        }
    }
    // The reference knows an edge only within the bounds that the clip keeps.
    let limits = if node["edge"].is_null() { &["clip", "bounds"][..] } else { &[] };
    for key in ["transform", "mask", "clip_radius", "blend", "edge", "opacity", "image"].iter().chain(limits)
    {
        if !node[key].is_null() && (*key != "image" || node[key] != "assets/orb.png") {
            change(&|copy| drop(copy.as_object_mut().map(|keys| keys.remove(*key))));
        }
    }
    for side in ["/mask", "/effects/0/textures/u_other", "/backdrop/0/textures/u_other"] {
        for simpler in
            node.pointer(side).filter(|side| side["nodes"].is_array()).into_iter().flat_map(simplifications)
        {
            change(&|copy| copy.pointer_mut(side).into_iter().for_each(|old| *old = simpler.clone()));
        }
    }
    for (index, child) in node["nodes"].as_array().into_iter().flatten().enumerate() {
        for simpler in simplifications(child) {
            change(&|copy| copy["nodes"][index] = simpler.clone());
        }
    }
    all
}
