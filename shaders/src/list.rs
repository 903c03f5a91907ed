//! Written by `cargo run -p ppgraph-tools -- shaders`.

#[rustfmt::skip]
pub(crate) static SHADERS: &[(&str, &[u8])] = &[
];
