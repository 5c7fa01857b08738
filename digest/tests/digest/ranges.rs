use frametrace_format::{Mark, Totals};
use serde_json::{Value, json};
use trace_digest::{Digest, TimeRange};

use crate::support::*;

/// Ten frames of 100 ms and ten of 200 ms. Each draws for half of its time, and keeps the GPU busy for a quarter.
fn slowing(mark: Option<Mark>, settled_frames: u64) -> Vec<u8> {
    let starts_ms = Vec::from_iter((0..10).map(|frame| 100 * frame).chain((0..10).map(|frame| 1000 + 200 * frame)));
    let mut writer = started(&header(), &starts_ms);
    for &start in &starts_ms {
        let length = if start < 1000 { 100 } else { 200 };
        writer.slice(&span("Draw", MAIN, start, start + length / 2)).unwrap();
        writer.slice(&span("batch", GPU, start, start + length / 4)).unwrap();
        writer.counter("draws", frametrace_format::CounterUnit::Plain, (start + 1) * MS, length as f64).unwrap();
    }
    writer.slice(&span("Level", MAIN, 0, 3000)).unwrap();
    for mark in mark.into_iter().chain([Mark::GpuSettled { frames: settled_frames, busy_ns: 750_000_000 }]) {
        writer.mark(0, 3000 * MS, &mark).unwrap();
    }
    ended(writer, 3000)
}

fn during(bytes: impl AsRef<[u8]>, range: &str) -> Value {
    json_with(&saved(tempfile::tempdir().unwrap().path(), "input", bytes), &["--seconds", range])
}

fn refused(bytes: impl AsRef<[u8]>, range: &str) -> String {
    refusal(&saved(tempfile::tempdir().unwrap().path(), "input", bytes), &["--seconds", range])
}

fn per_frame(digest: &Digest, name: &str) -> Option<f64> {
    digest.phases.iter().find(|phase| phase.name == name).unwrap().total_ms_per_frame
}

#[test]
fn a_range_is_written_as_it_was_read() {
    for text in ["40:80", "0.5:0.25", "10:"] {
        assert_eq!(text.parse::<TimeRange>().unwrap().to_string(), text);
    }
    for text in ["", "10", ":5", "5:0", "-1:5", "1:-5", "nan:1", "1:inf", "1:2:3"] {
        assert!(text.parse::<TimeRange>().is_err(), "{text}");
    }
}

#[test]
fn a_part_has_the_figures_of_its_own_frames() {
    let whole = capture(slowing(None, 20));
    for (frames, length_ms) in [(2..8, 100.0), (10..15, 200.0)] {
        let part = whole.part(frames.clone());
        let digest = Digest::of(&part);
        assert_eq!((digest.frames, part.frames.present(0)), (frames.len(), 50 + frames.start as u64));
        assert_eq!((digest.mean_frame_ms, digest.gpu_busy_ms_per_present), (Some(length_ms), Some(length_ms / 4.0)));
        assert_eq!((per_frame(&digest, "Draw"), per_frame(&digest, "Level")), (Some(length_ms / 2.0), Some(0.0)));
        assert_eq!((digest.threads[0].busy_pct, digest.counters[0].last), (Some(100.0), length_ms));
        assert!(digest.summary.is_none());
    }
}

#[test]
fn gpu_busy_that_is_not_known_for_a_part_is_not_given() {
    let busy =
        |mark, settled, frames| Digest::of(&capture(slowing(mark, settled)).part(frames)).gpu_busy_ms_per_present;
    assert_eq!(busy(Some(Mark::SizeLimit { bytes: 1 }), 20, 0..10), None);
    assert_eq!((busy(None, 10, 5..15), busy(None, 10, 10..15)), (Some(25.0), None));
}

