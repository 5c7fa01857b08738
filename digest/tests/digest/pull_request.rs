use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use trace_digest::ReadOptions;
use trace_digest::verify::verify;

use crate::outputs::NAMES;
use crate::support::{refusal, saved, text_report, text_with};

const COMMENT_CHARS: usize = 65_536;

pub fn line(commit: &str, p50: f64) -> Value {
    json!({
        "commit": commit, "dirty": false, "env": {}, "gpu": "Arc", "driver": "Mesa", "os": "Linux",
        "resolution": "640x480", "window": {"spec": "frames 0:500", "first_present": 0, "ms": 520.0 * p50},
        "presents": 500, "frame_ms": {"p50": p50, "p90": 1.25 * p50, "p99": 1.5 * p50, "max": 2.0 * p50},
        "gpu_busy_ms_per_present": 4.0, "top_phases_ms_per_frame": {"draw": p50 / 2.0}, "trace_dropped": false,
        "trace": format!("{commit}.json.gz"),
    })
}

/// A summary file for each side, with a line for each p50 that `edit` may change.
pub fn sides(p50s: [&[f64]; 2], edit: impl Fn(usize, usize, &mut Value)) -> (TempDir, [PathBuf; 2]) {
    let folder = tempdir().unwrap();
    let files = [0, 1].map(|side| {
        let lines = p50s[side].iter().enumerate().map(|(run, &p50)| {
            let mut line = line(["aaa", "bbb"][side], p50);
            edit(side, run, &mut line);
            format!("{line}\n")
        });
        saved(folder.path(), ["base.jsonl", "change.jsonl"][side], String::from_iter(lines))
    });
    (folder, files)
}

fn report(p50s: [&[f64]; 2], edit: impl Fn(usize, usize, &mut Value)) -> String {
    let (_folder, [base, change]) = sides(p50s, edit);
    text_report(&[&base, &change])
}

/// The commits of the lines that AnyPS5's bot accepts in a description.
fn accepted_commits(text: &str) -> Vec<String> {
    let mut parts = text.split("<!--");
    let visible =
        parts.next().unwrap().to_owned() + &String::from_iter(parts.filter_map(|part| Some(part.split_once("-->")?.1)));
    let is_amount = |value: &Value| value.as_f64().is_some_and(|amount| amount >= 0.0);
    let is_valid = |line: &Value| {
        let times = ["p50", "p90", "p99", "max"].map(|rank| &line["frame_ms"][rank]);
        ["commit", "trace", "gpu", "driver", "os", "resolution"].iter().all(|key| line[key].is_string())
            && matches!(line.get("dirty"), Some(Value::Null | Value::Bool(_)))
            && line["trace_dropped"].is_boolean()
            && line["env"].as_object().is_some_and(|env| env.values().all(Value::is_string))
            && line["window"]["spec"].is_string()
            && line["window"]["ms"].as_f64() > Some(0.0)
            && line["window"]["first_present"].is_u64()
            && line["presents"].as_u64() > Some(0)
            && times.into_iter().all(is_amount)
            && times.map(Value::as_f64).is_sorted()
            && is_amount(&line["gpu_busy_ms_per_present"])
            && line["top_phases_ms_per_frame"].as_object().is_some_and(|phases| phases.values().all(is_amount))
    };
    let lines = visible.lines().map(str::trim).filter(|line| line.starts_with('{'));
    let valid = lines.filter_map(|line| serde_json::from_str(line).ok()).filter(is_valid);
    let mut commits = Vec::from_iter(valid.map(|line| line["commit"].as_str().unwrap().to_owned()));
    commits.dedup();
    commits
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part} here: {text}")).1);
}

#[test]
fn differences_come_first_then_the_verdict_then_the_evidence() {
    let text = report([&[20.0], &[25.0]], |side, _, line| line["driver"] = ["Mesa 25", "Mesa 26"][side].into());
    let verdict =
        "**Verdict: slower (provisional).** The median frame time went from 20.00 to 25.00 ms, +25.0% (interval +";
    let parts = ["differ in driver", verdict, "only one run", "| Frame time p50 ", "<details>", "| draw ", "```json"];
    assert_in_order(&text, &parts);
    assert_eq!(accepted_commits(&text), ["aaa", "bbb"]);
    assert!(!text.contains("refuse"));
}

#[test]
fn without_a_difference_the_bound_is_rounded_outward_and_the_runs_are_counted_from_here() {
    let (_folder, [base, change]) = sides([&[20.0, 20.6], &[20.2, 20.5]], |_, _, _| {});
    let (text, json) = (text_report(&[&base, &change]), crate::support::json_report(&[&base, &change]));
    let stated: f64 = text.split_once("no slowdown above ").unwrap().1.split_once('%').unwrap().0.parse().unwrap();
    let exact = json["bound"]["slowdown_pct"].as_f64().unwrap();
    assert!((exact..exact + 1.0).contains(&stated), "{stated} for {exact}");
    let more = json["runs_needed"].as_u64().unwrap() - 2;
    assert_in_order(&text, &["Verdict: inconclusive.", &format!("About {more} more run")]);
    let plain = text_with(&base, &[change.to_str().unwrap(), "--text"]);
    assert!(plain.contains("\nVerdict: inconclusive.") && !plain.contains(['*', '|', '<']), "{plain}");
}

