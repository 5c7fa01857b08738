//! Pipelines: stalls, repeats, cold and warm, and two builds' pairs.

use std::path::Path;

use frametrace_format::{
    CounterUnit, EndedBy, Feedback, Hash64, Header, Identity, Mark, Outcome, Pipeline, PipelineKind, RangeKind, Slice,
    Stage,
};
use serde_json::json;
use trace_digest::{Digest, PipelineDigest, Warmth, shrink};

use crate::support::*;

const WORKER: u32 = 3;

fn stage(kind: &str, hash: u64, words: u64) -> Stage {
    Stage { kind: kind.into(), module_hash: Hash64(hash), words, entry_point: "main".into(), ..Stage::default() }
}

/// It took 2 ms, before the window.
pub fn compute(id: u64, hash: u64, words: u64) -> Pipeline {
    Pipeline {
        id,
        start_ns: (id.cast_signed() - 1_000_000) * 2 * MS,
        duration_ns: 2_000_000,
        created_together: 1,
        track: MAIN,
        thread: "main".into(),
        stages: vec![stage("compute", hash, words)],
        ..Pipeline::default()
    }
}

/// 150 frames of 10 ms, with many short draws.
fn trace(commit: &str, pipelines: impl IntoIterator<Item = Pipeline>) -> Vec<u8> {
    let header = Header { identity: Identity { commit: commit.into(), ..Identity::default() }, ..header() };
    let mut writer = started(&header, &Vec::from_iter((0..150).map(|frame| 10 * frame)));
    pipelines.into_iter().for_each(|pipeline| writer.pipeline(&pipeline).unwrap());
    for draw in 0..1500i64 {
        let duration_ns = 500_000 + draw.pow(3) as u64 % 400_009;
        writer.slice(&Slice { duration_ns, ..span("draw", MAIN, draw, draw) }).unwrap();
    }
    ended(writer, 1500)
}

fn digested(pipelines: impl IntoIterator<Item = Pipeline>) -> PipelineDigest {
    Digest::of(&capture(trace("a", pipelines))).pipelines.unwrap()
}

#[test]
fn only_compiles_that_a_frame_waited_for_stalled_it() {
    let mut writer = started(&header(), &[0, 10, 50, 60, 100]);
    writer.track(WORKER, "worker", None).unwrap();
    for (id, name, track, start_ms, end_ms) in
        [(1, "inline", MAIN, 15, 45), (2, "beside", WORKER, 20, 40), (3, "awaited", WORKER, 55, 95)]
    {
        let call = span("vkCreateComputePipelines", track, start_ms, end_ms);
        writer.slice(&call).unwrap();
        let (start_ns, duration_ns, name) = (call.start_ns, call.duration_ns, Some(name.into()));
        writer.pipeline(&Pipeline { start_ns, duration_ns, track, name, ..compute(id, id, 9) }).unwrap();
    }
    writer.pipeline(&compute(4, 4, 9)).unwrap();
    let ended_by = Some(EndedBy::Thread { track: WORKER, at_ns: 95 * MS });
    writer.slice(&Slice { is_wait: true, ended_by, ..span("join", MAIN, 70, 95) }).unwrap();
    let pipelines = Digest::of(&capture(ended(writer, 110))).pipelines.unwrap();
    assert_eq!((pipelines.totals.count, pipelines.in_frames.count), (4, 3));
    let stalls = pipelines.stalls.unwrap().longest;
    let stalls = Vec::from_iter(stalls.iter().map(|it| (&*it.name, it.present, it.stalled_ms, it.ms)));
    assert_eq!(stalls, [("inline", 51, 30.0, 30.0), ("awaited", 53, 25.0, 40.0)]);
}

