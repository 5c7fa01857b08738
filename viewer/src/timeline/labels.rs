//! Text on spans. Laying text out is dear, so a picture does only so much of it, for the widest spans first.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Galley, Painter, Rangef, Rect, Role, Sense, Ui, WidgetInfo, pos2};
use foldhash::HashMap;
use trace_digest::{NameId, Names};

use super::words;

pub(super) const NARROWEST: f32 = 38.0;
const PADDING: f32 = 3.0;
/// Texts are cut to multiples of this, so that zooming seldom lays one out again.
const WIDTH_STEP: f32 = 16.0;
const MOST_LABELS: usize = 300;
const MOST_LAYOUTS: usize = 80;
/// So many of the widest are known to screen readers.
const MOST_ANNOUNCED: usize = 32;

pub(super) fn font() -> FontId {
    FontId::proportional(11.5)
}

/// One line, cut to a width.
pub(super) fn line(painter: &Painter, text: String, font: FontId, width: f32) -> Arc<Galley> {
    let wrap = TextWrapping::truncate_at_width(width.max(0.0));
    painter.layout_job(LayoutJob { wrap, ..LayoutJob::simple_singleline(text, font, Color32::PLACEHOLDER) })
}

/// From the left of a rectangle, and in the middle of its height.
pub(super) fn put(painter: &Painter, rect: Rect, galley: Arc<Galley>, colour: Color32) {
    painter.galley(pos2(rect.left() + PADDING, rect.center().y - galley.size().y / 2.0), galley, colour);
}

/// Writes the first of some texts that fits.
pub(super) fn put_fitting(painter: &Painter, rect: Rect, texts: impl IntoIterator<Item = String>, colour: Color32) {
    let mut galleys = texts.into_iter().map(|text| line(painter, text, font(), f32::INFINITY));
    if let Some(galley) = galleys.find(|galley| galley.size().x + 2.0 * PADDING <= rect.width()) {
        put(painter, rect, galley, colour);
    }
}

/// Gives a painted part a name.
pub(super) fn announce(ui: &Ui, rect: Rect, key: impl egui::AsIdSalt, name: impl Fn() -> String) {
    ui.interact(rect, ui.scope_id().with(key), Sense::hover())
        .widget_info(|| WidgetInfo::labeled(Role::GraphicsObject, true, name()));
}

pub(super) struct Label {
    /// The part of the span that is in view.
    pub rect: Rect,
    pub name: NameId,
    pub colour: Color32,
    pub is_wait: bool,
}

impl Label {
    /// Moves to the widest part of its span that no gap covers, and returns whether that is wide enough.
    pub fn avoid(&mut self, gaps: &[Rangef]) -> bool {
        let whole = self.rect.x_range();
        let gaps = &gaps[gaps.partition_point(|gap| gap.max <= whole.min)..];
        let gaps = &gaps[..gaps.partition_point(|gap| gap.min < whole.max)];
        let (lefts, rights) = (gaps.iter().map(|gap| gap.max), gaps.iter().map(|gap| gap.min));
        let parts = [whole.min].into_iter().chain(lefts).zip(rights.chain([whole.max]));
        (self.rect.min.x, self.rect.max.x) =
            parts.max_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))).unwrap_or_default();
        self.rect.width() >= NARROWEST
    }
}

pub(super) fn paint(ui: &Ui, painter: &Painter, side: usize, names: &Names, mut labels: Vec<Label>) {
    let by_width = |a: &Label, b: &Label| b.rect.width().total_cmp(&a.rect.width());
    if labels.len() > MOST_LABELS {
        labels.select_nth_unstable_by(MOST_LABELS, by_width);
        labels.truncate(MOST_LABELS);
    }
    labels.sort_by(by_width);
    let mut galleys = HashMap::<(NameId, u32), Arc<Galley>>::default();
    let mut galley = |name: NameId, width: f32| {
        let key = (name, width.to_bits());
        let is_allowed = galleys.len() < MOST_LAYOUTS || galleys.contains_key(&key);
        is_allowed.then(|| {
            galleys.entry(key).or_insert_with(|| line(painter, words::name(&names[name]), font(), width)).clone()
        })
    };
    for (place, label) in labels.into_iter().enumerate() {
        let room = label.rect.width() - 2.0 * PADDING;
        let whole = galley(label.name, f32::INFINITY).filter(|whole| whole.size().x <= room);
        if let Some(galley) = whole.or_else(|| galley(label.name, (room / WIDTH_STEP).floor() * WIDTH_STEP)) {
            put(painter, label.rect, galley, label.colour);
        }
        if place < MOST_ANNOUNCED {
            let kind = if label.is_wait { "Wait" } else { "Span" };
            announce(ui, label.rect, ("span", side, place), || format!("{kind} {}", words::name(&names[label.name])));
        }
    }
}
