//! Frame time and GPU busy, frame by frame. A drag selects frames, and a click goes to one.

use std::ops::Range;

use egui::{CursorIcon, Mesh, Pos2, Rect, Sense, Shape, Stroke, Ui, vec2};
use trace_digest::Stretch;

use super::content::Strip;
use super::{side_name, title_ui};
use crate::chart::{Axis, Chart, scale_top};
use crate::{Action, Document, Palette};

/// How far to the side of a peak a click may be, in points.
const REACH: f32 = 6.0;

#[derive(Default)]
pub(super) struct OverTime {
    /// The frame, with its fraction, at which the drag began.
    drag_start: Option<f64>,
}

impl OverTime {
    pub fn ui(&mut self, ui: &mut Ui, document: &Document, strip: &Strip, is_whole: bool, actions: &mut Vec<Action>) {
        let of = if is_whole { "" } else { " in the selection" };
        let mut remark = "drag to select frames, click to see one in the timeline".to_owned();
        if strip.frames_per_point > 1 {
            remark = format!("mean and extremes of every {} frames; {remark}", strip.frames_per_point);
        }
        let first_number = document.first_frame_number();
        if first_number.is_none() {
            remark = format!("counted from the run's start; {remark}");
        }
        let has_gpu = strip.gpu_busy_ms.iter().any(|stretches| !stretches.is_empty());
        let plots = [("Frame time", &strip.frame_ms, 150.0, &*remark), ("GPU busy", &strip.gpu_busy_ms, 96.0, "")];
        for (name, sides, height, remark) in plots.into_iter().take(1 + usize::from(has_gpu)) {
            let name = format!("{name} of each frame{of}");
            title_ui(ui, &name, remark, sides.len());
            let top_ms = 1.05 * scale_top(sides.iter().map(|side| side.iter().map(|it| it.most_ms).collect()));
            let x = frames_axis(&strip.frames, first_number.unwrap_or(0).into(), ui.available_width() / 90.0);
            let axes = [x, Axis::linear(0.0..=top_ms, height / 28.0, 1e-3, " ms")];
            let name = format!("Chart: {name}");
            let Some(chart) = Chart::begin(ui, &name, height, Sense::click_and_drag(), axes) else { continue };
            if let Some(frames) = document.frames.as_ref().filter(|_| is_whole) {
                paint_selection(ui, &chart, frames);
            }
            for (side, stretches) in sides.iter().enumerate() {
                paint_series(&chart, stretches, top_ms, document.colour(side, &Palette::of(ui)));
            }
            label_peaks(ui, &chart, document, sides, top_ms);
            if !self.drag(ui, &chart, strip, actions) {
                point(ui, &chart, document, sides, actions);
            }
        }
        if !has_gpu && is_whole {
            super::blocks::note_ui(ui, "GPU busy of each frame: n/a");
        }
    }

    /// Returns whether frames are being selected.
    fn drag(&mut self, ui: &Ui, chart: &Chart, strip: &Strip, actions: &mut Vec<Action>) -> bool {
        let response = chart.response.clone().on_hover_cursor(CursorIcon::Crosshair);
        if response.drag_started() {
            self.drag_start = ui.input(|input| input.pointer.press_origin()).map(|origin| chart.x_at(origin));
        }
        let is_own = response.dragged() || response.drag_stopped();
        let Some((start, pointer)) = self.drag_start.zip(response.interact_pointer_pos()).filter(|_| is_own) else {
            return false;
        };
        let [start, end] =
            [start, chart.x_at(pointer)].map(|x| (x.round() as usize).clamp(strip.frames.start, strip.frames.end - 1));
        let frames = start.min(end)..start.max(end) + 1;
        paint_selection(ui, chart, &frames);
        actions.extend(response.drag_stopped().then_some(Action::SelectFrames(Some(frames))));
        true
    }
}

/// Its places are indices, and its labels round frame numbers.
fn frames_axis(frames: &Range<usize>, first_number: f64, ticks: f32) -> Axis {
    let [start, end] = [frames.start, frames.end].map(|frame| frame as f64 - 0.5);
    let numbered = Axis::linear(start + first_number..=end + first_number, ticks, 1.0, "").ticks;
    Axis { range: start..=end, ticks: numbered.into_iter().map(|(at, label)| (at - first_number, label)).collect() }
}

fn paint_selection(ui: &Ui, chart: &Chart, frames: &Range<usize>) {
    let [left, right] = [frames.start, frames.end].map(|frame| chart.at(frame as f64 - 0.5, 0.0).x);
    let (colour, height) = (Palette::of(ui).lit, chart.rect.y_range());
    chart.painter.rect_filled(Rect::from_x_y_ranges(left..=right, height), 0.0, colour.gamma_multiply(0.1));
    for x in [left, right] {
        chart.painter.vline(x, height, Stroke::new(1.0, colour));
    }
}

