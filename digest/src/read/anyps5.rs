//! AnyPS5's traces do not stand alone: their identity and their last frame's end are in a summary file beside them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use super::error::MAX_VALUE_BYTES;
use super::json::{MAX_NS, tree};
use super::stream::decoded;
use crate::{Capture, SummaryLine, Warning};

const SUMMARY_FILE: &str = "aps5-summary.jsonl";
/// `window.ms` is rounded to the microsecond.
const ROUNDING_NS: i64 = 500;

/// Gives a capture the last summary line that names its file and counts its frames. Returns whether there was one.
pub(super) fn attach_summary(capture: &mut Capture, trace: &Path) -> bool {
    let lines = match lines_naming(trace, &mut capture.warnings) {
        Ok(lines) => lines,
        Err(error) if error.kind() == ErrorKind::NotFound => return false,
        Err(error) => {
            capture.warnings.push(Warning::SummaryUnreadable(format!("{SUMMARY_FILE}: {error}")));
            return false;
        }
    };
    let is_named = !lines.is_empty();
    // A file name does not identify a run, since sandboxed runs repeat the process id.
    let Some((boundaries_ns, line)) =
        lines.into_iter().rev().find_map(|line| Some((boundaries(capture, &line)?, line)))
    else {
        capture.warnings.extend(is_named.then_some(Warning::SummaryMismatch));
        return false;
    };
    capture.frames.boundaries_ns = boundaries_ns;
    capture.summary = Some(line);
    true
}

/// What AnyPS5's recorder is known to have left out.
pub(super) fn omissions(capture: &Capture) -> impl Iterator<Item = Warning> + use<> {
    let has_folded_sums = capture.counters.iter().any(|counter| {
        capture.names[counter.name].strip_suffix(" folded") == Some(&capture.tracks[counter.track].name)
    });
    let gpu_loss = capture.summary.as_ref().and_then(|line| line.json.pointer("/trace_dropped_threads/gpu"));
    has_folded_sums.then_some(Warning::ShortSpansMissing).into_iter().chain(gpu_loss.map(|_| Warning::GpuBatchesLost))
}

fn lines_naming(trace: &Path, warnings: &mut Vec<Warning>) -> io::Result<Vec<SummaryLine>> {
    let file_name = trace.file_name().unwrap_or_default().to_string_lossy();
    let mut text = BufReader::new(decoded(File::open(trace.with_file_name(SUMMARY_FILE))?));
    let (mut lines, mut torn_lines, mut bytes) = (Vec::new(), 0, Vec::new());
    while text.by_ref().take(MAX_VALUE_BYTES as u64).read_until(b'\n', &mut bytes)? > 0 {
        if bytes.len() == MAX_VALUE_BYTES {
            return Err(io::Error::other(super::Problem::ValueTooLarge));
        }
        match SummaryLine::from_json(tree(&bytes)) {
            Some(line) if without_gz(&line.fields.trace) == without_gz(&file_name) => lines.push(line),
            Some(_) => {}
            None => torn_lines += u64::from(!bytes.trim_ascii().is_empty()),
        }
        bytes.clear();
    }
    if torn_lines > 0 {
        warnings.push(Warning::SummaryUnreadable(format!("torn lines of {SUMMARY_FILE} were skipped: {torn_lines}")));
    }
    Ok(lines)
}

fn without_gz(name: &str) -> &str {
    name.strip_suffix(".gz").unwrap_or(name)
}

/// The frames' boundaries, if this line is about these presents.
fn boundaries(capture: &Capture, line: &SummaryLine) -> Option<Vec<i64>> {
    let (presents, summary) = (&capture.frames.boundaries_ns, &line.fields);
    let (&first_ns, &last_ns) = (presents.first()?, presents.last()?);
    let end_ns = first_ns + ((summary.window.ms * 1e6).round() as i64).clamp(0, MAX_NS);
    if summary.window.first_present != capture.frames.first_present {
        return None;
    }
    // One fork writes the closing present too.
    if summary.presents == presents.len() as u64 - 1 && end_ns.abs_diff(last_ns) <= 2 * ROUNDING_NS as u64 {
        return Some(presents.clone());
    }
    // A span that ends with the window must not fall out of it by rounding.
    let near_end = || end_ns..end_ns.saturating_add(ROUNDING_NS);
    let late_ends = capture.tracks.iter().filter_map(|track| track.slices.ending_in(near_end()).next_back());
    let end_ns = late_ends.map(|slice| slice.end_ns).max().unwrap_or(end_ns);
    (summary.presents == presents.len() as u64 && end_ns >= last_ns).then(|| [presents, &[end_ns][..]].concat())
}