#[test]
fn repeats_need_the_same_entry_point_and_specialization_and_count_a_call_once() {
    let with = |id, stages| Pipeline { stages, ..compute(id, 0, 0) };
    let graphics = |id, fragment| Pipeline {
        kind: PipelineKind::Graphics,
        ..with(id, vec![stage("vertex", 5, 9), stage("fragment", fragment, 9)])
    };
    let together = |id| Pipeline { id, created_together: 2, ..compute(20, 1, 9) };
    let repeats = digested([
        compute(1, 1, 9),
        compute(2, 1, 9),
        with(3, vec![Stage { entry_point: "other".into(), ..stage("compute", 1, 9) }]),
        with(4, vec![Stage { specialization: vec![(0, 64)], ..stage("compute", 1, 9) }]),
        graphics(5, 6),
        graphics(6, 7),
        compute(7, 0, 0),
        compute(8, 0, 0),
        Pipeline { outcome: Outcome::CompileRequired, ..compute(9, 1, 9) },
        Pipeline { is_linked: true, ..graphics(10, 6) },
        together(20),
        together(21),
    ])
    .repeats
    .unwrap();
    assert_eq!((repeats.count, repeats.at_most_ms, repeats.largest.len(), repeats.largest[0].times), (3, 4.0, 1, 4));
    assert_eq!((repeats.sharing_a_stage, repeats.sharing_at_most_ms), (1, 2.0));
}

fn cached(hits: Option<u64>, has_cache: bool) -> impl Iterator<Item = Pipeline> {
    (0..40).map(move |id| {
        let feedback = hits.map(|hits| Feedback { cache_hit: id < hits, duration_ns: 0 });
        Pipeline { feedback, has_cache, ..compute(id, id, 9) }
    })
}

#[test]
fn a_miss_means_cold_only_where_there_was_a_cache_to_hit() {
    let cases = [(None, true), (Some(0), false), (Some(0), true), (Some(20), true), (Some(40), false)];
    let expected = [Warmth::Unknown, Warmth::Unknown, Warmth::Cold, Warmth::PartlyWarm, Warmth::Warm];
    assert_eq!(cases.map(|(hits, has_cache)| digested(cached(hits, has_cache)).cache), expected);
}

#[test]
fn a_cold_run_against_a_warm_one_is_flagged_before_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name, pipelines: Vec<_>| saved(folder.path(), name, trace(name, pipelines));
    let cold = file("cold", cached(Some(0), true).collect());
    let quick = cached(Some(0), true).map(|pipeline| Pipeline { duration_ns: 100_000, ..pipeline });
    let new = |pipeline: Pipeline| Pipeline {
        stages: vec![stage("compute", 99 + pipeline.id, 9)],
        duration_ns: 90_000_000,
        ..pipeline
    };
    for (other, words) in [
        (file("new", cached(Some(0), true).map(new).collect()), "a warm one: the changed pipelines took 80 ms"),
        (file("warm", cached(Some(40), true).collect()), "a cold run is set against"),
        (file("quick", quick.collect()), "a cold run may be set against"),
    ] {
        let report = text_report(&[&cold, &other]);
        assert!(report.find(words).unwrap() < report.find("Verdict").unwrap(), "{report}");
    }
    assert!(!text_report(&[&cold, &file("again", cached(Some(0), true).collect())]).contains("cold run"));
}

#[test]
fn neither_repeats_nor_one_slow_compile_make_two_cold_runs_unlike() {
    let repeat = |pipeline: Pipeline| Pipeline { id: 50 + pipeline.id, start_ns: -MS, ..pipeline };
    let repeating = || cached(Some(0), true).chain(cached(Some(40), true).map(repeat));
    assert_eq!(digested(repeating()).cache, Warmth::Cold);
    let preempted = |it: Pipeline| Pipeline { duration_ns: if it.id == 7 { 900_000_000 } else { 2_000_000 }, ..it };
    let folder = tempfile::tempdir().unwrap();
    let cold = saved(folder.path(), "a", trace("a", cached(Some(0), true)));
    for other in [trace("b", repeating()), trace("b", cached(Some(0), true).map(preempted))] {
        let report = text_report(&[&cold, &saved(folder.path(), "b", other)]);
        assert!(!report.contains("cold run"), "{report}");
    }
}

#[test]
fn no_debug_name_brings_a_path_into_a_trace() {
    const PATH: &str = "/home/ann/game/fx/blur.comp";
    let mut writer = started(&header(), &[0, 10]);
    writer.pipeline(&Pipeline { name: Some(PATH.into()), ..compute(1, 1, 9) }).unwrap();
    writer.pipeline(&compute(2, 2, 9)).unwrap();
    writer.mark(0, 0, &Mark::PipelineNamed { id: 2, name: PATH.into() }).unwrap();
    let pipelines = capture(ended(writer, 20)).pipelines;
    assert_eq!(Vec::from_iter(pipelines.iter().map(Pipeline::label)), ["fx/blur.comp"; 2]);
    assert_eq!(RangeKind::Label.slice_name(PATH), "label: fx/blur.comp");
}

