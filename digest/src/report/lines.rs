//! A drawn page. Each line knows how much of it a shrunk trace can still vouch for, which `verify` needs.

use std::fmt;

use super::page::{Firm, Table};

/// A longer cell sticks out of its column, so that one name does not widen every row.
const WIDEST_COLUMN: usize = 48;

/// One line of a report.
#[derive(Debug)]
pub(crate) struct Line {
    pub text: String,
    /// How much of the text's start does not rest on single spans.
    pub firm_bytes: usize,
    /// The title of its table, if it is in one.
    pub table: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Lines(pub Vec<Line>);

impl Lines {
    pub(super) fn firm(&mut self, text: impl Into<String>) {
        self.clauses(&[text.into()], 1);
    }

    /// Ends a paragraph, if one is open.
    pub(super) fn blank(&mut self) {
        if self.0.last().is_some_and(|line| !line.text.is_empty()) {
            self.firm("");
        }
    }

    /// Adds some clauses as one line, of which the first `firm` are firm.
    pub(super) fn clauses(&mut self, clauses: &[String], firm: usize) {
        let joined = |count| {
            let kept = clauses.iter().take(count).map(String::as_str).filter(|clause| !clause.is_empty());
            Vec::from_iter(kept).join(" ").trim_end().to_owned()
        };
        self.0.push(Line { text: joined(usize::MAX), firm_bytes: joined(firm).len(), table: None });
    }

    /// The lead is as firm as the first clause.
    pub(super) fn paragraph(&mut self, lead: String, clauses: impl Iterator<Item = String>, firm: usize) {
        let clauses = Vec::from_iter([lead].into_iter().chain(clauses));
        self.clauses(&clauses, if firm == 0 { 0 } else { firm.saturating_add(1) });
    }

    pub(super) fn table_title(&mut self, table: &Table, drawn: String, firm: &Firm) {
        self.row(&[drawn], table, if firm.cells(0) > 0 { usize::MAX } else { 0 });
    }

    pub(super) fn row(&mut self, cells: &[String], table: &Table, firm: usize) {
        self.clauses(cells, if firm >= table.headings.len() { usize::MAX } else { firm });
        self.0.last_mut().into_iter().for_each(|line| line.table = Some(table.title.clone()));
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.iter().map(|line| line.text.len() + 1).sum()
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(formatter, "{}", line.text))
    }
}

/// A table's headings and then its rows, with each cell made safe and padded to its column.
pub(super) fn aligned(table: &Table, safe: fn(&str) -> String) -> Vec<Vec<String>> {
    let headings = Vec::from_iter(table.headings.iter().map(|&heading| heading.to_owned()));
    let rows = table.rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| safe(cell))));
    let mut rows = Vec::from_iter([headings].into_iter().chain(rows));
    for column in 0..table.headings.len() {
        let widths = rows.iter().map(|row| row[column].chars().count());
        let width = widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0);
        for cell in rows.iter_mut().map(|row| &mut row[column]) {
            *cell = if table.figures.contains(&column) { format!("{cell:>width$}") } else { format!("{cell:width$}") };
        }
    }
    rows
}
