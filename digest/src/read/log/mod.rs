//! Frame logs: PresentMon's and its relatives' (CapFrameX, OCAT, FrameView), and MangoHud's.

mod capframex;
mod cells;
mod mangohud;
mod table;

use std::cmp::Reverse;

use frametrace_format::Identity;

pub(super) use self::capframex::read as read_capframex;
pub(super) use self::table::read as read_table;
use super::error::Problem;
use crate::{Capture, FrameLog, Frames, LogStream, Warning};

/// Streams that an error lists.
const STREAMS_NAMED: usize = 20;
/// Longer than a day, a number is no frame time.
const MAX_FRAME_MS: f64 = 86_400e3;

/// What happens in fewer than one of this many rows is no cause for a warning.
const RARE_PART: usize = 20;

/// The rows of one stream.
#[derive(Default)]
struct Rows {
    stream: LogStream,
    frame_ms: Vec<f64>,
    /// NaN where a row has none; empty without the column.
    gpu_busy_ms: Vec<f64>,
    /// Likewise.
    gpu_load_pct: Vec<f64>,
    has_generated_frames: bool,
}

fn is_frame_time(ms: &f64) -> bool {
    (0.0..MAX_FRAME_MS).contains(ms)
}

/// The capture of the wanted stream, or else of the longest.
fn capture(
    mut streams: Vec<Rows>,
    wanted: Option<&str>,
    column: &str,
    mut identity: Identity,
) -> Result<Capture, Problem> {
    streams.retain(|rows| !rows.frame_ms.is_empty());
    streams.sort_by_key(|rows| Reverse(rows.frame_ms.len()));
    let mut listed: Vec<_> =
        streams.iter().map(|rows| LogStream { frames: rows.frame_ms.len(), ..rows.stream.clone() }).collect();
    let index = match wanted {
        _ if listed.is_empty() => return Err(Problem::NoRows(column.to_owned())),
        Some(wanted) => choose(&listed, wanted)?,
        None => 0,
    };
    listed[index].reported = true;
    let rows = streams.swap_remove(index);

    let mut warnings = Vec::new();
    if listed.len() > 1 && wanted.is_none() {
        warnings.push(Warning::SeveralStreams { count: listed.len(), reported: rows.stream.label() });
    }
    warnings.extend(rows.has_generated_frames.then_some(Warning::GeneratedFrames));
    let over = rows.gpu_busy_ms.iter().zip(&rows.frame_ms).filter(|(busy_ms, frame_ms)| busy_ms > frame_ms).count();
    warnings.extend((over > rows.frame_ms.len() / RARE_PART).then_some(Warning::GpuBusyOverFrame(over)));
    identity.title = identity.title.or(Some(rows.stream.process).filter(|process| !process.is_empty()));
    let log = FrameLog {
        column: column.to_owned(),
        identity: Some(identity).filter(|identity| *identity != Identity::default()),
        streams: listed,
        ..FrameLog::of_gpu_rows([rows.gpu_busy_ms, rows.gpu_load_pct])
    };
    let frames = Frames::from_lengths(rows.frame_ms.iter().map(|ms| (ms * 1e6).round() as u64));
    Ok(Capture { frames, log: Some(log), warnings, ..Capture::default() })
}

fn choose(streams: &[LogStream], wanted: &str) -> Result<usize, Problem> {
    let matches = |stream: &LogStream| {
        let is_part = |part: &str| {
            [&stream.process, &stream.pid, &stream.swapchain].iter().any(|own| own.eq_ignore_ascii_case(part))
        };
        is_part(wanted) || wanted.split(':').all(is_part)
    };
    let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < streams.len());
    streams.iter().position(matches).or_else(by_number).ok_or_else(|| Problem::UnknownStream {
        wanted: wanted.to_owned(),
        known: Vec::from_iter(streams.iter().take(STREAMS_NAMED).map(LogStream::label)).join(", "),
    })
}

/// Notes one fact about the machine, under whichever name a tool gives it.
fn describe(identity: &mut Identity, key: &str, value: &str) {
    let value = value.trim().to_owned();
    match &*cells::plain_key(key) {
        _ if value.is_empty() || value == "NA" => {}
        "gpu" if !key.contains('#') => identity.gpu = value,
        "cpu" | "processor" => identity.cpu = Some(value),
        "os" => identity.os = value,
        "driver" | "gpudriverversion" | "basedriverversion" => identity.driver = value,
        "resolution" => identity.resolution = value,
        _ => {}
    }
}
