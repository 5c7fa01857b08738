//! Paints the rows of a pane: tracks, with what is folded, missing or lit on them, and counters.

use std::ops::Range;

use egui::{Rangef, Rect, Stroke, StrokeKind, pos2, vec2};
use trace_digest::SliceId;

use super::axis::{gallop, length_ns};
use super::index::Piece;
use super::labels::{self, Label};
use super::pane::{Hit, Pane};
use super::rows::{LANE_HEIGHT, Lane, ROW_GAP, Row};
use super::view::Selected;
use super::words;

const LOST: &str = "Events lost";
const UNREPORTED: &str = "Not all batches were reported";
const CUT_OFF: &str = "The file ends here";
/// How near the pointer must come to a thin span.
const REACH: f32 = 2.0;
/// What the lit frame did not wait for keeps this much of its colour.
const UNLIT: f32 = 0.4;
const MOST_LINKED: usize = 150;
const HATCH_SPACING: f32 = 14.0;

/// The piece's rectangle: on whole points, at least one wide, and parted from the next if it can spare the room.
#[inline]
fn place(piece: &Piece, lane: Rect) -> Rect {
    let whole = |x: f32| (x.clamp(lane.left() - 4.0, lane.right() + 4.0) + 0.5) as i32 as f32;
    let (left, right) = (whole(piece.across.min), whole(piece.across.max));
    let right = if right - left >= 5.0 && !piece.is_crowd { right - 1.0 } else { right.max(left + 1.0) };
    Rect::from_x_y_ranges(left..=right, lane.y_range())
}

/// Whether the pointer is on a piece, or else near it while none is nearer.
#[inline]
fn is_reached(pointer_x: Option<f32>, rect: Rect, has_hit: bool) -> bool {
    pointer_x.is_some_and(|x| rect.x_range().expand(if has_hit { 0.0 } else { REACH }).contains(x))
}

impl<'a> Pane<'a> {
    pub fn paint_track(&mut self, row: &Row, track: usize, area: Rect) {
        let own = &self.index.tracks[track];
        for lane in self.rows.visible_lanes(row, own, self.body.height().into()) {
            let top = self.y(row.top + lane as f64 * f64::from(LANE_HEIGHT)) + ROW_GAP;
            let rect = Rect::from_x_y_ranges(area.x_range(), top..=top + LANE_HEIGHT - 1.0);
            let pointer_x = self.pointer.filter(|_| self.is_pointed_at(rect.expand2(vec2(0.0, 0.5)))).map(|at| at.x);
            match own.lane(lane) {
                Lane::Slices(lane) => self.paint_slices(track, lane, rect, pointer_x),
                Lane::Foldings => self.paint_foldings(track, rect, pointer_x),
                Lane::Instants => own.instants.pieces(&self.projection, |piece| {
                    let tick = place(&piece, rect).expand2(vec2(0.5, -3.0));
                    self.mesh.add_colored_rect(tick, self.scene.palette.neutral);
                    if is_reached(pointer_x, tick, self.hit.is_some()) {
                        self.hit = Some(Hit::Instant { track, item: piece.item });
                    }
                }),
            }
        }
        self.paint_legs(track, area);
        self.paint_missing(track, area.intersect(self.body));
    }

    /// Where the lit frame is, and this track's part in its path.
    fn lighting(&self, track: usize) -> Option<(Rangef, &'a [Range<i64>])> {
        let lit = self.scene.lit?;
        let legs = lit.paths[self.side].as_ref()?.by_track.get(&track).map_or(&[][..], Vec::as_slice);
        Some((self.projection.xs(&self.index.capture().frames.bounds_ns(lit.frame)), legs))
    }

