use std::process::Command;

use frametrace_format::{Argument, EndedBy, Mark, Slice, Value};
use serde_json::json;
use trace_digest::{Capture, CompareOptions, Comparison, NO_SPAN, Sample, Verdict, shrink};

use crate::support::{GPU, MAIN, MS, Writer, capture, ended, header, shared, span, started, totals_ms};

const WORKER: u32 = 3;
const OTHER: u32 = 4;
const FRAMES: i64 = 160;

/// `frame` writes each frame, given its number and start, and returns its end.
fn run(frame: impl Fn(&mut Writer, i64, i64) -> i64) -> Capture {
    let mut writer = started(&header(), &[]);
    writer.track(WORKER, "worker", None).unwrap();
    writer.track(OTHER, "other", None).unwrap();
    let end = (0..FRAMES).fold(0, |start, number| {
        writer.present(MAIN, start * MS, number as u64).unwrap();
        frame(&mut writer, number, start)
    });
    writer.mark(0, 0, &Mark::GpuSettled { frames: FRAMES as u64, busy_ns: 0 }).unwrap();
    capture(ended(writer, end))
}

fn work(writer: &mut Writer, name: &str, track: u32, start: i64, ms: i64) -> i64 {
    writer.slice(&span(name, track, start, start + ms)).unwrap();
    start + ms
}

fn wait(writer: &mut Writer, name: &str, (start, end): (i64, i64), ended_by: Option<EndedBy>) -> i64 {
    writer.slice(&Slice { is_wait: true, ended_by, ..span(name, MAIN, start, end) }).unwrap();
    end
}

fn join(writer: &mut Writer, track: u32, start: i64, end: i64) -> i64 {
    wait(writer, "join", (start, end), Some(EndedBy::Thread { track, at_ns: end * MS }))
}

/// Runs a batch, of which the first millisecond is in no pass.
fn batch(writer: &mut Writer, start: i64, ms: i64) -> (i64, Option<EndedBy>) {
    let id = start as u64 + 1;
    let arguments = [Argument { key: "batch".into(), value: Value::Unsigned(id) }];
    work(writer, "shadows", GPU, start + 1, ms - 1);
    writer.slice(&Slice { arguments: &arguments, ..span("batch", GPU, start, start + ms) }).unwrap();
    (start + ms, Some(EndedBy::Batch(id)))
}

#[track_caller]
fn assert_causes(comparison: &Comparison, expected: &[(&str, &str, f64)]) {
    let causes = comparison.causes.iter();
    let found = causes.clone().map(|cause| (&*cause.name, &*cause.thread, (cause.ms_per_frame * 1e3).round() / 1e3));
    assert_eq!(Vec::from_iter(found), expected);
    causes.for_each(|cause| assert!([cause.interval_ms[0], cause.ms_per_frame, cause.interval_ms[1]].is_sorted()));
}

/// Checks both directions.
#[track_caller]
fn assert_cause(base: &Capture, change: &Capture, (name, thread, ms): (&str, &str, f64)) {
    assert_causes(&Comparison::of(base, change), &[(name, thread, ms)]);
    assert_causes(&Comparison::of(change, base), &[(name, thread, -ms)]);
}

fn work_ms(comparison: &Comparison) -> [Option<f64>; 2] {
    let metric = comparison.metrics.iter().find(|metric| metric.name == "work_ms_per_frame").unwrap();
    [metric.base, metric.change]
}

fn nested(draw_ms: i64, side_ms: i64) -> Capture {
    run(|writer, _, start| {
        work(writer, "stream", OTHER, start, side_ms);
        let drawn = work(writer, "draw", WORKER, start, draw_ms);
        work(writer, "record", WORKER, start, draw_ms + 2);
        join(writer, WORKER, start, drawn + 2);
        work(writer, "frame", MAIN, start, draw_ms + 5)
    })
}

#[test]
fn the_cause_is_the_work_and_not_its_parent_the_wait_for_it_or_work_on_the_side() {
    assert_cause(&nested(6, 2), &nested(8, 4), ("draw", "worker", 2.0));
    assert_causes(&Comparison::of(&nested(6, 2), &nested(6, 4)), &[]);
}

