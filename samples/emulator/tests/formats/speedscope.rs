//! speedscope's importer finds the slices and the totals that the digest does.

use std::collections::BTreeMap;
use std::path::Path;

use trace_digest::Capture;

use crate::files::{recorded, run_reader};

/// A name, its number of slices, and their total and self time in microseconds.
type Row = (String, u64, f64, f64);

#[derive(Debug, Default)]
struct Sums {
    count: u64,
    total_ns: f64,
    self_ns: f64,
}

/// By track and name.
type Table = BTreeMap<(String, String), Sums>;

fn by_speedscope(path: &Path) -> Table {
    let threads: Vec<(String, Vec<Row>)> = serde_json::from_slice(&run_reader("speedscope.js", path, &[])).unwrap();
    let mut table = Table::new();
    for (thread, rows) in threads {
        let (_, track) = thread.split_once("), ").unwrap();
        for (label, count, total_us, self_us) in rows {
            // It puts a slice's arguments after its name.
            let name = label.split(" {\"").next().unwrap();
            let sums = table.entry((track.into(), name.into())).or_default();
            sums.count += count;
            sums.total_ns += total_us * 1e3;
            sums.self_ns += self_us * 1e3;
        }
    }
    table
}

/// Folded spans are left out, so their time is their parents' own.
fn by_digest(path: &Path) -> Table {
    let (capture, mut table) = (Capture::read(path).unwrap(), Table::new());
    for track in &capture.tracks {
        let title = format!("{} (tid {})", track.name, track.thread_id);
        for (index, slice) in track.slices.iter().enumerate() {
            let sums = table.entry((title.clone(), capture.names[slice.name].to_owned())).or_default();
            sums.count += 1;
            sums.total_ns += slice.duration_ns() as f64;
            sums.self_ns += (slice.self_ns + track.slices.folded_children_ns(index)) as f64;
        }
    }
    table
}

#[test]
fn it_finds_each_threads_slices_with_their_total_and_self_times() {
    for path in recorded(".gz") {
        let (theirs, ours) = (by_speedscope(&path), by_digest(&path));
        let slices: u64 = ours.values().map(|sums| sums.count).sum();
        assert!(slices > 0);
        assert_eq!(Vec::from_iter(theirs.keys()), Vec::from_iter(ours.keys()), "{}", path.display());
        for ((key, theirs), ours) in theirs.iter().zip(ours.values()) {
            // The digest rounds each time to the nanosecond. A slice's self time also gains what its children lose.
            let agree = (theirs.total_ns - ours.total_ns).abs() < 0.5 * ours.count as f64
                && (theirs.self_ns - ours.self_ns).abs() < 0.5 * slices as f64;
            assert!(agree && theirs.count == ours.count, "{}, {key:?}: {theirs:?}, not {ours:?}", path.display());
        }
    }
}