    fn paint_slices(&mut self, track: usize, lane: usize, rect: Rect, pointer_x: Option<f32>) {
        let (index, palette, visuals) = (self.index, &self.scene.palette, self.ui.visuals());
        let (capture, lighting, background) = (index.capture(), self.lighting(track), self.background());
        let slices = &capture.tracks[track].slices;
        let mut hovered = None;
        index.tracks[track].nesting.pieces(slices, lane, &self.projection, |piece| {
            let (slice, rect) = (slices.get(piece.item), place(&piece, rect));
            let is_wait = index.waits.includes(&slice);
            let is_unlit = lighting.is_some_and(|(frame, legs)| {
                let is_on_path = || {
                    let span_ns = slices.span_ns(piece.item);
                    legs.get(legs.partition_point(|leg| leg.end <= span_ns.start))
                        .is_some_and(|leg| leg.start < span_ns.end)
                };
                piece.across.min < frame.max && piece.across.max > frame.min && !is_wait && !is_on_path()
            });
            let strength = (0.3 + 0.7 * piece.fill) * if is_unlit { UNLIT } else { 1.0 };
            if is_wait {
                // A wait is a line and work is a block, so that no colour is needed to tell them apart.
                if rect.width() >= 5.0 && !piece.is_crowd {
                    self.mesh.add_colored_rect(rect, palette.wait.gamma_multiply(0.45));
                }
                self.mesh.add_colored_rect(
                    rect.with_min_y(rect.bottom() - 2.0),
                    palette.neutral.gamma_multiply(0.8 * strength),
                );
            } else {
                let colour =
                    *self.colours.entry(slice.name).or_insert_with(|| palette.span(&capture.names[slice.name]));
                self.mesh.add_colored_rect(
                    rect,
                    if strength < 1.0 { background.lerp_to_gamma(colour, strength) } else { colour },
                );
            }
            let id = SliceId { track, index: piece.item };
            if is_reached(pointer_x, rect, hovered.is_some()) {
                (self.hit, hovered) = (Some(Hit::Slice { id, is_crowd: piece.is_crowd }), Some(rect));
            }
            let has_link = |slice: trace_digest::Slice| slice.ended_by.is_some() || slice.batch != 0;
            let has_room = self.scene.shows_all_arrows && self.linked.len() < MOST_LINKED;
            if has_room && !piece.is_crowd && has_link(slices.get(piece.item)) {
                self.linked.push(id);
            }
            if rect.width() >= labels::NARROWEST && !piece.is_crowd {
                let colour = if is_wait || is_unlit { visuals.text_color() } else { palette.on_span };
                self.labels.push(Label {
                    rect: rect.intersect(self.body.expand2(vec2(0.0, LANE_HEIGHT))),
                    name: slice.name,
                    colour,
                    is_wait,
                });
            }
        });
        let selected = self.scene.selected.filter(|&Selected { side, id }| {
            side == self.side
                && id.track == track
                && index.tracks[track].nesting.lane_of(id.index, lane..lane + 1).is_some()
        });
        let selected = selected.map(|Selected { id, .. }| {
            let across = self.projection.xs(&slices.span_ns(id.index));
            place(&Piece { across, item: id.index, fill: 1.0, is_crowd: false }, rect)
        });
        for (rect, width) in hovered.map(|rect| (rect, 1.0)).into_iter().chain(selected.map(|rect| (rect, 2.0))) {
            self.painter.rect_stroke(rect, 0, Stroke::new(width, visuals.strong_text_color()), StrokeKind::Middle);
        }
    }

    /// Folded spans have no place, so their stretch is dashed from end to end.
    fn paint_foldings(&mut self, track: usize, lane: Rect, pointer_x: Option<f32>) {
        let (foldings, neutral) = (&self.index.tracks[track].foldings, self.scene.palette.neutral);
        foldings.pieces(&self.projection, |piece| {
            let (folding, rect) = (&foldings.items[piece.item], place(&piece, lane));
            let share = (folding.self_ns as f32 / length_ns(&folding.span_ns).max(1) as f32).min(1.0);
            self.mesh.add_colored_rect(rect, neutral.gamma_multiply(0.08 + 0.4 * share));
            if rect.width() >= 16.0 {
                for dash in 0..(rect.width() / 8.0) as usize {
                    let corner = pos2(rect.left() + 8.0 * dash as f32, rect.bottom() - 1.0);
                    self.mesh
                        .add_colored_rect(Rect::from_min_size(corner, vec2(4.0, 1.0)), neutral.gamma_multiply(0.45));
                }
            }
            if rect.width() >= 4.0 * labels::NARROWEST && !piece.is_crowd {
                let (rect, text) = (rect.intersect(lane), folding.summary());
                labels::announce(self.ui, rect, ("folded", self.side, track, piece.item), || text.clone());
                labels::put_fitting(&self.painter, rect, [text], self.ui.visuals().weak_text_color());
            }
            if is_reached(pointer_x, rect, self.hit.is_some()) {
                self.hit = Some(Hit::Folding { track, item: piece.item });
            }
        });
    }

    /// The path is a bar above the track, which stays in view for as long as the track does.
    fn paint_legs(&mut self, track: usize, area: Rect) {
        let Some((_, legs @ [_, ..])) = self.lighting(track) else { return };
        let top = (area.top() + 1.0).max(self.body.top());
        let (lane, mut all) = (Rect::from_x_y_ranges(area.x_range(), top..=top + 3.0), Rect::NOTHING);
        super::index::pieces_of(legs, &self.projection, |piece| {
            let rect = place(&Piece { is_crowd: true, ..piece }, lane);
            self.mesh.add_colored_rect(rect, self.scene.palette.lit);
            all = all.union(rect);
        });
        if all.is_positive() {
            let name = || format!("Path on {}", words::track(&self.index.capture().tracks[track]));
            labels::announce(self.ui, all, ("path", self.side, track), name);
        }
    }

