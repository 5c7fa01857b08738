//! Reads a trace with nothing of the product's, so that a shared fault cannot hide.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde_json::Value;

pub struct Trace(Value);

/// A slice's start and end in microseconds, to the nanosecond.
pub fn bounds(slice: &Value) -> (f64, f64) {
    let [start, length] = ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round() / 1e3);
    (start, start + length)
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

    /// The slices nested in batches.
    pub fn ranges(&self) -> Vec<&Value> {
        let is_range = |name: &str| ["pass: ", "label: ", "pipeline: "].iter().any(|kind| name.starts_with(kind));
        let events = self.0["traceEvents"].as_array().unwrap().iter();
        events.filter(|event| event["ph"] == "X" && event["name"].as_str().is_some_and(is_range)).collect()
    }

    /// Checks that each range lies in the batch that it names, and crosses no other's edge.
    pub fn assert_nested(&self) {
        const ROUNDING_US: f64 = 0.021;
        let holds =
            |outer: (f64, f64), inner: (f64, f64)| outer.0 < inner.0 + ROUNDING_US && inner.1 < outer.1 + ROUNDING_US;
        let (batches, mut seen) = (self.batches(), BTreeMap::<_, Vec<(f64, f64)>>::new());
        for range in self.ranges() {
            let (batch, this) = (range["args"]["batch"].as_u64().unwrap(), bounds(range));
            assert!(holds(batches[&batch], this), "{range}");
            for &other in seen.entry(batch).or_default().iter() {
                let is_apart = this.1.min(other.1) < this.0.max(other.0) + ROUNDING_US;
                assert!(is_apart || holds(this, other) || holds(other, this), "{range} {other:?}");
            }
            seen.entry(batch).or_default().push(this);
        }
    }

    /// A count's value in each frame.
    pub fn counts(&self, name: &str) -> Vec<u64> {
        let (changes, at) = (self.named(name), |event: &Value| event["ts"].as_f64().unwrap());
        let latest = |present| changes.iter().rfind(|change| at(change) <= at(present));
        let frames = self.named("present").into_iter().take(self.summary()["presents"].as_u64().unwrap() as usize);
        frames.map(|present| latest(present).unwrap()["args"]["per_frame"].as_f64().unwrap() as u64).collect()
    }

    pub fn untimed(&self) -> BTreeMap<&str, u64> {
        self.reasons("gpu_untimed")
    }

    pub fn without_ranges(&self) -> BTreeMap<&str, u64> {
        self.reasons("gpu_without_ranges")
    }

    fn reasons(&self, name: &str) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::new();
        for event in self.named(name) {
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
