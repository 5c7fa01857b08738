use std::io::{self, Read as _};
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tempfile::tempdir;
use trace_digest::report::{self, Format};
use trace_digest::{Answer, Capture, Digest, DigestOptions, Input, Problem, ReadOptions, shrink};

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
    assert_refused(&[tempdir().unwrap().path()], "holds no trace");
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

    let log = || b"Application,MsBetweenPresents\n".as_slice();
    assert!(matches!(Capture::from_reader(log().chain(io::repeat(b'1'))), Err(Problem::LineTooLong)));
    let bomb = [gzip(log()), gzip("a,1\n".repeat(1 << 18)).repeat(1000)].concat();
    assert!(matches!(Capture::from_reader(&bomb[..]), Err(Problem::TooDense)));
    let bomb = [gzip("["), gzip(r#"{"ph":"E","ts":0},"#.repeat(1 << 16)).repeat(1000)].concat();
    assert!(matches!(Capture::from_reader(&bomb[..]), Err(Problem::TooDense)));
    assert!(matches!(Capture::from_reader(b"{\"presents\":1}".chain(io::repeat(b' '))), Err(Problem::TextTooLarge)));
    assert!(matches!(Capture::from_reader(io::repeat(b'\n')), Err(Problem::ValueTooLarge)));
    let lines = "{\"presents\":1}\n".repeat(100_001);
    assert!(matches!(Capture::from_reader(lines.as_bytes()), Err(Problem::TooManyLines)));

    let threads: String = (0..=100_000).map(|tid| format!(r#"{{"ph":"E","ts":0,"tid":{tid}}},"#)).collect();
    assert!(matches!(Capture::from_reader(format!("[{threads}").as_bytes()), Err(Problem::TooManyTracks)));
}

#[test]
fn a_trace_with_a_long_stack_on_every_event_is_no_bomb() {
    let stack = "void at::native::kernel<float>(".repeat(200);
    let event = |at: u32| format!(r#"{{"ph":"X","name":"a","ts":{at},"dur":1,"args":{{"stack":"{stack}"}}}},"#);
    let file = [gzip("["), gzip(String::from_iter((0..2000).map(event))).repeat(6)].concat();
    assert_eq!(Capture::from_reader(&file[..]).unwrap().totals_by_name()["a"].count, 12_000);
}

#[test]
fn shrink_keeps_no_more_text_than_the_file_s_size_warrants() {
    let event = format!(r#"{{"ph":"i","ts":1,"name":"a","args":{{"text":"{}"}}}},"#, "ab".repeat(200));
    let folder = tempdir().unwrap();
    let bomb = saved(folder.path(), "bomb", [gzip("["), gzip(event.repeat(5000)).repeat(300)].concat());
    let options = ReadOptions { keeps_details: true, ..ReadOptions::default() };
    assert!(matches!(Capture::read_with(&bomb, &options).unwrap_err().problem, Problem::TooDense));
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

/// The other formats, likewise.
const OTHER_TEMPLATES: [&str; 5] = [
    "//GPU=#\nApplication,ProcessID,MsBetweenPresents,MsGPUBusy,FrameType\na,#,#,#,#\na,1,#,#\n\"b,1,#,#\na,1,#",
    "os;cpu\n#;#\nfps;frametime;gpu_load;ram_used;elapsed\n#;#;#;#;#\n#;#;#;#;#\n#;#;#;#;#\n#;1,5;#;#;#\n",
    r#"{"Info":{"GPU":#},"Runs":[{"CaptureData":{"MsBetweenPresents":[#,#,#],"GpuActive":[#,#]}},{"CaptureData":#}]}"#,
    r#"{"format":"aps5-bench/1","commit":"a","intervals_dropped":#,"intervals":[
{"start_s":1,"end_s":2,"first_present":18446744073709551615,"gpu_busy_ms":7.5,"frame_us":[0,4294967295]},
{"start_s":#,"end_s":#,"first_present":#,"gpu_busy_ms":#,"frame_us":[#]}]}"#,
    r#"{"commit":"a","presents":#,"window":{"ms":#},"frame_ms":{"p50":#,"p90":#,"p99":1,"max":1},"worker_busy_pct":{"w":#}}
{"commit":"b","presents":18446744073709551615,"interval_start_s":0,"window":{"ms":1e300},"counters":{"c":#},"graphics_track":{"g":#}}
{"commit":"b","presents":#,"interval_start_s":#,"gpu_busy_ms_per_present":#,"top_phases_ms_per_frame":{"vblank_wait":#}}"#,
];

/// Reads a file as the command does, writes every report, and shrinks it. Returns whether it could be read.
fn digests(bytes: &[u8]) -> bool {
    let folder = tempdir().unwrap();
    let options = ReadOptions { keeps_details: true, ..ReadOptions::default() };
    let Ok(input) = Input::read(&saved(folder.path(), "input", bytes), &options) else { return false };
    let options = DigestOptions::default();
    let answers = [Answer::of_one(&input, &[], &options), Answer::of_two([&input, &input], &[], &options)];
    for answer in answers.iter().flatten() {
        for format in [Format::Text { colour: true }, Format::Markdown, Format::Json, Format::Csv] {
            report::write(&mut io::sink(), answer, format, 10).unwrap();
        }
    }
    for capture in input.runs.iter().map(|run| &run.capture) {
        for slice in capture.tracks.iter().flat_map(|track| track.slices.iter()) {
            assert!(slice.start_ns <= slice.end_ns && slice.self_ns <= slice.duration_ns());
        }
        assert!(capture.totals_by_frame().len() >= capture.totals_by_name().len());
        assert!(Digest::of(capture).threads.iter().all(|thread| thread.busy_pct <= Some(100.0)));
        for max_bytes in [600, 10_000] {
            assert!(shrink(capture, max_bytes).iter().all(|shrunk| shrunk.bytes.len() as u64 <= max_bytes));
        }
    }
    true
}

proptest! {
    #[test]
    fn no_input_panics(
        values in prop::collection::vec(select(&VALUES[..]), TEMPLATE.matches('#').count()),
        other in prop::option::of(select(&OTHER_TEMPLATES[..])),
        is_ours: bool,
        is_compressed: bool,
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), select(&b"{}[]\",:;\n\\"[..])]), 0..3),
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let text = values.iter().fold(other.unwrap_or(TEMPLATE).to_owned(), |text, value| text.replacen('#', value, 1));
        let text = if is_ours { text } else { text.replace("otherData", "other") };
        let mut bytes = if is_compressed { gzip(text) } else { text.into_bytes() };
        for &(index, byte) in &edits {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        prop_assert!(digests(&bytes) || other.is_some() || cut.is_some() || !edits.is_empty());
    }

    /// Small times make slices touch, nest and overlap in every way, which the search for causes must survive.
    #[test]
    fn no_tangle_of_slices_panics(
        slices in prop::collection::vec((0..4, select(&["a", "b", "wait", "batch"][..]), -2..30, 0..12, 0..3), 0..40),
        presents in prop::collection::vec((0..3, 0..30), 0..6),
    ) {
        let slices = slices.iter().map(|(tid, name, ts, dur, batch)| {
            format!(r#"{{"ph":"X","tid":{tid},"name":"{name}","ts":{ts}e2,"dur":{dur}e2,"args":{{"batch":{batch}}}}},"#)
        });
        let presents = presents.iter().map(|(tid, ts)| format!(r#"{{"ph":"i","name":"present","tid":{tid},"ts":{ts}e2}},"#));
        let text = format!(r#"[{}{{"ph":"M","tid":3,"name":"thread_name","args":{{"name":"gpu"}}}}]"#, String::from_iter(slices.chain(presents)));
        prop_assert!(digests(text.as_bytes()));
        for cause in Digest::of(&crate::support::capture(text)).slowest_frames.iter().flat_map(|frame| &frame.cause) {
            prop_assert_ne!(&cause.name, "wait");
        }
    }
}
