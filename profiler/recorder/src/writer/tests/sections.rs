//! Windows, intervals, hitches and GPU busy.

use trace_digest::Digest;

use super::*;
use crate::table::Fact;

const QUEUES: [u32; 2] = [98, 99];

fn started(variables: &str) -> Rig {
    let mut rig = Rig::new(variables);
    rig.frame();
    rig
}

fn window_of(summary: &Summary) -> (u64, u64, f64, bool) {
    (summary.window.first_present, summary.presents, summary.window.ms, summary.cut_short)
}

#[test]
fn a_frames_window_is_written_when_it_closes() {
    let mut rig = started("FRAMETRACE_FRAMES=2:3");
    rig.frames([1, 2, 10, 30, 20, 4]);
    assert!(rig.collector.schedule.is_finished());

    let files = rig.files();
    let summary = &files.summaries[0];
    assert_eq!(window_of(summary), (2, 3, 60.0, false));
    assert_eq!(summary.frame_ms.map(|ms| (ms.p50, ms.max)), Some((20.0, 30.0)));
    assert_eq!((summary.top_phases_ms_per_frame["work"], summary.worker_busy_pct["queue worker 0"]), (20.0, 100.0));
    assert_eq!(summary.gpu_busy_ms_per_present, None);
    assert_eq!(Vec::from_iter(files.events("present").map(|event| event["args"]["present"].clone())), [2, 3, 4]);
    assert_eq!(files.json["summary"], serde_json::to_value(summary).unwrap());
}

#[test]
fn a_trace_is_readable_as_soon_as_it_exists() {
    let mut rig = started("");
    rig.round(Round::Drain);
    assert_eq!(rig.files().trace().identity().unwrap().commit, "test");
}

#[test]
fn a_seconds_window_counts_from_its_real_opening() {
    let mut rig = started("FRAMETRACE_SECONDS=1:2");
    rig.frames([700; 8]);
    assert_eq!(window_of(&rig.exit().summaries[0]), (2, 3, 2100.0, false));
}

#[test]
fn a_trigger_holds_the_window_back() {
    let mut rig = Rig::new("FRAMETRACE_FRAMES=0:2");
    rig.frames.awaits_trigger.store(true, Relaxed);
    rig.frames([10; 5]);
    rig.frames.awaits_trigger.store(false, Relaxed);
    rig.frames([10; 5]);
    assert_eq!(window_of(&rig.exit().summaries[0]), (5, 2, 20.0, false));
}

#[test]
fn what_is_open_at_exit_is_written_as_cut_short_without_its_unfinished_frame() {
    let mut rig = started("FRAMETRACE_FRAMES=0:100;FRAMETRACE_SUMMARY_EVERY=60");
    rig.frames([10, 10]);
    rig.span(0, "work", 500 * MS);
    let files = rig.exit();
    assert_eq!(files.summaries.len(), 2);
    for summary in &files.summaries {
        assert_eq!((window_of(summary), summary.phase_totals_ms["work"]), ((0, 2, 20.0, true), 20.0));
    }
    assert_eq!(files.trace().totals_by_name()["work"].count, 3);
}

#[test]
fn a_better_source_of_frames_starts_the_count_again() {
    let mut rig = Rig::new("FRAMETRACE_FRAMES=0:3");
    for _ in 0..5 {
        rig.frame_from(FrameSource::Presents);
        rig.span(0, "between", US);
        rig.round(Round::Flush);
        rig.frames([10]);
    }
    let files = rig.exit();
    assert_eq!((files.summaries.len(), &*files.summaries[0].frame_source), (1, "frame calls"));
    assert_eq!((files.trace().frames.count(), files.trace().totals_by_name()["between"].count), (3, 3));
    assert_eq!(files.json["durations"]["between"], serde_json::json!([[1023, 3]]));
}

