use frametrace_format::{Argument, CounterUnit, EndedBy, Mark, Nesting, Slice, Summary, Trailer, Value};
use proptest::prelude::*;

use trace_digest::{Capture, Digest, Warning};

use crate::support::{GPU, MAIN, MS, capture, ended, header, span, started, totals_ms};

#[test]
fn frames_run_to_the_window_s_end() {
    let digest = Digest::of(&capture(ended(started(&header(), &[0, 10, 30, 60]), 60)));
    assert_eq!((digest.frames, digest.window_ms), (3, Some(60.0)));
    assert_eq!(digest.frame_ms.map(|times| [times.p50, times.max]), Some([20.0, 30.0]));
    assert_eq!(digest.warnings, [Warning::FewFrames(3)]);
}

#[test]
fn folded_spans_and_written_self_times_count() {
    let mut writer = started(&header(), &[0, 10]);
    writer.slice(&span("draw", MAIN, 1, 3)).unwrap();
    writer.slice(&Slice { self_ns: Some(5_000_000), ..span("frame", MAIN, -2, 10) }).unwrap();
    writer.folded(MAIN, (0, None), false, [("draw", totals_ms(400, 5, 5))]).unwrap();
    writer.folded(MAIN, (10 * MS, None), false, [("draw", totals_ms(1, 1, 1))]).unwrap();
    writer.folded(MAIN, (0, Some(20 * MS)), true, [("lock", totals_ms(9, 2, 2))]).unwrap();
    writer.slice(&span("draw", MAIN, 21, 25)).unwrap();
    let capture = capture(ended(writer, 20));

    let rows: Vec<_> =
        capture.totals_by_frame().iter().map(|row| (row.thread, row.frame, row.name, row.totals)).collect();
    let expected = [
        ("main", None, "draw", totals_ms(1, 4, 4)),
        ("main", None, "lock", totals_ms(9, 2, 2)),
        ("main", Some(0), "draw", totals_ms(401, 7, 7)),
        ("main", Some(0), "frame", totals_ms(1, 12, 5)),
        ("main", Some(1), "draw", totals_ms(1, 1, 1)),
    ];
    assert_eq!(rows, expected);

    let digest = Digest::of(&capture);
    let phases: Vec<_> =
        digest.phases.iter().map(|p| (&*p.name, p.total_ms, p.total_ms_per_frame, p.is_wait)).collect();
    assert_eq!(
        phases,
        [("draw", 12.0, Some(4.0), false), ("frame", 12.0, Some(6.0), false), ("lock", 2.0, Some(1.0), true)]
    );
    assert_eq!(digest.slices, 3);
}

#[test]
fn of_slices_with_equal_times_the_first_is_the_child() {
    let mut writer = started(&header(), &[0]);
    writer.slice(&span("child", MAIN, 1, 3)).unwrap();
    writer.slice(&span("parent", MAIN, 1, 3)).unwrap();
    let capture = capture(ended(writer, 5));
    assert_eq!(capture.totals_by_name()["child"], totals_ms(1, 2, 2));
    assert_eq!(capture.totals_by_name()["parent"], totals_ms(1, 2, 0));
}

#[test]
fn links_counters_and_the_summary_reach_the_capture() {
    let mut writer = started(&header(), &[0]);
    let links = [Some(EndedBy::Batch(3)), Some(EndedBy::Thread { track: 4, at_ns: 5 })];
    let batch = [Argument { key: "batch".into(), value: Value::Unsigned(3) }];
    writer.slice(&Slice { is_wait: true, ended_by: links[1], ..span("lock", MAIN, 6, 7) }).unwrap();
    writer.slice(&Slice { arguments: &batch, ..span("submit", MAIN, 1, 2) }).unwrap();
    writer.slice(&Slice { is_wait: true, ended_by: links[0], ..span("fence", MAIN, 2, 5) }).unwrap();
    writer.counter("resident", CounterUnit::Bytes, MS, 4096.0).unwrap();
    let summary = Summary { presents: 1, notes: vec!["Mind this.".into()], ..Summary::default() };
    let capture = capture(writer.finish(&Trailer { summary: Some(summary.clone()), ..Trailer::default() }).unwrap());

    let slices: Vec<_> = capture.tracks[0].slices.iter().map(|s| (s.batch, s.is_wait, s.ended_by)).collect();
    assert_eq!(slices, [(3, false, None), (0, true, links[0]), (0, true, links[1])]);
    assert_eq!(capture.tracks[1].queue.as_deref(), Some("graphics 0"));
    assert_eq!((capture.counters[0].is_bytes, &capture.counters[0].samples), (true, &vec![(MS, 4096.0)]));
    assert!(capture.warnings.contains(&Warning::Note("Mind this.".into())));
    assert_eq!((capture.frames.first_present, &*capture.summary.unwrap().fields), (50, &summary));
}

/// Three frames of 10 ms. Two queues are busy for 6 ms of the first, 2 of the second and 1 of the third.
fn gpu_digest(marks: &[Mark]) -> Digest {
    let mut writer = started(&header(), &[0, 10, 20]);
    writer.track(3, "gpu", Some("compute 0")).unwrap();
    for (track, start_ms, end_ms) in [(GPU, -3, 4), (3, 2, 6), (GPU, 18, 21), (MAIN, 7, 9)] {
        writer.slice(&span("batch", track, start_ms, end_ms)).unwrap();
    }
    for mark in marks {
        writer.mark(0, 0, mark).unwrap();
    }
    Digest::of(&capture(ended(writer, 30)))
}

