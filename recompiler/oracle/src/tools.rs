//! The programs that the oracle calls.

use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail};

use crate::runner::{bytes_of, words_of};

/// The validator, from spirv-tools.
pub const SPIRV_VAL: &str = "spirv-val";
/// The GLSL compiler, from glslang-tools.
pub const GLSLANG: &str = "glslangValidator";

/// Whether a program is on the path.
pub fn is_installed(program: &str) -> bool {
    std::env::var_os("PATH")
        .is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join(program).is_file()))
}

/// Feeds `input` to a program that reads all of it before it writes much, and returns its output.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("{name} does not start; is it installed?"))?;
    let written = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let said = [output.stdout, output.stderr].concat();
        bail!("{name} failed ({}): {}", output.status, String::from_utf8_lossy(&said).trim());
    }
    written.transpose()?;
    Ok(output.stdout)
}

/// Checks a recompiled module with `spirv-val`.
pub fn validate(words: &[u32]) -> Result<()> {
    let mut command = Command::new(SPIRV_VAL);
    output(command.args(["--target-env", "vulkan1.2", "-"]), &bytes_of(words))
        .context("the recompiled module is invalid")?;
    Ok(())
}

/// Compiles a GLSL file, whose extension names its stage.
pub fn compile_glsl(path: &Path) -> Result<Vec<u32>> {
    let folder = tempfile::tempdir()?;
    let module = folder.path().join("module.spv");
    let mut command = Command::new(GLSLANG);
    output(command.args(["-V", "--target-env", "vulkan1.2", "-o"]).arg(&module).arg(std::path::absolute(path)?), &[])?;
    Ok(words_of(&std::fs::read(module)?))
}

/// Lays an object file out as the hardware would see it: the code, its tables, and last a kernel's descriptor.
pub(crate) fn link(object: &[u8]) -> Result<Vec<u32>> {
    const SCRIPT: &str = "SECTIONS { .text : { *(.text*) } .tables : { *(.rodata.*) *(.rodata) . = ALIGN(4); } /DISCARD/ : { *(.note*) *(.eh_frame) } }";
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("script"), SCRIPT)?;
    std::fs::write(folder.path().join("object"), object)?;
    let arguments = ["-T", "script", "--oformat=binary", "--entry=0", "object", "-o", "-"];
    Ok(words_of(&output(Command::new("ld.lld-19").current_dir(&folder).args(arguments), &[])?))
}
