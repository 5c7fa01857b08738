//! A page as GitHub's Markdown.

use std::io::{self, Write};

use super::page::{Block, Page};
use super::{inert_json, printable};
use crate::RunRow;

pub(super) fn write(out: &mut impl Write, page: &Page, runs: &[RunRow]) -> io::Result<()> {
    for (index, block) in page.blocks.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        match block {
            Block::Title(title) => writeln!(out, "### {}", inert(title))?,
            Block::Facts(facts) => {
                facts.iter().try_for_each(|(label, text)| writeln!(out, "- **{label}:** {}", inert(text)))?;
            }
            Block::Warnings(texts) => {
                writeln!(out, "> [!WARNING]")?;
                texts.iter().try_for_each(|text| writeln!(out, "> - Warning: {}", inert(text)))?;
            }
            Block::Table(table) => {
                writeln!(out, "**{}**\n", inert(&table.title))?;
                writeln!(out, "| {} |", [&table.figures[..], &table.texts].concat().join(" | "))?;
                writeln!(out, "|{}{}", "--:|".repeat(table.figures.len()), "---|".repeat(table.texts.len()))?;
                for row in &table.rows {
                    writeln!(out, "| {} |", Vec::from_iter(row.iter().map(|cell| inert(cell))).join(" | "))?;
                }
            }
            Block::Note(text) => writeln!(out, "{}", inert(text))?,
        }
    }
    write_summary_lines(out, runs)
}

/// Each on a line of its own, which is how AnyPS5's bot finds them. Such a line cannot close its fence.
fn write_summary_lines(out: &mut impl Write, runs: &[RunRow]) -> io::Result<()> {
    let lines: Vec<_> = runs.iter().filter_map(|run| run.summary.as_ref()).collect();
    if lines.is_empty() {
        return Ok(());
    }
    if lines.iter().any(|line| line["gpu_busy_ms_per_present"].is_null()) {
        writeln!(
            out,
            "\nGPU busy was not measured, so AnyPS5's bot will refuse a summary line below in which it is null."
        )?;
    }
    writeln!(out, "\n<details><summary>Summary lines</summary>\n\n```json")?;
    lines.iter().try_for_each(|line| writeln!(out, "{}", inert_json(&line.to_string())))?;
    writeln!(out, "```\n\n</details>")
}

/// Text that stays text. GitHub finds mentions, references, links and emoji after it has decoded entities, anywhere
/// but in code; so a word that could be any markup is both spelt in entities and set as code.
fn inert(text: &str) -> String {
    let word = |word: &str| {
        if !could_be_markup(word) {
            return word.to_owned();
        }
        let spelt = word.chars().map(|character| match character {
            _ if character.is_ascii_punctuation() && !",()-/".contains(character) => {
                format!("&#{};", u32::from(character))
            }
            _ => character.to_string(),
        });
        format!("<code>{}</code>", String::from_iter(spelt))
    };
    Vec::from_iter(printable(text).split(' ').map(word)).join(" ")
}

fn could_be_markup(word: &str) -> bool {
    // An underscore within a word makes no emphasis, and `a::b` is no emoji.
    let has_loose_underscore = word.contains('_')
        && word
            .split('_')
            .any(|part| !part.starts_with(char::is_alphanumeric) || !part.ends_with(char::is_alphanumeric));
    let lower = word.replace("::", " ").to_ascii_lowercase();
    word.contains(['\\', '`', '*', '[', ']', '<', '>', '&', '|', '~', '@', '#', '$'])
        || has_loose_underscore
        || lower.matches(':').count() > 1
        || ["://", "www.", "gh-"].iter().any(|start| lower.contains(start))
}