#[test]
fn a_run_that_is_two_percent_slower_throughout_has_no_cause() {
    let at = |pace| {
        run(|writer, _, start| ["a", "b", "c"].iter().fold(start, |at, name| work(writer, name, MAIN, at, pace)))
    };
    assert_causes(&Comparison::of(&at(50), &at(51)), &[]);
}

#[test]
fn new_and_vanished_spans_count_and_those_that_fit_the_verdict_lead() {
    let with = |spans: &[(&str, i64)]| {
        run(|writer, _, start| spans.iter().fold(start, |at, &(name, ms)| work(writer, name, MAIN, at, ms)))
    };
    let (old, new) = (with(&[("draw", 4), ("sort", 6)]), with(&[("draw", 9), ("cull", 4)]));
    assert_causes(&Comparison::of(&old, &new), &[("draw", "main", 5.0), ("cull", "main", 4.0), ("sort", "main", -6.0)]);
    assert_causes(
        &Comparison::of(&new, &old),
        &[("draw", "main", -5.0), ("cull", "main", -4.0), ("sort", "main", 6.0)],
    );
}

#[test]
fn stalls_in_few_frames_are_a_cause_and_a_single_one_is_not() {
    let with = |every: i64, stall_ms: i64| {
        run(|writer, number, start| {
            let drawn = work(writer, "draw", MAIN, start, 11);
            work(writer, "compile", MAIN, drawn, if number % every == 3 { stall_ms } else { 0 })
        })
    };
    assert_cause(&with(10, 20), &with(10, 60), ("compile", "main", 4.0));
    assert_causes(&Comparison::of(&with(FRAMES, 1), &with(FRAMES, 900)), &[]);
}

#[test]
fn work_that_overtakes_other_work_adds_only_its_lead() {
    let with = |physics_ms: i64| {
        run(|writer, _, start| {
            let physics = work(writer, "physics", WORKER, start, physics_ms);
            let audio = work(writer, "animation", OTHER, start, 11);
            join(writer, if physics > audio { WORKER } else { OTHER }, start, physics.max(audio))
        })
    };
    assert_cause(&with(8), &with(14), ("physics", "worker", 3.0));
}

#[test]
fn work_that_frames_now_wait_for_is_a_cause_though_it_is_as_long_as_ever() {
    let with = |is_joined: bool| {
        run(|writer, _, start| {
            let loaded = work(writer, "load", WORKER, start, 4);
            let at = if is_joined { join(writer, WORKER, start, loaded) } else { start };
            work(writer, "draw", MAIN, at, 9)
        })
    };
    assert_cause(&with(false), &with(true), ("load", "worker", 4.0));
    assert!(Comparison::of(&with(false), &with(true)).causes[0].is_moved);
}

#[test]
fn renamed_and_pooled_threads_are_added_up() {
    let with = |first: u32, threads: i64, job_ms: i64| {
        run(|writer, number, start| {
            let track = first + (number % threads) as u32;
            let end = work(writer, "job", track, start, job_ms);
            join(writer, track, start, end)
        })
    };
    for threads in [1, 5, 100] {
        assert_causes(&Comparison::of(&with(10, threads, 9), &with(500, threads, 9)), &[]);
        let causes = Comparison::of(&with(10, threads, 9), &with(500, threads, 12)).causes;
        assert_eq!(Vec::from_iter(causes.iter().map(|cause| (&*cause.name, cause.ms_per_frame))), [("job", 3.0)]);
        assert!(causes[0].thread.starts_with("thread 5"));
    }
}

#[test]
fn a_gpu_pass_is_a_cause_where_frames_wait_for_it() {
    let with = |gpu_ms: i64, cpu_ms: i64| {
        run(|writer, _, start| {
            let (done, link) = batch(writer, start, gpu_ms);
            let drawn = work(writer, "draw", MAIN, start, cpu_ms);
            if done > drawn { wait(writer, "fence", (drawn, done), link) } else { drawn }
        })
    };
    assert_cause(&with(9, 3), &with(12, 3), ("shadows", "gpu", 3.0));
    assert_causes(&Comparison::of(&with(4, 13), &with(6, 13)), &[]);
}

