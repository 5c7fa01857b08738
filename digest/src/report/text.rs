//! A page for a terminal.

use anstyle::{AnsiColor, Style};

use super::lines::{Lines, aligned};
use super::page::{Block, Page};
use super::printable;

pub(super) fn draw(page: &Page, colour: bool) -> Lines {
    let styles = [Style::new().bold(), Style::new().dimmed(), AnsiColor::Yellow.on_default()];
    let [bold, dim, yellow] = styles.map(|style| if colour { style } else { Style::new() });
    let styled = |style: Style, text: &str| format!("{style}{}{style:#}", printable(text));
    let (mut lines, mut takes_note) = (Lines::default(), false);
    for (block, firm) in &page.blocks {
        if !(takes_note && matches!(block, Block::Note(_))) {
            lines.blank();
        }
        takes_note = matches!(block, Block::Table(_) | Block::Note(_));
        match block {
            Block::Title(title) => lines.clauses(&[styled(bold, title)], firm.cells(0)),
            Block::Facts(facts) => {
                let width = facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
                for (row, (label, text)) in facts.iter().enumerate() {
                    lines.clauses(&[format!("{bold}{label:width$}{bold:#}  {}", printable(text))], firm.cells(row));
                }
            }
            Block::Warnings(texts) | Block::List(texts) => {
                let start =
                    if matches!(block, Block::List(_)) { styled(dim, "note:") } else { styled(yellow, "warning:") };
                for (row, text) in texts.iter().enumerate() {
                    lines.clauses(&[format!("{start} {}", printable(text))], firm.cells(row));
                }
            }
            Block::Table(table) => {
                lines.table_title(table, styled(bold, &table.title), firm);
                for (index, row) in aligned(table, printable).into_iter().enumerate() {
                    let style = if index == 0 { dim } else { Style::new() };
                    let indent = |column| if column == 0 { "  " } else { " " };
                    let cell = |(column, cell)| format!("{}{style}{cell}{style:#}", indent(column));
                    let cells = Vec::from_iter(row.into_iter().enumerate().map(cell));
                    lines.row(&cells, table, firm.cells(index.saturating_sub(1)));
                }
            }
            Block::Note(text) => lines.clauses(&[format!("  {}", styled(dim, text))], firm.cells(0)),
            Block::Paragraph(lead, clauses) => {
                let lead = if lead.is_empty() { String::new() } else { styled(bold, lead) };
                lines.paragraph(lead, clauses.iter().map(|clause| printable(clause)), firm.cells(0));
            }
            Block::Fold(_) => {}
        }
    }
    lines
}
