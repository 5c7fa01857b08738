//! What covers the window until it is answered. A path can be typed, since not every desktop has a file chooser.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Button, ColorImage, Context, Id, Key, Modal, RichText, TextEdit, Ui};
use rfd::FileDialog;
use trace_digest::report::printable;

use super::App;
use super::help::help_ui;
use crate::{Palette, Request, Task, save_picture};

pub(super) enum Dialog {
    Help,
    Open(OpenForm),
    Save(SaveForm),
}

impl App {
    pub(super) fn dialog_ui(&mut self, ctx: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(18.0);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(ctx, |ui| {
            ui.spacing_mut().item_spacing.y = 8.0;
            match &mut dialog {
                Dialog::Help => help_ui(ui),
                Dialog::Open(form) => form.ui(ui).into_iter().for_each(|request| self.open(ctx, request)),
                Dialog::Save(form) => self.notice = form.ui(ui).map(|path| format!("Saved {}", shown(&path))),
            }
        });
        if modal.should_close() {
            ctx.request_repaint();
        } else {
            self.dialog = Some(dialog);
        }
    }
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

/// A path that is typed, or chosen in the desktop's own dialog.
#[derive(Default)]
struct PathField {
    text: String,
    /// What the text stands for until it is edited. Not every path is Unicode.
    exact: Option<PathBuf>,
    chooser: Option<Task<Option<PathBuf>>>,
    chose_nothing: bool,
}

type Chooser = (&'static str, fn(FileDialog) -> Option<PathBuf>);

impl PathField {
    fn of(path: PathBuf) -> Self {
        Self { text: path.display().to_string(), exact: Some(path), ..Self::default() }
    }

    fn path(&self) -> Option<PathBuf> {
        // File managers copy a path with quotes around it.
        let typed = Some(self.text.trim().trim_matches('"')).filter(|text| !text.is_empty());
        self.exact.clone().or(typed.map(PathBuf::from))
    }

    /// Returns whether Enter was pressed in it.
    fn ui(&mut self, ui: &mut Ui, name: &str, hint: &str, choosers: &[Chooser]) -> bool {
        match self.chooser.as_mut().and_then(Task::take) {
            Some(Some(path)) => *self = Self::of(path),
            Some(None) => (self.chooser, self.chose_nothing) = (None, true),
            None => {}
        }
        let label = ui.label(name);
        let row = ui.horizontal(|ui| {
            let field =
                TextEdit::singleline(&mut self.text).hint_text(hint).desired_width(420.0).margin(egui::vec2(6.0, 4.0));
            let field = ui.add(field).labelled_by(label.id);
            if field.changed() {
                self.exact = None;
            }
            for &(name, choose) in choosers {
                if ui.add_enabled(self.chooser.is_none(), Button::new(name)).clicked() {
                    self.chooser = Some(Task::spawn(ui.ctx(), move || choose(FileDialog::new())));
                }
            }
            field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
        });
        if self.chose_nothing {
            ui.colored_label(Palette::of(ui).neutral, "Nothing was chosen. If no chooser appeared, type the path.");
        }
        row.inner
    }
}

/// Draws the last row, and closes the dialog if it is cancelled. Returns whether it was confirmed.
fn buttons_ui(ui: &mut Ui, verb: &str, is_ready: bool, is_entered: bool) -> bool {
    ui.add_space(4.0);
    let row = ui.horizontal(|ui| {
        let is_clicked = ui.add_enabled(is_ready, Button::new(verb).fill(ui.visuals().selection.bg_fill)).clicked();
        if ui.button("Cancel").clicked() {
            ui.close();
        }
        is_clicked
    });
    is_ready && (row.inner || is_entered)
}

pub(super) struct OpenForm([PathField; 2]);

impl OpenForm {
    pub fn new(paths: &[PathBuf]) -> Self {
        Self([0, 1].map(|side| paths.get(side).cloned().map(PathField::of).unwrap_or_default()))
    }

    fn ui(&mut self, ui: &mut Ui) -> Option<Request> {
        const CHOOSERS: [Chooser; 2] = [("File…", FileDialog::pick_file), ("Folder…", FileDialog::pick_folder)];
        ui.label(RichText::new("Open one build, or compare two").heading().strong());
        let [base, change] = &mut self.0;
        let is_entered = base.ui(ui, "Base", "a trace, a summary file, a frame log or a folder of runs", &CHOOSERS)
            | change.ui(ui, "Change", "leave empty to see the base alone", &CHOOSERS);
        let request = Request::of(self.0.iter().filter_map(PathField::path));
        let verb = if request.paths.len() == 2 { "Compare" } else { "Open" };
        buttons_ui(ui, verb, !request.paths.is_empty(), is_entered).then(|| {
            ui.close();
            request
        })
    }
}

pub(super) struct SaveForm {
    image: Arc<ColorImage>,
    field: PathField,
    error: Option<String>,
}

impl SaveForm {
    pub fn new(image: Arc<ColorImage>) -> Self {
        let path = std::env::current_dir().unwrap_or_default().join("frametrace.png");
        Self { image, field: PathField::of(path), error: None }
    }

    /// Returns where the picture was saved.
    fn ui(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        const CHOOSER: Chooser = ("Choose…", |dialog| dialog.set_file_name("frametrace.png").save_file());
        ui.label(RichText::new("Save a picture of the window").heading().strong());
        let is_entered = self.field.ui(ui, "PNG file", "", &[CHOOSER]);
        if let Some(error) = &self.error {
            ui.colored_label(Palette::of(ui).worse, printable(error));
        }
        let path = self.field.path();
        let verb = if path.as_ref().is_some_and(|path| path.is_file()) { "Replace" } else { "Save" };
        let is_confirmed = buttons_ui(ui, verb, path.is_some(), is_entered);
        let path = path.filter(|_| is_confirmed)?;
        self.error = save_picture(&path, &self.image).err();
        self.error.is_none().then(|| {
            ui.close();
            path
        })
    }
}
