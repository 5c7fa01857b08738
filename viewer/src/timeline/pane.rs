//! One side's timeline: its frames, its rows' names, and the order in which all is painted.

use std::ops::Range;

use egui::{
    Align2, Color32, FontId, Mesh, Painter, Pos2, Rangef, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2,
};
use foldhash::HashMap;
use trace_digest::{NameId, SliceId};

use super::axis::length_ns;
use super::camera::Projection;
use super::index::RunIndex;
use super::labels::{self, Label};
use super::rows::{LANE_HEIGHT, Lane, ROW_GAP, Row, Rows, Subject};
use super::view::Scene;
use super::words;

pub(super) const HEADER_HEIGHT: f32 = 20.0;
pub(super) const SCROLL_BAR_WIDTH: f32 = 10.0;
pub(super) const SUMMARY_ONLY: &str = "Summary lines hold no frames or spans. Open the trace to see its timeline.";
/// Frames that are narrower on average are not marked one by one.
const NARROWEST_FRAME: f32 = 5.0;

/// What lies under the pointer.
#[derive(Clone, Copy)]
pub(super) enum Hit {
    Slice {
        id: SliceId,
        is_crowd: bool,
    },
    Folding {
        track: usize,
        item: usize,
    },
    Instant {
        track: usize,
        item: usize,
    },
    Counter {
        counter: usize,
        at_ns: i64,
    },
    Frame(usize),
    /// The rest of a slot, after this side's frame has ended.
    Slack(usize),
    Missing(&'static str),
}

fn body(rect: Rect) -> Rect {
    rect.with_min_y(rect.top() + HEADER_HEIGHT)
}

/// Where a height within the rows is on the screen.
fn screen_y(body: Rect, rows: &Rows, y: f64) -> f32 {
    body.top() + (y - rows.scroll.round()).clamp(-1e5, 1e5) as f32
}

/// Draws the side's name, the rows' names and the scroll bar, and settles the rows.
pub(super) fn headings_ui(ui: &Ui, scene: &Scene<'_>, side: usize, rect: Rect, rows: &mut Rows, label: &str) {
    let (index, body, visuals) = (&scene.model.sides[side], body(rect), ui.visuals());
    let names = Rect::from_x_y_ranges(scene.left..=rect.left() - 4.0, body.y_range());
    let title = Rect::from_x_y_ranges(names.x_range(), rect.top()..=body.top());
    let galley = labels::line(ui.painter(), words::name(label), FontId::proportional(13.0), title.width() - 10.0);
    ui.painter().rect_filled(title.with_max_x(title.left() + 3.0).shrink2(vec2(0.0, 2.0)), 1, scene.colours[side]);
    labels::put(ui.painter(), title.with_min_x(title.left() + 6.0), galley, scene.colours[side]);
    scroll_bar_ui(ui, side, body, rows);

    let (painter, mut clicked) = (ui.painter_at(names), None);
    for row in rows.visible(body.height().into()) {
        let down = Rangef::new(screen_y(body, rows, row.top), screen_y(body, rows, row.top + row.height));
        let text = match row.subject {
            Subject::Track(track) => words::track(&index.capture().tracks[track]),
            Subject::Idle => words::counted(rows.idle_threads as u64, "idle thread"),
            Subject::Counters => words::counted(index.counters.len() as u64, "counter"),
            Subject::Counter(counter) => words::name(&index.counters[counter].line.name),
        };
        let area = Rect::from_x_y_ranges(names.x_range(), down).intersect(names);
        let sense = if row.is_open.is_some() { Sense::CLICK } else { Sense::hover() };
        let response = ui.interact(area, ui.scope_id().with((side, row.subject)), sense);
        response.widget_info(|| match row.is_open {
            Some(is_open) => WidgetInfo::selected(Role::Button, true, is_open, &text),
            None => WidgetInfo::labeled(Role::RowHeader, true, &text),
        });
        clicked = clicked.or(response.clicked().then_some(row.subject));
        let colour = match row.subject {
            _ if response.hovered() && row.is_open.is_some() => visuals.strong_text_color(),
            Subject::Idle | Subject::Counters => visuals.weak_text_color(),
            Subject::Track(_) | Subject::Counter(_) => visuals.text_color(),
        };
        // A tall row's name stays in view for as long as the row does.
        let top = (down.min + ROW_GAP).max(body.top()).min(down.max - LANE_HEIGHT);
        let line = Rect::from_x_y_ranges(names.left() + 12.0..=names.right(), top..=top + LANE_HEIGHT);
        if let Some(is_open) = row.is_open {
            let corners =
                if is_open { [(-3.5, -2.0), (3.5, -2.0), (0.0, 2.5)] } else { [(-2.0, -3.5), (2.5, 0.0), (-2.0, 3.5)] };
            let points = corners.map(|(x, y)| pos2(names.left() + 6.0 + x, line.center().y + y));
            painter.add(Shape::convex_polygon(points.to_vec(), visuals.weak_text_color(), Stroke::NONE));
        }
        let galley = labels::line(&painter, text.clone(), FontId::proportional(12.0), line.width() - 4.0);
        if galley.elided {
            response.on_hover_text(text);
        }
        labels::put(&painter, line, galley, colour);
        painter.hline(names.x_range(), down.max + 0.5, visuals.widgets.noninteractive.bg_stroke);
    }
    if let Some(subject) = clicked {
        rows.toggle(index, subject);
        ui.ctx().request_repaint();
    }
}

fn scroll_bar_ui(ui: &Ui, side: usize, body: Rect, rows: &mut Rows) {
    let (height, bar) =
        (f64::from(body.height()), body.with_min_x(body.right()).with_max_x(body.right() + SCROLL_BAR_WIDTH));
    rows.fit(height);
    if rows.height() > height {
        let thumb = (height * height / rows.height()).max(16.0);
        let rows_per_point = (rows.height() - height) / (height - thumb).max(1.0);
        let response = ui.interact(bar, ui.scope_id().with(("scroll", side)), Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Rows"));
        rows.scroll += f64::from(response.drag_delta().y) * rows_per_point;
        rows.fit(height);
        let top = bar.top() + (rows.scroll / rows_per_point) as f32;
        let colour = ui.visuals().weak_text_color().gamma_multiply(if response.hovered() { 1.0 } else { 0.6 });
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(bar.left() + 3.0..=bar.right() - 1.0, top..=top + thumb as f32),
            3,
            colour,
        );
    }
}

/// At most how many cells of a width would have something in them.
pub(super) fn cells_needed(scene: &Scene<'_>, side: usize, rect: Rect, rows: &Rows, cell_width: f32) -> usize {
    let (index, alignment, height) =
        (&scene.model.sides[side], scene.model.alignment(side), body(rect).height().into());
    let (axis_ns, cells) = (scene.scale.camera.span_ns(), (rect.width() / cell_width) as usize);
    let visible_ns = [axis_ns.start, axis_ns.end].map(|ns| alignment.time(ns));
    let of_row = |row: &Row| match row.subject {
        Subject::Track(track) => {
            let [first, end] = visible_ns.map(|ns| index.capture().tracks[track].slices.ended_by(ns));
            let track = &index.tracks[track];
            let of_lane = |lane| match track.lane(lane) {
                Lane::Slices(lane) => track.nesting.count_among(lane, &(first..end)),
                Lane::Foldings => track.foldings.items.len(),
                Lane::Instants => track.instants.items.len(),
            };
            rows.visible_lanes(row, track, height).map(|lane| of_lane(lane).min(cells)).sum()
        }
        Subject::Counter(counter) => 2 * index.counters[counter].line.samples.len().min(cells),
        Subject::Idle | Subject::Counters => 0,
    };
    rows.visible(height).iter().map(of_row).sum()
}

/// One picture of one side, while it is painted.
pub(super) struct Pane<'a> {
    pub ui: &'a Ui,
    pub scene: &'a Scene<'a>,
    pub side: usize,
    pub index: &'a RunIndex,
    pub rows: &'a Rows,
    pub projection: Projection<'a>,
    header: Rect,
    pub body: Rect,
    pub painter: Painter,
    pub pointer: Option<Pos2>,
    /// All plain rectangles, which lie under everything else.
    pub mesh: Mesh,
    pub labels: Vec<Label>,
    pub colours: HashMap<NameId, Color32>,
    /// Slices that are in view and may have links.
    pub linked: Vec<SliceId>,
    pub hit: Option<Hit>,
}