#[test]
fn intervals_touch_and_share_out_every_span() {
    let mut rig = started("FRAMETRACE_SUMMARY_EVERY=1");
    rig.frames([400; 7]);
    let files = rig.exit();
    let rows = files
        .summaries
        .iter()
        .map(|line| (line.interval_start_s.unwrap(), window_of(line), line.phase_totals_ms["work"]));
    assert_eq!(
        Vec::from_iter(rows),
        [(0.0, (0, 3, 1200.0, false), 1200.0), (1.2, (3, 3, 1200.0, false), 1200.0), (2.4, (6, 1, 400.0, true), 400.0)]
    );
    assert!(files.traces.is_empty() && files.summaries[0].resident_mib.unwrap() > 0.0);
}

#[test]
fn a_hitch_is_saved_with_the_seconds_around_it_up_to_the_limit() {
    let mut rig = started("FRAMETRACE_HITCH_MS=150;FRAMETRACE_HITCH_FILES=2");
    for _ in 0..3 {
        rig.frames([100; 50].into_iter().chain([200]));
    }
    assert!(rig.collector.schedule.is_finished());
    let files = rig.exit();

    let names = ["101", "50"].map(|frame| format!("trace-test-{}-hitch-{frame}.json.gz", std::process::id()));
    assert_eq!(Vec::from_iter(files.traces.keys().cloned()), names);
    for capture in files.traces.values() {
        let lengths_ms = Vec::from_iter(capture.frames.lengths_ns().map(|ns| ns / MS));
        assert_eq!(lengths_ms, [&[100; 30][..], &[200], &[100; 10]].concat());
        assert_eq!(capture.totals_by_name()["work"].count, 41);
    }
    assert!(files.summaries.is_empty());
}

#[test]
fn a_hang_is_saved_while_it_lasts_but_a_slow_exit_is_no_hitch() {
    let mut rig = started("FRAMETRACE_HITCH_MS=50");
    rig.frames([10; 5]);
    rig.now_ns += 500 * MS;
    rig.round(Round::Flush);
    assert_eq!(rig.files().trace().frames.count(), 5);
    assert!(rig.exit().traces.is_empty());
}

#[test]
fn a_hitch_with_more_events_than_the_backlog_holds_is_whole() {
    let mut rig = started("FRAMETRACE_HITCH_MS=60000");
    for _ in 0..15 {
        (0..20_000).for_each(|_| rig.span(0, "draw", 200 * US));
        rig.round(Round::Drain);
    }
    rig.frame();
    assert_eq!(rig.exit().trace().totals_by_name()["draw"].count, 300_000);
}

fn with_queues(variables: &str) -> (Rig, impl Fn(u64) -> u64 + use<>) {
    let rig = started(variables);
    let origin_ns = rig.now_ns - 10;
    for track in QUEUES {
        rig.send(Message::Queue { track, description: "queue".into(), at_ns: 0 });
    }
    (rig, move |ms| origin_ns + ms * MS)
}

#[test]
fn gpu_busy_is_the_union_clipped_to_the_window_and_waits_for_late_batches() {
    let (mut rig, at) = with_queues("FRAMETRACE_FRAMES=1:2");
    rig.frames([10; 4]);
    assert!(rig.files().summaries.is_empty());
    for (id, (queue, start, end)) in (1..).zip([(0, 1, 2), (0, 8, 14), (1, 12, 16), (0, 29, 35), (1, 31, 32)]) {
        rig.send(Message::Batch { track: QUEUES[queue], id, start_ns: at(start), end_ns: at(end), ranges: Vec::new() });
    }
    QUEUES.into_iter().for_each(|track| rig.send(Message::Settle { track, ns: at(40) }));
    rig.round(Round::Drain);

    let files = rig.files();
    assert_eq!(files.summaries[0].gpu_busy_ms_per_present, Some(3.5));
    assert_eq!(Digest::of(files.trace()).gpu_busy_ms_per_present, Some(3.5));
}

