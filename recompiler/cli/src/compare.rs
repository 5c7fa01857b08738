//! Two replays' results as a Markdown table for a pull request.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use crate::files;
use crate::results::{Compiled, Results};
use crate::text::code;

/// Leaves room for other text in a GitHub comment, which holds 65,536 characters.
const TABLE_BYTES: usize = 60_000;

#[derive(Clone, Copy, Default)]
enum Side<'a> {
    #[default]
    Absent,
    Failed,
    Compiled(&'a Compiled),
}

pub fn run(base: &Path, change: &Path, out: &mut impl Write) -> Result<()> {
    let results = [read(base)?, read(change)?];
    let mut shaders = BTreeMap::<&str, [Side; 2]>::new();
    for (side, (results, path)) in results.iter().zip([base, change]).enumerate() {
        let compiled = results.shaders.iter().map(|shader| (&shader.name, Side::Compiled(shader)));
        for (name, outcome) in compiled.chain(results.failures.iter().map(|failure| (&failure.name, Side::Failed))) {
            let earlier = std::mem::replace(&mut shaders.entry(name).or_default()[side], outcome);
            ensure!(matches!(earlier, Side::Absent), "{} has two shaders named {name}", path.display());
        }
    }
    let mut shaders = Vec::from_iter(shaders);
    // What one side lacks comes first, then the largest changes.
    shaders.sort_by_key(|&(_, sides)| Reverse(words(sides).map_or(u64::MAX, |[base, change]| base.abs_diff(change))));

    let paired = Vec::from_iter(shaders.iter().filter_map(|&(_, sides)| words(sides)));
    let count = |order| paired.iter().filter(|[base, change]| change.cmp(base) == order).count();
    let [smaller, larger, unchanged] = [Ordering::Less, Ordering::Greater, Ordering::Equal].map(count);
    write!(out, "**SPIR-V words**: {smaller} smaller, {larger} larger, {unchanged} unchanged")?;
    match shaders.len() - paired.len() {
        0 => writeln!(out, ".")?,
        unpaired => writeln!(out, ", {unpaired} not compiled on both sides and left out of the total.")?,
    }
    for (side, results) in ["base", "change"].iter().zip(&results).filter(|(_, results)| !results.overrides.is_empty())
    {
        writeln!(out, "The {side} was replayed with {}.", code(&results.overrides.join(" ")))?;
    }

    writeln!(out, "\n| Shader | Base | Change | Difference | % |\n|---|---:|---:|---:|---:|")?;
    let mut bytes = 0;
    let rows = shaders.iter().map(|&(name, sides)| row(name, sides)).take_while(|row| {
        bytes += row.len();
        bytes <= TABLE_BYTES
    });
    let rows = Vec::from_iter(rows);
    out.write_all(rows.concat().as_bytes())?;
    if !paired.is_empty() {
        let [base, change] = [0, 1].map(|side| paired.iter().map(|words| words[side]).sum());
        writeln!(out, "| **Total** | {base} | {change} | {} |", difference([base, change]))?;
    }
    if rows.len() < shaders.len() {
        writeln!(
            out,
            "\n{} more shaders, which changed no more than these, did not fit one comment.",
            shaders.len() - rows.len()
        )?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<Results> {
    let text = files::read_text(path).with_context(|| path.display().to_string())?;
    let results: Results = serde_json::from_str(&text)
        .with_context(|| format!("{} is not a whole result of `replay --json`", path.display()))?;
    ensure!(results.shaders.len() + results.failures.len() > 0, "{} has no shaders", path.display());
    Ok(results)
}

fn words(sides: [Side; 2]) -> Option<[u64; 2]> {
    match sides {
        [Side::Compiled(base), Side::Compiled(change)] => Some([base.spirv_words.into(), change.spirv_words.into()]),
        _ => None,
    }
}

fn row(name: &str, sides: [Side; 2]) -> String {
    let [base, change] = sides.map(|side| match side {
        Side::Absent => "n/a".to_owned(),
        Side::Failed => "failed".to_owned(),
        Side::Compiled(shader) => shader.spirv_words.to_string(),
    });
    let remark = match sides {
        [Side::Compiled(base), Side::Compiled(change)] if base.instructions != change.instructions => {
            format!(" (instructions: {} to {})", base.instructions, change.instructions)
        }
        _ => String::new(),
    };
    format!(
        "| {}{remark} | {base} | {change} | {} |\n",
        code(name),
        words(sides).map_or("n/a | n/a".to_owned(), difference)
    )
}

fn difference([base, change]: [u64; 2]) -> String {
    match change as i64 - base as i64 {
        0 => "0 | 0.0%".to_owned(),
        words if base == 0 => format!("{words:+} | n/a"),
        words => format!("{words:+} | {:+.1}%", words as f64 * 100.0 / base as f64),
    }
}
