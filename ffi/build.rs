//! Names the shared library after its ABI.

/// `PP_ABI_VERSION`; the tests hold the two together.
const ABI: u32 = 1;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    let argument = match (&*target("VENDOR"), &*target("OS"), &*target("FAMILY")) {
        ("apple", ..) => format!("-install_name,@rpath/libppgraph.{ABI}.dylib"),
        // An APK can hold only libraries whose names end in `.so`, and a phone with 16 KB pages loads none that is
        // aligned for less.
        (_, "android", _) => "-soname,libppgraph.so,-z,max-page-size=16384".into(),
        (_, _, "unix") => format!("-soname,libppgraph.so.{ABI}"),
        _ => return,
    };
    println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
}
