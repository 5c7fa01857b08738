//! Which of a table's rows are shown, and in what order.

use std::cmp::Ordering;
use std::sync::Arc;

use trace_digest::breakdown::{Reading, Row, RowRole, Table, Topic};

/// What the rows are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Column {
    Name,
    Side(usize),
    Difference,
    Percent,
    /// The bar: causes first and waits last, each by the size of its difference.
    #[default]
    Impact,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Query {
    pub column: Column,
    /// Names go up by default, and figures down.
    pub is_reversed: bool,
    pub search: String,
    /// A row to find, by name and topic.
    pub chosen: Option<(Box<str>, Topic)>,
}

pub(super) struct Order {
    pub table: Arc<Table>,
    pub rows: Vec<u32>,
    /// The index in the table of the row that was asked for.
    pub chosen: Option<usize>,
    /// The length of a whole bar. Waits may exceed it.
    pub scale: f64,
}

/// Counters have units of their own, so only their percentages compare.
pub(super) fn bar(row: &Row, is_comparison: bool) -> Option<f64> {
    match (&row.topic, is_comparison) {
        (Topic::Counter { .. }, true) => row.change_pct().map(|pct| pct.clamp(-100.0, 100.0)),
        (Topic::Counter { .. }, false) => None,
        (_, true) => Reading::difference(row.sides),
        (_, false) => row.sides[0].value(),
    }
}

impl Order {
    pub fn of(table: Arc<Table>, query: &Query, is_comparison: bool) -> Self {
        let search = query.search.trim().to_lowercase();
        let all = &table.rows;
        let matches = |row: &Row| search.is_empty() || row.name.to_lowercase().contains(&search);
        let mut rows = Vec::from_iter((0..all.len() as u32).filter(|&index| matches(&all[index as usize])));
        let size = |row: &Row| bar(row, is_comparison).map(f64::abs);
        let figure = |row: &Row| match query.column {
            Column::Name => Some(0.0),
            Column::Side(side) => row.sides[side].value(),
            Column::Difference => Reading::difference(row.sides),
            Column::Percent if row.sides[0] == Reading::Absent => Some(f64::INFINITY),
            Column::Percent => row.change_pct(),
            Column::Impact => size(row),
        };
        let rank = |row: &Row| match row.role {
            _ if query.column != Column::Impact => 0,
            RowRole::Cause => 0,
            RowRole::Shifted(_) => 1,
            RowRole::Plain => 2,
            RowRole::Wait => 3,
        };
        if query.column == Column::Name {
            rows.sort_by_cached_key(|&index| all[index as usize].name.to_lowercase());
            if query.is_reversed {
                rows.reverse();
            }
        } else {
            let turned = |order: Ordering| if query.is_reversed { order.reverse() } else { order };
            rows.sort_by(|&a, &b| {
                let [a, b] = [a, b].map(|index| &all[index as usize]);
                // What was not measured comes last, whichever way the rest go.
                let by_figure = match (figure(a), figure(b)) {
                    (Some(a), Some(b)) => turned(b.total_cmp(&a)),
                    (a, b) => b.is_some().cmp(&a.is_some()),
                };
                turned(rank(a).cmp(&rank(b))).then(by_figure)
            });
        }
        let largest = |with_waits: bool| {
            all.iter().filter(|row| with_waits || row.role != RowRole::Wait).filter_map(size).fold(0.0, f64::max)
        };
        let scale = Some(largest(false)).filter(|&scale| scale > 0.0).unwrap_or_else(|| largest(true));
        let is_chosen =
            |row: &Row| query.chosen.as_ref().is_some_and(|it| it.0 == row.name && is_alike(&it.1, &row.topic));
        Self { chosen: all.iter().position(is_chosen), rows, scale, table }
    }
}

/// A counter's unit, and a pipeline's earlier name, may change with the range or the order of the sides.
pub(super) fn is_alike(one: &Topic, other: &Topic) -> bool {
    match (one, other) {
        (Topic::Counter { figure, .. }, Topic::Counter { figure: other, .. }) => figure == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
