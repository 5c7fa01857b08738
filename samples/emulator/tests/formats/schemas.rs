//! The schemas in `docs/schema` describe every key that is written.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use trace_digest::Capture;

use crate::files::{FRESH, documents, ending_in, recorded, run_reader, samples};

fn faults(schema: &str, documents: &[Value]) -> Vec<Vec<String>> {
    serde_json::from_slice(&run_reader("validate.js", schema, &serde_json::to_vec(documents).unwrap())).unwrap()
}

/// Checks the files. Then each damage, a place and what to put there, must spoil the first document.
fn assert_described(schema: &str, files: &[PathBuf], damages: &[(&str, Value)]) {
    let named = files.iter().flat_map(|path| documents(path).into_iter().map(move |document| (path, document)));
    let (paths, mut all): (Vec<_>, Vec<_>) = named.unzip();
    for (place, value) in damages {
        let (mut damaged, (parent, key)) = (all[0].clone(), place.rsplit_once('/').unwrap());
        damaged.pointer_mut(parent).unwrap()[key] = value.clone();
        all.push(damaged);
    }
    let faults = faults(schema, &all);
    assert_eq!(faults.len(), all.len());
    for (path, faults) in paths.iter().zip(&faults) {
        assert!(faults.is_empty(), "{}: {faults:#?}", path.display());
    }
    for ((place, _), faults) in damages.iter().zip(&faults[paths.len()..]) {
        assert!(!faults.is_empty(), "{schema} lets a wrong {place} pass");
    }
}

#[test]
fn traces() {
    let mut files = [ending_in(&samples("traces/v1"), ".gz"), recorded(".gz")].concat();
    let whole = ending_in(&FRESH, ".gz").into_iter().max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let shrunk = trace_digest::shrink(&Capture::read(&whole).unwrap(), whole.metadata().unwrap().len() / 2).unwrap();
    let folder = tempfile::tempdir().unwrap();
    files.push(folder.path().join("shrunk.json.gz"));
    fs::write(files.last().unwrap(), shrunk.bytes).unwrap();
    let damages = [
        ("/otherData/frametrace", json!(2)),
        ("/otherData/identity/user", json!("")),
        ("/traceEvents/0/ph", json!("X")),
        ("/traceEvents/0/args/colour", json!(1)),
        ("/summary/presents", json!(-1)),
    ];
    assert_described("trace.json", &files, &damages);
}

#[test]
fn summary_lines() {
    assert_described("summary.json", &recorded("summary.jsonl"), &[("/window/ms", json!("1")), ("/host", json!(""))]);
}

#[test]
fn saved_requests() {
    let files = ["frozen", "shaders"].map(|folder| ending_in(&samples(folder), ".json")).concat();
    let damages = [("/request/shader/code", json!(["bf81"])), ("/request/target/vendor", json!(1))];
    assert_described("request.json", &files, &damages);
}

#[test]
fn saved_pipelines() {
    let files = [samples("frozen/pipelines-v1"), FRESH.join("pipelines")].map(|folder| ending_in(&folder, ".jsonl"));
    assert_described("pipelines.json", &files.concat(), &[("/frametrace_pipelines", json!(2)), ("/id", json!(1))]);
}
