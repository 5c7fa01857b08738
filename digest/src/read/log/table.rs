//! Frame logs in columns. Columns are found by name, since every version has others.

use foldhash::HashMap;
use frametrace_format::Identity;

use super::cells::{Cells, DELIMITERS, number, plain_key, row_end};
use super::mangohud::Polled;
use super::{Rows, describe, is_frame_time};
use crate::read::error::{MAX_NAME_BYTES, MAX_TRACKS, Problem};
use crate::read::stream::{Interruption, Stream};
use crate::{Capture, Warning};

/// CapFrameX writes some twenty lines above its header, and MangoHud up to six.
const MAX_PREAMBLE_LINES: u64 = 200;
/// In order of preference. PresentMon 2.0 has only the frame's two halves.
const FRAME_TIME: [&str; 5] = ["msbetweenpresents", "frametime", "frametimems", "msbetweenappstart", "cpubusy"];
const GPU_BUSY: [&str; 4] = ["msgpubusy", "gpubusy", "msgpuactive", "gpuactive"];
const GPU_LOAD: [&str; 3] = ["gpuload", "gpu0util", "gpuutilization"];
const STREAM: [&str; 3] = ["application", "processid", "swapchainaddress"];
/// The first line of a log that has a `Frametime` column and no frames.
const AFTERBURNER: &[u8] = b"Hardware monitoring log";
/// What a spreadsheet puts first in a row that sums up the others.
const SUM_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

struct Table {
    cells: Cells,
    headings: Vec<String>,
    frame_time: usize,
    /// Added to the frame time.
    cpu_wait: Option<usize>,
    gpu_busy: Option<usize>,
    gpu_load: Option<usize>,
    stream: [Option<usize>; 3],
    frame_type: Option<usize>,
    multiplier: Option<usize>,
    polled: Option<Polled>,
    identity: Identity,
    streams: Vec<Rows>,
    streams_by_key: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    /// The decimal mark of the frame times so far.
    point: Option<u8>,
    rows: u64,
    overlong_rows: u64,
    skipped_rows: u64,
}

pub(in crate::read) fn read(mut stream: Stream, wanted: Option<&str>) -> Result<Capture, Problem> {
    let (mut table, mut line_number) = find_header(&mut stream)?;
    let mut fewest_cells = table.headings.len();
    let damage = loop {
        line_number += 1;
        let (line, is_ended) = match stream.line(row_end) {
            Ok(line) => line,
            Err(end) => break stream.warning_at_end(end)?,
        };
        if !line.iter().any(u8::is_ascii_alphanumeric) {
            continue;
        }
        table.cells.split(line);
        table.rejoin_application();
        // A row that was cut may end inside a number. OCAT's rows are all shorter than its header, but for the first.
        if !is_ended && table.cells.count() < fewest_cells {
            break Some(Warning::CutOff);
        }
        stream.allowance.check(table.rows)?;
        if table.add_row(line_number)? {
            fewest_cells = fewest_cells.min(table.cells.count());
        }
    };
    let mut capture = table.finish(wanted)?;
    capture.warnings.splice(..0, damage);
    Ok(capture)
}

/// The table, and how many lines lead up to its first row.
fn find_header(stream: &mut Stream) -> Result<(Table, u64), Problem> {
    let mut preamble: Vec<Vec<u8>> = Vec::new();
    for line_number in 1..=MAX_PREAMBLE_LINES {
        let line = match stream.line(row_end) {
            Ok((line, _)) => line,
            Err(Interruption::Fatal(problem)) => return Err(problem),
            Err(_) => break,
        };
        if line.len() > MAX_NAME_BYTES {
            break;
        }
        if memchr::memmem::find(line, AFTERBURNER).is_some() {
            return Err(Problem::SensorLog);
        }
        for delimiter in DELIMITERS {
            let mut cells = Cells::new(delimiter);
            cells.split(line);
            let identity = || identity_above(&preamble, delimiter);
            // A line that names just one column might be split by any of them, and by a comma least.
            let is_split = cells.count() > 1 || delimiter == b'|';
            if is_split && let Some(table) = Table::new(cells, identity) {
                return Ok((table, line_number));
            }
        }
        preamble.push(line.to_vec());
    }
    Err(Problem::Unrecognized)
}

