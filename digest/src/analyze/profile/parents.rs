//! Which span each name usually runs in.

use foldhash::HashMap;

use crate::{Capture, NameId};

/// With this share of a name's time, a parent is where the name runs.
const USUAL: f64 = 0.9;

/// The parent's name, by the child's.
pub(crate) type Parents = HashMap<Box<str>, Box<str>>;

/// For some names. Folded spans do not say where they ran.
pub(super) fn of<'a>(capture: &Capture, wanted: impl Iterator<Item = &'a str>) -> Parents {
    let mut is_wanted = vec![false; capture.names.iter().len()];
    wanted.filter_map(|name| capture.names.find(name)).for_each(|name| is_wanted[name.index()] = true);
    let mut all_ns = vec![0.0; capture.names.iter().len()];
    let mut inside_ns = HashMap::<(NameId, NameId), f64>::default();
    for slices in capture.tracks.iter().filter(|track| !track.is_gpu()).map(|track| &track.slices) {
        for (index, slice) in slices.iter().enumerate().filter(|(_, slice)| is_wanted[slice.name.index()]) {
            all_ns[slice.name.index()] += slice.duration_ns() as f64;
            if let Some(parent) = slices.parent(index) {
                *inside_ns.entry((slice.name, slices.get(parent).name)).or_default() += slice.duration_ns() as f64;
            }
        }
    }
    let usual = inside_ns.into_iter().filter(|&((name, _), ns)| ns > USUAL * all_ns[name.index()]);
    usual.map(|((name, parent), _)| (capture.names[name].into(), capture.names[parent].into())).collect()
}