impl<'a> Pane<'a> {
    pub fn new(
        ui: &'a Ui,
        scene: &'a Scene<'a>,
        side: usize,
        rect: Rect,
        rows: &'a Rows,
        cell_width: f32,
        pointer: Option<Pos2>,
    ) -> Self {
        Self {
            ui,
            scene,
            side,
            index: &scene.model.sides[side],
            rows,
            projection: Projection::new(scene.scale, scene.model.alignment(side), cell_width),
            header: rect.with_max_y(body(rect).top()),
            body: body(rect),
            painter: ui.painter_at(body(rect)),
            pointer: pointer.filter(|&at| rect.contains(at)),
            mesh: Mesh::default(),
            labels: Vec::new(),
            colours: HashMap::default(),
            linked: Vec::new(),
            hit: None,
        }
    }

    pub fn y(&self, y: f64) -> f32 {
        screen_y(self.body, self.rows, y)
    }

    pub fn is_pointed_at(&self, rect: Rect) -> bool {
        self.pointer.is_some_and(|at| rect.contains(at) && self.body.contains(at))
    }

    pub fn background(&self) -> Color32 {
        self.ui.visuals().extreme_bg_color
    }

    pub fn paint(mut self) -> Option<Hit> {
        let under_all = self.painter.add(Shape::Noop);
        self.mesh.add_colored_rect(self.body, self.background());
        for row in self.rows.visible(self.body.height().into()) {
            let area = Rect::from_x_y_ranges(self.body.x_range(), self.y(row.top)..=self.y(row.top + row.height));
            match row.subject {
                Subject::Track(track) => self.paint_track(row, track, area),
                Subject::Counter(counter) => self.paint_counter(counter, area),
                Subject::Idle | Subject::Counters => {}
            }
            let rule = self.ui.visuals().widgets.noninteractive.bg_stroke.color.gamma_multiply(0.6);
            self.mesh.add_colored_rect(area.with_min_y(area.bottom()).with_max_y(area.bottom() + 1.0), rule);
        }
        let slacks = self.paint_frames();
        self.labels.retain_mut(|label| label.avoid(&slacks));
        self.painter.set(under_all, std::mem::take(&mut self.mesh));
        labels::paint(self.ui, &self.painter, self.side, &self.index.capture().names, std::mem::take(&mut self.labels));
        self.paint_arrows();
        if self.rows.height() == 0.0 {
            self.explain_emptiness();
        }
        self.hit
    }