#[test]
fn folded_spans_are_causes_and_shrinking_is_known() {
    let with = |ms: i64| {
        run(|writer, _, start| {
            writer.folded(MAIN, (start * MS, None), false, [("tiny", totals_ms(900, ms as u64, ms as u64))]).unwrap();
            start + ms + 3
        })
    };
    assert_cause(&with(6), &with(8), ("tiny", "main", 2.0));
    let whole = nested(6, 2);
    let half = shrink(&whole, u64::MAX).unwrap().bytes.len() as u64 * 2 / 3;
    let shrunk = capture(shrink(&whole, half).unwrap().bytes);
    assert_eq!([&whole, &shrunk].map(|run| Sample::of(run).is_size_limited()), [false, true]);
    assert_causes(&Comparison::of(&whole, &shrunk), &[]);
}

#[test]
fn frames_with_lost_events_do_not_count() {
    let (whole, mut lossy) = (
        nested(6, 2),
        run(|writer, number, start| {
            if number < 60 {
                work(writer, "draw", WORKER, start, 8);
                work(writer, "record", WORKER, start, 10);
            }
            join(writer, WORKER, start, start + 10);
            work(writer, "frame", MAIN, start, 13)
        }),
    );
    lossy.tracks.iter_mut().find(|track| track.name == "worker").unwrap().lost_after_ns = Some(60 * 13 * MS);
    assert_cause(&whole, &lossy, ("draw", "worker", 2.0));
}

#[test]
fn two_runs_a_side_show_what_one_does_unless_they_disagree() {
    let causes = |draws_ms: [[i64; 2]; 2]| {
        let [base, change] = draws_ms.map(|runs| runs.map(|ms| Sample::of(&nested(ms, 2))));
        Comparison::of_samples([&base, &change], &CompareOptions::default())
    };
    assert_causes(&causes([[40, 42], [52, 54]]), &[("draw", "worker", 12.0)]);
    assert_causes(&causes([[30, 52], [42, 64]]), &[]);
}

#[test]
fn under_a_cap_work_and_the_gpu_are_causes_though_they_run_beside_the_wait() {
    let with = |draw_ms: i64, gpu_ms: i64| {
        run(|writer, _, start| {
            batch(writer, start, gpu_ms);
            work(writer, "draw", WORKER, start, draw_ms);
            wait(writer, "vsync", (start + 1, start + 20), None)
        })
    };
    let comparison = Comparison::of(&with(6, 4), &with(9, 4));
    assert_eq!((comparison.verdict, work_ms(&comparison)), (Verdict::Slower, [Some(7.0), Some(10.0)]));
    assert_cause(&with(6, 4), &with(9, 4), ("draw", "worker", 3.0));
    assert_cause(&with(6, 4), &with(6, 8), ("shadows", "gpu", 4.0));
}

#[test]
fn the_layer_alone_gives_the_time_outside_its_waits() {
    let with = |ms: i64| run(|writer, _, start| wait(writer, "vkAcquireNextImageKHR", (start + ms, start + 20), None));
    assert_eq!(work_ms(&Comparison::of(&with(5), &with(8))), [Some(5.0), Some(8.0)]);
    assert_cause(&with(5), &with(8), (NO_SPAN, "main", 3.0));
}

#[test]
fn a_sleep_is_neither_work_nor_a_cause() {
    for (sleep, expected) in [(None, [None; 2]), (Some("limiter"), [Some(4.0), Some(6.0)])] {
        let with = |draw_ms: i64| {
            run(|writer, _, start| {
                let drawn = work(writer, "draw", MAIN, start, draw_ms);
                sleep.map_or(start + 20, |name| work(writer, name, MAIN, drawn, 20 - draw_ms))
            })
        };
        assert_eq!(work_ms(&Comparison::of(&with(4), &with(6))), expected);
        assert_cause(&with(4), &with(6), ("draw", "main", 2.0));
    }
}

