//! The Timelines tab.

use std::sync::Arc;

use crate::{Action, Document};

/// The tab's state.
#[derive(Default)]
pub struct Timelines {}

impl Timelines {
    /// Draws the tab.
    pub fn ui(&mut self, _ui: &mut egui::Ui, _document: &Arc<Document>, _actions: &mut Vec<Action>) {}

    /// Shows a frame of a side's shown run.
    pub fn go_to_frame(&mut self, _side: usize, _frame: usize) {}

    /// Shows the frame that tells most about a name.
    pub fn go_to_span(&mut self, _name: &str) {}
}
