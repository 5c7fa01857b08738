use std::ffi::OsStr;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flate2::Compression;
use flate2::write::GzEncoder;
use frametrace_format::{Header, Mark, Slice, TraceWriter, Trailer, VERSION};
use serde_json::Value;
use trace_digest::{Capture, Totals};

pub const MS: i64 = 1_000_000;
pub const MAIN: u32 = 1;
pub const GPU: u32 = 2;

pub type Writer = TraceWriter<Vec<u8>>;

pub fn header() -> Header {
    Header { frametrace: VERSION, window: "frames 50:2".into(), fold_below_ns: 20_000, ..Header::default() }
}

/// A trace with a main thread and a GPU queue, and frames that start at these times.
pub fn started(header: &Header, presents_ms: &[i64]) -> Writer {
    let mut writer = TraceWriter::new(Vec::new(), 7, header).unwrap();
    writer.track(MAIN, "main", None).unwrap();
    writer.track(GPU, "gpu", Some("graphics 0")).unwrap();
    for (&at_ms, number) in presents_ms.iter().zip(50..) {
        writer.present(MAIN, at_ms * MS, number).unwrap();
    }
    writer
}

pub fn ended(mut writer: Writer, end_ms: i64) -> Vec<u8> {
    writer.mark(0, end_ms * MS, &Mark::WindowEnd { cut_short: false }).unwrap();
    writer.finish(&Trailer::default()).unwrap()
}

pub fn span(name: &str, track: u32, start_ms: i64, end_ms: i64) -> Slice<'_> {
    Slice {
        name,
        track,
        start_ns: start_ms * MS,
        duration_ns: (end_ms * MS).abs_diff(start_ms * MS),
        ..Slice::default()
    }
}

pub fn totals_ms(count: u64, total_ms: u64, self_ms: u64) -> Totals {
    Totals { count, total_ns: total_ms * 1_000_000, self_ns: self_ms * 1_000_000 }
}

pub fn capture(bytes: impl AsRef<[u8]>) -> Capture {
    Capture::from_reader(bytes.as_ref()).unwrap()
}

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn saved(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn run(arguments: &[impl AsRef<OsStr>]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_trace-digest")).args(arguments).output().unwrap()
}

pub fn text_report(arguments: &[&Path]) -> String {
    let output = run(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn json_report(inputs: &[&Path]) -> Value {
    serde_json::from_str(&text_report(&[inputs, &[Path::new("--json")]].concat())).unwrap()
}

pub fn warns_of(report: &Value, words: &str) -> bool {
    report["warnings"].as_array().unwrap().iter().any(|warning| warning.as_str().unwrap().contains(words))
}

/// A file in the folder of other people's files beside the project, if there is one.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path);
    let reason = if !found.exists() {
        "is not there"
    } else if cfg!(windows) && path.ends_with(".py") && !has_python() {
        "needs python3"
    } else {
        return Some(found);
    };
    // Not through `eprintln!`, which the test harness hides.
    std::io::stderr().write_all(format!("skipped: ../shared/{path} {reason}\n").as_bytes()).unwrap();
    None
}

fn has_python() -> bool {
    Command::new("python3").arg("--version").output().is_ok_and(|output| output.stdout.starts_with(b"Python"))
}

fn with_flags<'a>(input: &'a Path, flags: &[&'a str]) -> Vec<&'a Path> {
    [input].into_iter().chain(flags.iter().map(|&flag| Path::new(flag))).collect()
}

pub fn text_with(input: &Path, flags: &[&str]) -> String {
    text_report(&with_flags(input, flags))
}

pub fn json_with(input: &Path, flags: &[&str]) -> Value {
    json_report(&with_flags(input, flags))
}

/// The JSON report on a file that holds these bytes, under a name that says nothing.
pub fn json_of(bytes: impl AsRef<[u8]>) -> Value {
    json_report(&[&saved(tempfile::tempdir().unwrap().path(), "input", bytes)])
}

/// The message of a command that must end with the status for bad input.
#[track_caller]
pub fn refusal(input: &Path, flags: &[&str]) -> String {
    let output = run(&with_flags(input, flags));
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    String::from_utf8(output.stderr).unwrap()
}

/// The entries of the public corpus's `expected.json` under one folder, with their files.
pub fn corpus(folder: &str) -> Vec<(PathBuf, Value)> {
    let Some(corpus) = shared("corpus") else { return Vec::new() };
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    let entries = expected.into_iter().filter(|(file, _)| file.starts_with(folder));
    let entries: Vec<_> = entries.map(|(file, expected)| (corpus.join(file), expected)).collect();
    assert!(!entries.is_empty());
    entries
}

/// `expected` has a report's percentiles under the keys `p50_ms` and so on.
#[track_caller]
pub fn assert_percentiles(report: &Value, expected: &Value) {
    for rank in ["p50", "p90", "p99", "max"] {
        let error_ms = report["frame_ms"][rank].as_f64().unwrap() - expected[format!("{rank}_ms")].as_f64().unwrap();
        assert!(error_ms.abs() < 1e-3, "{} is not {expected}", report["frame_ms"]);
    }
}
