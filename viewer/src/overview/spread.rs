//! How frame times are spread: within the runs, and from run to run.

use egui::{CursorIcon, Rect, Sense, Stroke, Ui, vec2};
use trace_digest::{Digest, Distributions};

use super::blocks::note_ui;
use super::content::Content;
use super::{side_name, title_ui};
use crate::chart::{Axis, Chart};
use crate::{Action, Document, Palette};

/// More would be a blur, and slow to draw.
const DOTS_PER_SIDE: usize = 400;

/// Its name in the window and in a comparison, and a run's value.
type Figure = (&'static str, &'static str, fn(&Digest) -> Option<f64>);
const FIGURES: [Figure; 5] = [
    ("p50", "frame_ms.p50", |digest| Some(digest.frame_ms?.p50)),
    ("p90", "frame_ms.p90", |digest| Some(digest.frame_ms?.p90)),
    ("p99", "frame_ms.p99", |digest| Some(digest.frame_ms?.p99)),
    ("mean", "mean_frame_ms", |digest| digest.mean_frame_ms),
    ("GPU busy", "gpu_busy_ms_per_present", |digest| digest.gpu_busy_ms_per_present),
];

pub(super) fn distribution_ui(ui: &mut Ui, Distributions { edges_ms, shares_pct }: &Distributions, height: f32) {
    const NAME: &str = "Share of frames by frame time";
    title_ui(ui, NAME, "p1 to p99", shares_pct.len());
    let tallest = shares_pct.iter().flatten().copied().fold(0.0, f64::max);
    let x = Axis::logarithmic(&(edges_ms[0]..=edges_ms[edges_ms.len() - 1]), ui.available_width() / 70.0, " ms");
    let axes = [x, Axis::linear(0.0..=1.05 * tallest, height / 28.0, 0.01, "%")];
    let Some(chart) = Chart::begin(ui, &format!("Chart: {NAME}"), height, Sense::hover(), axes) else { return };
    for (side, shares) in shares_pct.iter().enumerate() {
        let colour = Palette::of(ui).side(side);
        let bins = edges_ms.array_windows().zip(shares);
        let tops = Vec::from_iter(bins.map(|([from, to], &pct)| [chart.at(from.ln(), pct), chart.at(to.ln(), pct)]));
        let mut fill = egui::Mesh::default();
        for [left, right] in &tops {
            let bar = Rect::from_x_y_ranges(left.x..=right.x, left.y..=chart.rect.bottom());
            fill.add_colored_rect(bar, colour.gamma_multiply(0.3));
        }
        chart.painter.add(fill);
        let is_filled = |top: &[egui::Pos2; 2]| top[0].y < chart.rect.bottom();
        for hill in tops.split(|top| !is_filled(top)).filter(|hill| !hill.is_empty()) {
            let foot = |x| [egui::pos2(x, chart.rect.bottom())];
            let mut outline = [&foot(hill[0][0].x), hill.as_flattened(), &foot(hill[hill.len() - 1][1].x)].concat();
            outline.dedup();
            chart.line(outline, Stroke::new(1.3, colour));
        }
    }
    chart.explain(ui, |x| {
        let bin = edges_ms.partition_point(|edge| edge.ln() <= x).clamp(1, edges_ms.len() - 1) - 1;
        let share = |(side, shares): (usize, &Vec<f64>)| {
            Some(format!("{}{:.1}% of frames", side_name(side, shares_pct.len()), shares.get(bin)?))
        };
        let times = format!("{:.3} to {:.3} ms", edges_ms[bin], edges_ms[bin + 1]);
        std::iter::once(times).chain(shares_pct.iter().enumerate().filter_map(share)).collect()
    });
}

pub(super) fn percentiles_ui(ui: &mut Ui, content: &Content, sides: usize, height: f32) {
    const NAME: &str = "Frame time by percentile";
    let curves = &content.percentiles;
    let remark = if curves.len() > sides && !content.is_pooled { "a curve for each run" } else { "" };
    title_ui(ui, NAME, remark, sides);
    // Each further nine takes the same room, which gives the tail most of it.
    let nines = |pct: f64| -(1.0 - pct / 100.0).log10();
    let most = |of: usize| curves.iter().filter_map(|(_, curve)| curve.last()).map(|it| it[of]).fold(0.0, f64::max);
    let end = nines(most(0)).max(0.5);
    let ticks = [0.0, 50.0, 90.0, 99.0, 99.9, 99.99, 99.999, 99.9999].map(|pct| (nines(pct), format!("p{pct}")));
    let x = Axis { range: 0.0..=end, ticks: ticks.into_iter().filter(|&(at, _)| at <= end + 1e-9).collect() };
    let medians = curves.iter().filter_map(|(_, curve)| curve.iter().find(|[pct, _]| *pct >= 50.0));
    let least_ms = medians.map(|[_, ms]| *ms).fold(most(1), f64::min);
    let is_steep = least_ms > 0.0 && most(1) > 12.0 * least_ms;
    let y = match is_steep {
        true => Axis::logarithmic(&(least_ms / 2.0..=1.1 * most(1)), height / 28.0, " ms"),
        false => Axis::linear(0.0..=1.05 * most(1), height / 28.0, 1e-3, " ms"),
    };
    let Some(chart) = Chart::begin(ui, &format!("Chart: {NAME}"), height, Sense::hover(), [x, y]) else { return };
    for (side, curve) in curves {
        let points = curve.iter().map(|&[pct, ms]| chart.at(nines(pct), if is_steep { ms.max(1e-9).ln() } else { ms }));
        chart.line(points.collect(), Stroke::new(1.4, Palette::of(ui).side(*side)));
    }
    chart.explain(ui, |x| {
        let line = |(side, curve): &(usize, Vec<[f64; 2]>)| {
            let [pct, ms] = curve[curve.partition_point(|&[pct, _]| nines(pct) <= x).saturating_sub(1)];
            format!("{}p{pct:.*} is {ms:.3} ms", side_name(*side, sides), x.ceil() as usize)
        };
        curves.iter().map(line).collect()
    });
}

