//! Expands the opcode table, and gives the disk cache a version that follows the sources.

#[path = "build/opcodes.rs"]
mod opcodes;
#[path = "build/version.rs"]
mod version;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let out = PathBuf::from(variable("OUT_DIR"));
    fs::write(out.join("opcodes.rs"), opcodes::expand(&fs::read_to_string("src/decode/opcodes.txt")?))?;

    for source in version::SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    // Keys are made with `Hash`, whose bytes may differ between compilers and platforms.
    let toolchain = (Command::new(variable("RUSTC")).arg("--version").output()?.stdout, variable("TARGET"));
    fs::write(out.join("version.txt"), format!("{:016x}", version::of(Path::new("."), &toolchain)?))
}
