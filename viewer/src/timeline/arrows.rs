//! Arrows: the links of the slices in hand, and the lit path's steps from track to track.

use egui::{Pos2, Rect, Shape, Stroke, pos2, vec2};
use trace_digest::{Link, LinkEnd, LinkKind, SliceId};

use super::pane::{Hit, Pane};
use super::rows::{LANE_HEIGHT, ROW_GAP, Subject};
use super::{labels, words};

const HEAD_LENGTH: f32 = 7.0;
const MOST_STEPS: usize = 300;
/// More would hide the spans, and are drawn as faint lines.
const MOST_STEPS_WITH_HEADS: usize = 16;
/// Below this depth, a slice that is out of view is taken to lie above the view.
const DEEPEST_COUNTED: usize = 256;
/// Steps that are nearer to each other would make a thicket.
const STEP_SPACING: f32 = 6.0;

impl Pane<'_> {
    pub fn paint_arrows(&self) {
        self.paint_steps();
        let visuals = self.ui.visuals();
        let links = |id: SliceId| self.index.links.of_slice(self.index.capture(), id);
        let mut drawn: Vec<Link> = Vec::new();
        let hovered = if let Some(Hit::Slice { id, is_crowd: false }) = self.hit { Some(id) } else { None };
        let selected = self.scene.selected.filter(|selected| selected.side == self.side).map(|selected| selected.id);
        let in_hand = selected.into_iter().chain(hovered).map(|id| (id, Stroke::new(1.5, visuals.strong_text_color())));
        let others = self.linked.iter().map(|&id| (id, Stroke::new(1.0, visuals.weak_text_color())));
        for (link, stroke) in in_hand.chain(others).flat_map(|(id, stroke)| links(id).map(move |link| (link, stroke))) {
            let ends = [self.point(link.from, true), self.point(link.to, link.kind == LinkKind::EndedBy)];
            if !drawn.contains(&link) && self.arrow(ends, stroke) {
                let area = Rect::from_two_pos(ends[0], ends[1]).expand(1.0).intersect(self.body);
                let name = || format!("Arrow from {} to {}", self.name(link.from), self.name(link.to));
                labels::announce(self.ui, area, ("arrow", self.side, drawn.len()), name);
                drawn.push(link);
            }
        }
    }

    fn name(&self, end: LinkEnd) -> String {
        let (capture, track) = (self.index.capture(), &self.index.capture().tracks[end.track]);
        end.index.map_or_else(|| words::track(track), |index| words::name(&capture.names[track.slices.get(index).name]))
    }

    /// An end on a lane that is out of view lies just beyond the edge, and one on an idle thread below all rows.
    fn point(&self, end: LinkEnd, is_ending: bool) -> Pos2 {
        let (alignment, track) = (&self.projection.alignment, &self.index.tracks[end.track]);
        let x = self.scene.scale.x(if is_ending { alignment.end(end.at_ns) } else { alignment.start(end.at_ns) });
        let Some(row) = self.rows.get(Subject::Track(end.track)) else {
            return pos2(
                x,
                self.rows.get(Subject::Idle).map_or(self.body.bottom(), |row| self.y(row.top + row.height / 2.0)),
            );
        };
        let lanes = self.rows.visible_lanes(row, track, self.body.height().into());
        let lanes = lanes.start..lanes.end.min(track.nesting.lanes());
        let slices = &self.index.capture().tracks[end.track].slices;
        let depth = |index| {
            std::iter::successors(slices.parent(index), |&index| slices.parent(index)).take(DEEPEST_COUNTED).count()
        };
        let lane = end
            .index
            .filter(|_| row.is_open == Some(true))
            .map_or(0, |index| track.nesting.lane_of(index, lanes).unwrap_or_else(|| depth(index)));
        pos2(x, self.y(row.top + (lane as f64 + 0.5) * f64::from(LANE_HEIGHT)) + ROW_GAP)
    }

    fn paint_steps(&self) {
        let Some(lit) = self.scene.lit.and_then(|lit| lit.paths[self.side].as_ref()) else { return };
        let (legs, alignment, scale) = (&lit.path.legs, &self.projection.alignment, self.scene.scale);
        let frame_ns = legs.first().map_or(0, |leg| leg.span_ns.start)..legs.last().map_or(0, |leg| leg.span_ns.end);
        if self.projection.xs(&frame_ns).span() < 10.0 * STEP_SPACING {
            return;
        }
        let y = |track| self.rows.get(Subject::Track(track)).map(|row| self.y(row.top) + ROW_GAP / 2.0);
        let (mut next, mut from_x, mut steps) = (0, self.body.left(), Vec::new());
        for _ in 0..MOST_STEPS {
            let from_ns = self.projection.time(from_x);
            next += legs[next..].partition_point(|leg| leg.span_ns.end < from_ns);
            let [from, to, ..] = &legs[next..] else { break };
            let xs = [scale.x(alignment.end(from.span_ns.end)), scale.x(alignment.start(to.span_ns.start))];
            if xs[0] > self.body.right() {
                break;
            }
            if let Some((from_y, to_y)) = y(from.track).zip(y(to.track)).filter(|_| from.track != to.track) {
                steps.push([pos2(xs[0], from_y), pos2(xs[1], to_y)]);
                from_x = xs[0] + STEP_SPACING;
            }
            next += 1;
        }
        let colour = self.scene.palette.lit;
        for &ends in &steps {
            if steps.len() <= MOST_STEPS_WITH_HEADS {
                self.arrow(ends, Stroke::new(1.0, colour));
            } else {
                self.painter.line_segment(ends, Stroke::new(1.0, colour.gamma_multiply(0.35)));
            }
        }
    }

    /// Returns whether any of it may be in view.
    fn arrow(&self, [from, to]: [Pos2; 2], stroke: Stroke) -> bool {
        if !Rect::from_two_pos(from, to).intersects(self.body) {
            return false;
        }
        let along = if from == to { vec2(1.0, 0.0) } else { (to - from).normalized() };
        let (neck, wing) = (to - HEAD_LENGTH * along, 0.45 * HEAD_LENGTH * along.rot90());
        self.painter.line_segment([from, neck], stroke);
        self.painter.circle_filled(from, 2.0, stroke.color);
        self.painter.add(Shape::convex_polygon(vec![to, neck - wing, neck + wing], stroke.color, Stroke::NONE));
        true
    }
}