/// A dot for each run of a comparison, or each block of an in-run A/B. `chosen` indexes [`FIGURES`].
pub(super) fn dots_ui(
    ui: &mut Ui,
    document: &Document,
    content: &Content,
    chosen: &mut Option<usize>,
    actions: &mut Vec<Action>,
) {
    let samples = &document.answer.samples;
    let noun = if document.has_arms() { "block" } else { "run" };
    let metrics = document.answer.comparison().into_iter().flat_map(|comparison| &comparison.metrics);
    let mut changed = metrics.filter(|metric| metric.verdict.is_difference());
    let first_changed = changed.find_map(|metric| FIGURES.iter().position(|figure| figure.1 == metric.name));
    let figure = chosen.or(first_changed).unwrap_or(0);
    ui.horizontal(|ui| {
        super::blocks::heading_ui(ui, &format!("Each {noun}"));
        for (index, (name, ..)) in FIGURES.into_iter().enumerate() {
            if ui.selectable_label(index == figure, name).clicked() {
                *chosen = Some(index);
            }
        }
    });
    let of_side = |side: usize| {
        let runs = samples[side].iter().take(DOTS_PER_SIDE).enumerate();
        let of = FIGURES[figure].2;
        runs.filter_map(move |(index, sample)| Some((side, index, of(&sample.digest)?)))
    };
    let dots = Vec::from_iter(of_side(0).chain(of_side(1)));
    let Some((low, high)) = dots.iter().map(|&(.., ms)| (ms, ms)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        return note_ui(ui, &format!("n/a: no {noun} has this figure."));
    };
    let margin = (0.08 * (high - low)).max(0.005 * high).max(1e-3);
    let x = Axis::linear((low - margin).max(0.0)..=high + margin, ui.available_width() / 80.0, 1e-4, " ms");
    let y = Axis { range: 0.0..=2.0, ticks: vec![(1.5, "base".to_owned()), (0.5, "change".to_owned())] };
    let Some(chart) = Chart::begin(ui, &format!("Chart: Each {noun}"), 84.0, Sense::hover(), [x, y]) else { return };
    for (side, index, ms) in dots {
        // Runs that agree would hide each other.
        let lift = [0.0, 0.22, -0.22][index % 3];
        let (centre, colour) = (chart.at(ms, 1.5 - side as f64 + lift), Palette::of(ui).side(side));
        chart.painter.circle_filled(
            centre,
            if samples[side].len() > 20 { 2.5 } else { 4.0 },
            colour.gamma_multiply(0.85),
        );
        let run = content.sample_runs[side][index].filter(|_| document.sides[side].runs.len() > 1);
        let sense = if run.is_some() { Sense::click() } else { Sense::hover() };
        let response =
            ui.interact(Rect::from_center_size(centre, vec2(10.0, 10.0)), chart.response.id.with((side, index)), sense);
        let text = || format!("{}{noun} {}, {ms:.3} ms", side_name(side, 2), run.unwrap_or(index) + 1);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Figure, true, text()));
        match run {
            Some(run) if run == document.sides[side].shown => {
                chart.painter.circle_stroke(centre, 6.5, Stroke::new(1.0, colour));
                response.on_hover_text(text() + "\nThis is the run that is shown.");
            }
            Some(run) => {
                let response = response.on_hover_cursor(CursorIcon::PointingHand);
                let is_clicked = response.on_hover_text(text() + "\nClick to show this run.").clicked();
                actions.extend(is_clicked.then_some(Action::ShowRun { side, run }));
            }
            None if response.hovered() => drop(response.on_hover_text(text())),
            None => {}
        }
    }
    if samples.iter().any(|runs| runs.len() > DOTS_PER_SIDE) {
        note_ui(ui, &format!("These are the first {DOTS_PER_SIDE} {noun}s of each side."));
    }
}
