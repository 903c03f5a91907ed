//! libplacebo's descriptions are C structs that change with each release, so its contender is in C.

fn main() {
    println!("cargo::rerun-if-changed=src/placebo.c");
    cc::Build::new().file("src/placebo.c").std("c11").warnings_into_errors(true).compile("contender");
    println!("cargo::rustc-link-lib=placebo");
}
