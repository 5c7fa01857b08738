//! What a released version saved still opens, whole. The recorder's tests see to traces and summary lines.

use frametrace_pipelines::{Dump, run_files};
use rdna_recompiler::request::{FORMAT_VERSION, Request};
use serde_json::Value;

use crate::files::{documents, samples};

/// Later versions may add keys.
fn holds_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => then.iter().all(|(key, then)| holds_all_of(&now[key], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds_all_of(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn every_versions_request_is_read_whole_and_compiles() {
    for version in 1..=FORMAT_VERSION {
        let path = samples(&format!("frozen/request-v{version}.json"));
        let request = Request::load(&path).unwrap();
        let saved_again: Value = serde_json::from_str(&request.to_json()).unwrap();
        assert!(holds_all_of(&saved_again["request"], &documents(&path)[0]["request"]));
        rdna_recompiler::compile(&request).unwrap();
    }
}

#[test]
fn the_first_versions_saved_pipelines_are_read_whole() {
    let folder = samples("frozen/pipelines-v1");
    let dump = Dump::read(&folder, &run_files(&folder).unwrap()).unwrap();
    assert!(dump.cut_off.is_empty() && dump.skipped.is_empty());
    let [saved] = &dump.pipelines[..] else { panic!("{} pipelines", dump.pipelines.len()) };
    let stages = Vec::from_iter(saved.pipeline.stages.iter().map(|stage| stage.kind.as_str()));
    assert_eq!((stages, saved.pipeline.has_known_code()), (vec!["vertex", "fragment"], true));
}
