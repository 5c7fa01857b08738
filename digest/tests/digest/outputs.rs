use std::path::{Path, PathBuf};

use frametrace_format::{CounterUnit, Mark, Slice, Summary, Trailer};
use pulldown_cmark::{Event, Options, Parser, Tag};
use tempfile::tempdir;

use crate::support::{GPU, MAIN, MS, header, json_with, saved, span, started, text_with};

/// Three frames, of which the last is slow. `name` is that of its cause, of a thread, of a counter and of a note.
fn trace(folder: &Path, name: &str, gpu_busy_ms_per_present: Option<f64>) -> PathBuf {
    let mut writer = started(&header(), &[0, 10, 20]);
    writer.track(3, name, None).unwrap();
    for (start, end) in [(0, 10), (10, 20), (20, 60)] {
        writer.slice(&span(name, MAIN, start, end - 2)).unwrap();
        writer.slice(&span("batch", GPU, end - 2, end)).unwrap();
        writer.slice(&Slice { is_wait: true, ..span("fence", MAIN, end - 2, end) }).unwrap();
        writer.counter(name, CounterUnit::Bytes, end * MS, (end << 20) as f64).unwrap();
    }
    writer.slice(&Slice { is_wait: true, ..span("parked", 3, 0, 1) }).unwrap();
    for mark in [
        Mark::Note { text: name.into() },
        Mark::GpuSettled { frames: 3, busy_ns: 0 },
        Mark::WindowEnd { cut_short: false },
    ] {
        writer.mark(0, 60 * MS, &mark).unwrap();
    }
    let summary = Summary { presents: 3, gpu_busy_ms_per_present, ..Summary::default() };
    saved(folder, "run", writer.finish(&Trailer { summary: Some(summary), ..Trailer::default() }).unwrap())
}

fn output(name: &str, flags: &[&str]) -> String {
    text_with(&trace(tempdir().unwrap().path(), name, Some(2.0)), flags)
}

#[test]
fn the_first_screen_answers_and_the_evidence_follows() {
    insta::assert_snapshot!("text", output("load", &[]));
    insta::assert_snapshot!("markdown", output("load", &["--markdown"]));
}

pub const NAMES: [&str; 9] = [
    "a|b \\| `c` ``d",
    "<script>alert(1)</script> <!-- &amp;",
    "@octocat #12 GH-7 :tada: $x$",
    "[x](https://example.com) ![y](z) www.example.com",
    "*a* _b_ __c__ ~~d~~",
    "=SUM(A1);+1;@x",
    "\u{1b}[31mred\u{9b}0m\u{7}",
    "line\n# heading\r\n```",
    "\u{202e}desrever",
];

#[test]
fn no_output_holds_a_control_character() {
    for name in NAMES {
        for flags in [&[][..], &["--markdown"], &["--json"], &["--csv"]] {
            let text = output(name, flags);
            assert!(!text.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{202e}')), "{text}");
        }
        assert_eq!(
            json_with(&trace(tempdir().unwrap().path(), name, None), &[])["slowest_frames"][0]["cause"]["name"],
            name
        );
    }
}

#[test]
fn in_markdown_a_name_changes_no_structure_and_mentions_nobody() {
    let parsed = |name: &str| {
        let (mut structure, mut shown, mut prose, mut is_code) = (Vec::new(), String::new(), String::new(), false);
        for event in Parser::new_ext(&output(name, &["--markdown"]), Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        {
            match event {
                Event::InlineHtml(tag) if ["<code>", "</code>"].contains(&&*tag) => is_code = &*tag == "<code>",
                Event::Code(text) => shown += &text,
                Event::Text(text) => {
                    shown += &text;
                    prose += if is_code { "" } else { &text };
                }
                Event::Start(Tag::Table(columns)) => structure.push(format!("table of {}", columns.len())),
                other => structure.push(format!("{other:?}")),
            }
        }
        (structure, shown, prose)
    };
    let (plain_structure, ..) = parsed("plain");
    for name in NAMES {
        let (structure, shown, prose) = parsed(name);
        assert_eq!(structure, plain_structure, "{name}");
        assert!(shown.contains(&format!("{} on main", trace_digest::report::printable(name))), "{shown}");
        assert!(!["@", "#", "GH-", ":tada:", "example.com"].iter().any(|markup| prose.contains(markup)), "{prose}");
    }
}

#[test]
fn in_markdown_a_pass_number_is_plain_code() {
    assert!(output("pass #12, #3", &["--markdown"]).contains("pass `#12`, `#3` on main"));
}

#[test]
fn in_csv_no_name_is_a_formula() {
    for name in NAMES.into_iter().chain(["-1+2", " +1", "@x"]) {
        let text = output(name, &["--csv"]);
        let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
        assert!(rows.iter().any(|row| row == ["frame_ms", "", "", "", "max", "40.0"][..]));
        for part in rows.iter().flatten().flat_map(|cell| cell.split(';')) {
            assert!(!part.trim_start().starts_with(['=', '+', '-', '@']), "{part}");
        }
    }
}

#[test]
fn markdown_carries_the_summary_line_and_says_when_the_bot_will_refuse_it() {
    for gpu_busy in [None, Some(2.0)] {
        let folder = tempdir().unwrap();
        let path = trace(folder.path(), "load", gpu_busy);
        let line = json_with(&path, &[])["summary"].to_string();
        for flags in [&["--markdown"][..], &["--markdown", path.to_str().unwrap()]] {
            let text = text_with(&path, flags);
            assert!(text.lines().any(|candidate| candidate == line));
            assert_eq!(text.contains("GPU busy was not measured, so AnyPS5's bot will refuse"), gpu_busy.is_none());
            assert!(!text.contains(folder.path().to_str().unwrap()));
        }
    }
}

#[test]
fn little_memory_is_not_shown_as_none() {
    let line = r#"{"presents":1,"live_bytes":{"a":48,"b":4800}}"#;
    let text = crate::support::text_report(&[&saved(tempdir().unwrap().path(), "line", line)]);
    assert!(text.contains("48 B") && text.contains("4.7 KiB"), "{text}");
}
