//! Links what Opus needs beyond the C library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    // Opus is built with stack protection, whose checks MinGW keeps in a library of their own. That one is named by its
    // file so that players need no DLL for it, and it takes its random canary from `advapi32`.
    if target("OS") == "windows" && target("ENV") == "gnu" {
        println!("cargo::rustc-link-lib=dylib:+verbatim=libssp.a");
        println!("cargo::rustc-link-lib=advapi32");
    }
}
