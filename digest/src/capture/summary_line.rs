//! One line of a summary file.

use std::sync::Arc;

use frametrace_format::Summary;
use serde_json::Value;

use super::{SharedNames, Tables};

const COUNT_TABLES: [&str; 2] = ["owned_draw_counts", "graphics_track"];

/// A summary line. Its clones share it.
#[derive(Clone, Debug)]
pub struct SummaryLine {
    /// The keys that Frametrace knows.
    pub fields: Arc<Summary>,
    /// The line as written, unknown keys included.
    pub json: Arc<Value>,
    /// What the digest reads in place of the maps in `fields`, which a [lean](Self::lean) line lacks.
    pub(crate) tables: Arc<Tables>,
}

impl From<Summary> for SummaryLine {
    /// A line that is from no file, and so has no JSON.
    fn from(fields: Summary) -> Self {
        Self::new(fields, Value::Null, &mut SharedNames::default())
    }
}

impl SummaryLine {
    /// The keys that say what ran, and on what.
    pub(crate) const IDENTITY_KEYS: [&'static str; 13] = [
        "commit",
        "dirty",
        "env",
        "gpu",
        "driver",
        "os",
        "resolution",
        "cpu",
        "cpu_threads",
        "memory_mib",
        "title_id",
        "title",
        "content_version",
    ];

    fn new(fields: Summary, json: Value, names: &mut SharedNames) -> Self {
        Self { tables: Tables::of(&fields, names).into(), fields: fields.into(), json: json.into() }
    }

    pub(crate) fn from_json(json: Value) -> Option<Self> {
        Self::sharing(json, &mut SharedNames::default())
    }

    /// One of many lines.
    pub(crate) fn sharing(json: Value, names: &mut SharedNames) -> Option<Self> {
        json.get("presents")?;
        Some(Self::new(serde_json::from_value(plainly_spelt(&json)).ok()?, json, names))
    }

    /// Less what no report reads. An interval line that no trace takes is never printed again, and a run may have very many.
    pub(crate) fn lean(mut self, previous: Option<&Self>) -> Self {
        if self.fields.interval_start_s.is_none() || !self.fields.trace.is_empty() {
            return self;
        }
        Tables::remove_from(Arc::make_mut(&mut self.fields));
        let is_read = |key: &str| {
            Self::IDENTITY_KEYS.contains(&key) || COUNT_TABLES.contains(&key) || key == "trace_dropped_threads"
        };
        let members = self.json.as_object().into_iter().flatten().filter(|(key, _)| is_read(key));
        let json = Value::from_iter(members.map(|(key, member)| (key.clone(), member.clone())));
        // Equal values may differ in the order of their keys, which shows.
        let spelt = |json: &Value| json.to_string();
        let alike = previous.filter(|previous| *previous.json == json && spelt(&previous.json) == spelt(&json));
        Self { json: alike.map_or_else(|| json.into(), |previous| Arc::clone(&previous.json)), ..self }
    }

    /// An interval line's start and end, in seconds from the run's first frame.
    pub fn interval_s(&self) -> Option<std::ops::Range<f64>> {
        let start_s = self.fields.interval_start_s?;
        Some(start_s..self.fields.interval_end_s.unwrap_or(start_s + self.fields.window.ms / 1e3))
    }

    /// The name and last value of each counter, and whether it is memory, in bytes.
    pub(crate) fn last_values(&self) -> impl Iterator<Item = (&str, bool, f64)> {
        let resident = self.fields.resident_mib.map(|mib| ("resident", true, mib * f64::from(1 << 20)));
        let tags = self.tables.live_bytes.iter().map(|(tag, bytes)| (tag, true, bytes));
        resident.into_iter().chain(tags).chain(self.tables.counters.iter().map(|(name, value)| (name, false, value)))
    }

    /// The mean of each count per frame, by the name that it has among counters.
    pub(crate) fn means(&self) -> impl Iterator<Item = (String, f64)> {
        self.tables.counts_per_frame.iter().map(|(name, mean)| ([name, super::PER_FRAME].concat(), mean))
    }

    /// What AnyPS5 counted over all of the line's frames.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&str, f64)> {
        let tables = COUNT_TABLES.into_iter().filter_map(|key| self.json[key].as_object());
        tables.flatten().filter_map(|(name, count)| Some((&**name, count.as_f64()?)))
    }

    /// The number of the frame that follows the line's last.
    pub(crate) fn end_present(&self) -> u64 {
        self.fields.window.first_present.saturating_add(self.fields.presents)
    }

    /// GPU busy per present. AnyPS5 writes 0 when it timed nothing.
    pub fn gpu_busy_ms_per_present(&self) -> Option<f64> {
        self.fields.gpu_busy_ms_per_present.filter(|&ms| ms > 0.0 || self.fields.frametrace.is_some())
    }
}

/// Tools that save JSON again may write 900 as 900.0, and null for what they lack.
fn plainly_spelt(value: &Value) -> Value {
    match (value, value.as_f64()) {
        (Value::Object(members), _) => {
            let known = members.iter().filter(|(_, member)| !member.is_null());
            known.map(|(key, member)| (key.clone(), plainly_spelt(member))).collect()
        }
        (_, Some(number)) if value.is_f64() && number == number as i64 as f64 => (number as i64).into(),
        _ => value.clone(),
    }
}