#[test]
fn each_title_has_a_row() {
    let p50s: [&[f64]; 2] = [&[20.0, 20.1, 10.0, 10.1], &[30.0, 30.1, 10.0, 10.1]];
    let text = report(p50s, |_, run, line| line["title"] = ["Kart", "Golf"][run / 2].into());
    assert_in_order(&text, &["Verdict: slower.", "1 slower", "| Kart", "slower", "+49.9%", "| Golf", "<details>"]);
}

#[test]
fn lines_that_the_bot_will_refuse_are_pointed_out() {
    let untimed = report([&[20.0], &[25.0]], |_, _, line| line["gpu_busy_ms_per_present"] = Value::Null);
    assert!(accepted_commits(&untimed).is_empty() && untimed.contains("GPU busy was not measured, so AnyPS5's bot"));
    let one_commit = report([&[20.0], &[25.0]], |_, _, line| line["commit"] = "aaa".into());
    assert!(accepted_commits(&one_commit) == ["aaa"] && one_commit.contains("it needs two with different commits"));
}

#[test]
fn it_always_fits_a_comment_and_keeps_a_line_of_each_side() {
    let hostile = |seed: usize| format!("<!-- {seed} {}", "@ \u{202e} ".repeat(300));
    for (runs, names, titles) in [(64, 0, 1), (1, 8, 1), (64, 4, 32), (1500, 0, 1)] {
        let p50s = Vec::from_iter((0..runs).map(|run| 20.0 + run as f64 / 1e3));
        let (folder, [base, change]) = sides([&p50s, &p50s], |side, run, line| {
            line["padding"] = "x".repeat(600).into();
            for name in 0..names {
                line["top_phases_ms_per_frame"][hostile(name)] = 1.into();
                line["env"][format!("FRAMETRACE_{}", hostile(name))] = hostile(side).into();
                line["title"] = hostile(run % titles).into();
            }
        });
        let text = text_report(&[&base, &change]);
        assert!(text.len() <= COMMENT_CHARS, "{} bytes for {runs} runs", text.len());
        assert_eq!(accepted_commits(&text), ["aaa", "bbb"]);
        assert_in_order(&text, &["**Verdict: ", "left out"]);
        let outcome = verify(&saved(folder.path(), "report", &text), &[base, change], &ReadOptions::default(), None);
        assert_eq!(outcome.is_ok_and(|outcome| outcome.passes()), !text.contains("needs the `--json` report"));
        assert_eq!(text.contains("checksum="), runs <= 64);
    }
}

#[test]
fn names_stay_text_in_markdown_and_in_the_picture() {
    let structure = |name: &str| {
        let (folder, [base, change]) = sides([&[20.0], &[25.0]], |side, _, line| {
            let name = format!("{name}{side}");
            line["top_phases_ms_per_frame"] = json!({&name: 1.0});
            (line["commit"], line["driver"]) = (name.clone().into(), name.into());
        });
        let picture = folder.path().join("new/frames.svg");
        let text = text_report(&[&base, &change, Path::new("--svg"), &picture]);
        let is_text = |event: &Event<'_>| match event {
            Event::InlineHtml(tag) => ["<code>", "</code>"].contains(&&**tag),
            other => matches!(other, Event::Text(_) | Event::Code(_)),
        };
        let events = Parser::new_ext(&text, Options::all()).filter(|event| !is_text(event));
        let picture = fs::read_to_string(picture).unwrap();
        assert!(!picture.contains(|it: char| it != '\n' && it.is_control()) && !picture.contains("-- &amp; "));
        (Vec::from_iter(events.map(|event| format!("{event:?}"))), picture.matches('<').count())
    };
    let plain = structure("plain");
    NAMES.into_iter().for_each(|name| assert_eq!(structure(name), plain, "{name}"));
}

#[test]
fn the_picture_has_a_curve_for_each_run_and_stays_small() {
    let folder = tempdir().unwrap();
    let log = |name, ms: f64| {
        let rows = (0..50_000).map(|frame| format!("game.exe,{}\n", ms + f64::from(frame % 97) / 50.0));
        saved(folder.path(), name, "Application,MsBetweenPresents\n".to_owned() + &String::from_iter(rows))
    };
    let (base, change, picture) = (log("a.csv", 10.0), log("b.csv", 12.0), folder.path().join("frames.svg"));
    for _ in 0..2 {
        text_report(&[&base, &change, Path::new("--svg"), &picture]);
    }
    let picture = fs::read_to_string(picture).unwrap();
    assert!(picture.matches("<polyline").count() == 2 && picture.len() < 10_000, "{picture}");
}

#[test]
fn the_picture_replaces_nothing_but_a_picture() {
    let (folder, [base, change]) = sides([&[20.0], &[25.0]], |_, _, _| {});
    let before = fs::read(&base).unwrap();
    let through_new_folder = folder.path().join("new/../base.jsonl");
    let path = |path: &Path| path.to_str().unwrap().to_owned();
    assert!(refusal(&base, &[&path(&change), "--svg", &path(&base)]).contains("never overwritten"));
    assert!(refusal(&base, &[&path(&change), "--svg", &path(folder.path())]).contains("folder"));
    assert!(
        refusal(Path::new("ab"), &["--base=x", "--change=y", "--svg", &path(&base.join("x.svg"))]).contains("--svg")
    );
    assert!(refusal(&base, &["--svg", &path(&folder.path().join("x.svg"))]).contains("needs two builds"));
    assert_eq!(crate::support::run(&[&base, &change, Path::new("--svg"), &through_new_folder]).status.code(), Some(2));
    assert_eq!(fs::read(&base).unwrap(), before);
}
