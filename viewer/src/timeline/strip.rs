//! The frame strip: every frame's time, with the part that is in view marked.

use std::ops::Range;

use egui::{Align2, Mesh, Rangef, Rect, Stroke, StrokeKind, Ui, pos2};

use super::index::Model;
use super::view::Scene;
use super::{labels, words};
use crate::chart::scale_top;

const NARROWEST_BAR: f32 = 3.0;

/// Frames share a bar where they are too many for one each.
fn bars(model: &Model, rect: Rect) -> usize {
    model.axis.frames().min((rect.width() / NARROWEST_BAR) as usize).max(1)
}

fn frames_of(model: &Model, bar: usize, bars: usize) -> Range<usize> {
    bar * model.axis.frames() / bars..(bar + 1) * model.axis.frames() / bars
}

/// The longest frame of the bar at a point, since that is the one that the bar shows.
pub(super) fn frame_at(model: &Model, rect: Rect, x: f32) -> usize {
    let bars = bars(model, rect);
    let bar = (((x - rect.left()) / rect.width() * bars as f32) as usize).min(bars - 1);
    let longest_ns =
        |frames: Range<usize>| model.sides.iter().filter_map(|side| side.longest_ns(&frames)).fold(0.0, f64::max);
    let mut frames = frames_of(model, bar, bars);
    while frames.len() > 1 {
        let middle = frames.start.midpoint(frames.end);
        let (early, late) = (frames.start..middle, middle..frames.end);
        frames = if longest_ns(early.clone()) >= longest_ns(late.clone()) { early } else { late };
    }
    frames.start
}

/// `dragged` are the frames that are about to be shown.
pub(super) fn paint(ui: &Ui, scene: &Scene<'_>, rect: Rect, dragged: Option<&Range<usize>>) {
    let (model, visuals, painter) = (scene.model, ui.visuals(), ui.painter());
    let x = |frame: usize| rect.left() + (frame as f64 / model.axis.frames() as f64) as f32 * rect.width();
    let area = |frames: &Range<usize>| {
        let across = Rangef::new(x(frames.start), x(frames.end));
        Rect::from_x_y_ranges(across.expand((NARROWEST_BAR - across.span()).max(0.0) / 2.0), rect.y_range())
    };
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect, visuals.extreme_bg_color);
    if let Some(frames) = &scene.frames {
        mesh.add_colored_rect(area(frames), visuals.selection.bg_fill.gamma_multiply(0.6));
    }
    let (bars, sides) = (bars(model, rect), model.sides.len());
    let peaks_ns = Vec::from_iter(
        model
            .sides
            .iter()
            .map(|index| Vec::from_iter((0..bars).map_while(|bar| index.longest_ns(&frames_of(model, bar, bars))))),
    );
    let top_ns = scale_top(peaks_ns.iter().cloned()).max(1.0);
    let width = rect.width() / bars as f32;
    // The base stands on the middle line and the change hangs from it, as their timelines lie.
    let (floor, reach) =
        if sides == 1 { (rect.bottom(), rect.height() - 2.0) } else { (rect.center().y, rect.height() / 2.0 - 2.0) };
    for (side, index) in model.sides.iter().enumerate() {
        for (bar, &ns) in peaks_ns[side].iter().enumerate() {
            let left = rect.left() + bar as f32 * width;
            let across = Rangef::new(left.round(), (left + width).round() - f32::from(width >= 5.0));
            let height = (reach * (ns / top_ns).min(1.0) as f32).max(1.0);
            let down = if side == 0 {
                Rangef::new(floor - height, floor)
            } else {
                Rangef::new(floor + 1.0, floor + 1.0 + height)
            };
            let colour = match index.arm(frames_of(model, bar, bars).start) {
                _ if sides > 1 || index.blocks.is_empty() => scene.palette.side(side),
                Some(arm) => scene.palette.side(arm),
                None => scene.palette.neutral,
            };
            mesh.add_colored_rect(
                Rect::from_x_y_ranges(across, down),
                colour.gamma_multiply(if ns > top_ns { 1.0 } else { 0.7 }),
            );
        }
    }
    if let Some(lit) = scene.lit {
        mesh.add_colored_rect(
            area(&(lit.frame..lit.frame + 1)).with_min_y(rect.bottom()).with_max_y(rect.bottom() + 3.0),
            scene.palette.lit,
        );
    }
    painter.add(mesh);
    let shown = dragged.cloned().unwrap_or_else(|| model.axis.frames_in(&scene.scale.camera.span_ns()));
    painter.rect_stroke(area(&shown), 2, Stroke::new(1.5, visuals.strong_text_color()), StrokeKind::Outside);

    let caption = |down: f32, text: String, colour| {
        painter.text(pos2(scene.left, rect.center().y + down), Align2::LEFT_CENTER, text, labels::font(), colour)
    };
    caption(-8.0, words::counted(model.axis.frames() as u64, "frame"), visuals.text_color());
    let scale = format!("bars up to {}", words::duration(top_ns as u64));
    labels::announce(ui, caption(8.0, scale.clone(), visuals.weak_text_color()), "strip's scale", || scale.clone());
}
