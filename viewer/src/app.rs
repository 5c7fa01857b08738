//! The window: what is open, which tab shows it, and what is on its way.

use std::sync::Arc;

use crate::task::started_tasks;
use crate::{Action, Changes, Document, Overview, Request, Task, Timelines, pending_tasks};

/// A view of the document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum Tab {
    #[default]
    Overview,
    Changes,
    Timelines,
}

/// The viewer.
#[derive(Default)]
pub struct App {
    /// The tab that is shown.
    pub tab: Tab,
    /// The Overview tab.
    pub overview: Overview,
    /// The What changed tab.
    pub changes: Changes,
    /// The Timelines tab.
    pub timelines: Timelines,
    document: Option<Arc<Document>>,
    next: Option<Task<Result<Document, String>>>,
    waiting: Vec<Action>,
    error: Option<String>,
    is_settled: bool,
}

impl App {
    /// Starts to read. What is open stays until that has succeeded.
    pub fn open(&mut self, ctx: &egui::Context, request: Request) {
        self.next = Some(Task::spawn(ctx, move || request.load(&|_, _, _| {})));
        self.is_settled = false;
    }

    /// What is open.
    pub fn document(&self) -> Option<&Arc<Document>> {
        self.document.as_ref()
    }

    /// What last went wrong.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Whether the last frame was drawn with all background work done.
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Carries out an action in the next frame.
    pub fn act(&mut self, action: Action) {
        self.waiting.push(action);
        self.is_settled = false;
    }

    /// Draws the window.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        let ctx = ui.ctx().clone();
        let (was_idle, started) = (pending_tasks(&ctx) == 0, started_tasks(&ctx));
        if let Some(result) = self.next.as_mut().and_then(Task::take) {
            self.next = None;
            match result {
                Ok(document) => self.document = Some(Arc::new(document)),
                Err(error) => self.error = Some(error),
            }
        }
        egui::CentralPanel::default().show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.tab, Tab::Overview, "Overview");
                ui.selectable_value(&mut self.tab, Tab::Changes, "What changed");
                ui.selectable_value(&mut self.tab, Tab::Timelines, "Timelines");
                if ui.button("Swap").clicked()
                    && let Some(document) = self.document.as_deref().cloned()
                {
                    self.next = Some(Task::spawn(&ctx, move || document.swapped()));
                }
            });
            match (&self.document, self.tab) {
                (Some(document), Tab::Overview) => self.overview.ui(ui, document, &mut self.waiting),
                (Some(document), Tab::Changes) => self.changes.ui(ui, document, &mut self.waiting),
                (Some(document), Tab::Timelines) => self.timelines.ui(ui, document, &mut self.waiting),
                (None, _) => {}
            }
        });
        let had_actions = !self.waiting.is_empty();
        while self.next.is_none() && !self.waiting.is_empty() {
            let action = self.waiting.remove(0);
            self.carry_out(&ctx, action);
            ctx.request_repaint();
        }
        self.is_settled = was_idle && started == started_tasks(&ctx) && !had_actions;
    }

    fn carry_out(&mut self, ctx: &egui::Context, action: Action) {
        let Some(document) = self.document.as_deref().cloned() else { return };
        match action {
            Action::GoToFrame { side, run, .. } if document.sides[side].shown != run => {
                self.waiting.splice(..0, [Action::ShowRun { side, run }, action]);
            }
            Action::GoToFrame { side, frame, .. } => {
                self.timelines.go_to_frame(side, frame);
                self.tab = Tab::Timelines;
            }
            Action::GoToSpan { name } => {
                self.timelines.go_to_span(&name);
                self.tab = Tab::Timelines;
            }
            Action::SelectFrames(frames) => self.next = Some(Task::spawn(ctx, move || document.selecting(frames))),
            Action::ShowRun { side, run } => self.next = Some(Task::spawn(ctx, move || document.showing(side, run))),
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.ui(ui);
    }
}
