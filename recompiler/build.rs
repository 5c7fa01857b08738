//! Expands the opcode table.

#[path = "build/opcodes.rs"]
mod opcodes;

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let table = "src/decode/opcodes.txt";
    println!("cargo::rerun-if-changed={table}");
    fs::write(out.join("opcodes.rs"), opcodes::expand(&fs::read_to_string(table)?))
}
