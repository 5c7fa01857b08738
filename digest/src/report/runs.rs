//! Pages and tables about several runs or intervals.

use frametrace_format::FrameTimes;

use super::page::{Block, Page, bars, described, figure, percent, shortened, some_of};
use crate::{Answer, BoundBy, Comparison, Interval, IntervalTable, Metric, PhaseMeasure, RunRow};

/// Of a longer list, the newest rows are shown.
const ROWS_SHOWN: usize = 60;

pub(super) fn comparison_page(answer: &Answer, comparison: &Comparison, top: usize) -> Page {
    let mut page = Page::default();
    let side = |side: &str| {
        let runs: Vec<_> = answer.runs.iter().filter(|run| run.side == Some(side)).collect();
        let files = match runs[..] {
            [only] => only.file.clone(),
            _ => format!("the medians of {} runs", runs.len()),
        };
        runs.first().map_or(String::new(), |run| described(&files, run.identity.as_ref(), run.window.as_deref()))
    };
    let verdict = format!("{:?}", comparison.verdict).to_lowercase();
    page.blocks.push(Block::Facts(vec![("Base", side("base")), ("Change", side("change")), ("Verdict", verdict)]));
    page.warnings(&comparison.warnings);

    let row = |metric: &Metric| {
        let difference =
            metric.change_pct.map_or("n/a".to_owned(), |pct| format!("{:+.1}%", (pct * 10.0).round() / 10.0 + 0.0));
        vec![figure(metric.base), figure(metric.change), difference, shortened(&metric.name)]
    };
    let figures = ["base", "change", "difference"];
    page.table("Frames, ms", (&figures, &["figure"]), comparison.metrics.iter().map(row));
    let title = match comparison.phase_measure {
        PhaseMeasure::SelfMsPerFrame => "Phases, self ms per frame",
        PhaseMeasure::TotalMsPerFrame => "Phases, total ms per frame",
        PhaseMeasure::SelfMs => "Phases, self ms in all",
    };
    page.table(title, (&figures, &["name"]), comparison.phases.iter().take(top).map(row));
    page.remainder(comparison.phases.len(), top);
    add_runs(&mut page, &answer.runs);
    add_intervals(&mut page, answer.intervals.as_ref(), top);
    page
}

fn percentiles(times: Option<FrameTimes>) -> [String; 4] {
    let times = times.map(|times| [times.p50, times.p90, times.p99, times.max]);
    std::array::from_fn(|index| figure(times.map(|times| times[index])))
}

pub(super) fn bound_name(bound: BoundBy) -> &'static str {
    match bound {
        BoundBy::Cpu => "CPU",
        BoundBy::Gpu => "GPU",
        BoundBy::Capped => "frame cap",
        BoundBy::Unknown => "unknown",
    }
}

pub(super) fn add_runs(page: &mut Page, runs: &[RunRow]) {
    let row = |run: &RunRow| {
        let build = run.side.map_or(run.build.to_string(), str::to_owned);
        let texts = [
            bound_name(run.bound_by),
            &build,
            run.commit.as_deref().unwrap_or_default(),
            run.window.as_deref().unwrap_or(&run.file),
        ];
        let figures = [run.frames.to_string()].into_iter().chain(percentiles(run.frame_ms));
        figures.chain([figure(run.gpu_busy_ms_per_present)]).chain(texts.map(shortened)).collect()
    };
    let headings =
        (&["frames", "p50", "p90", "p99", "max", "GPU busy"][..], &["bound by", "build", "commit", "window"][..]);
    page.table("Runs, ms", headings, runs[runs.len().saturating_sub(ROWS_SHOWN)..].iter().map(row));
    note_earlier(page, runs.len());
}

fn note_earlier(page: &mut Page, count: usize) {
    if count > ROWS_SHOWN {
        page.note(format!("and {} earlier, which --json lists", count - ROWS_SHOWN));
    }
}

pub(super) fn add_intervals(page: &mut Page, table: Option<&IntervalTable>, top: usize) {
    let Some(table) = table.filter(|table| !table.intervals.is_empty()) else { return };
    let row = |(index, interval): (usize, &Interval)| {
        let seconds =
            interval.start_s.zip(interval.end_s).map_or("n/a".into(), |(start, end)| format!("{start:.0}-{end:.0}"));
        let phase = interval
            .top_phase
            .as_ref()
            .map(|phase| format!("{} {}", shortened(&phase.name), figure(phase.ms_per_frame)));
        let phase = phase.unwrap_or_default() + if interval.trace_dropped { " (lost events)" } else { "" };
        let worker = percent(interval.busiest_worker.as_ref().map(|worker| worker.pct));
        let figures = [(index + 1).to_string(), seconds, interval.presents.to_string()]
            .into_iter()
            .chain(percentiles(interval.frame_ms));
        figures.chain([figure(interval.gpu_busy_ms_per_present), worker, phase]).collect()
    };
    let figures = ["no.", "seconds", "frames", "p50", "p90", "p99", "max", "GPU busy", "worker"];
    let hidden = table.intervals.len().saturating_sub(ROWS_SHOWN);
    page.table(
        "Intervals, ms",
        (&figures, &["largest phase"]),
        table.intervals.iter().enumerate().skip(hidden).map(row),
    );
    note_earlier(page, table.intervals.len());
    if !table.identity_changed_at.is_empty() {
        let numbers = table.identity_changed_at.iter().map(|index| (index + 1).to_string());
        page.note(format!("The build, the machine or the title changes at interval {}", some_of(numbers, 10)));
    }
    let trend = |figure_of: fn(&Interval) -> Option<f64>| {
        let parts = table.intervals.chunks(table.intervals.len().div_ceil(ROWS_SHOWN));
        let values: Vec<_> = parts.map(|part| part.iter().filter_map(figure_of).reduce(f64::max)).collect();
        let Some(highest) = values.iter().flatten().copied().reduce(f64::max) else { return figure(None) };
        format!("{} up to {} ms", bars(values.iter().map(|value| value.map(|value| value / highest))), figure(highest))
    };
    let p99 = trend(|interval| interval.frame_ms.map(|times| times.p99));
    page.blocks
        .push(Block::Facts(vec![("p99", p99), ("GPU busy", trend(|interval| interval.gpu_busy_ms_per_present))]));
    super::digest::add_counters(page, &table.interval_counters, top);
}
