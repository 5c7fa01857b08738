//! What a reviewer reads first, on programs whose threads hand work to each other.

use frametrace_format::{CounterUnit, EndedBy, Header, Identity, Slice};
use trace_digest::{Digest, Shift};

use crate::support::*;

const WORKER: u32 = 3;
const POOL: u32 = 4;
const FRAMES: i64 = 120;

fn wait(name: &str, track: u32, [start_ms, end_ms]: [i64; 2], by: u32) -> Slice<'_> {
    let ended_by = Some(EndedBy::Thread { track: by, at_ns: end_ms * MS });
    Slice { is_wait: true, ended_by, ..span(name, track, start_ms, end_ms) }
}

/// Frames of `frame_ms`, which `fill` is given by number and start.
fn trace(commit: &str, frame_ms: i64, fill: impl Fn(&mut Writer, i64, i64)) -> Vec<u8> {
    let header = Header { identity: Identity { commit: commit.into(), ..Identity::default() }, ..header() };
    let mut writer = started(&header, &Vec::from_iter((0..FRAMES).map(|frame| frame * frame_ms)));
    writer.track(WORKER, "worker", None).unwrap();
    (0..FRAMES).for_each(|frame| fill(&mut writer, frame, frame * frame_ms));
    ended(writer, FRAMES * frame_ms)
}

fn report(base: Vec<u8>, change: Vec<u8>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [base, change] = [("a", base), ("b", change)].map(|(name, bytes)| saved(folder.path(), name, bytes));
    let report = text_report(&[&base, &change]);
    let pasted = saved(folder.path(), "report", &report);
    assert!(run(&["verify".as_ref(), &*pasted, &base, &change]).status.success());
    report
}

fn plain(writer: &mut Writer, name: &str, at_ms: i64, value: i64) {
    writer.counter(name, CounterUnit::Plain, at_ms * MS, value as f64).unwrap();
}

#[test]
fn the_cause_follows_the_verdict_and_phases_lead_with_the_work_that_changed() {
    let build = |commit, lookup_ms: i64| {
        trace(commit, 20 + lookup_ms, |writer, frame, at| {
            let end = at + 20 + lookup_ms;
            writer.slice(&span("draw", WORKER, at, at + 20)).unwrap();
            writer.slice(&span("lookup", WORKER, at + 20, end)).unwrap();
            writer.slice(&wait("join", MAIN, [at, end], WORKER)).unwrap();
            plain(writer, "hits", at, 100 * frame);
        })
    };
    let report = report(build("a", 11), build("b", 1));
    assert_eq!(report.lines().nth(4), Some("**Cause:** lookup on worker, -10.000 ms a frame."), "{report}");
    let phases = Vec::from_iter(report.lines().skip_while(|line| !line.starts_with("| work")).skip(2).take(4));
    assert!(phases[0].starts_with("| lookup") && phases[1].starts_with("| draw"), "{report}");
    assert_eq!(phases[3], "Waits, which are no work: join 31.00 to 21.00.");
    assert!(
        report.contains("The same on both sides: hits (growth) 100 per frame.") && !report.contains("Also changed")
    );
}

#[test]
fn many_small_causes_in_one_span_are_told_as_one() {
    let build = |commit, compiles: i64| {
        trace(commit, 10 + 3 * compiles, |writer, _, at| {
            for start in (0..compiles).map(|compile| at + 3 * compile) {
                for (name, from) in ["decode", "simplify", "emit"].into_iter().zip(start..) {
                    writer.slice(&span(name, MAIN, from, from + 1)).unwrap();
                }
                writer.slice(&span("recompile", MAIN, start, start + 3)).unwrap();
            }
            writer.slice(&span("packet", MAIN, at, at + 10 + 3 * compiles)).unwrap();
        })
    };
    let report = report(build("a", 1), build("b", 4));
    let cause = "recompile, which ran 4.0 times as often in the change: +9.000 ms a frame, spread over 3 phases.";
    assert!(report.contains(cause), "{report}");
}

