//! One trace with an in-run A/B gives a verdict.

use frametrace_format::{ArmPair, Header, Mark, Slice, Trailer};
use serde_json::Value;

use crate::support::*;

/// Blocks of 2 settling and 4 measured frames, under a load that doubles. A settling frame takes twice as long on the
/// change, so a verdict that counted those would be far off.
pub fn alternating(pairs: usize, ratio: f64, asked: impl Fn(usize) -> bool) -> (Writer, i64) {
    alternating_blocks(pairs, 4, ratio, asked)
}

/// With `measured` frames in a block, and as much drift in each.
fn alternating_blocks(pairs: usize, measured: u64, ratio: f64, asked: impl Fn(usize) -> bool) -> (Writer, i64) {
    let header = Header { ab_switch: Some("cache".into()), frame_source: "frame calls".into(), ..header() };
    let (mut writer, mut at_ns, mut frame) = (started(&header, &[]), 0, 0);
    for pair in 0..pairs {
        let mut measured_ns = [[0; 2]; 2];
        for arm in if pair.count_ones() % 2 == 0 { [0, 1] } else { [1, 0] } {
            for place in 0..2 + measured {
                let factor = [1.0, if place < 2 { 2.0 } else { ratio }][arm];
                let duration_ns = (factor * (1e7 + 8e4 / measured as f64 * frame as f64)) as u64;
                writer.present(MAIN, at_ns, frame).unwrap();
                writer.slice(&Slice { start_ns: at_ns, duration_ns, ..span("Draw", MAIN, 0, 0) }).unwrap();
                if place == 2 {
                    measured_ns[arm][0] = at_ns;
                }
                (at_ns, frame) = (at_ns + duration_ns as i64, frame + 1);
            }
            measured_ns[arm][1] = at_ns;
        }
        let [base_ns, change_ns] = measured_ns;
        writer.mark(0, at_ns, &Mark::AbPair(ArmPair { base_ns, change_ns, asked: asked(pair) })).unwrap();
    }
    (writer, at_ns)
}

pub fn whole((mut writer, end_ns): (Writer, i64)) -> Vec<u8> {
    writer.mark(0, end_ns, &Mark::WindowEnd { cut_short: false }).unwrap();
    writer.finish(&Trailer::default()).unwrap()
}

#[track_caller]
fn assert_verdict(report: &Value, verdict: &str, pairs: usize) {
    assert!(report["verdict"] == verdict && report["samples"]["change"] == pairs, "{report:#}");
}

#[test]
fn a_small_change_shows_through_a_drift_twenty_times_its_size() {
    let report = json_of(whole(alternating(40, 0.95, |_| true)));
    assert_verdict(&report, "faster", 40);
    assert!((report["metrics"][0]["change_pct"].as_f64().unwrap() + 5.0).abs() < 0.05, "{report:#}");
    assert!(report["frames"]["base"] == 160 && report["provisional"] == false);
    assert_verdict(&json_of(whole(alternating(40, 1.0, |_| true))), "unchanged", 40);
}

#[test]
fn a_switch_that_the_program_never_asked_about_is_not_unchanged() {
    let report = json_of(whole(alternating(40, 1.0, |_| false)));
    assert_verdict(&report, "inconclusive", 0);
    assert!(warns_of(&report, r#"never asked about the switch "cache""#));
}

#[test]
fn pairs_in_which_the_program_did_not_ask_are_left_out() {
    let report = json_of(whole(alternating(40, 1.1, |pair| pair >= 24)));
    assert_verdict(&report, "slower", 16);
    assert!(warns_of(&report, "24 of 40 pairs"));
}

#[test]
fn too_few_pairs_are_inconclusive_whatever_they_show() {
    for pairs in [0, 1, 7] {
        let report = json_of(whole(alternating(pairs, 1.5, |_| true)));
        assert_verdict(&report, "inconclusive", 0);
        assert!(warns_of(&report, &format!("it takes 8 pairs of blocks, and this has {pairs}")));
    }
}

#[test]
fn a_killed_runs_whole_pairs_count_before_and_after_shrinking() {
    // The last frame never ends, so the last pair is not whole.
    let (mut writer, _) = alternating(17, 1.1, |_| true);
    writer.flush().unwrap();
    let killed = json_of(writer.output());
    assert_verdict(&killed, "slower", 16);

    let shrunk = trace_digest::shrink(&capture(writer.output()), 1_000_000).unwrap().bytes;
    assert_eq!(json_of(&shrunk)["metrics"], killed["metrics"]);
    let shrunk = capture(shrunk);
    assert!(shrunk.header.unwrap().was_cut_off);
    assert_eq!(shrunk.summary.unwrap().fields.ab_switch.as_deref(), Some("cache"));
}

#[test]
fn a_time_range_keeps_the_pairs_that_lie_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let [from_s, to_s] = [8, 25].map(|pairs| alternating(pairs, 1.1, |_| true).1 as f64 / 1e9 - 0.03);
    let trace = saved(folder.path(), "trace.json.gz", whole(alternating(40, 1.1, |_| true)));
    assert_verdict(&json_with(&trace, &["--seconds", &format!("{from_s:.3}:{:.3}", to_s - from_s)]), "slower", 16);
}

#[test]
fn shrinking_does_not_make_a_busy_run_capped() {
    let trace = whole(alternating_blocks(16, 40, 1.1, |_| true));
    let report = json_of(&trace);
    assert_eq!(report["capped"], false);
    let sizes = (50..100).step_by(4).map(|pct| trace.len() as u64 * pct / 100);
    let shrunk = Vec::from_iter(sizes.filter_map(|bytes| trace_digest::shrink(&capture(&trace), bytes).ok()));
    assert!(shrunk.iter().any(|shrunk| shrunk.slices_kept < shrunk.slices_folded));
    for shrunk in shrunk {
        let shrunk = json_of(shrunk.bytes);
        assert_eq!([&shrunk["capped"], &shrunk["metrics"]], [&report["capped"], &report["metrics"]]);
    }
}
