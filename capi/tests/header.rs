//! The header is checked in, so that a C programmer can read it and no build needs cbindgen.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_what_cbindgen_generates() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let Ok(config) = cbindgen::Config::from_file(root.join("cbindgen.toml")) else {
        panic!("cbindgen.toml is missing or wrong");
    };
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let header = root.join("include/cugraft.h");
    if env::var_os("CUGRAFT_BLESS").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "run `CUGRAFT_BLESS=1 scripts/test cbindgen`");
}
