//! Async events: spans that belong to no thread, paired by category, id and name.

use std::collections::BTreeMap;
use std::hash::BuildHasher as _;

use frametrace_format::Totals;

use super::event::Event;
use crate::NameId;

#[derive(Default)]
pub(super) struct AsyncEdges {
    hasher: foldhash::quality::FixedState,
    edges: Vec<Edge>,
}

struct Edge {
    /// A hash of the category and the id.
    operation: u64,
    name: NameId,
    at_ns: i64,
    is_begin: bool,
}

impl AsyncEdges {
    pub fn add(&mut self, event: &Event<'_>, name: NameId, at_ns: i64) {
        // An id is local to its process unless `id2` says otherwise, but legacy operations may end in another.
        let is_global = event.phase.is_ascii_uppercase() || event.async_id.windows(6).any(|word| word == b"global");
        let process = (!is_global).then(|| event.process.map_err(|text| text.raw));
        let operation = self.hasher.hash_one((event.category.raw, event.async_id, process));
        self.edges.push(Edge { operation, name, at_ns, is_begin: matches!(event.phase, b'b' | b'S') });
    }

    pub fn totals(mut self) -> Vec<(NameId, Totals)> {
        self.edges.sort_by_key(|edge| (edge.operation, edge.name, edge.at_ns));
        let mut totals: BTreeMap<NameId, Totals> = BTreeMap::new();
        for edges in self.edges.chunk_by(|a, b| (a.operation, a.name) == (b.operation, b.name)) {
            let mut begun = Vec::new();
            for edge in edges {
                if edge.is_begin {
                    begun.push(edge.at_ns);
                } else if let Some(start_ns) = begun.pop() {
                    *totals.entry(edge.name).or_default() += Totals::of_span(edge.at_ns.abs_diff(start_ns), 0);
                }
            }
        }
        totals.into_iter().collect()
    }
}