fn settled(frames: u64) -> Mark {
    Mark::GpuSettled { frames, busy_ns: 15_000_000 }
}

#[test]
fn gpu_busy_is_the_union_over_the_settled_frames() {
    assert_eq!(gpu_digest(&[settled(1), settled(3)]).gpu_busy_ms_per_present, Some(3.0));
    let partly = gpu_digest(&[settled(2)]);
    assert_eq!(partly.gpu_busy_ms_per_present, Some(4.0));
    assert!(partly.warnings.contains(&Warning::GpuPartlySettled { settled: 2, frames: 3 }));
}

#[test]
fn gpu_busy_is_unknown_until_a_frame_is_settled() {
    assert_eq!(gpu_digest(&[]).gpu_busy_ms_per_present, None);
    assert_eq!(gpu_digest(&[settled(0)]).gpu_busy_ms_per_present, None);
}

#[test]
fn after_a_size_limit_gpu_busy_is_the_recorder_s() {
    assert_eq!(gpu_digest(&[Mark::SizeLimit { bytes: 9 }, settled(3)]).gpu_busy_ms_per_present, Some(5.0));
}

#[test]
fn without_its_batches_gpu_busy_is_the_recorder_s() {
    let mut writer = started(&header(), &[0, 10, 20]);
    writer.mark(0, 0, &settled(3)).unwrap();
    assert_eq!(Digest::of(&capture(ended(writer, 30))).gpu_busy_ms_per_present, Some(5.0));
}

#[test]
fn a_missing_present_is_pointed_out() {
    let mut writer = started(&header(), &[0, 10]);
    writer.present(MAIN, 30 * MS, 53).unwrap();
    assert_eq!(capture(ended(writer, 40)).warnings, [Warning::PresentGaps(1)]);
}

#[test]
fn marks_become_warnings() {
    let untimed = Mark::GpuUntimed { reason: "protected".into(), count: 2 };
    let note = Mark::Note { text: "Mind this.".into() };
    let marks = [
        note.clone(),
        note,
        untimed.clone(),
        untimed,
        Mark::SizeLimit { bytes: 9 },
        Mark::FoldThreshold { below_ns: None },
        Mark::WindowEnd { cut_short: true },
    ];
    let expected = [
        Warning::Note("Mind this.".into()),
        Warning::SizeLimit(9),
        Warning::CutShort,
        Warning::FoldThresholdRaised("thread 0".into()),
        Warning::GpuUntimed { reason: "protected".into(), count: 4 },
        Warning::FewFrames(3),
    ];
    assert_eq!(gpu_digest(&marks).warnings, expected);
}

#[test]
fn a_killed_program_s_trace_gives_all_that_was_flushed() {
    let mut writer = started(&header(), &[0, 10, 30]);
    writer.slice(&span("draw", MAIN, 1, 3)).unwrap();
    writer.flush().unwrap();
    // A file system that lost power may leave zeros in place of the rest.
    for (tail, words) in [(&[][..], "cut off"), (&[0; 512][..], "damaged")] {
        let capture = capture([writer.output(), tail].concat());
        assert_eq!(capture.totals_by_name()["draw"], totals_ms(1, 2, 2));
        assert_eq!(capture.frames.count(), 2);
        assert!(capture.warnings[0].to_string().contains(words), "{:?}", capture.warnings);
    }
}

#[test]
fn a_trace_cut_at_any_byte_is_never_taken_for_whole() {
    let mut writer = started(&header(), &[0]);
    (0..20).for_each(|at| writer.slice(&span("draw", MAIN, at, at + 1)).unwrap());
    let whole = ended(writer, 20);
    let mut slices = 0;
    for cut in 0..whole.len() {
        let Ok(capture) = Capture::from_reader(&whole[..cut]) else {
            assert_eq!(slices, 0);
            continue;
        };
        assert_eq!(capture.warnings[0], Warning::CutOff);
        assert!(Digest::of(&capture).slices >= slices);
        slices = Digest::of(&capture).slices;
    }
    assert_eq!(slices, 20);
}

proptest! {
    /// Whatever self times the recorder measured, and however the slices overlap, the reader gets them back.
    #[test]
    fn the_reader_implies_the_self_times_that_the_writer_leaves_out(
        mut spans in prop::collection::vec((0..12i64, 0..6u64, 0..6u64), 1..12),
    ) {
        spans.sort_by_key(|&(start, length, _)| (start + length as i64, -start));
        let (mut writer, mut nesting) = (started(&header(), &[0]), Nesting::default());
        let self_times: Vec<u64> = spans.iter().map(|&(_, length, children)| length.saturating_sub(children)).collect();
        for (&(start_ns, duration_ns, _), &self_ns) in spans.iter().zip(&self_times) {
            let self_ns = nesting.explicit_self_ns(start_ns, duration_ns, self_ns);
            writer.slice(&Slice { name: "span", track: MAIN, start_ns, duration_ns, self_ns, ..Slice::default() }).unwrap();
        }
        let read: Vec<u64> = capture(ended(writer, 1)).tracks[0].slices.iter().map(|slice| slice.self_ns).collect();
        prop_assert_eq!(read, self_times);
    }
}
