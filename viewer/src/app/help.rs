//! The keys and gestures.

use egui::{Grid, RichText, ScrollArea, Ui};

use crate::Palette;

const TOPICS: [(&str, &[(&str, &str)]); 4] = [
    (
        "Everywhere",
        &[
            ("Ctrl+1, 2, 3", "Overview, What changed, Timelines"),
            ("Ctrl+O, or drop files", "Open one build, or compare two"),
            ("Ctrl+S", "Save a picture of the window"),
            ("Ctrl+plus, minus, 0", "Make everything larger, smaller, or as it was"),
            ("? or F1", "Show this"),
        ],
    ),
    (
        "Overview",
        &[
            ("Drag across the frames", "Compute the figures of those frames only"),
            ("Click a frame or a cause", "See it in the timeline, with what the frame waited for lit"),
            ("Click a run's dot", "Show that run"),
        ],
    ),
    (
        "What changed",
        &[
            ("Click a heading", "Sort by it; again to reverse"),
            ("Click a row", "See both builds' histograms"),
            ("Click a box", "Zoom to it; a box above it goes back"),
        ],
    ),
    (
        "Timelines",
        &[
            ("W, S, or Ctrl+wheel", "Zoom in and out at the pointer"),
            ("A, D, or Shift+wheel or drag", "Pan; the wheel alone scrolls the rows"),
            ("Click, double click", "Select a span or light a frame's path; zoom to it"),
            ("Drag", "Select frames"),
            ("F", "Centre the selection; again to zoom to it"),
            ("Comma, full stop, Home", "The previous frame, the next, or all"),
            ("Esc", "Clear the span, then the path, then the frames"),
        ],
    ),
];

pub(super) fn help_ui(ui: &mut Ui) {
    ui.label(RichText::new("Keys and gestures").heading().strong());
    let height = ui.ctx().content_rect().height() - 140.0;
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
        Grid::new("help").spacing([24.0, 4.0]).show(ui, |ui| {
            for (topic, rows) in TOPICS {
                ui.label(RichText::new(topic).size(15.0).color(Palette::of(ui).side(0)));
                ui.end_row();
                for &(keys, effect) in rows {
                    ui.strong(keys);
                    ui.label(effect);
                    ui.end_row();
                }
            }
        });
    });
    if ui.button("Close").clicked() {
        ui.close();
    }
}
