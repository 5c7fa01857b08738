//! Many small causes that lie in one span, and are one finding.

use indexmap::IndexMap;
use serde::Serialize;

use super::{Cause, rounded};
use crate::compare::Sides;
use crate::compare::statistics::mean;

/// So many causes are worth telling as one, if together they are this many times the first cause.
const FEWEST: usize = 3;
const OUTWEIGHS: f64 = 2.0;
/// Names may run in each other, so the way outwards needs an end.
const DEEPEST: usize = 16;

/// Causes that moved the first one's way inside one span, and that together outweigh it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CauseFamily {
    /// The innermost span that holds them. Its own time may be one of them.
    pub parent: String,
    /// How many causes.
    pub causes: usize,
    /// Their sum.
    pub ms_per_frame: f64,
    /// How often the span ran in a frame, in the base and in the change.
    pub count_per_frame: [f64; 2],
}

impl CauseFamily {
    pub(in crate::compare) fn of(sides: Sides<'_>, causes: &[Cause]) -> Option<Self> {
        let first_ms = causes.first()?.ms_per_frame;
        let parent_of =
            |name: &&str| sides.into_iter().flatten().find_map(|run| Some(&**run.profile.parents.get(*name)?));
        let mut families = IndexMap::<&str, (usize, f64, usize)>::new();
        for cause in causes.iter().filter(|cause| cause.ms_per_frame * first_ms > 0.0) {
            let outwards = std::iter::successors(Some(&*cause.name), parent_of).take(DEEPEST);
            for (steps, name) in indexmap::IndexSet::<_>::from_iter(outwards).into_iter().enumerate() {
                let (count, ms, distance) = families.entry(name).or_default();
                (*count, *ms, *distance) = (*count + 1, *ms + cause.ms_per_frame, steps.max(*distance));
            }
        }
        families.retain(|_, &mut (count, ms, _)| count >= FEWEST && ms / first_ms >= OUTWEIGHS);
        // An outer span holds all that an inner one does, and says less.
        let (&parent, &(causes, ms, _)) =
            families.iter().min_by(|(_, a), (_, b)| a.2.cmp(&b.2).then(b.1.abs().total_cmp(&a.1.abs())))?;
        let count_per_frame = sides.map(|runs| {
            let counts = runs.iter().map(|run| {
                let count = run.digest.phases.iter().find(|phase| phase.name == parent).and_then(|phase| phase.count);
                count.unwrap_or(0) as f64 / run.digest.frames.max(1) as f64
            });
            rounded(mean(&Vec::from_iter(counts)))
        });
        Some(Self { parent: parent.to_owned(), causes, ms_per_frame: rounded(ms), count_per_frame })
    }
}
