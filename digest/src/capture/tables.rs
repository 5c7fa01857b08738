//! A summary line's figures by name. A day has many lines with the same names, so they share the texts.

use std::sync::Arc;

use frametrace_format::Summary;

/// The names that a file's lines have had so far.
pub(crate) type SharedNames = foldhash::HashSet<Arc<str>>;

/// Figures in the order of the map that they are from.
#[derive(Debug)]
pub(crate) struct Table(Box<[(Arc<str>, f64)]>);

/// As in a [`Summary`].
#[derive(Debug)]
pub(crate) struct Tables {
    pub phase_totals_ms: Table,
    pub phase_self_ms: Table,
    pub top_phases_ms_per_frame: Table,
    pub counters: Table,
    pub live_bytes: Table,
    pub counts_per_frame: Table,
}

impl Table {
    fn new<'a>(figures: impl Iterator<Item = (&'a String, f64)>, names: &mut SharedNames) -> Self {
        let mut shared = |name: &str| {
            let name = names.get(name).cloned().unwrap_or_else(|| name.into());
            names.insert(Arc::clone(&name));
            name
        };
        Self(figures.map(|(name, value)| (shared(name), value)).collect())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (&**name, *value))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Tables {
    pub fn of(line: &Summary, names: &mut SharedNames) -> Self {
        let copied = |(name, &value)| (name, value);
        Self {
            phase_totals_ms: Table::new(line.phase_totals_ms.iter().map(copied), names),
            phase_self_ms: Table::new(line.phase_self_ms.iter().map(copied), names),
            top_phases_ms_per_frame: Table::new(line.top_phases_ms_per_frame.iter().map(copied), names),
            counters: Table::new(line.counters.iter().map(copied), names),
            live_bytes: Table::new(line.live_bytes.iter().map(|(tag, &bytes)| (tag, bytes as f64)), names),
            counts_per_frame: Table::new(line.counts_per_frame.iter().map(copied), names),
        }
    }

    /// Frees the maps that the tables stand for.
    pub fn remove_from(line: &mut Summary) {
        (line.phase_totals_ms, line.phase_self_ms, line.top_phases_ms_per_frame) = Default::default();
        (line.counters, line.live_bytes, line.counts_per_frame) = Default::default();
    }

    pub fn self_ms(&self, phase: &str) -> Option<f64> {
        let by_name = &self.phase_self_ms.0;
        by_name.binary_search_by_key(&phase, |(name, _)| name).ok().map(|index| by_name[index].1)
    }
}