/// CapFrameX writes `//key=value`; MangoHud a row of keys, starting with `os`, and a row of values.
fn identity_above(preamble: &[Vec<u8>], delimiter: u8) -> Identity {
    let (mut identity, mut cells, mut keys) = (Identity::default(), Cells::new(delimiter), Vec::<String>::new());
    for line in preamble.iter().filter(|line| !line.is_empty()) {
        cells.split(line);
        let texts: Vec<String> = cells.texts().map(String::from).collect();
        if let Some((key, value)) = texts.first().and_then(|text| text.strip_prefix("//")?.split_once('=')) {
            describe(&mut identity, key, value);
        }
        if keys.first().is_some_and(|key| key.eq_ignore_ascii_case("os")) {
            keys.iter().zip(&texts).for_each(|(key, value)| describe(&mut identity, key, value));
        }
        keys = texts;
    }
    identity
}

impl Table {
    fn new(cells: Cells, identity: impl FnOnce() -> Identity) -> Option<Self> {
        let headings: Vec<String> = cells.texts().map(String::from).collect();
        let keys: Vec<_> = headings.iter().map(|heading| plain_key(heading)).collect();
        let column = |name: &str| keys.iter().position(|key| key == name);
        let first_of = |names: &[&str]| names.iter().find_map(|name| column(name));
        // A key in JSON is no heading.
        let frame_time = first_of(&FRAME_TIME).filter(|&column| !headings[column].contains(':'))?;
        Some(Self {
            frame_time,
            cpu_wait: if keys[frame_time] == "cpubusy" { Some(column("cpuwait")?) } else { None },
            gpu_busy: first_of(&GPU_BUSY),
            gpu_load: first_of(&GPU_LOAD),
            stream: STREAM.map(column),
            frame_type: column("frametype"),
            multiplier: column("framegenmultiplier"),
            polled: Polled::new(column).filter(|_| keys[frame_time] == "frametime" && column(STREAM[0]).is_none()),
            identity: identity(),
            cells,
            headings,
            streams: Vec::new(),
            streams_by_key: HashMap::default(),
            key: Vec::new(),
            point: None,
            rows: 0,
            overlong_rows: 0,
            skipped_rows: 0,
        })
    }

    fn number(&self, column: Option<usize>) -> Option<f64> {
        number(self.cells.get(column?)).map(|(value, _)| value)
    }

    /// PresentMon does not quote a program's name, so a comma in it shifts every column. The swapchain's address tells.
    fn rejoin_application(&mut self) {
        const MAX_COMMAS: usize = 4;
        let [Some(0), Some(1), Some(swapchain @ 2)] = self.stream else { return };
        let is_address = |shift: &usize| matches!(self.cells.get(swapchain + shift), [b'0', b'x' | b'X', ..]);
        for _ in 0..(0..=MAX_COMMAS).find(is_address).unwrap_or(0) {
            self.cells.join_first_two();
        }
    }

