use std::io::{self, Read as _};
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tempfile::tempdir;
use trace_digest::{Capture, Comparison, Digest, Problem, report};

use crate::support::{gzip, run, saved};

const TRACE: &str = r#"[{"ph":"X","name":"a","ts":0,"dur":1}]"#;

#[track_caller]
fn assert_refused(arguments: &[&Path], cause: &str) {
    let output = run(arguments);
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains(arguments.last().unwrap().to_str().unwrap()), "{message}");
    assert!(message.contains(cause), "{message}");
    assert_eq!((message.lines().count(), output.stdout.len()), (1, 0));
}

#[test]
fn a_missing_file_or_a_folder_exits_2_with_its_name() {
    let folder = tempdir().unwrap();
    let missing = folder.path().join("missing.json.gz");
    assert_refused(&[&missing], &std::fs::File::open(&missing).unwrap_err().to_string());
    assert_refused(&[&saved(folder.path(), "good.json", TRACE), &missing], "cannot read");
    assert_refused(&[folder.path()], "cannot read");
}

#[test]
fn what_is_no_trace_exits_2_with_its_name_and_the_cause() {
    let folder = tempdir().unwrap();
    let long_name = TRACE.replace("\"a\"", &format!("\"{}\"", "a".repeat(70_000)));
    let cases = [
        ("", "is empty"),
        (" \n", "is empty"),
        ("{}", "no \"traceEvents\" array"),
        (r#"{"traceEvents":3}"#, "no \"traceEvents\" array"),
        (r#"{"traceEvents":[]}"#, "no trace events"),
        ("[]", "no trace events"),
        (r#"[1,{"name":"a"}]"#, "no trace events"),
        ("hello", "not a JSON object or array"),
        ("\0\u{1}", "not a JSON object or array"),
        ("{hello}", "invalid JSON at byte 1"),
        (r#"{"traceEvents":[{"ph":"#, "cut off before its first"),
        (r#"{"otherData":{"frametrace":2,"window":[]},"traceEvents":{}}"#, "format version 2"),
        (r#"{"otherData":{"frametrace":"one"},"traceEvents":[]}"#, "header is not valid"),
        (&"[".repeat(1000), "limit of 128 levels"),
        (&long_name, "limit of 65536 bytes"),
    ];
    for (text, cause) in cases {
        assert_refused(&[&saved(folder.path(), "plain.json", text)], cause);
        assert_refused(&[&saved(folder.path(), "packed.json.gz", gzip(text))], cause);
    }
}

#[test]
fn a_wrong_checksum_is_refused() {
    let mut bytes = gzip(TRACE);
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    assert!(matches!(Capture::from_reader(&bytes[..]), Err(Problem::Corrupt(_))));
}

#[test]
fn endless_input_is_refused() {
    let endless_string = b"[\"".chain(io::repeat(b'a'));
    assert!(matches!(Capture::from_reader(endless_string), Err(Problem::ValueTooLarge)));

    let bomb = [gzip("["), gzip(format!("\"{}\",", "a".repeat(1 << 20))).repeat(1000)].concat();
    assert!(matches!(Capture::from_reader(&bomb[..]), Err(Problem::TooInflated)));

    let threads: String = (0..=100_000).map(|tid| format!(r#"{{"ph":"E","ts":0,"tid":{tid}}},"#)).collect();
    assert!(matches!(Capture::from_reader(format!("[{threads}").as_bytes()), Err(Problem::TooManyTracks)));
}

/// One of everything that the reader gives a meaning. Each `#` becomes a value.
const TEMPLATE: &str = r#"{"otherData":{"frametrace":1},"traceEvents":[
{"ph":"M","tid":2,"name":"thread_name","args":{"name":"gpu","queue":#}},
{"ph":"i","name":"present","ts":#,"args":{"present":#}},{"ph":"i","name":"present","ts":#},
{"ph":"X","tid":2,"name":"batch","ts":#,"dur":#,"args":{"batch":#}},{"ph":"X","tid":2,"name":"batch","ts":#,"dur":#},
{"ph":"X","pid":#,"name":"a\n","cat":"wait","ts":#,"dur":#,"self":#,"by_tid":#,"by_ts":#,"by_batch":#},
{"ph":"B","name":#,"ts":#},{"ph":"E","ts":#},{"ph":"C","name":"c","ts":#,"args":{"value":#}},
{"ph":"i","name":"folded","ts":#,"until":#,"args":{"a":[#,#,#],"batch":[1,#,#]}},
{"ph":"i","name":"trace buffer full","ts":#,"args":{"events_lost":#}},
{"ph":"i","tid":2,"name":"trace buffer overwritten","ts":#},{"ph":"i","name":"size_limit","ts":0,"args":{"bytes":#}},
{"ph":"i","name":"gpu_settled","ts":0,"args":{"frames":#,"busy_ns":#}},
{"ph":"i","name":"window_end","ts":#,"args":{"cut_short":true}}],"summary":{"presents":#}}"#;

const VALUES: [&str; 14] = [
    "0",
    "1",
    "2",
    "-1",
    "7.5",
    "4611686018427387.903",
    "-4611686018427387.903",
    "18446744073709551615",
    "1e2147483647",
    "1e-2147483648",
    "null",
    "[{}]",
    r#""\ud800""#,
    r#""\q""#,
];

proptest! {
    #[test]
    fn no_input_panics(
        values in prop::collection::vec(select(&VALUES[..]), TEMPLATE.matches('#').count()),
        is_ours: bool,
        is_compressed: bool,
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), select(&b"{}[]\",:\\"[..])]), 0..3),
    ) {
        let text = values.iter().fold(TEMPLATE.to_owned(), |text, value| text.replacen('#', value, 1));
        let text = if is_ours { text } else { text.replace("otherData", "other") };
        let mut bytes = if is_compressed { gzip(text) } else { text.into_bytes() };
        for &(index, byte) in &edits {
            *index.get_mut(&mut bytes) = byte;
        }
        let Ok(capture) = Capture::from_reader(&bytes[..]) else {
            prop_assert!(!edits.is_empty());
            return Ok(());
        };
        for slice in capture.tracks.iter().flat_map(|track| track.slices.iter()) {
            prop_assert!(slice.start_ns <= slice.end_ns && slice.self_ns <= slice.duration_ns());
        }
        prop_assert!(capture.totals_by_frame().len() >= capture.totals_by_name().len());
        report::write_digest(&mut io::sink(), "", capture.identity(), &Digest::of(&capture)).unwrap();
        report::write_json(&mut io::sink(), &Comparison::of(&capture, &capture)).unwrap();
    }
}