#[test]
fn gpu_busy_covers_only_the_frames_that_are_settled() {
    let (mut rig, at) = with_queues("");
    rig.frames([10; 4]);
    rig.send(Message::Batch { track: QUEUES[0], id: 1, start_ns: at(1), end_ns: at(7), ranges: Vec::new() });
    rig.send(Message::Settle { track: QUEUES[0], ns: at(25) });
    rig.send(Message::Settle { track: QUEUES[1], ns: u64::MAX });
    let files = rig.exit();
    assert_eq!(files.summaries[0].gpu_busy_ms_per_present, Some(3.0));
    assert_eq!(files.summaries[0].notes, ["GPU busy covers the first 2 of 4 frames."]);
    assert_eq!(Digest::of(files.trace()).gpu_busy_ms_per_present, Some(3.0));
}

#[test]
fn gpu_busy_is_unknown_when_no_batch_could_be_timed() {
    let mut rig = started("");
    rig.send(Message::Fact(Fact::UntimedBatch, "protected".into()));
    rig.frames([10]);
    assert_eq!(rig.exit().summaries[0].gpu_busy_ms_per_present, None);
}

#[test]
fn a_taken_name_and_a_torn_summary_line_are_left_as_they_are() {
    let mut rig = started("");
    let taken = rig.dir.path().join(format!("trace-test-{}.json.gz", std::process::id()));
    fs::write(&taken, "mine").unwrap();
    fs::write(rig.dir.path().join("summary.jsonl"), "{\"torn").unwrap();
    rig.frames([10]);
    rig.collector.finish();

    assert_eq!(fs::read_to_string(taken).unwrap(), "mine");
    let lines = fs::read_to_string(rig.dir.path().join("summary.jsonl")).unwrap();
    let summary: Summary = serde_json::from_str(lines.strip_prefix("{\"torn\n").unwrap()).unwrap();
    assert_eq!(summary.trace, format!("trace-test-{}-2.json.gz", std::process::id()));
}

#[test]
fn a_window_without_a_whole_frame_gives_a_trace_and_no_line() {
    let mut rig = started("");
    rig.span(0, "work", MS);
    let files = rig.exit();
    assert_eq!((files.trace().totals_by_name()["work"].count, files.summaries.len()), (1, 0));
}

#[test]
fn a_recording_until_exit_that_is_overrun_is_cut_short() {
    let mut rig = started("");
    rig.frames([10]);
    rig.send(Message::End(crate::engine::Ending::Overrun));
    let summary = &rig.exit().summaries[0];
    assert!(summary.cut_short && summary.notes.concat().contains("stopped early"));
}

#[test]
fn the_default_label_rests_on_the_build_id_or_else_on_every_byte() {
    let label = |head: &[u8], tail: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, [head, &[0; 8192], tail].concat()).unwrap();
        output::executable_hash(file.reopen().unwrap()).unwrap()
    };
    assert_ne!(label(b"no id", b"a"), label(b"no id", b"b"));
    assert_ne!(label(b"\x03\0\0\0GNU\0one", b"a"), label(b"\x03\0\0\0GNU\0two", b"a"));
    assert_eq!(label(b"\x03\0\0\0GNU\0one", b"a"), label(b"\x03\0\0\0GNU\0one", b"b"), "the rest is not read");
}

#[test]
fn only_an_exit_marks_the_last_interval_line_even_when_it_falls_on_an_intervals_end() {
    for frames in [6, 7] {
        let mut rig = Rig::new("FRAMETRACE_SUMMARY_EVERY=0.03");
        rig.frame();
        rig.frames(vec![10; frames]);
        let exited = |files: Files| Vec::from_iter(files.summaries.iter().map(|line| line.exited.unwrap()));
        assert_eq!(exited(rig.files()), vec![false; frames - 5]);
        assert_eq!(exited(rig.exit()), [vec![false; frames - 5], vec![true]].concat());
    }
}

#[test]
fn a_killed_runs_trace_says_when_its_window_began() {
    let mut rig = Rig::new("FRAMETRACE_FRAMES=3:100");
    rig.frame();
    rig.frames([250; 6]);
    assert_eq!(rig.files().trace().header.as_ref().unwrap().window_start_s, Some(0.75));
}
