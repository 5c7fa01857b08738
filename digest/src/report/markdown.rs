//! A page as GitHub's Markdown, aligned so that it reads well in a terminal too.

use super::lines::{Lines, aligned};
use super::page::{Block, Firm, Page, Table};
use super::printable;

/// Draws a page. Each list and table keeps the rows that fit in `block_bytes`.
pub(super) fn draw(page: &Page, block_bytes: usize) -> Lines {
    let (mut lines, mut is_folded) = (Lines::default(), false);
    for (block, firm) in &page.blocks {
        lines.blank();
        match block {
            Block::Title(title) => lines.clauses(&[format!("### {}", inert(title))], firm.cells(0)),
            Block::Facts(facts) => {
                for (row, (label, text)) in facts.iter().enumerate() {
                    lines.clauses(&[format!("- **{label}:** {}", inert(text))], firm.cells(row));
                }
            }
            Block::Warnings(texts) => {
                lines.firm("> [!WARNING]");
                add_list(&mut lines, "> - Warning:", texts, firm, block_bytes);
            }
            Block::List(texts) => add_list(&mut lines, "- Note:", texts, firm, block_bytes),
            Block::Table(table) => add_table(&mut lines, table, firm, block_bytes),
            Block::Note(text) => lines.clauses(&[inert(text)], firm.cells(0)),
            Block::Paragraph(lead, clauses) => {
                let lead = if lead.is_empty() { String::new() } else { format!("**{}**", inert(lead)) };
                lines.paragraph(lead, clauses.iter().map(|clause| inert(clause)), firm.cells(0));
            }
            Block::Fold(title) => {
                if std::mem::replace(&mut is_folded, true) {
                    close_fold(&mut lines);
                }
                open_fold(&mut lines, title);
            }
        }
    }
    if is_folded {
        close_fold(&mut lines);
    }
    lines
}

pub(super) fn open_fold(lines: &mut Lines, title: &str) {
    lines.blank();
    lines.firm(format!("<details><summary>{title}</summary>"));
    lines.blank();
}

pub(super) fn close_fold(lines: &mut Lines) {
    lines.blank();
    lines.firm("</details>");
}

/// How many of some lines fit.
fn fitting(sizes: impl Iterator<Item = usize>, bytes: usize) -> usize {
    let sums = sizes.scan(0usize, |sum, size| {
        *sum += size + 1;
        Some(*sum)
    });
    sums.take_while(|&sum| sum <= bytes).count()
}

fn add_remainder(lines: &mut Lines, left_out: usize, firm_cells: usize) {
    if left_out > 0 {
        lines.blank();
        lines.clauses(&[format!("and {left_out} more that did not fit one comment, which --json lists")], firm_cells);
    }
}

fn add_list(lines: &mut Lines, start: &str, texts: &[String], firm: &Firm, bytes: usize) {
    let items = Vec::from_iter(texts.iter().map(|text| format!("{start} {}", inert(text))));
    let shown = fitting(items.iter().map(String::len), bytes);
    items.into_iter().take(shown).enumerate().for_each(|(row, item)| lines.clauses(&[item], firm.cells(row)));
    add_remainder(lines, texts.len() - shown, firm.cells(0));
}

fn add_table(lines: &mut Lines, table: &Table, firm: &Firm, bytes: usize) {
    let barred = |row: Vec<String>| Vec::from_iter(row.iter().map(|cell| format!("| {cell}")).chain(["|".to_owned()]));
    let mut rows = aligned(table, inert).into_iter().map(barred);
    let (headings, rows) = (rows.next().unwrap_or_default(), Vec::from_iter(rows));
    let rule = |(column, heading): (usize, &String)| {
        let dashes = "-".repeat(heading.len() - 2);
        if table.figures.contains(&column) { format!("|{dashes}-:") } else { format!("|{dashes}--") }
    };
    let rule = String::from_iter(headings.iter().take(table.headings.len()).enumerate().map(rule)) + "|";
    lines.table_title(table, format!("**{}**", inert(&table.title)), firm);
    lines.blank();
    lines.row(&headings, table, firm.cells(0));
    lines.firm(rule);
    let shown = fitting(rows.iter().map(|row| row.iter().map(|cell| cell.len() + 1).sum()), bytes);
    rows.iter().take(shown).enumerate().for_each(|(row, cells)| lines.row(cells, table, firm.cells(row)));
    add_remainder(lines, rows.len() - shown, usize::from(firm.cells(0) >= table.headings.len()));
}

/// Text that stays text. GitHub finds mentions, references, links and emoji after it has decoded entities, anywhere
/// but in code; so a word that could be any markup is both spelt in entities and set as code.
fn inert(text: &str) -> String {
    let word = |word: &str| {
        if !could_be_markup(word) {
            return word.to_owned();
        }
        // A pass's number is common, and needs no entities. No other backtick is left to pair with these.
        let number = word.trim_end_matches([',', '.', ';', ':', ')']);
        if number.strip_prefix('#').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())) {
            return format!("`{number}`{}", &word[number.len()..]);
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