    /// Hatches the time of which the file may lack spans.
    fn paint_missing(&mut self, track: usize, area: Rect) {
        let (capture, extent_ns) = (self.index.capture(), &self.index.clock.extent_ns);
        let own = &capture.tracks[track];
        let settled = capture.gpu_settled.map(|settled| settled.frames as usize);
        let settled = settled.filter(|&frames| own.is_gpu() && frames < capture.frames.count());
        let after = (own.lost_after_ns.map(|ns| (ns..extent_ns.end, LOST)))
            .or(settled.map(|frames| (self.index.clock.boundaries_ns[frames]..extent_ns.end, UNREPORTED)))
            .or(self.index.is_cut_off.then_some((extent_ns.end..i64::MAX, CUT_OFF)));
        let before = own.lost_before_ns.map(|ns| (extent_ns.start..ns.min(extent_ns.end), LOST));
        for (span_ns, why) in before.into_iter().chain(after) {
            let rect = Rect::from_x_y_ranges(self.projection.xs(&span_ns), area.y_range()).intersect(area);
            if !rect.is_positive() {
                continue;
            }
            let colour = self.scene.palette.worse;
            self.mesh.add_colored_rect(rect, colour.gamma_multiply(0.08));
            let painter = self.painter.with_clip_rect(rect);
            let mut hatch = egui::Mesh::default();
            for line in 0..((rect.width() + rect.height()) / HATCH_SPACING) as u32 + 1 {
                let (top, first) = (pos2(rect.left() + line as f32 * HATCH_SPACING, rect.top()), 4 * line);
                let bottom = top + vec2(-rect.height(), rect.height());
                for corner in [top, top + vec2(1.5, 0.0), bottom, bottom + vec2(1.5, 0.0)] {
                    hatch.colored_vertex(corner, colour.gamma_multiply(0.2));
                }
                hatch.indices.extend([0, 1, 2, 2, 1, 3].map(|corner| first + corner));
            }
            painter.add(hatch);
            labels::put_fitting(&painter, rect, [why.to_owned()], colour);
            labels::announce(self.ui, rect, ("missing", self.side, track, span_ns.start), || why.to_owned());
            self.hit = self.hit.or(self.is_pointed_at(rect).then_some(Hit::Missing(why)));
        }
    }

    /// Steps from zero, on a scale that the other side's counter of the same name shares.
    pub fn paint_counter(&mut self, counter: usize, area: Rect) {
        let (own, colour) = (&self.index.counters[counter], self.scene.colours[self.side]);
        let alike = self.scene.model.sides.iter().filter_map(|side| side.counter_named(&own.line.name));
        let [low, high] =
            alike.fold([0f64; 2], |[low, high], other| [low.min(other.extremes[0]), high.max(other.extremes[1])]);
        let share =
            |value: f64| if high > low { ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)) as f32 } else { 0.0 };
        let y = |value: f64| area.bottom() - 1.0 - share(value) * (area.height() - ROW_GAP);
        let (samples, visible_ns) = (&own.line.samples, self.projection.visible_ns());
        let (fill, floor) = (colour.gamma_multiply(0.2), y(0.0));
        let mut first = samples.partition_point(|&(at_ns, _)| at_ns <= visible_ns.start).saturating_sub(1);
        let first_in_view = first;
        while let Some(&(at_ns, _)) = samples.get(first).filter(|&&(at_ns, _)| at_ns < visible_ns.end) {
            let left = self.projection.xs(&(at_ns..at_ns)).min.max(area.left());
            let limit_ns = self.projection.cell_end_ns(left).max(at_ns.saturating_add(1));
            let end = gallop(first + 1..samples.len(), |next| samples[next].0 < limit_ns);
            let until_ns = samples.get(end).map_or(self.index.clock.extent_ns.end, |&(ns, _)| ns);
            let right = self.projection.xs(&(until_ns..until_ns)).min.min(area.right()).max(left + 1.0);
            // The step's edge covers all values in its cell, and the one before them.
            let from = if at_ns < visible_ns.start { first } else { first.saturating_sub(1) };
            let ([least, most], level) = (own.extremes_of(from..end), y(samples[end - 1].1));
            let across = Rangef::new(left, right);
            self.mesh.add_colored_rect(Rect::from_x_y_ranges(across, level.min(floor)..=level.max(floor)), fill);
            self.mesh.add_colored_rect(Rect::from_x_y_ranges(across, level..=level + 1.0), colour);
            if most > least {
                self.mesh.add_colored_rect(Rect::from_x_y_ranges(left..=left + 1.0, y(most)..=y(least) + 1.0), colour);
            }
            first = end;
        }
        if first > first_in_view {
            let [least, most] =
                own.extremes_of(first_in_view..first).map(|value| words::amount(value, own.line.is_bytes));
            let text = if least == most { most } else { format!("{least} to {most}") };
            let rect = area.with_min_y(area.bottom() - LANE_HEIGHT);
            labels::put_fitting(&self.painter, rect, [text], self.ui.visuals().text_color());
        }
        if let Some(at) = self.pointer.filter(|_| self.is_pointed_at(area)) {
            self.hit = Some(Hit::Counter { counter, at_ns: self.projection.time(at.x) });
        }
    }
}
