//! Reads a callgrind profile, and splits its instructions between the library, the host and the driver.

use std::collections::HashMap;

/// The crates of the scene player and the benchmarks. All other code in the program is the library's.
const HOST_CRATES: [&str; 6] =
    ["ppgraph_player", "ppgraph_host", "ppgraph_benches", "ppgraph_harness", "targets", "kurbo"];

const ALLOCATOR: [&str; 4] = ["malloc", "calloc", "realloc", "free"];

/// Instructions of the recording thread, but for the driver's calls of the C library's allocator. With the same
/// commands those cost hundreds more or fewer a pass, by how the heap happens to lie.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub total: f64,
    pub library: f64,
    pub host: f64,
    /// The library's, the dearest first.
    pub functions: Vec<(String, f64)>,
}

impl Profile {
    /// `text` has its names and positions uncompressed. Every count is divided by `units`.
    ///
    /// `libppgraph.so` counts as part of `program`. What their functions have the C library do, such as copying or
    /// allocating, counts as their own.
    pub fn parse(text: &str, program: &str, units: f64) -> Self {
        let (mut object, mut function, mut callee_object, mut callee, mut in_call) = ("", "", "", "", false);
        let (mut profile, mut costs) = (Self::default(), HashMap::<&str, f64>::new());
        for line in text.lines() {
            match line.split_once('=') {
                Some(("ob", name)) => object = name,
                Some(("fn", name)) => function = name,
                Some(("cob", name)) => callee_object = name,
                Some(("cfn", name)) => callee = name,
                Some(("calls", _)) => in_call = true,
                _ if line.starts_with(|first: char| first.is_ascii_digit()) => {
                    let cost =
                        line.split(' ').nth(1).and_then(|cost| cost.parse().ok()).unwrap_or(0.0) / units;
                    let is_c_library =
                        ["/libc.so", "/libm.so"].iter().any(|name| callee_object.contains(name));
                    let is_own = object == program || object.contains("/libppgraph.so");
                    if !in_call {
                        profile.total += cost;
                    } else if !is_own && is_c_library && ALLOCATOR.contains(&callee) {
                        profile.total -= cost;
                    }
                    if is_own && (!in_call || is_c_library) {
                        *costs.entry(function).or_default() += cost;
                    }
                    (callee_object, in_call) = ("", false);
                }
                _ => {}
            }
        }
        for (function, cost) in costs {
            let of_crate = function.trim_start_matches('<').split("::").next().unwrap_or_default();
            if HOST_CRATES.contains(&of_crate) {
                profile.host += cost;
            } else {
                profile.library += cost;
                profile.functions.push((function.to_owned(), cost));
            }
        }
        profile.functions.sort_by(|a, b| b.1.total_cmp(&a.1));
        profile
    }

    /// The library's with the host's, since the optimiser moves some of the library's code into its caller.
    pub fn outside_driver(&self) -> f64 {
        self.library + self.host
    }

    /// All that is in other objects than the program.
    pub fn driver(&self) -> f64 {
        self.total - self.outside_driver()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_charged_to_whoever_asked_for_it() {
        let text = "events: Ir\nsummary: 1000\n\
            ob=/app\nfn=<ppgraph_player::Player as Play>::play\n0 20\n\
            cfn=ppgraph::record\ncalls=1 0\n0 980\n\
            fn=ppgraph::record\n0 100\n\
            cob=/lib/libc.so.6\ncfn=memcpy\ncalls=2 0\n0 60\n\
            cob=/lib/driver.so\ncfn=draw\ncalls=1 0\n0 800\n\
            cfn=core::sort\ncalls=1 0\n0 20\n\
            fn=core::sort\n0 20\n\
            ob=/lib/driver.so\nfn=draw\n0 500\n\
            cob=/lib/libc.so.6\ncfn=memcpy\ncalls=9 0\n0 300\n\
            cob=/lib/libc.so.6\ncfn=malloc\ncalls=1 0\n0 70\n\
            ob=/lib/libc.so.6\nfn=memcpy\n0 360\nfn=malloc\n0 70\n";
        let profile = Profile::parse(text, "/app", 2.0);
        assert_eq!(
            [profile.total, profile.library, profile.host, profile.driver()],
            [500.0, 90.0, 10.0, 400.0]
        );
        assert_eq!(
            profile.functions,
            [("ppgraph::record".to_owned(), 80.0), ("core::sort".to_owned(), 10.0)]
        );
    }
}
