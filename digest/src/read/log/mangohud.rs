//! What is particular to MangoHud: units that changed between versions, rows that are samples, and polled sensors.

use frametrace_format::percentile;

use super::cells::{Cells, number};
use crate::{Capture, Counter, Track, Warning};

const GIB: f64 = (1u64 << 30) as f64;
/// The column's key, the counter's name, and the bytes in the column's unit if it is memory.
const SENSORS: [(&str, &str, Option<f64>); 5] = [
    ("processrss", "process_rss", Some(GIB)),
    ("gpuvramused", "gpu_vram_used", Some(GIB)),
    ("ramused", "ram_used", Some(GIB)),
    ("gpuload", "gpu_load", None),
    ("cpuload", "cpu_load", None),
];
/// Rows that are successive frames add up to the time that passed, to within this share.
const FRAME_SUM_TOLERANCE: f64 = 0.05;

/// The columns beside the frame time, with NaN where a row has no number.
pub(super) struct Polled {
    fps: Column,
    elapsed: Column,
    sensors: [Column; SENSORS.len()],
}

struct Column {
    index: Option<usize>,
    values: Vec<f64>,
}

impl Polled {
    /// `None` for another tool's log.
    pub fn new(index_of: impl Fn(&str) -> Option<usize>) -> Option<Self> {
        index_of("fps").or(index_of("elapsed"))?;
        let column = |key| Column { index: index_of(key), values: Vec::new() };
        Some(Self { fps: column("fps"), elapsed: column("elapsed"), sensors: SENSORS.map(|(key, ..)| column(key)) })
    }

    pub fn add_row(&mut self, cells: &Cells) {
        for column in [&mut self.fps, &mut self.elapsed].into_iter().chain(&mut self.sensors) {
            let value = |index| number(cells.get(index)).map_or(f64::NAN, |(value, _)| value);
            column.values.extend(column.index.map(value));
        }
    }

    /// Old versions wrote microseconds. Frame time times FPS tells: it is a second, in the column's unit.
    pub fn convert_to_ms(&self, frame_times: &mut [f64]) {
        let products = frame_times.iter().zip(&self.fps.values).map(|(time, fps)| time * fps);
        let mut seconds: Vec<_> = products.filter(|&second| second > 0.0).collect();
        seconds.sort_unstable_by(f64::total_cmp);
        if percentile(&seconds, 50).is_some_and(|second| second > 1e3 * 1e3f64.sqrt()) {
            frame_times.iter_mut().for_each(|time| *time /= 1e3);
        }
    }

    pub fn finish(self, capture: &mut Capture) {
        let sample_times_ns = self.sample_times_ns(capture);
        let times_ns = sample_times_ns.as_ref().unwrap_or(&capture.frames.boundaries_ns);
        for ((_, name, unit), column) in SENSORS.into_iter().zip(self.sensors) {
            if column.values.iter().any(|&value| value > 0.0) {
                let values = column.values.into_iter().map(|value| value * unit.unwrap_or(1.0));
                let samples = times_ns.iter().copied().zip(values).filter(|(_, value)| value.is_finite()).collect();
                let (name, series) = (capture.names.intern(name), capture.names.intern("value"));
                capture.counters.push(Counter { track: 0, name, series, is_bytes: unit.is_some(), samples });
                capture.tracks.resize_with(1, Track::default);
            }
        }
        if let (Some(log), Some(times_ns @ [.., last_ns])) = (&mut capture.log, sample_times_ns.as_deref()) {
            capture.warnings.push(Warning::Samples { apart_ms: *last_ns as f64 / 1e6 / (times_ns.len() - 1) as f64 });
            log.sample_times_ns = sample_times_ns;
        }
    }

    /// Each row's time from the first, if the rows are not successive frames.
    fn sample_times_ns(&self, capture: &Capture) -> Option<Vec<i64>> {
        let first = self.elapsed.values.iter().copied().find(|value| value.is_finite())?;
        let latest = |latest: &mut f64, value: &f64| {
            *latest = latest.max(value - first);
            Some(*latest)
        };
        let times: Vec<f64> = self.elapsed.values.iter().scan(0.0, latest).collect();
        // The last row of a log that was cut may have lost digits.
        let rows = times.partition_point(|time| Some(time) < times.last()) + 1;
        let frames_ns = capture.frames.span_ns(1..rows).map(|span| (span.end - span.start) as f64)?;
        let passed = times[rows - 1];
        // Samples are whole milliseconds apart, so rows that seem closer count in microseconds, as old versions did.
        let unit_ns = if passed < 0.5 * frames_ns && passed < 1e6 * (rows - 1) as f64 { 1e3 } else { 1.0 };
        // A row's time may be its frame's start or its end.
        let from_starts_ns = capture.frames.bounds_ns(rows - 1).start as f64;
        let fits = |sum_ns: f64| (passed * unit_ns / sum_ns - 1.0).abs() <= FRAME_SUM_TOLERANCE;
        (!fits(frames_ns) && !fits(from_starts_ns)).then(|| times.iter().map(|time| (time * unit_ns) as i64).collect())
    }
}