#[test]
fn memory_that_is_freed_after_the_last_frame_is_no_part_of_the_run() {
    let mut writer = started(&header(), &[0, 10]);
    for (at_ms, bytes) in [(0, 4096.0), (15, 2048.0), (25, 0.0)] {
        writer.counter("device memory", CounterUnit::Bytes, at_ms * MS, bytes).unwrap();
    }
    let memory = Digest::of(&capture(ended(writer, 20))).counters.remove(0);
    assert_eq!((memory.first, memory.last, memory.min), (4096.0, 2048.0, 2048.0));
}

#[test]
fn pairs_are_reported_and_verified_also_from_shrunk_traces() {
    let folder = tempfile::tempdir().unwrap();
    let named = |name: &str, pipeline| Pipeline { name: Some(name.into()), ..pipeline };
    let base = trace("a", [named("blur", compute(1, 1, 4321)), compute(2, 2, 9), named("old", compute(3, 3, 9))]);
    let change = trace("b", [named("new", compute(1, 5, 9)), compute(2, 2, 9), named("blur", compute(3, 4, 1234))]);
    let files = [("a", &base), ("b", &change)].map(|(name, bytes)| saved(folder.path(), name, bytes));
    let figures = |name, words| json!({"name": name, "words": words, "compile_ms": 2.0});
    let changed = json!([{"paired_by": "name", "base": figures("blur", 4321), "change": figures("blur", 1234)}]);
    assert_eq!(
        json_report(&[&files[0], &files[1]])["pipelines"],
        json!({"unchanged": 1, "changed": changed, "only_base": [figures("old", 9)], "only_change": [figures("new", 9)]})
    );

    let shrunk = [("c", &base), ("d", &change)].map(|(name, bytes)| {
        let shrunk = shrink(&capture(bytes), 5000).unwrap();
        assert!(shrunk.slices_folded > 0);
        saved(folder.path(), name, shrunk.bytes)
    });
    for flag in ["--markdown", "--json"] {
        let report = text_report(&[&files[0], &files[1], Path::new(flag)]);
        for [one, other] in [&files, &shrunk] {
            let status = |report: &str| {
                run(&[Path::new("verify"), &saved(folder.path(), "report", report), one, other]).status.code()
            };
            assert_eq!([status(&report), status(&report.replace(" 1234", " 1233"))], [Some(0), Some(1)], "{report}");
        }
    }
}

#[test]
fn copies_of_a_pipeline_are_one_finding_and_take_no_partner_from_its_namesakes() {
    let folder = tempfile::tempdir().unwrap();
    let lit = |id, hash, words| Pipeline { name: Some("lit".into()), ..compute(id, hash, words) };
    let gone = |id| Pipeline { name: Some("gone".into()), ..compute(id, id, 7) };
    let base = (1..=30).map(|id| lit(id, 1, 100)).chain([lit(31, 2, 200), gone(40), gone(41)]);
    let base = saved(folder.path(), "a", trace("a", base));
    let change = saved(folder.path(), "b", trace("b", [lit(1, 1, 100), lit(2, 3, 210)]));
    let found = &json_report(&[&base, &change])["pipelines"];
    assert_eq!((&found["unchanged"], &found["changed"][0]["base"]["words"]), (&json!(1), &json!(200)));
    let report = text_report(&[&base, &change]);
    for words in [
        "**Also changed:** the base compiled identical SPIR-V 29 more times (the costliest: lit).",
        "29 times (at most 58.00 ms) in the base, never in the change",
        "| gone     | 2 of them |",
    ] {
        assert!(report.contains(words), "{words}: {report}");
    }
    let again = (1..=25).map(|id| lit(id, 1, 100));
    assert!(!text_report(&[&base, &saved(folder.path(), "c", trace("c", again))]).contains("Also changed"));
}

#[test]
fn a_great_many_changed_pipelines_fit_one_comment() {
    const COUNT: u64 = 20_000;
    let folder = tempfile::tempdir().unwrap();
    let [base, change] = [("a", 0), ("b", COUNT)].map(|(name, salt)| {
        saved(folder.path(), name, trace(name, (0..COUNT).map(|id| compute(id, id + salt, 9 + id + salt))))
    });
    let report = text_report(&[&base, &change]);
    assert!(report.len() < 65_536 && report.contains("20000 changed, 0 unchanged"), "{report}");
}
