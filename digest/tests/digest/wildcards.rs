//! Patterns, which Windows' shells pass on as they are.
#![cfg(windows)]

use crate::support::{json_report, refusal, saved};

#[test]
fn a_pattern_stands_for_its_files_in_order_and_brackets_for_themselves() {
    let folder = tempfile::tempdir().unwrap();
    let log = |name, ms| saved(folder.path(), name, format!("Application,MsBetweenPresents\ngame,{ms}\ngame,{ms}\n"));
    let [change, base, _] = [log("é[1] b.csv", 20), log("é[1] a.CSV", 10), log("é1 c.csv", 30)];
    assert_eq!(json_report(&[&folder.path().join("é[1] *.csv")]), json_report(&[&base, &change]));
    assert_eq!(json_report(&[&folder.path().join("?[1] b.csv")]), json_report(&[&change]));
    assert_eq!(json_report(&[&change.canonicalize().unwrap()]), json_report(&[&change]));
    assert!(refusal(&folder.path().join("*.json.gz"), &[]).contains("*.json.gz"));
}
