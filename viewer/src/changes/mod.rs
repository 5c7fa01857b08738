//! The Changes tab.

use std::sync::Arc;

use crate::{Action, Document};

/// The tab's state.
#[derive(Default)]
pub struct Changes {}

impl Changes {
    /// Draws the tab.
    pub fn ui(&mut self, _ui: &mut egui::Ui, _document: &Arc<Document>, _actions: &mut Vec<Action>) {}
}