fn middle(stretch: &Stretch) -> f64 {
    (stretch.frames.start + stretch.frames.end - 1) as f64 / 2.0
}

fn paint_series(chart: &Chart, stretches: &[Stretch], top_ms: f64, colour: egui::Color32) {
    let mut extremes = Mesh::default();
    for stretch in stretches.iter().filter(|stretch| stretch.frames.len() > 1) {
        let top_left = chart.at(stretch.frames.start as f64 - 0.5, stretch.most_ms);
        let bottom_right = chart.at(stretch.frames.end as f64 - 0.5, stretch.least_ms);
        extremes.add_colored_rect(Rect::from_min_max(top_left, bottom_right), colour.gamma_multiply(0.35));
    }
    chart.painter.add(extremes);
    for known in stretches.chunk_by(|before, after| before.frames.end == after.frames.start) {
        chart.line(known.iter().map(|it| chart.at(middle(it), it.mean_ms)).collect(), Stroke::new(1.2, colour));
    }
    for stretch in stretches.iter().filter(|stretch| stretch.most_ms > top_ms) {
        let corners =
            [vec2(0.0, -5.0), vec2(4.0, 2.0), vec2(-4.0, 2.0)].map(|it| chart.at(middle(stretch), top_ms) + it);
        chart.painter.add(Shape::convex_polygon(corners.to_vec(), colour, Stroke::NONE));
    }
}

/// Gives the height of what is off the scale, the highest first, where there is room.
fn label_peaks(ui: &Ui, chart: &Chart, document: &Document, sides: &[Vec<Stretch>], top_ms: f64) {
    let all = sides.iter().enumerate().flat_map(|(side, stretches)| stretches.iter().map(move |it| (side, it)));
    let mut peaks = Vec::from_iter(all.filter(|(_, stretch)| stretch.most_ms > top_ms));
    peaks.sort_by(|a, b| b.1.most_ms.total_cmp(&a.1.most_ms));
    let mut taken: Vec<Rect> = Vec::new();
    for (side, peak) in peaks {
        let colour = document.colour(side, &Palette::of(ui));
        let galley =
            chart.painter.layout_no_wrap(format!("{:.1} ms", peak.most_ms), egui::FontId::proportional(11.5), colour);
        let (tip, size) = (chart.at(middle(peak), top_ms), galley.size());
        let step = if tip.x + 7.0 + size.x < chart.rect.right() { 7.0 } else { -7.0 - size.x };
        let place = Rect::from_min_size(tip + vec2(step, -5.0), size);
        if !taken.iter().any(|other| other.expand(8.0).intersects(place)) {
            chart.painter.galley(place.min, galley, colour);
            taken.push(place);
        }
    }
}

/// Each side offers its highest frame near the pointer, and a click takes the nearer offer.
fn point(ui: &Ui, chart: &Chart, document: &Document, sides: &[Vec<Stretch>], actions: &mut Vec<Action>) {
    let Some(pointer) = chart.response.hover_pos().or(chart.response.interact_pointer_pos()) else { return };
    let [from, to] = [-REACH, REACH].map(|step| chart.x_at(pointer + vec2(step, 0.0)) + 0.5);
    let offer = |(side, stretches): (usize, &Vec<Stretch>)| {
        let near = stretches.iter().filter(|it| it.frames.end as f64 > from && it.frames.start as f64 <= to);
        let peak = near.max_by(|a, b| a.most_ms.total_cmp(&b.most_ms))?;
        Some((side, peak.peak_frame, peak.most_ms, chart.at(middle(peak), peak.most_ms)))
    };
    let offers: Vec<(usize, usize, f64, Pos2)> = sides.iter().enumerate().filter_map(offer).collect();
    let nearest = offers.iter().min_by(|a, b| a.3.distance(pointer).total_cmp(&b.3.distance(pointer)));
    let Some(&(side, frame, _, at)) = nearest else { return };
    chart.painter.circle_filled(at, 4.0, document.colour(side, &Palette::of(ui)));
    let line = |&(side, frame, ms, _): &(usize, usize, f64, Pos2)| {
        let number = document.sides[side].shown_run().capture.frames.present(frame);
        format!("{}{ms:.3} ms in frame {number}", side_name(side, sides.len()))
    };
    chart.explain(ui, |_| offers.iter().map(line).collect());
    actions.extend(chart.response.clicked().then_some(Action::GoToFrame {
        side,
        run: document.sides[side].shown,
        frame,
    }));
}