#[test]
fn totals_that_reach_across_an_end_stay_out_of_the_times_per_frame() {
    let folded = |at_ms: u64, until: &str, total_ms: u64| {
        let ns = total_ms * 1_000_000;
        format!(
            r#"{{"ph":"i","name":"folded","pid":1,"tid":1,"ts":{at_ms}000,{until}"args":{{"Step":[2,{ns},{ns}]}}}}"#
        )
    };
    let presents =
        (0..5).map(|frame| format!(r#"{{"ph":"i","name":"present","pid":1,"tid":1,"ts":{}}}"#, frame * 10_000));
    let sums = [folded(10, r#""until":30000,"#, 8), folded(30, "", 1)];
    let whole = capture(format!("[{}]", Vec::from_iter(presents.chain(sums)).join(",")));
    let step = |frames| per_frame(&Digest::of(&whole.part(frames)), "Step");
    assert_eq!((step(1..4), step(2..4), step(1..2)), (Some(3.0), Some(1.0), None));
    assert_eq!(whole.part(3..4).totals_by_name()["Step"], Totals { count: 2, ..totals_ms(0, 1, 1) });
}

#[test]
fn a_trace_is_cut_to_the_frames_that_begin_in_the_range() {
    let report = during(slowing(None, 20), "0.1:0.2");
    assert_eq!((&report["frames"], warns_of(&report, "has only")), (&json!(2), false));
    assert_eq!(during(slowing(None, 20), "1:")["mean_frame_ms"], 200.0);
    assert!(warns_of(&during(slowing(None, 20), "2:5"), "for seconds 2:5, the run has only 2.00 s to 3.00 s"));
    assert!(refused(slowing(None, 20), "3:1").contains("outside the run, which covers 0.00 s to 3.00 s"));
    assert!(refused(slowing(None, 20), "1.01:0.1").contains("no frame begins"));
}

#[test]
fn a_log_gives_the_gpu_busy_of_the_rows_in_the_range() {
    let log = format!("MsBetweenPresents,MsGPUBusy\n{}{}", "10,4\n".repeat(100), "20,9\n".repeat(100));
    let report = during(log, "1:1");
    assert_eq!((&report["frames"], &report["gpu_busy_ms_per_present"]), (&json!(50), &json!(9.0)));
}

#[test]
fn a_sampled_log_is_cut_by_its_own_times() {
    let rows = (0..100u64).map(|row| format!("100,10,{},{}\n", 1 + row, row * 500_000_000));
    let report = during(format!("fps,frametime,gpu_load,elapsed\n{}", String::from_iter(rows)), "10:5");
    assert_eq!((&report["frames"], &report["window_ms"]), (&json!(10), &json!(4500.0)));
    assert_eq!((&report["counters"][0]["first"], &report["counters"][0]["last"]), (&json!(21.0), &json!(30.0)));
}

#[test]
fn a_bench_file_counts_from_the_start_of_its_run() {
    let interval = |index: u32| json!({"start_s": index, "end_s": index + 1, "first_present": 10 * index, "gpu_busy_ms": 10 * index, "frame_us": vec![100_000; 10]});
    let bench = format!(r#"{{"format":"aps5-bench/1","intervals":{}}}"#, Value::from_iter((5..9).map(interval)));
    let report = during(&bench, "6:1.5");
    assert_eq!((&report["frames"], &report["gpu_busy_ms_per_present"]), (&json!(15), &json!(6.0)));
    assert!(warns_of(&report, "only the 10 of 15 frames"));
    assert_eq!(during(&bench, "6.2:0.5")["gpu_busy_ms_per_present"], Value::Null);
}

#[test]
fn interval_lines_count_where_their_middle_is() {
    let line = |index: u32| {
        let start_s = 10.05 * f64::from(index);
        let line = json!({"presents": 100 + index, "window": {"ms": 10_050}, "interval_start_s": start_s, "interval_end_s": start_s + 10.05});
        format!("{line}\n")
    };
    let lines = String::from_iter((0..5).map(line));
    let report = during(&lines, "10:20");
    assert_eq!((&report["frames"], warns_of(&report, "has only")), (&json!(203), false));
    assert!(warns_of(&during(&lines, "3:5"), "has only 0.00 s to 10.05 s"));
    assert!(refused(&lines, "0:2").contains("an interval line cannot be cut"));
    assert!(refused(r#"{"presents": 5}"#, "0:2").contains("summary line cannot be cut"));
}
