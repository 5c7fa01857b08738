//! Folding loses nothing.

use frametrace_format::Totals;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const NAMES_USED: [&str; 4] = ["a", "b", "c", "c.wait"];

#[derive(Clone, Debug)]
enum Step {
    Begin { thread: usize, name: &'static str },
    End { thread: usize },
    Pass { ns: u64 },
    Frame,
    Write(Round),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..3usize, 0..4usize).prop_map(|(thread, name)| Step::Begin { thread, name: NAMES_USED[name] }),
        9 => (0..3usize).prop_map(|thread| Step::End { thread }),
        6 => (0..17u32, 0..10u64).prop_map(|(power, more)| Step::Pass { ns: (1 << power) + more }),
        1 => Just(Step::Frame),
        1 => prop::sample::select(&[Round::Drain, Round::Sweep, Round::Flush][..]).prop_map(Step::Write),
    ]
}

/// By name, thread and frame.
type Table = BTreeMap<(String, String, Option<usize>), Totals>;

/// Plays the steps, and gives the files with the totals that a plain stack of open spans arrives at.
fn play(variables: &str, steps: &[Step]) -> (Files, Table) {
    let (mut rig, mut expected, mut frame) = (Rig::new(variables), Table::new(), 0);
    let mut stacks: [Vec<(&str, Moment, u64)>; 3] = Default::default();
    rig.frame();
    for step in steps.iter().chain([&Step::Frame]) {
        match *step {
            Step::Begin { thread, name } => stacks[thread].push((name, rig.begin(thread), 0)),
            Step::End { thread } => {
                let Some((name, start, children_ns)) = stacks[thread].pop() else { continue };
                let duration_ns = rig.now_ns - start.at_ns;
                if let Some(parent) = stacks[thread].last_mut() {
                    parent.2 += duration_ns;
                }
                *expected.entry((name.into(), format!("queue worker {thread}"), Some(frame))).or_default() +=
                    Totals::of_span(duration_ns, duration_ns - children_ns);
                rig.end(thread, name, start);
            }
            Step::Pass { ns } => rig.now_ns += ns,
            Step::Frame => {
                rig.frame();
                frame += 1;
            }
            Step::Write(round) => rig.round(round),
        }
    }
    (rig.exit(), expected)
}

fn table(capture: &Capture) -> Table {
    capture
        .totals_by_frame()
        .into_iter()
        .map(|row| ((row.name.into(), row.thread.into(), row.frame), row.totals))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn totals_and_self_times_are_equal_with_folding_on_and_off(steps in prop::collection::vec(step(), 0..600)) {
        let (unfolded, expected) = play("FRAMETRACE_FOLD_US=0", &steps);
        prop_assert_eq!(&table(unfolded.trace()), &expected);
        for threshold in ["FRAMETRACE_FOLD_US=1", "", "FRAMETRACE_FOLD_US=1000000"] {
            let (folded, _) = play(threshold, &steps);
            prop_assert_eq!(&table(folded.trace()), &expected);
            prop_assert_eq!(&folded.summaries[0].phase_totals_ms, &unfolded.summaries[0].phase_totals_ms);
            prop_assert_eq!(&folded.summaries[0].phase_self_ms, &unfolded.summaries[0].phase_self_ms);
            prop_assert_eq!(&folded.json["durations"], &unfolded.json["durations"]);
        }
    }
}

#[test]
fn a_full_buffer_folds_more_says_from_when_and_recovers() {
    let mut rig = Rig::new("FRAMETRACE_EVENTS=1024");
    rig.frame();
    for _ in 0..20 {
        (0..100).for_each(|_| rig.span(0, "draw", 50 * US));
        rig.span(0, "compile", 2 * MS);
        rig.frame();
    }
    rig.round(Round::Drain);
    rig.span(0, "draw", 50 * US);
    let files = rig.exit();

    let by_frame = table(files.trace());
    for frame in 0..20 {
        let key = ("draw".into(), "queue worker 0".into(), Some(frame));
        assert_eq!(by_frame[&key], Totals { count: 100, total_ns: 5 * MS, self_ns: 5 * MS });
    }
    let thresholds = Vec::from_iter(files.events("fold_threshold").map(|mark| mark["args"]["below_ns"].as_u64()));
    assert_eq!(thresholds, [Some(MS), Some(20 * US)]);
    assert_eq!(files.events("compile").count(), 20, "long spans are still written");
    assert!(files.events("draw").count() < 800);
}

#[test]
fn a_writer_that_stalls_for_good_still_gets_every_span() {
    let mut rig = Rig::new("FRAMETRACE_EVENTS=1024");
    rig.frame();
    for _ in 0..3000 {
        rig.span(0, "long", 2 * MS);
        rig.span(0, "short", US);
        rig.frame();
    }
    let files = rig.exit();

    let totals = files.trace().totals_by_name();
    assert_eq!(totals["long"], Totals { count: 3000, total_ns: 6000 * MS, self_ns: 6000 * MS });
    assert_eq!(totals["short"], Totals { count: 3000, total_ns: 3 * MS, self_ns: 3 * MS });
    for ((name, _, frame), totals) in table(files.trace()) {
        assert!(frame.is_none() || totals.count == 1, "frame {frame:?} is given {} of {name}", totals.count);
    }
}

