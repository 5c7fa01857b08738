//! Which span each name usually runs in.

use foldhash::HashMap;

use crate::{Capture, NameId};

/// With this share of a name's time, a parent is where the name runs.
const USUAL: f64 = 0.9;

/// The parent's name, by the child's.
pub(crate) type Parents = HashMap<Box<str>, Box<str>>;

/// For the names that `is_wanted`. Folded spans do not say where they ran.
pub(super) fn of(capture: &Capture, is_wanted: impl Fn(&str) -> bool) -> Parents {
    let mut all_ns = vec![0.0; capture.names.iter().len()];
    let mut inside_ns = HashMap::<(NameId, NameId), f64>::default();
    for slices in capture.tracks.iter().filter(|track| !track.is_gpu()).map(|track| &track.slices) {
        for (index, slice) in slices.iter().enumerate() {
            all_ns[slice.name.index()] += slice.duration_ns() as f64;
            if let Some(parent) = slices.parent(index) {
                *inside_ns.entry((slice.name, slices.get(parent).name)).or_default() += slice.duration_ns() as f64;
            }
        }
    }
    let usual = inside_ns.into_iter().filter(|&((name, _), ns)| ns > USUAL * all_ns[name.index()]);
    let named = usual.map(|((name, parent), _)| (&capture.names[name], &capture.names[parent]));
    named.filter(|(name, _)| is_wanted(name)).map(|(name, parent)| (name.into(), parent.into())).collect()
}
