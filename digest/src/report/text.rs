//! A page for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::page::{Block, Page, Table};
use super::printable;

pub(super) fn write(out: &mut impl Write, page: &Page, colour: bool) -> io::Result<()> {
    let styles = [Style::new().bold(), Style::new().dimmed(), AnsiColor::Yellow.on_default()];
    let [bold, dim, yellow] = styles.map(|style| if colour { style } else { Style::new() });
    for (index, block) in page.blocks.iter().enumerate() {
        if index > 0 && !matches!((block, &page.blocks[index - 1]), (Block::Note(_), Block::Table(_) | Block::Note(_)))
        {
            writeln!(out)?;
        }
        match block {
            Block::Title(title) => writeln!(out, "{bold}{}{bold:#}", printable(title))?,
            Block::Facts(facts) => {
                let width = facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
                for (label, text) in facts {
                    writeln!(out, "{bold}{label:width$}{bold:#}  {}", printable(text))?;
                }
            }
            Block::Warnings(texts) => {
                texts.iter().try_for_each(|text| writeln!(out, "{yellow}warning:{yellow:#} {}", printable(text)))?;
            }
            Block::Table(table) => {
                writeln!(out, "{bold}{}{bold:#}", printable(&table.title))?;
                let mut lines = lines(table).into_iter();
                writeln!(out, "{dim}{}{dim:#}", lines.next().unwrap_or_default())?;
                lines.try_for_each(|line| writeln!(out, "{line}"))?;
            }
            Block::Note(text) => writeln!(out, "  {dim}{}{dim:#}", printable(text))?,
        }
    }
    Ok(())
}

/// The headings, then the rows.
fn lines(table: &Table) -> Vec<String> {
    let headings: Vec<_> = table.figures.iter().chain(&table.texts).map(|&heading| heading.to_owned()).collect();
    let cells = |row: &Vec<String>| Vec::from_iter(row.iter().map(|cell| printable(cell)));
    let rows: Vec<_> = [&headings].into_iter().chain(&table.rows).map(cells).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded =
            row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column < table.figures.len() {
                true => format!("  {cell:>width$}"),
                false => format!("  {cell:width$}"),
            });
        String::from_iter(padded).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
