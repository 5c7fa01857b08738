//! Runs each page's indented and `sh` blocks as one shell script, in an empty folder with stand-ins for the reader's own
//! programs and files. Other blocks hold output, code and synopses, and are not run.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::{pages, repository};

fn script_of(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    let is_commands = |event: &Event<'_>| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => **language == *"sh",
        event => matches!(event, Event::Start(Tag::CodeBlock(_))),
    };
    let blocks = Parser::new(&text).into_offset_iter().filter(|(event, _)| is_commands(event));
    let script = Vec::from_iter(blocks.map(|(_, range)| &text[range])).join("\n");
    script.lines().filter(|line| !line.starts_with("```")).map(|line| shortened(line) + "\n").collect()
}

/// The line with its windows and runs cut down to a moment.
fn shortened(line: &str) -> String {
    let mut previous = "";
    let shorten = |word| {
        let (flag, word): (_, &str) = (std::mem::replace(&mut previous, word), word);
        let after_digits = word.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ':');
        match (flag, word.split_once('=').map_or("", |(variable, _)| variable)) {
            ("--seconds", _) => format!("0:0.1{after_digits}"),
            ("--frames", _) if word.contains(':') => format!("2:10{after_digits}"),
            ("--frames", _) => format!("15{after_digits}"),
            ("--count", _) => format!("1{after_digits}"),
            (_, "FRAMETRACE_SECONDS") => "FRAMETRACE_SECONDS=0:0.1".to_owned(),
            (_, "FRAMETRACE_FRAMES") => "FRAMETRACE_FRAMES=2:10".to_owned(),
            _ if word == "ab" => "ab --minutes 0.01".to_owned(),
            _ => word.to_owned(),
        }
    };
    Vec::from_iter(line.split_whitespace().map(shorten)).join(" ")
}

fn failure_of(page: &Path) -> Option<String> {
    let (script, folder) = (script_of(page), tempfile::tempdir().unwrap());
    if script.is_empty() {
        return None;
    }
    let this_test = std::env::current_exe().unwrap();
    let output = Command::new("xvfb-run")
        .args(["--auto-servernum", "timeout", "300", "bash", "-c"])
        .arg(format!("{}\nset -x\n{script}", include_str!("stand-ins.sh")))
        .env("REPOSITORY", repository())
        .env("BUILT", this_test.ancestors().nth(2).unwrap())
        .current_dir(&folder)
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    (!output.status.success()).then(|| format!("{} ended with {}:\n{log}", page.display(), output.status))
}

#[test]
fn the_commands_that_the_manual_shows_succeed() {
    assert!(pages().iter().filter(|page| !script_of(page).is_empty()).count() > 10);
    let waiting = Mutex::new(pages());
    let work = || Vec::from_iter(std::iter::from_fn(|| waiting.lock().unwrap().pop()).filter_map(|it| failure_of(&it)));
    let failures = thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(|it| it.join().unwrap())).concat();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
