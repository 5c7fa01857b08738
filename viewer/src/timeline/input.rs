//! Keys, the wheel and drags, which do what they do in Perfetto.

use std::ops::Range;

use egui::{Align2, CursorIcon, Key, PointerButton, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use super::axis::{Axis, length_ns};
use super::camera::{Camera, Scale};
use super::focus::Goal;
use super::view::{Places, Scene, View};
use super::{labels, strip, words};
use crate::{Action, Document};

/// A tap pans by so many points, or zooms by a tenth.
const TAP_POINTS: f64 = 50.0;
const TAP_ZOOM: f64 = 0.9;
/// A held key counts as so many taps a second at first, and gains as many again in each `SPEEDUP_S`, up to a limit.
const TAPS_PER_S: f64 = 10.0;
const SPEEDUP_S: f64 = 0.2;
const MOST_TAPS_PER_S: f64 = 60.0;

/// What the user is in the middle of.
#[derive(Default)]
pub(super) struct Gestures {
    held_since_s: Option<f64>,
    /// Where on the axis a selecting drag began, and where it is.
    selecting_ns: Option<[i64; 2]>,
    /// The frames that a drag on the strip has crossed.
    pub on_strip: Option<Range<usize>>,
}

impl Gestures {
    fn selected_ns(&self) -> Option<Range<i64>> {
        self.selecting_ns.map(|[from, to]| from.min(to)..from.max(to))
    }

    /// Those that a drag touches.
    pub fn frames(&self, axis: &Axis) -> Option<Range<usize>> {
        Some(axis.frames_in(&self.selected_ns()?)).filter(|frames| !frames.is_empty())
    }

    /// Says what a drag has covered. Over several frames the axis is neither side's time, so it is counted in frames.
    pub fn paint(&self, ui: &Ui, scene: &Scene<'_>, canvas: Rect) {
        let Some(span_ns) = self.selected_ns() else { return };
        let (painter, across) = (ui.painter_at(canvas), scene.scale.xs(&span_ns));
        for x in [across.min, across.max] {
            painter.vline(x, canvas.y_range(), Stroke::new(1.0, ui.visuals().strong_text_color()));
        }
        let text = match self.frames(&scene.model.axis).filter(|frames| frames.len() > 1) {
            Some(frames) => scene.name_of(&frames),
            None => words::duration(length_ns(&span_ns)),
        };
        let galley = painter.layout_no_wrap(text, labels::font(), ui.visuals().panel_fill);
        let middle = pos2(across.intersection(canvas.x_range()).center(), canvas.top() + 2.0);
        let rect = Align2::CENTER_TOP.anchor_size(middle, galley.size());
        painter.rect_filled(rect.expand2(vec2(5.0, 2.0)), 3, ui.visuals().strong_text_color());
        painter.galley(rect.min, galley, ui.visuals().panel_fill);
    }

    /// How many taps of D and of W this picture stands for; A and S count against them.
    fn taps(&mut self, ui: &Ui) -> [f64; 2] {
        const KEYS: [Key; 4] = [Key::D, Key::A, Key::W, Key::S];
        let (now_s, is_held) = ui.input(|input| (input.time, KEYS.iter().any(|&key| input.key_down(key))));
        let held_s = self.held_since_s.map(|since_s| now_s - since_s);
        self.held_since_s = is_held.then(|| self.held_since_s.unwrap_or(now_s));
        if is_held {
            ui.ctx().request_repaint();
        }
        let rate = held_s.map_or(0.0, |held_s| (TAPS_PER_S * (1.0 + held_s / SPEEDUP_S)).min(MOST_TAPS_PER_S));
        let [right, left, closer, farther] = ui.input(|input| {
            KEYS.map(|wanted| {
                let is_tap = |event: &&egui::Event| {
                    matches!(event, egui::Event::Key { key, pressed: true, repeat: false, modifiers, .. }
                        if *key == wanted && !modifiers.command && !modifiers.alt)
                };
                let held = if input.key_down(wanted) { rate * f64::from(input.stable_dt.min(0.05)) } else { 0.0 };
                input.events.iter().filter(is_tap).count() as f64 + held
            })
        });
        [right - left, closer - farther]
    }
}

impl View {
    pub fn navigate(
        &mut self,
        ui: &Ui,
        canvas: &Response,
        places: &Places,
        document: &Document,
        actions: &mut Vec<Action>,
    ) {
        let (across, extent_ns) = (places.canvas.x_range(), self.model.axis.extent_ns.clone());
        let (pointer, width) = (ui.input(|input| input.pointer.hover_pos()), f64::from(across.span()));
        let anchor = pointer.map_or(0.5, |at| Scale::new(self.camera, across).share(at.x).clamp(0.0, 1.0));
        let is_covered = ui.memory(|memory| memory.top_modal_layer().is_some());
        if is_covered || ui.ctx().text_edit_focused() || ui.input(|input| input.modifiers.command) {
            self.gestures.held_since_s = None;
        } else {
            let [right, closer] = self.gestures.taps(ui);
            self.camera.pan(right * TAP_POINTS / width);
            self.camera.zoom(TAP_ZOOM.powf(closer), anchor, &extent_ns);
            self.commands(ui, document, actions);
        }

        let with_names = |rect: Rect| Rect::from_x_y_ranges(places.details.x_range(), rect.y_range());
        let mut moved = egui::Vec2::ZERO;
        if ui.rect_contains_pointer(with_names(places.canvas.union(places.strip.unwrap_or(places.canvas)))) {
            moved = ui.input(egui::InputState::smooth_scroll_delta);
            self.camera.zoom(1.0 / f64::from(ui.input(egui::InputState::zoom_delta)), anchor, &extent_ns);
        }
        if canvas.drag_started_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift) {
            let origin = ui.input(|input| input.pointer.press_origin());
            self.gestures.selecting_ns = origin.map(|at| [Scale::new(self.camera, across).axis_ns(at.x); 2]);
        }
        if let Some(([_, to_ns], at)) = self.gestures.selecting_ns.as_mut().zip(canvas.interact_pointer_pos()) {
            *to_ns = Scale::new(self.camera, across).axis_ns(across.clamp(at.x));
        } else if canvas.dragged() {
            moved += canvas.drag_delta();
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
        if !canvas.dragged() {
            actions.extend(self.gestures.frames(&self.model.axis).map(|frames| Action::SelectFrames(Some(frames))));
            self.gestures.selecting_ns = None;
        }
        self.camera.pan(-f64::from(moved.x) / width);
        if let Some(side) =
            places.panes.iter().position(|&pane| pointer.is_some_and(|at| with_names(pane).contains(at)))
        {
            self.rows[side].scroll -= f64::from(moved.y);
        }
    }

    fn commands(&mut self, ui: &Ui, document: &Document, actions: &mut Vec<Action>) {
        let is_pressed = |key| ui.input(|input| input.key_pressed(key));
        let axis = &self.model.axis;
        if is_pressed(Key::F) {
            let frames = document.frames.clone().filter(|frames| frames.end <= axis.frames());
            match (self.selected_ns(), frames.map(|frames| axis.span_ns(&frames)).or(self.lit_ns())) {
                (Some(span_ns), _) => self.camera.focus(&span_ns),
                (None, span_ns) => self.camera = Camera::showing(&span_ns.unwrap_or(axis.extent_ns.clone())),
            }
        }
        if is_pressed(Key::Home) {
            self.camera = Camera::showing(&axis.extent_ns);
        }
        let step = isize::from(is_pressed(Key::Period)) - isize::from(is_pressed(Key::Comma));
        if step != 0 {
            let middle_ns = self.camera.at(0.5);
            let from = self.lit.as_ref().map_or(axis.frames_in(&(middle_ns..middle_ns)).start, |lit| lit.frame);
            if let Some(frame) = from.checked_add_signed(step).filter(|&frame| frame < axis.frames()) {
                self.seek(ui.ctx(), Goal::Frame { side: 0, frame, moves_camera: true }, document);
            }
        }
        if is_pressed(Key::Escape) {
            let cleared = self.gestures.selecting_ns.take().is_some()
                || self.selected.take().is_some()
                || self.lit.take().is_some();
            actions.extend((!cleared && document.frames.is_some()).then_some(Action::SelectFrames(None)));
            self.note = None;
        }
    }

    /// A click goes to a frame, and a drag to the frames that it crosses.
    pub fn strip_input(&mut self, ui: &Ui, rect: Rect, document: &Document) {
        let response = ui.interact(rect, ui.scope_id().with("strip"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Frame strip"));
        let frame_at = |at: egui::Pos2| strip::frame_at(&self.model, rect, at.x);
        let ends = ui.input(|input| input.pointer.press_origin()).zip(response.interact_pointer_pos());
        if let Some((from, to)) = ends.filter(|_| response.dragged()) {
            self.gestures.on_strip = Some(frame_at(from.min(to))..frame_at(from.max(to)) + 1);
        } else if let Some(frames) = self.gestures.on_strip.take() {
            self.camera = Camera::showing(&self.model.axis.span_ns(&frames));
        } else if let Some(frame) = response.hover_pos().or(response.interact_pointer_pos()).map(frame_at) {
            super::details::tooltip(&response, &self.model, 0, super::pane::Hit::Frame(frame));
            if response.clicked() {
                self.seek(ui.ctx(), Goal::Frame { side: 0, frame, moves_camera: true }, document);
            }
        }
    }
}