    /// Returns whether the row had a frame time.
    fn add_row(&mut self, line: u64) -> Result<bool, Problem> {
        let cell = self.cells.get(self.frame_time);
        let is_remark = SUM_LABELS.iter().any(|label| self.cells.get(0).eq_ignore_ascii_case(label.as_bytes()));
        let Some((frame_ms, point)) = number(cell).filter(|(ms, _)| is_frame_time(ms) && !is_remark) else {
            // Logs that were joined repeat their header.
            self.skipped_rows += u64::from(cell != self.headings[self.frame_time].as_bytes());
            return Ok(false);
        };
        if point.zip(self.point).is_some_and(|(point, usual)| point != usual) {
            return Err(Problem::MixedDecimals { line, value: String::from_utf8_lossy(cell).into_owned() });
        }
        self.point = self.point.or(point);

        if self.rows == 0 {
            // FrameView and OCAT describe the machine in columns.
            self.headings
                .iter()
                .zip(self.cells.texts())
                .for_each(|(key, value)| describe(&mut self.identity, key, &value));
        }
        self.rows += 1;
        self.overlong_rows += u64::from(!self.cells.get(self.headings.len()).is_empty());

        let frame_ms = frame_ms + self.number(self.cpu_wait).filter(is_frame_time).unwrap_or(0.0);
        let (gpu_busy_ms, gpu_load_pct) = (
            self.gpu_busy.map(|_| self.number(self.gpu_busy).filter(is_frame_time).unwrap_or(f64::NAN)),
            self.gpu_load.map(|_| self.number(self.gpu_load).unwrap_or(f64::NAN)),
        );
        let frame_type = self.frame_type.map_or(&[][..], |column| self.cells.get(column));
        let is_drawn = [&b""[..], b"application", b"repeated", b"na", b"notset", b"unspecified", b"unknown"];
        let is_generated = !is_drawn.iter().any(|known| frame_type.eq_ignore_ascii_case(known))
            || self.number(self.multiplier).is_some_and(|multiplier| multiplier > 1.0);
        if let Some(polled) = &mut self.polled {
            polled.add_row(&self.cells);
        }
        let rows = self.stream_of_row()?;
        rows.frame_ms.push(frame_ms);
        rows.gpu_busy_ms.extend(gpu_busy_ms);
        rows.gpu_load_pct.extend(gpu_load_pct);
        rows.has_generated_frames |= is_generated;
        Ok(true)
    }

    fn stream_of_row(&mut self) -> Result<&mut Rows, Problem> {
        /// Longer than a path on Windows.
        const MAX_PART_BYTES: usize = 512;
        let parts = self.stream.map(|column| column.map_or(&[][..], |column| self.cells.get(column)));
        let parts = parts.map(|part| &part[..part.len().min(MAX_PART_BYTES)]);
        self.key.clear();
        parts.iter().for_each(|part| self.key.extend(part.iter().map(u8::to_ascii_lowercase).chain([0])));
        if let Some(&index) = self.streams_by_key.get(&self.key) {
            return Ok(&mut self.streams[index]);
        }
        if self.streams.len() == MAX_TRACKS {
            return Err(Problem::TooManyTracks);
        }
        self.streams_by_key.insert(self.key.clone(), self.streams.len());
        let rows = self.streams.push_mut(Rows::default());
        [rows.stream.process, rows.stream.pid, rows.stream.swapchain] =
            parts.map(|part| String::from_utf8_lossy(part).into_owned());
        Ok(rows)
    }

    fn finish(mut self, wanted: Option<&str>) -> Result<Capture, Problem> {
        if self.point.is_none() && self.overlong_rows > self.rows / 2 {
            return Err(Problem::SplitNumbers);
        }
        if let (Some(polled), [rows]) = (&self.polled, &mut self.streams[..]) {
            polled.convert_to_ms(&mut rows.frame_ms);
        }
        let column = match self.cpu_wait {
            Some(cpu_wait) => format!("{} + {}", self.headings[self.frame_time], self.headings[cpu_wait]),
            None => self.headings.swap_remove(self.frame_time),
        };
        let mut capture = super::capture(self.streams, wanted, &column, self.identity)?;
        capture.warnings.extend((self.skipped_rows > 0).then_some(Warning::RowsSkipped(self.skipped_rows)));
        if let Some(polled) = self.polled.filter(|_| self.rows == capture.frames.count() as u64) {
            polled.finish(&mut capture);
        }
        Ok(capture)
    }
}
