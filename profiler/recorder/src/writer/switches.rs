//! Whether the program took part in the in-run A/B that was asked for.

use std::collections::BTreeSet;

/// Names that a complaint lists.
const MAX_NAMES: usize = 16;

#[derive(Default)]
pub struct Switches {
    is_known: bool,
    others: BTreeSet<String>,
    pairs: u64,
    asked_pairs: u64,
}

impl Switches {
    pub fn add_name(&mut self, name: String, tested: Option<&str>) {
        if tested == Some(&name) {
            self.is_known = true;
        } else if self.others.len() < MAX_NAMES {
            self.others.insert(name);
        }
    }

    pub fn add_pair(&mut self, was_asked: bool) {
        self.pairs += 1;
        self.asked_pairs += u64::from(was_asked);
    }

    pub fn complaint(&self, tested: &str) -> Option<String> {
        let problem = match self {
            Self { asked_pairs: 1.., .. } | Self { is_known: true, pairs: 0, .. } => return None,
            Self { is_known: true, .. } => "the program must ask about this switch each time, and not once".into(),
            Self { others, .. } if others.is_empty() => "the program never asked about this or any switch".into(),
            Self { others, .. } => {
                format!("the program never asked about this switch, only about {:?}", Vec::from_iter(others))
            }
        };
        Some(format!("FRAMETRACE_AB={tested:?} gives no verdict: {problem}"))
    }
}
