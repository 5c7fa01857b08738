//! The guide's real runs, which lie in one folder as `ab` leaves them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use crate::support::{refusal, saved, text_report, text_with};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    let guide = fs::read_to_string(in_repository("docs/guide.md")).unwrap();
    let examples = Vec::from_iter(guide.split("$ trace-digest ").skip(1));
    assert_eq!(examples.len(), 2);
    for example in examples {
        let mut lines = example.lines().take_while(|&line| line != "```");
        let arguments = Vec::from_iter(lines.next().unwrap().split(' '));
        let report = text_with(&in_repository(arguments[0]), &arguments[1..]);
        let mut printed = report.lines();
        for shown in lines.filter(|&line| line != "...") {
            assert!(printed.any(|line| line == shown), "{shown}\nis not in\n{report}");
        }
    }
}

#[test]
fn a_folder_with_base_and_change_is_their_comparison() {
    let [both, base, change] = ["", "base", "change"].map(|side| in_repository("samples/traces").join(side));
    let report = text_report(&[&both]);
    assert_eq!(report, text_report(&[&base, &change]));
    assert!(report.contains("**Verdict: faster.**") && report.contains("**Cause:** recompile,"), "{report}");

    let folder = tempdir().unwrap();
    let pasted = saved(folder.path(), "report.md", report);
    assert!(text_report(&[Path::new("verify"), &pasted, &both]).contains("Verified"));
    assert!(refusal(&both, &[change.to_str().unwrap()]).contains("holds both base and change"));
}

#[test]
fn an_empty_side_is_named() {
    let folder = tempdir().unwrap();
    ["base", "change"].iter().for_each(|side| fs::create_dir(folder.path().join(side)).unwrap());
    saved(&folder.path().join("base"), "a.csv", "Application,MsBetweenPresents\ngame.exe,10\ngame.exe,11\n");
    assert!(refusal(folder.path(), &[]).contains("change: the folder holds no trace"));
}
