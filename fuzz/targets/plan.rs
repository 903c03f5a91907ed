//! A plan's dump is refused, or can be shown in each format, and its chart is well-formed XML.

#![no_main]

use ppgraph_cli::plan::{Dot, Dump, Svg, Text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some(dump)) = Dump::parse(bytes) {
        assert!(!Text(&dump).to_string().is_empty() && !Dot(&dump).to_string().is_empty());
        roxmltree::Document::parse(&Svg(&dump).to_string()).unwrap();
    }
});
