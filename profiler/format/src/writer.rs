//! Streams events into one gzip member of Chrome trace-event JSON.
//!
//! Within an event the keys that repeat come first and the times last, so that deflate covers everything up to the
//! first new digit with one match.

use std::collections::BTreeMap;
use std::io::{self, Write};

use flate2::write::ZlibEncoder;
use flate2::{Compress, Compression};
use serde::{Deserialize, Serialize};

use crate::ties::Ties;
use crate::{CounterUnit, EndedBy, Identity, Mark, Pipeline, RangeKind, Slice, Summary, Totals, names};

/// Far matches among random digits cost more than they save. A window of some eighty events makes files smaller than
/// the full one does at the default level, and keeps this level's search short.
const WINDOW_BITS: u8 = 13;
const COMPRESSION_LEVEL: u32 = 8;
const CHUNK_BYTES: usize = 64 * 1024;

/// What comes before the events, under the key `otherData`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The format's version: [`crate::VERSION`].
    pub frametrace: u32,
    /// How the frames were chosen, such as `frames 50:200`.
    pub window: String,
    /// Seconds from the run's first frame to the trace's, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_start_s: Option<f64>,
    /// What ends frames.
    pub frame_source: String,
    /// Spans shorter than this are folded.
    pub fold_below_ns: u64,
    /// The switch that an in-run A/B alternates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ab_switch: Option<String>,
    /// Whether this is a whole copy of a trace that ended early, as a killed program's does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_cut_off: bool,
    /// What ran, as far as it was known when the window opened.
    pub identity: Identity,
}

/// The distribution of one name's span lengths, folded or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Durations {
    /// Each occupied hdrhistogram bucket, in order, as its highest length in nanoseconds and its count.
    pub buckets: Vec<(u64, u64)>,
}

/// What comes after the events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trailer {
    /// By span name.
    pub durations: BTreeMap<String, Durations>,
    /// The window's summary line.
    pub summary: Option<Summary>,
}

/// Writes one trace. Dropping it without [`TraceWriter::finish`] leaves the JSON open.
pub struct TraceWriter<W: Write> {
    /// Despite the type's name, it is set to write gzip.
    encoder: ZlibEncoder<W>,
    text: Vec<u8>,
    /// What separates an event's phase from its track: the process id.
    process_keys: String,
    /// By track.
    ties: BTreeMap<u32, Ties>,
}

