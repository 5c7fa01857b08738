//! Reads a trace with nothing of the product's, so that a shared fault cannot hide.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde_json::Value;

pub struct Trace(Value);

/// A slice's start and end in microseconds.
pub fn bounds(slice: &Value) -> (f64, f64) {
    let start = slice["ts"].as_f64().unwrap();
    (start, start + slice["dur"].as_f64().unwrap())
}

impl Trace {
    pub fn read(path: &Path) -> Self {
        let text = flate2::read::GzDecoder::new(File::open(path).unwrap());
        Self(serde_json::from_reader(BufReader::new(text)).unwrap())
    }

    pub fn summary(&self) -> &Value {
        &self.0["summary"]
    }

    pub fn named(&self, name: &str) -> Vec<&Value> {
        self.0["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name).collect()
    }

    /// The arguments of the instants with this name, by one of their keys.
    pub fn arguments(&self, name: &str, key: &str) -> Vec<&Value> {
        self.named(name).into_iter().map(|event| &event["args"][key]).filter(|value| !value.is_null()).collect()
    }

    /// The GPU batches' bounds, by id.
    pub fn batches(&self) -> BTreeMap<u64, (f64, f64)> {
        let slices = self.named("batch");
        let batches = BTreeMap::from_iter(slices.iter().map(|it| (it["args"]["batch"].as_u64().unwrap(), bounds(it))));
        assert_eq!(batches.len(), slices.len(), "ids are unique");
        batches
    }

    pub fn untimed(&self) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::new();
        for event in self.named("gpu_untimed") {
            let arguments = &event["args"];
            *counts.entry(arguments["reason"].as_str().unwrap()).or_default() += arguments["count"].as_u64().unwrap();
        }
        counts
    }

    pub fn notes(&self) -> String {
        self.summary()["notes"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    pub fn gpu_busy_ms(&self) -> f64 {
        self.summary()["gpu_busy_ms_per_present"].as_f64().expect("GPU busy was measured")
    }

    /// Checks a whole window of frames, all of whose GPU work was timed.
    pub fn assert_complete(&self, frames: u64) {
        let summary = self.summary();
        assert_eq!(summary["presents"], frames, "{summary}");
        let mean_frame_ms = summary["window"]["ms"].as_f64().unwrap() / frames as f64;
        assert!(self.gpu_busy_ms() > 0.0 && self.gpu_busy_ms() <= mean_frame_ms + 0.001, "{summary}");
        assert_eq!(self.arguments("gpu_settled", "frames").last().copied(), Some(&frames.into()));
        assert_eq!((self.untimed(), self.notes()), Default::default());
    }
}
