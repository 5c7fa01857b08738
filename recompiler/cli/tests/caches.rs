//! The recompiler's caches in whole programs, which this test starts as copies of itself.

#![expect(clippy::unwrap_used, reason = "a failure in a test's setup should panic")]

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use rdna_recompiler::cache::{Cache, CachedModule, DiskSettings, HashedShader, Key};
use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, Options, Shader, Specialization, Target, WaveSize};
use tempfile::tempdir;
use trace_digest::Capture;

/// How many shaders [`host`] looks up.
const SHADERS: &str = "TEST_HOST_SHADERS";

/// A module of its own for each value, checked against one that no cache has touched.
fn look_up(cache: &Cache, value: u32) -> CachedModule {
    let text = format!("v_mov_b32 v1, {}\nbuffer_store_dword v1, v0, s[0:3], 0 offen\ns_endpgm", 1000 + value);
    let entry = EntryState::compute(WaveSize::Wave64, [64, 1, 1], 4);
    let shader = &HashedShader::new(Shader::new(assemble(&text, 64).unwrap(), entry));
    let (specialization, target) = (&Specialization::default(), &Target::lavapipe());
    let key = Key { shader, specialization, target, options: Options::default() };
    let module = cache.module(key).unwrap();
    assert_eq!(module.words(), rdna_recompiler::compile(&key.request()).unwrap().words);
    module
}

/// Looks each shader up twice, in one of two caches, and keeps all modules but the first.
#[test]
#[ignore = "the other tests run it"]
fn host() {
    frametrace::tracing::init().unwrap();
    let caches = [(); 2].map(|()| Cache::with_disk(DiskSettings::from_env().unwrap()));
    let mut held = Vec::new();
    frametrace::frame();
    for value in 0..env::var(SHADERS).map_or(0, |count| count.parse().unwrap()) {
        let [module, _] = [(); 2].map(|()| look_up(&caches[value as usize % 2], value));
        held.extend((value > 0).then_some(module));
        frametrace::frame();
    }
    frametrace::frame();
    held.leak();
}

fn start(folder: &Path, shaders: u32, variables: &[(&str, &str)]) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["host", "--exact", "--ignored"]).current_dir(folder).stdout(Stdio::null());
    command.env_clear().env(SHADERS, shaders.to_string()).env("RDNA_RECOMPILER_CACHE_DIR", "cache");
    command.envs(variables.iter().copied()).spawn().unwrap()
}

fn finish(mut host: Child) {
    assert!(host.wait().unwrap().success());
}

/// The last hits, disk hits, misses and live bytes in a recorded run's trace.
fn recorded(folder: &Path, shaders: u32, switch: &str) -> [u32; 4] {
    let traces = tempdir().unwrap();
    let place = traces.path().to_str().unwrap();
    finish(start(
        folder,
        shaders,
        &[("FRAMETRACE", "1"), ("FRAMETRACE_DIR", place), ("RDNA_RECOMPILER_CACHE", switch)],
    ));
    let mut paths = fs::read_dir(&traces).unwrap().map(|entry| entry.unwrap().path());
    let capture = Capture::read(paths.find(|path| path.extension().unwrap() == "gz").unwrap()).unwrap();
    ["hits", "disk_hits", "misses", "live_bytes"].map(|name| {
        let name = capture.names.find(&format!("shader_cache_{name}"));
        let counter = capture.counters.iter().find(|counter| Some(counter.name) == name);
        counter.map_or(0, |counter| counter.samples.last().unwrap().1 as u32)
    })
}

fn entries(folder: &Path) -> usize {
    let files = fs::read_dir(folder.join("cache")).into_iter().flatten();
    files.filter(|file| file.as_ref().unwrap().file_name() != "rdna-tally").count()
}

#[test]
fn a_trace_holds_the_counts_of_all_caches() {
    let folder = tempdir().unwrap();
    let live_bytes = 4 * size_of_val(look_up(&Cache::in_memory(), 1).words()) as u32;
    assert_eq!(recorded(folder.path(), 5, "1"), [5, 0, 5, live_bytes]);
    assert_eq!(recorded(folder.path(), 5, "1"), [5, 5, 0, live_bytes]);
    assert_eq!(recorded(folder.path(), 5, "0"), [5, 0, 5, live_bytes]);
}

#[test]
fn two_processes_leave_whole_entries() {
    let folder = tempdir().unwrap();
    [(); 2].map(|()| start(folder.path(), 100, &[])).into_iter().for_each(finish);
    assert_eq!((&recorded(folder.path(), 100, "1")[1..3], entries(folder.path())), (&[100, 0][..], 100));
}

#[test]
fn a_kill_costs_only_what_was_not_written() {
    let folder = tempdir().unwrap();
    let mut host = start(folder.path(), 10_000, &[]);
    while entries(folder.path()) <= 20 && host.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    host.kill().unwrap();
    host.wait().unwrap();
    let begun = entries(folder.path()) as u32;
    let [_, disk_hits, misses, _] = recorded(folder.path(), begun + 5, "1");
    assert!(disk_hits >= begun - 1 && disk_hits + misses == begun + 5, "{disk_hits} and {misses} after {begun}");
}

#[test]
fn the_cap_holds_for_two_processes_and_from_run_to_run() {
    let folder = tempdir().unwrap();
    for shaders in [300, 400] {
        [(); 2]
            .map(|()| start(folder.path(), shaders, &[("RDNA_RECOMPILER_CACHE_MB", "1")]))
            .into_iter()
            .for_each(finish);
        let blocks = entries(folder.path());
        assert!((750_000..=1_000_000).contains(&(blocks * 4096)), "{blocks}");
    }
}