#[test]
fn an_idle_threads_folded_spans_reach_the_file_at_the_next_flush() {
    let mut rig = Rig::new("");
    rig.frame();
    (0..7).for_each(|_| rig.span(1, "brief", US));
    rig.round(Round::Flush);
    assert_eq!(rig.files().trace().totals_by_name()["brief"].count, 7);
}

#[test]
fn the_histogram_holds_the_windows_spans_only() {
    let mut rig = Rig::new("FRAMETRACE_FRAMES=1:1;FRAMETRACE_SUMMARY_EVERY=60");
    for duration_ns in [100, 1000, 10_000] {
        rig.frame();
        (0..3).for_each(|_| rig.span(0, "span", duration_ns));
    }
    assert_eq!(rig.exit().json["durations"], serde_json::json!({"span": [[1023, 3]]}));
}

#[test]
fn past_the_size_limit_only_frames_and_totals_are_written() {
    let mut rig = Rig::new("FRAMETRACE_MAX_MB=0.01");
    rig.frame();
    for frame in 0..200 {
        (0..100).for_each(|index| rig.span(0, "draw", 30 * US + (frame * 7919 + index * 104_729) % 9973));
        rig.frame();
        rig.round(if frame % 10 == 0 { Round::Flush } else { Round::Drain });
    }
    let files = rig.exit();

    assert_eq!(files.events("size_limit").count(), 1);
    assert!(files.events("draw").count() < 4000);
    assert_eq!((files.trace().frames.count(), files.trace().totals_by_name()["draw"].count), (200, 20_000));
    let digest = trace_digest::Digest::of(files.trace());
    let per_frame_ms = digest.phases[0].total_ms_per_frame.unwrap();
    assert!((per_frame_ms - files.summaries[0].top_phases_ms_per_frame["draw"]).abs() < 0.001, "{per_frame_ms}");
}

/// Fills the buffer for good: the writer does not run.
fn stall(variables: &str) -> Files {
    let mut rig = Rig::new(&format!("FRAMETRACE_EVENTS=1024;{variables}"));
    for _ in 0..4000 {
        rig.frame();
        rig.span(0, "draw", MS - 10);
    }
    rig.exit()
}

#[test]
fn a_stalled_writer_moves_no_span_across_the_windows_edges() {
    let files = stall("FRAMETRACE_FRAMES=2000:1000");
    assert_eq!(files.trace().totals_by_name()["draw"].count, 1000);
    assert_eq!((files.summaries[0].phase_totals_ms["draw"], &files.summaries[0].notes[..]), (999.99, &[][..]));
}

#[test]
fn totals_that_reach_into_the_unfinished_frame_stay_in_the_summary() {
    assert_eq!(stall("").summaries[0].top_phases_ms_per_frame["draw"], 1.0);
}

#[test]
fn intervals_whose_totals_a_stall_has_blurred_say_so() {
    let lines = stall("FRAMETRACE_SUMMARY_EVERY=0.5").summaries;
    assert_eq!((lines.len(), lines[0].phase_totals_ms["draw"], lines[0].notes.len()), (8, 499.995, 0));
    assert!(lines[1..].iter().all(|line| line.notes.concat().contains("stalled")));
}

#[test]
fn a_hot_counter_is_thinned_and_keeps_each_frames_last_value() {
    let (mut rig, name) = (Rig::new(""), NAMES.intern("hot", Kind::Counter));
    for frame in 0..2 {
        rig.frame();
        for value in frame * 30..frame * 30 + 30 {
            rig.threads[0].0.count(name, rig.frames.epoch(), rig.now_ns, value.into());
            rig.now_ns += US;
        }
    }
    let values = Vec::from_iter(rig.exit().events("hot").map(|sample| sample["args"]["value"].as_f64().unwrap()));
    assert_eq!(values, [19.0, 29.0, 39.0, 59.0]);
}

#[test]
fn a_counter_starts_at_its_latest_value_whichever_thread_set_it() {
    let (mut rig, name) = (Rig::new(""), NAMES.intern("shared", Kind::Counter));
    for (thread, value) in [(1, 1.0), (0, 2.0)] {
        rig.threads[thread].0.count(name, rig.frames.epoch(), rig.now_ns, value);
        rig.now_ns += MS;
    }
    rig.frame();
    rig.frames([5]);
    let values = Vec::from_iter(rig.exit().events("shared").map(|sample| sample["args"]["value"].as_f64().unwrap()));
    assert_eq!(values, [2.0]);
}
