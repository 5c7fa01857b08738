//! `shader-oracle` as a user runs it, on shaders that are not in the corpus.

use std::path::Path;
use std::process::Command;

use rdna_recompiler::request::{Request, WaveSize};
use shader_oracle::radv::Radv;
use shader_oracle::tools;

const PROGRAM: &str = env!("CARGO_BIN_EXE_shader-oracle");

/// Whether GLSL can be compiled here. Where it cannot, the saved cases are the only test.
fn has_compilers() -> bool {
    match Radv::find(Path::new(PROGRAM)) {
        Ok(_) if tools::is_installed(tools::GLSLANG) => return true,
        Ok(_) => eprintln!("skipped: {} is not installed", tools::GLSLANG),
        Err(error) => eprintln!("skipped: {error:#}"),
    }
    false
}

fn oracle(arguments: &[&str]) -> (i32, String) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shaders");
    let output = Command::new(PROGRAM).current_dir(folder).args(arguments).output().expect("the oracle starts");
    (
        output.status.code().expect("it exits"),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

fn assert_says(arguments: &[&str], status: i32, words: &str) {
    let (found, text) = oracle(arguments);
    assert!(found == status && text.contains(words), "{arguments:?} exits with {found}: {text}");
}

#[test]
fn the_entry_state_is_worked_out() {
    for name in ["sparse-sets", "push-partly-used", "push-large", "dynamic-descriptors", "image-kinds"]
        .iter()
        .filter(|_| has_compilers())
    {
        assert_says(&[&format!("{name}.comp")], 0, "results agree");
    }
}

#[test]
fn seeds_that_make_the_original_misbehave_are_dropped() {
    if has_compilers() {
        assert_says(&["specialized.comp"], 0, "with large values, the original reaches outside shared memory");
        assert_says(&["long-loops.comp"], 0, "with large values, the original loops for too long");
    }
}

#[test]
fn subgroups_have_the_size_of_the_wave() {
    for wave in ["32", "64"].iter().filter(|_| has_compilers()) {
        assert_says(&["subgroup-size.comp", "--wave", wave], 0, "results agree");
    }
}

#[test]
fn arrays_of_textures_and_samplers_are_indexed_while_running() {
    if has_compilers() {
        assert_says(&["texture-arrays.comp"], 0, "results agree");
        assert_says(&["bindless.comp", "--wave", "32"], 0, "results agree");
    }
}

#[test]
fn halves_may_be_packed_towards_zero() {
    if has_compilers() {
        assert_says(&["packed-halves.comp"], 0, "results agree");
    }
}

#[test]
fn subgroups_reduce_what_cubes_and_shadow_maps_give() {
    if has_compilers() {
        assert_says(&["subgroup-cube.comp", "--wave", "32"], 0, "results agree");
    }
}

#[test]
fn results_with_no_one_right_value_never_differ() {
    if has_compilers() {
        assert_says(&["append.comp", "--whole-waves"], 0, "results agree");
        assert_says(&["race.comp", "--whole-waves"], 2, "cannot tell");
        assert_says(&["chaos.comp"], 2, "depend on how floats are rounded");
        assert_says(&["push-divergent.comp"], 2, "which Vulkan forbids");
        assert_says(&["silent.comp"], 2, "writes nothing");
    }
}

#[test]
fn the_request_is_saved() {
    if has_compilers() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("request.json");
        assert_says(&["append.comp", "--wave", "32", "--seed", "7", "--save", path.to_str().unwrap()], 0, "agrees");
        assert_eq!(Request::load(path).unwrap().shader.entry.wave, WaveSize::Wave32);
    }
}

#[test]
fn a_list_of_drivers_that_run_nothing_is_passed_over() {
    let radv = format!("/usr/share/vulkan/icd.d/radeon_icd.{}.json", std::env::consts::ARCH);
    for drivers in [&radv, "missing.json"].iter().filter(|_| has_compilers()) {
        let output = Command::new(PROGRAM)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shaders/packed-halves.comp"))
            .envs([("VK_ICD_FILENAMES", *drivers), ("RADV_FORCE_FAMILY", "navi21")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{drivers}: {output:?}");
    }
}

#[test]
fn bad_input_is_named() {
    if has_compilers() {
        assert_says(&["missing.comp"], 2, "missing.comp");
        assert_says(&["append.comp", "race.comp"], 2, "one compute shader");
    }
    assert_says(&["corpus", "nowhere"], 2, "nowhere");
}

#[test]
fn a_worker_that_dies_costs_one_verdict_each() {
    use shader_oracle::worker::{Input, Job, run};
    let job = Job::new(Input::Saved("folder".into(), "case".to_owned()));
    for report in run(Path::new("false"), &[job.clone(), job], 1, |_, _| {}) {
        assert!(matches!(report.verdict, shader_oracle::Verdict::Unknown(cause) if cause.contains("crashed")));
    }
}

#[test]
fn random_programs_agree() {
    if has_compilers() {
        assert_says(&["random", "--count", "16"], 0, "16 of 16 agree");
    }
}