#[test]
fn at_one_speed_a_counter_of_bytes_is_named_and_a_moment_has_no_growth() {
    let build = |commit, held: i64| {
        trace(commit, 10, |writer, frame, at| {
            writer.slice(&span("draw", MAIN, at, at + 10)).unwrap();
            writer.counter("resident", CounterUnit::Bytes, at * MS, 1e8 + (frame * held) as f64).unwrap();
            plain(writer, "cache_bytes", at, held);
        })
    };
    let report = report(build("a", 8192), build("b", 512));
    assert!(report.contains("**Also changed:**") && report.contains("went from 8 to 0.500 KiB (-93.8%)."), "{report}");
    assert!(!report.contains("MiB/min") && !report.contains("Cause:"), "{report}");
}

#[test]
fn a_total_stays_one_though_threads_gave_its_first_values_in_any_order() {
    let build = |step: i64| {
        capture(trace("a", 10, |writer, frame, at| match frame {
            0 => [46, 44].into_iter().for_each(|value| plain(writer, "misses", 0, value)),
            _ => plain(writer, "misses", at, 46 + step * frame),
        }))
    };
    let level = trace_digest::Comparison::of(&build(1), &build(5)).levels.remove(0);
    assert_eq!(
        (&*level.figure, level.base, level.change, level.verdict),
        ("growth", Some(1.0), Some(5.0), Shift::Higher)
    );
}

#[test]
fn a_compile_that_began_frames_earlier_is_the_cause_and_an_idle_pool_holds_nothing_up() {
    // The worker is three frames ahead when it meets a shader at 300 ms.
    let presents = Vec::from_iter((0..34).map(|frame| 10 * frame).chain((0..20).map(|frame| 400 + 10 * frame)));
    let mut writer = started(&header(), &presents);
    writer.track(WORKER, "worker", None).unwrap();
    writer.track(POOL, "pool", None).unwrap();
    writer.slice(&wait("idle", POOL, [0, 300], WORKER)).unwrap();
    writer.slice(&span("compile", POOL, 300, 388)).unwrap();
    writer.slice(&wait("idle", POOL, [388, 600], WORKER)).unwrap();
    writer.slice(&wait("await shader", WORKER, [300, 389], POOL)).unwrap();
    writer.slice(&span("record", WORKER, 389, 390)).unwrap();
    for &at in &presents {
        if at == 330 {
            writer.slice(&wait("await frame", MAIN, [330, 390], WORKER)).unwrap();
        }
        let from = if at == 330 { 390 } else { at };
        writer.slice(&span("flip", MAIN, from, from + 10)).unwrap();
    }
    let digest = Digest::of(&capture(ended(writer, 600)));
    let cause = digest.slowest_frames[0].cause.as_ref().unwrap();
    assert_eq!((&*cause.name, &*cause.thread, digest.slowest_frames[0].cause_ms), ("compile", "pool", Some(58.0)));
    let waits = Vec::from_iter(digest.frame_waits.iter().map(|wait| (&*wait.name, wait.ms, wait.present)));
    assert_eq!(waits[..2], [("await frame", 60.0, Some(83)), ("await shader", 59.0, Some(83))]);
    assert!(digest.longest_waits[0].name == "idle" && waits.iter().all(|wait| wait.0 != "idle" || wait.1 <= 1.0));
}

#[test]
fn a_bound_that_rules_nothing_out_is_not_given_as_a_figure() {
    let folder = tempfile::tempdir().unwrap();
    let [base, change] = [("a", [10, 30]), ("b", [11, 33])].map(|(commit, frames_ms)| {
        let side = folder.path().join(commit);
        std::fs::create_dir(&side).unwrap();
        for ms in frames_ms {
            let busy = trace(commit, ms, |writer, _, at| writer.slice(&span("draw", MAIN, at, at + ms)).unwrap());
            saved(&side, &format!("{ms}.json.gz"), busy);
        }
        side
    });
    let report = text_report(&[&base, &change]);
    assert!(report.contains("the runs show too much noise to rule out twice the time."), "{report}");
}
