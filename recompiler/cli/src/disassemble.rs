//! Prints machine code as assembly.

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use rdna_recompiler::decode;

use crate::files;

pub fn run(path: &Path, wave: Option<u32>, with_offsets: bool, out: &mut impl Write) -> Result<()> {
    let named = || path.display().to_string();
    if files::is_json(path) {
        let shader = files::read_request(path).with_context(named)?.shader;
        return list(&shader.code, wave.unwrap_or(shader.entry.wave.lanes()), with_offsets, out).with_context(named);
    }
    let bytes = files::read(path).with_context(named)?;
    ensure!(!bytes.is_empty(), "{} is empty", path.display());
    ensure!(
        !bytes.starts_with(b"\x7fELF"),
        "{} is an ELF file: take its code out with `llvm-objcopy -O binary -j .text`",
        path.display()
    );
    let (words, rest) = bytes.as_chunks();
    let code: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    list(&code, wave.unwrap_or(64), with_offsets, out).with_context(named)?;
    ensure!(rest.is_empty(), "{}: the code is cut off inside the word at offset {:#x}", path.display(), code.len() * 4);
    Ok(())
}

/// Lists all of `code`, with words that are no instruction as data, and then reports the first of those.
fn list(code: &[u32], lanes: u32, with_offsets: bool, out: &mut impl Write) -> Result<()> {
    let (mut first_error, mut errors) = (None, 0);
    for decoded in decode::instructions(code, lanes) {
        match decoded {
            Ok(instruction) if with_offsets => {
                let words = &code[instruction.offset as usize / 4..instruction.end() as usize / 4];
                let words: String = words.iter().map(|word| format!(" {word:08x}")).collect();
                let target = instruction.branch_target().filter(|&target| target >= 0);
                let target = target.map(|target| format!(" -> {target:#06x}")).unwrap_or_default();
                writeln!(out, "{:<60} ; {:#06x}:{words}{target}", instruction.text(lanes), instruction.offset)?;
            }
            Ok(instruction) => writeln!(out, "{}", instruction.text(lanes))?,
            Err(error) => {
                writeln!(out, ".long {:#010x} ; {error}", error.word)?;
                first_error.get_or_insert(error);
                errors += 1;
            }
        }
    }
    match first_error {
        Some(error) if errors > 1 => bail!("{error}; in all, {errors} words are not instructions"),
        Some(error) => bail!(error),
        None => Ok(()),
    }
}