impl<W: Write> TraceWriter<W> {
    /// Starts a trace of process `pid`.
    pub fn new(out: W, pid: u32, header: &Header) -> io::Result<Self> {
        let mut writer = Self {
            encoder: ZlibEncoder::new_with_compress(
                out,
                Compress::new_gzip(Compression::new(COMPRESSION_LEVEL), WINDOW_BITS),
            ),
            text: Vec::with_capacity(2 * CHUNK_BYTES),
            process_keys: format!(r#"","pid":{pid},"tid":"#),
            ties: BTreeMap::new(),
        };
        writer.json(r#"{"otherData":"#, header)?;
        writer.raw(",\"traceEvents\":[\n");
        write!(writer.text, r#"{{"name":"process_name","ph":"M","pid":{pid},"tid":0,"ts":0"#)?;
        writer.json(r#","args":{"name":"#, header.identity.title.as_deref().unwrap_or("program"))?;
        writer.raw("}}");
        Ok(writer)
    }

    /// Names a track; the last name stands. GPU tracks all have one name, and say which `queue` they are.
    pub fn track(&mut self, track: u32, name: &str, queue: Option<&str>) -> io::Result<()> {
        self.open("M", track, "thread_name", None)?;
        self.json(r#","ts":0,"args":{"name":"#, name)?;
        if let Some(queue) = queue {
            self.json(r#","queue":"#, queue)?;
        }
        self.close("}}")
    }

    /// Writes a slice. A child must come before its parent.
    pub fn slice(&mut self, slice: &Slice<'_>) -> io::Result<()> {
        self.open("X", slice.track, slice.name, slice.is_wait.then_some(names::WAIT))?;
        for (index, argument) in slice.arguments.iter().enumerate() {
            self.json(if index == 0 { r#","args":{"# } else { "," }, &argument.key)?;
            self.json(":", &argument.value)?;
        }
        if !slice.arguments.is_empty() {
            self.raw("}");
        }
        match slice.ended_by {
            Some(EndedBy::Thread { track, at_ns }) => {
                self.json(r#","by_tid":"#, &track)?;
                self.microseconds(r#","by_ts":"#, at_ns);
            }
            Some(EndedBy::Batch(batch)) => self.json(r#","by_batch":"#, &batch)?,
            None => {}
        }
        let is_gpu_range = RangeKind::of_slice(slice.name).is_some();
        let delays = self.ties.entry(slice.track).or_default().part(slice.start_ns, slice.duration_ns, is_gpu_range);
        self.delayed_microseconds(r#","ts":"#, slice.start_ns, delays.start);
        self.delayed_microseconds(r#","dur":"#, slice.duration_ns.cast_signed(), delays.end - delays.start);
        if let Some(self_ns) = slice.self_ns {
            self.microseconds(r#","self":"#, self_ns.cast_signed());
        }
        self.close("}")
    }

    /// Writes the totals of folded spans that ended on `track` in the frame that starts at `at_ns`, or, with
    /// `until_ns`, at any time up to then. The spans are all waits or all work.
    pub fn folded<'a>(
        &mut self,
        track: u32,
        (at_ns, until_ns): (i64, Option<i64>),
        are_waits: bool,
        totals: impl IntoIterator<Item = (&'a str, Totals)>,
    ) -> io::Result<()> {
        self.open("i", track, names::FOLDED, are_waits.then_some(names::WAIT))?;
        self.microseconds(r#","s":"t","ts":"#, at_ns);
        if let Some(until_ns) = until_ns {
            self.microseconds(r#","until":"#, until_ns);
        }
        self.raw(r#","args":{"#);
        for (index, (name, totals)) in totals.into_iter().enumerate() {
            self.json(if index == 0 { "" } else { "," }, name)?;
            self.json(":", &[totals.count, totals.total_ns, totals.self_ns])?;
        }
        self.close("}}")
    }

    /// Opens frame `number`.
    pub fn present(&mut self, track: u32, at_ns: i64, number: u64) -> io::Result<()> {
        self.open("i", track, names::PRESENT, None)?;
        // Chromium's viewer draws a global instant across every track, so a few hundred frames would hide the rest.
        self.json(r#","s":"t","args":{"present":"#, &number)?;
        self.microseconds(r#"},"ts":"#, at_ns);
        self.close("}")
    }

    /// Writes a counter's value. Counters belong to no thread, since AnyPS5's digest would take them for its time.
    pub fn counter(&mut self, name: &str, unit: CounterUnit, at_ns: i64, value: f64) -> io::Result<()> {
        self.open("C", 0, name, (unit == CounterUnit::Bytes).then_some(names::BYTES))?;
        self.microseconds(r#","ts":"#, at_ns);
        self.json(r#","args":{"#, if unit == CounterUnit::PerFrame { names::PER_FRAME } else { "value" })?;
        self.json(":", &value)?;
        self.close("}}")
    }

    /// Writes a pipeline's creation. One from before the window stands at its start, since viewers drop what precedes 0.
    pub fn pipeline(&mut self, pipeline: &Pipeline) -> io::Result<()> {
        self.open("i", 0, names::PIPELINE_CREATED, None)?;
        self.microseconds(r#","s":"p","ts":"#, pipeline.start_ns.max(0));
        self.json(r#","args":"#, &pipeline.clone().without_paths())?;
        self.close("}")
    }

    /// Writes a mark, about one track or about track 0, the whole trace.
    pub fn mark(&mut self, track: u32, at_ns: i64, mark: &Mark) -> io::Result<()> {
        let tagged = match *mark {
            Mark::PipelineNamed { id, ref name } => {
                serde_json::to_value(Mark::PipelineNamed { id, name: crate::without_paths(name).into() })?
            }
            _ => serde_json::to_value(mark)?,
        };
        self.open("i", track, &tagged["name"], None)?;
        self.microseconds(if track == 0 { r#","s":"p","ts":"# } else { r#","s":"t","ts":"# }, at_ns);
        self.json(r#","args":"#, &tagged["args"])?;
        self.close("}")
    }

    /// Writes an event that has no method of its own, such as one copied from another tool's trace.
    pub fn event(
        &mut self,
        (pid, track): (u32, u32),
        (at_ns, until_ns): (i64, Option<i64>),
        other_keys: &serde_json::Value,
    ) -> io::Result<()> {
        self.raw(",\n{");
        for (key, value) in other_keys.as_object().into_iter().flatten() {
            self.json("", key)?;
            self.json(":", value)?;
            self.raw(",");
        }
        write!(self.text, r#""pid":{pid},"tid":{track}"#)?;
        self.microseconds(r#","ts":"#, at_ns);
        if let Some(until_ns) = until_ns {
            self.microseconds(r#","until":"#, until_ns);
        }
        self.close("}")
    }

    /// Makes everything written so far readable, should the file end here.
    pub fn flush(&mut self) -> io::Result<()> {
        self.compress()?;
        self.encoder.flush()
    }

    /// Where the compressed bytes go.
    pub fn output(&self) -> &W {
        self.encoder.get_ref()
    }

    /// Closes the JSON and the gzip member.
    pub fn finish(self, trailer: &Trailer) -> io::Result<W> {
        self.finish_with(&trailer.durations, &trailer.summary)
    }

    /// Likewise, with the parts of a [`Trailer`] as another file spelt them.
    pub fn finish_with(mut self, durations: &impl Serialize, summary: &impl Serialize) -> io::Result<W> {
        self.json("\n],\n\"durations\":", durations)?;
        self.json(",\n\"summary\":", summary)?;
        self.raw("}\n");
        self.compress()?;
        self.encoder.finish()
    }

    fn open(
        &mut self,
        phase: &str,
        track: u32,
        name: &(impl Serialize + ?Sized),
        category: Option<&str>,
    ) -> io::Result<()> {
        self.json(",\n{\"name\":", name)?;
        if let Some(category) = category {
            self.json(r#","cat":"#, category)?;
        }
        self.raw(r#","ph":""#);
        self.raw(phase);
        self.text.extend_from_slice(self.process_keys.as_bytes());
        self.raw(itoa::Buffer::new().format(track));
        Ok(())
    }

    fn close(&mut self, braces: &str) -> io::Result<()> {
        self.raw(braces);
        if self.text.len() >= CHUNK_BYTES { self.compress() } else { Ok(()) }
    }

    fn compress(&mut self) -> io::Result<()> {
        let result = self.encoder.write_all(&self.text);
        self.text.clear();
        result
    }

    fn raw(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn json(&mut self, before: &str, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        self.raw(before);
        Ok(serde_json::to_writer(&mut self.text, value)?)
    }

    /// With so many hundredths of a nanosecond added.
    fn delayed_microseconds(&mut self, before: &str, ns: i64, delay: i8) {
        if delay == 0 {
            return self.microseconds(before, ns);
        }
        let time = i128::from(ns) * 100 + i128::from(delay);
        self.raw(before);
        self.raw(if time < 0 { "-" } else { "" });
        self.raw(itoa::Buffer::new().format(time.unsigned_abs() / 100_000));
        self.raw(".");
        // The leading 1 keeps the zeros after it.
        self.raw(&itoa::Buffer::new().format(100_000 + time.unsigned_abs() % 100_000)[1..]);
    }

    fn microseconds(&mut self, before: &str, ns: i64) {
        self.raw(before);
        if ns < 0 {
            self.raw("-");
        }
        let (whole, fraction) = (ns.unsigned_abs() / 1000, ns.unsigned_abs() % 1000);
        self.raw(itoa::Buffer::new().format(whole));
        let digit = |place: u64| b'0' + (fraction / place % 10) as u8;
        self.text.extend_from_slice(&[b'.', digit(100), digit(10)]);
        if fraction % 10 != 0 {
            self.text.push(digit(1));
        }
    }
}
