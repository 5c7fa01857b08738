//! Summary files: one JSON object for each window or interval, of any number of runs.

use std::collections::HashSet;
use std::ops::Range;

use super::error::{MAX_SUMMARY_LINES, Problem};
use super::json::{Cursor, tree};
use super::stream::Stream;
use crate::compare::Build;
use crate::{Capture, SummaryLine, Warning};

/// Every whole line, and what was wrong with the rest.
pub(super) fn lines(stream: Stream) -> Result<(Vec<SummaryLine>, Vec<Warning>), Problem> {
    let (bytes, damage) = stream.rest()?;
    let text = String::from_utf8_lossy(&bytes);
    let (mut lines, mut torn, mut read_to) = (Vec::new(), 0, 0);
    while let Some((place, line)) = next_line(text.as_bytes(), read_to) {
        if lines.len() == MAX_SUMMARY_LINES {
            return Err(Problem::TooManyLines);
        }
        torn += lines_with_content(&text[read_to..place.start]);
        read_to = place.end;
        lines.push(line);
    }
    torn += lines_with_content(&text[read_to..]);
    Ok((lines, damage.into_iter().chain((torn > 0).then_some(Warning::TornLines(torn))).collect()))
}

pub(super) fn holds_line(text: &[u8]) -> bool {
    memchr::memmem::find(text, br#""presents""#).is_some() && next_line(text, 0).is_some()
}

/// Line breaks are not relied on: a run that follows a torn line appends to it, and people indent what they paste.
fn next_line(text: &[u8], mut from: usize) -> Option<(Range<usize>, SummaryLine)> {
    loop {
        let start = from + memchr::memchr(b'{', &text[from..])?;
        let json = Cursor::new(text, start).raw_value().unwrap_or(b"{");
        from = start + json.len();
        if let Some(line) = SummaryLine::from_json(tree(json)) {
            return Some((start..from, line));
        }
    }
}

/// The brackets of an array and the fences of a pasted block are no content.
fn lines_with_content(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().starts_with("```") && line.contains(char::is_alphanumeric)).count()
}

/// Each window line is a run. For a build without one, so is each unbroken series of interval lines.
pub(super) fn runs(lines: Vec<SummaryLine>) -> Vec<Capture> {
    let build = |line: &SummaryLine| Build::of(&line.fields.identity);
    let windowed: HashSet<_> = lines.iter().filter(|line| line.fields.interval_start_s.is_none()).map(build).collect();
    let mut runs: Vec<Capture> = Vec::new();
    let mut series: Option<usize> = None;
    for line in lines {
        if line.fields.interval_start_s.is_none() {
            runs.push(Capture { summary: Some(line), ..Capture::default() });
        } else if !windowed.contains(&build(&line)) {
            let follows = |last: &SummaryLine| {
                last.fields.interval_start_s < line.fields.interval_start_s && build(last) == build(&line)
            };
            let index =
                series.filter(|&index| runs[index].intervals.last().is_some_and(follows)).unwrap_or_else(|| {
                    runs.push(Capture::default());
                    runs.len() - 1
                });
            runs[index].intervals.push(line);
            series = Some(index);
        }
    }
    runs
}
