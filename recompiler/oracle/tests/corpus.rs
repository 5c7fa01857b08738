//! Every saved case against its oracle. Each module also goes through `spirv-val`, where that is installed.

use std::collections::BTreeSet;
use std::path::Path;

use shader_oracle::worker::{self, Input, Job};
use shader_oracle::{Case, Corpus, Runner, Verdict};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/shaders");

fn corpus() -> Corpus {
    Corpus::open(Path::new(FOLDER)).expect("the corpus opens")
}

#[test]
fn every_saved_case_agrees() {
    let corpus = corpus();
    let jobs: Vec<_> = corpus.cases().map(|(name, _)| Job::new(Input::Saved(FOLDER.into(), name.to_owned()))).collect();
    let reports = worker::run(Path::new(env!("CARGO_BIN_EXE_shader-oracle")), &jobs, 2, |_, _| {});
    let verdicts = corpus.cases().zip(reports).map(|((name, _), report)| (name, report.verdict));
    let failures: Vec<_> = verdicts.filter(|(_, verdict)| !matches!(verdict, Verdict::Agrees(_))).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_source_is_saved_in_both_wave_sizes() {
    let corpus = corpus();
    let saved: BTreeSet<_> = corpus.cases().map(|(name, _)| name).collect();
    let files = std::fs::read_dir(Path::new(FOLDER).join("sources")).unwrap().map(|file| file.unwrap().path());
    let stems: BTreeSet<_> =
        files.filter(|path| path.extension().unwrap() != "h").map(|path| path.with_extension("")).collect();
    assert!(stems.len() >= 60);
    for stem in stems.iter().map(|stem| stem.file_name().unwrap().display()) {
        assert!([32, 64].iter().all(|lanes| saved.contains(&*format!("{stem}-wave{lanes}"))), "{stem} is not saved");
    }
}

/// A case whose first instruction that starts with `from` has the opcode `to` instead.
fn miscompiled(name: &str, from: &str, to: &str) -> Case {
    let mut case = corpus().case(name).expect("the case is saved");
    let shader = &mut case.stages.last_mut().expect("it has a stage").shader;
    let (mut code, lanes) = (shader.code.to_vec(), shader.entry.wave.lanes());
    let texts = rdna_recompiler::decode::instructions(&shader.code, lanes)
        .flatten()
        .map(|it| (it.offset, it.text(lanes).to_string()));
    let (offset, text) = texts.into_iter().find(|(_, text)| text.starts_with(from)).expect("it has the instruction");
    let words = rdna_recompiler::decode::assemble(&text.replacen(from, to, 1), lanes).expect("the change assembles");
    code[offset as usize / 4..][..words.len()].copy_from_slice(&words);
    shader.code = code.into();
    case
}

#[test]
fn one_wrong_instruction_is_a_difference() {
    let runner = Runner::new().unwrap();
    for (name, from, to) in [
        ("collatz-wave64", "v_lshrrev_b32", "v_lshlrev_b32"),
        ("nbody-wave32", "v_rsq_f32", "v_rcp_f32"),
        ("wave-sort-wave64", "v_min_i32", "v_max_i32"),
        ("median-filter-wave64", "v_min3_f32", "v_max3_f32"),
        ("crc32-wave32", "v_not_b32", "v_mov_b32"),
        ("impostor-wave64", "v_sqrt_f32", "v_mov_b32"),
    ] {
        let verdict = miscompiled(name, from, to).check(&runner, 0);
        assert!(matches!(&verdict, Verdict::Differs(how) if how.contains("recompiled")), "{name}: {verdict:?}");
    }
}

#[test]
fn wrong_records_do_not_pass_for_another_order() {
    let verdict = miscompiled("draw-culling-wave64", "v_sqrt_f32", "v_rcp_f32").check(&Runner::new().unwrap(), 0);
    assert!(!matches!(verdict, Verdict::Agrees(_)), "{verdict:?}");
}