/// A line of 1,000 frames, so that its totals are a thousand times the times per frame.
fn line(frame_ms: f64, is_ours: bool, phases_ms: &[(&str, f64)]) -> Capture {
    let totals = serde_json::Map::from_iter(phases_ms.iter().map(|&(name, ms)| (name.into(), json!(1e3 * ms))));
    let mut line = json!({
        "commit": "a", "presents": 1000, "window": {"spec": "frames 0:1000", "ms": 1e3 * frame_ms},
        "frame_ms": {"p50": frame_ms, "p90": frame_ms * if frame_ms == 20.0 { 1.0 } else { 1.3 }, "p99": 40, "max": 50},
        "phase_totals_ms": totals,
    });
    if is_ours {
        line["phase_self_ms"] = line["phase_totals_ms"].clone();
        (line["frametrace"], line["waits"]) = (json!(1), json!(["join", "vkQueuePresentKHR"]));
    }
    capture(line.to_string())
}

#[test]
fn lines_name_a_phase_only_if_it_moved_as_the_frame_did() {
    let ours =
        |frame_ms, draw_ms, side_ms| line(frame_ms, true, &[("draw", draw_ms), ("join", draw_ms), ("side", side_ms)]);
    assert_cause(&ours(11.0, 6.0, 0.5), &ours(15.0, 10.0, 1.0), ("draw", "unknown", 4.0));
    assert_causes(&Comparison::of(&ours(11.0, 6.0, 0.5), &ours(11.0, 6.0, 5.0)), &[]);

    let theirs = |inner, ms| {
        line(ms + 5.0, false, &[("Driver.Packet", ms + 3.0), ("Driver.Packet.draw", ms + 1.0), (inner, ms)])
    };
    assert_cause(&theirs("Graphics.Draw", 6.0), &theirs("Graphics.Draw", 10.0), ("Graphics.Draw", "unknown", 4.0));
    assert_causes(&Comparison::of(&theirs("GpuMutex.wait.draw", 6.0), &theirs("GpuMutex.wait.draw", 10.0)), &[]);
}

#[test]
fn capped_lines_give_work_per_frame_unless_the_cap_is_in_no_wait() {
    let work_of = |is_ours, phases_ms: &[_]| {
        let run = line(20.0, is_ours, phases_ms);
        work_ms(&Comparison::of(&run, &run))[0]
    };
    assert_eq!(work_of(true, &[("vkQueueSubmit", 1.0), ("vkQueuePresentKHR", 14.0)]), Some(6.0));
    assert_eq!(work_of(true, &[("draw", 5.0), ("join", 15.0), ("vkQueuePresentKHR", 14.0)]), Some(5.0));
    assert_eq!(work_of(true, &[("vkQueueSubmit", 1.0), ("vkQueuePresentKHR", 0.5)]), None);
    assert_eq!(work_of(false, &[("Driver.Packet", 19.0), ("Driver.Packet.rendering_wait", 16.0)]), Some(3.0));
    assert_eq!(work_of(false, &[("Driver.Packet", 19.0)]), None);
}

#[test]
fn real_capped_lines_are_judged_by_their_scopes_less_their_waits() {
    let Some(file) = shared("corpus/summaries/rtx3070-vsync-abba-1.jsonl") else { return };
    let runs = Vec::from_iter(std::fs::read_to_string(file).unwrap().lines().map(capture));
    assert_eq!(work_ms(&Comparison::of(&runs[0], &runs[1])), [Some(1.396), Some(1.306)]);
}

#[test]
fn a_slowdown_planted_under_vsync_is_found() {
    let Some(generator) = shared("tools/make_trace.py") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [base, change] = [("1", "Graphics.Draw=1"), ("2", "Graphics.Draw=2")].map(|(seed, scale)| {
        let flags = ["--seconds", "3", "--vsync", "30", "--stalls", "0", "--seed", seed, "--scale", scale];
        let output = Command::new("python3").arg(&generator).arg(folder.path()).args(flags).output().unwrap();
        Capture::read(String::from_utf8(output.stdout).unwrap().trim()).unwrap()
    });
    let comparison = Comparison::of(&base, &change);
    assert_eq!((comparison.verdict, comparison.capped), (Verdict::Slower, true));
    assert_eq!(comparison.causes[0].name, "Graphics.Draw");
}