    fn explain_emptiness(&self) {
        let text = match &self.index.capture().log {
            _ if self.index.capture().is_summary_only() => SUMMARY_ONLY,
            Some(log) if log.sample_times_ns.is_some() => {
                "This log holds samples of the frame time, shown end to end, and no threads or spans."
            }
            Some(_) => "A frame log holds frame times, and no threads or spans.",
            None => "This trace holds no spans or counters.",
        };
        let colour = self.ui.visuals().weak_text_color();
        let rect =
            self.painter.text(self.body.center(), Align2::CENTER_CENTER, text, FontId::proportional(13.0), colour);
        labels::announce(self.ui, rect, ("empty", self.side), || text.to_owned());
    }

    /// The frames' bars, their boundaries, and a cover over the rest of each slot. Returns those rests.
    fn paint_frames(&mut self) -> Vec<Rangef> {
        let (scene, frames, visuals) = (self.scene, &self.index.capture().frames, self.ui.visuals());
        let (axis, painter) = (&scene.model.axis, self.ui.painter_at(self.header));
        let in_view = axis.frames_in(&scene.scale.camera.span_ns());
        let own = in_view.start..in_view.end.min(frames.count()).max(in_view.start);
        let bar = |across: Rangef| Rect::from_x_y_ranges(across, self.header.y_range().shrink(1.5));
        let has_arms = scene.model.sides.len() == 1 && !self.index.blocks.is_empty();
        let own_colour = if has_arms { scene.palette.neutral } else { scene.palette.side(self.side) };
        let tint = |arm: Option<usize>| arm.map_or(own_colour, |arm| scene.palette.side(arm)).gamma_multiply(0.3);
        if let Some(at) = self.pointer.filter(|&at| self.header.contains(at)) {
            let at_ns = scene.scale.axis_ns(at.x);
            self.hit = axis.frames_in(&(at_ns..at_ns.saturating_add(1))).next().map(Hit::Frame);
        }
        if let Some(selected) = &scene.frames {
            let across = scene.scale.xs(&axis.span_ns(selected));
            self.mesh.add_colored_rect(
                Rect::from_x_y_ranges(across, self.body.y_range()),
                visuals.selection.bg_fill.gamma_multiply(0.15),
            );
            for x in [across.min, across.max] {
                self.painter.vline(x.round(), self.body.y_range(), Stroke::new(1.0, visuals.selection.stroke.color));
            }
        }
        if own.len() as f32 * NARROWEST_FRAME > self.body.width() {
            let rect = bar(scene.scale.xs(&axis.span_ns(&own))).intersect(self.header);
            painter.rect_filled(rect, 2, tint(None));
            let text = format!("frames {} to {}", frames.present(own.start), frames.present(own.end - 1));
            labels::put_fitting(&painter, rect, [text], visuals.strong_text_color());
            return Vec::new();
        }
        let mut slacks = Vec::new();
        for frame in own {
            let (bounds_ns, slot) = (frames.bounds_ns(frame), scene.scale.xs(&axis.span_ns(&(frame..frame + 1))));
            let across = self.projection.xs(&bounds_ns);
            let rect = bar(Rangef::new(across.min.round(), (across.max.round() - 1.0).max(across.min + 1.0)))
                .intersect(self.header);
            let arm = self.index.arm(frame).filter(|_| has_arms);
            painter.rect_filled(rect, 0, tint(arm));
            if scene.lit.is_some_and(|lit| lit.frame == frame) {
                painter.rect_stroke(rect, 0, Stroke::new(1.5, scene.palette.lit), egui::StrokeKind::Inside);
            }
            if rect.width() >= labels::NARROWEST {
                self.name_frame(&painter, rect, frame, arm, &bounds_ns);
            }
            let slack = Rect::from_x_y_ranges(across.max.round()..=slot.max.round(), self.body.y_range());
            if slack.width() > 0.0 {
                self.mesh.add_colored_rect(slack, visuals.panel_fill);
                slacks.push(slack.x_range());
                let above = bar(slack.x_range()).intersect(self.header);
                if above.width() >= 2.0 * labels::NARROWEST {
                    let text = format!("{} shorter", words::duration(scene.model.slack_ns(self.side, frame)));
                    labels::put_fitting(&painter, above, [text], visuals.weak_text_color());
                }
                self.hit = self.is_pointed_at(slack).then_some(Hit::Slack(frame)).or(self.hit);
            }
            let edge = Rect::from_x_y_ranges(slot.min.round()..=slot.min.round() + 1.0, self.body.y_range());
            self.mesh.add_colored_rect(edge, visuals.weak_text_color().gamma_multiply((slot.span() / 300.0).min(0.6)));
        }
        slacks
    }

    fn name_frame(&self, painter: &Painter, rect: Rect, frame: usize, arm: Option<usize>, bounds_ns: &Range<i64>) {
        let time = words::duration(length_ns(bounds_ns));
        let arm = arm.map_or("", |arm| [" · base", " · change"][arm]);
        let full = format!("frame {} · {time}{arm}", self.index.capture().frames.present(frame));
        labels::announce(self.ui, rect, ("frame", self.side, frame), || full.clone());
        labels::put_fitting(painter, rect, [full, time], self.ui.visuals().strong_text_color());
    }
}
