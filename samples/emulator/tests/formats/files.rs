//! The files under test, and the readers in `samples/readers`.

use std::fs::{self, File};
use std::io::{BufReader, Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use serde_json::Value;

/// Recordings of the emulator, which between them hold most kinds of event, and its saved pipelines.
pub static FRESH: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("formats");
    let _ = fs::remove_dir_all(&folder);
    for (scene, variables) in [
        ("stream", "FRAMETRACE_FRAMES=2:30 FRAMETRACE_PIPELINES_DIR=pipelines FRAMETRACE_SUMMARY_EVERY=1"),
        ("post", "FRAMETRACE_AB=without_key_digest FRAMETRACE_AB_FRAMES=1:2 FRAMETRACE_FRAMES=0:100"),
        ("post", "APS5_TRACE_FRAMES=1:10"),
    ] {
        fs::create_dir_all(&folder).unwrap();
        let mut emulator = Command::new(env!("CARGO_BIN_EXE_sample-emulator"));
        emulator.args(["--headless", "--size", "64x64", "--frames", "36", "--scene", scene]).current_dir(&folder);
        stdout_of(emulator.envs(variables.split(' ').filter_map(|variable| variable.split_once('='))));
    }
    folder
});

pub fn samples(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The files of a folder whose names end so. There must be some.
pub fn ending_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = Vec::from_iter(paths.filter(|path| path.to_str().unwrap().ends_with(ending)));
    assert!(!found.is_empty(), "no *{ending} in {}", folder.display());
    found
}

/// Likewise, of every fresh and every kept recording.
pub fn recorded(ending: &str) -> Vec<PathBuf> {
    let kept = ending_in(&samples("traces"), "").into_iter().filter(|path| path.is_dir());
    kept.chain([FRESH.clone()]).flat_map(|folder| ending_in(&folder, ending)).collect()
}

/// A file's one JSON document, or its lines'. Of a gzip file, only the first member is read.
pub fn documents(path: &Path) -> Vec<Value> {
    let file = File::open(path).unwrap();
    if path.extension().unwrap() == "gz" {
        return vec![serde_json::from_reader(BufReader::new(GzDecoder::new(file))).unwrap()];
    }
    serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter().map(Result::unwrap).collect()
}

/// What a script in `samples/readers` prints.
pub fn run_reader(script: &str, argument: impl AsRef<Path>, input: &[u8]) -> Vec<u8> {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    stdout_of(Command::new("node").arg(samples("readers").join(script)).arg(argument.as_ref()).stdin(stdin))
}

fn stdout_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {:.2000}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
