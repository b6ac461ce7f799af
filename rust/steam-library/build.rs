//! Has the library look for Valve's beside itself. On macOS Valve's asks for that, and on Windows the addon does.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-rpath,$ORIGIN");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
