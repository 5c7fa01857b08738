//! What a replay reports: `--json` writes it, and `compare` reads it back.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::text::printable;

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub shaders: Vec<Compiled>,
    #[serde(default)]
    pub failures: Vec<Failure>,
    /// The options that changed the requests' device.
    #[serde(default)]
    pub overrides: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub name: String,
    pub instructions: u32,
    pub spirv_words: u32,
    #[serde(default)]
    pub recompile_ms: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub name: String,
    pub error: String,
}

impl Results {
    pub fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        if self.shaders.is_empty() {
            return Ok(());
        }
        // The name comes last, so that no length or script of it disturbs the columns.
        writeln!(out, "instructions  SPIR-V words  words/instruction  recompile ms  shader")?;
        let mut row = |name: &str, instructions: u64, words: u64, ms: f64| {
            let ratio = words as f64 / instructions as f64;
            writeln!(out, "{instructions:>12}  {words:>12}  {ratio:>17.1}  {ms:>12.3}  {name}")
        };
        let mut total = (0, 0, 0.0);
        for shader in &self.shaders {
            let (instructions, words) = (shader.instructions.into(), shader.spirv_words.into());
            row(&printable(&shader.name), instructions, words, shader.recompile_ms)?;
            total = (total.0 + instructions, total.1 + words, total.2 + shader.recompile_ms);
        }
        if self.shaders.len() > 1 {
            row(&format!("(all {})", self.shaders.len()), total.0, total.1, total.2)?;
        }
        Ok(())
    }
}
