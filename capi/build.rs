//! Gives the library the name that programs load it by.

fn main() {
    // The number changes only if a program that was linked earlier would break.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcugraft.so.1");
    println!("cargo::rerun-if-changed=build.rs");
}
