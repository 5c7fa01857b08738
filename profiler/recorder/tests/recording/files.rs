//! What a run left in its folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read as _;
use std::path::Path;

use flate2::read::GzDecoder;
use frametrace_format::Summary;
use serde_json::Value;
use trace_digest::Capture;

pub struct Files {
    /// By file name.
    pub traces: BTreeMap<String, Capture>,
    pub summaries: Vec<Summary>,
    /// The first trace as plain JSON; null if it is not whole.
    pub json: Value,
}

impl Files {
    pub fn read(dir: &Path) -> Self {
        let mut files = Self { traces: BTreeMap::new(), summaries: Vec::new(), json: Value::Null };
        for entry in fs::read_dir(dir).unwrap() {
            let entry = entry.unwrap();
            let name = entry.file_name().into_string().unwrap();
            if name.ends_with("summary.jsonl") {
                let lines = fs::read_to_string(entry.path()).unwrap();
                files.summaries.extend(lines.lines().map(|line| serde_json::from_str::<Summary>(line).unwrap()));
            } else if name.contains("trace-") {
                let mut text = String::new();
                if files.traces.is_empty()
                    && GzDecoder::new(File::open(entry.path()).unwrap()).read_to_string(&mut text).is_ok()
                {
                    files.json = serde_json::from_str(&text).unwrap();
                }
                files.traces.insert(name, Capture::read(entry.path()).unwrap());
            }
        }
        files
    }

    /// The only trace.
    pub fn trace(&self) -> &Capture {
        assert_eq!(self.traces.len(), 1, "{:?}", self.traces.keys());
        self.traces.values().next().unwrap()
    }

    pub fn events(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.json["traceEvents"].as_array().unwrap().iter().filter(move |event| event["name"] == name)
    }
}
