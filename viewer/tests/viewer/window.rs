//! What surrounds the tabs: opening, errors, commands and staying idle.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{Color32, ColorImage, Key, Modifiers, OutputCommand, Role, ViewportCommand};
use egui_kittest::kittest::Queryable as _;
use tempfile::tempdir;
use trace_digest::report::{self, Format};
use trace_digest::{Answer, DigestOptions, Input, ReadOptions};
use trace_viewer::{App, Request, Tab};

use crate::support::{Viewer, click, open, sample, settle, shows, write_trace};

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn drop_files(viewer: &mut Viewer, paths: &[PathBuf]) {
    viewer.input_mut().dropped_files = paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _).collect();
    settle(viewer);
}

fn labels(viewer: &Viewer) -> Vec<&str> {
    viewer.state().document().iter().flat_map(|document| &document.sides).map(|side| &*side.label).collect()
}

fn type_into(viewer: &mut Viewer, field: &str, path: &Path) {
    viewer.get_by_role_and_label(Role::TextInput, field).focus();
    viewer.step();
    viewer.key_press_modifiers(Modifiers::COMMAND, Key::A);
    viewer.event(egui::Event::Text(path.display().to_string()));
    settle(viewer);
}

fn copied(viewer: &mut Viewer) -> String {
    viewer.get_by_label("Copy for a pull request").click_accesskit();
    viewer.step();
    let text =
        |command: &OutputCommand| if let OutputCommand::CopyText(text) = command { Some(text.clone()) } else { None };
    viewer.output().platform_output.commands.iter().find_map(text).expect("nothing was copied")
}

fn digest_text(paths: [PathBuf; 2]) -> String {
    let [base, change] =
        paths.map(|path| Input::read(&path, &ReadOptions::default()).expect("the samples are readable"));
    let (options, mut text) = (DigestOptions::default(), Vec::new());
    let answer = Answer::of_two([&base, &change], &[], &options).expect("they can be compared");
    report::write(&mut text, &answer, Format::Markdown, options.top).expect("memory is writable");
    String::from_utf8_lossy(&text).into_owned()
}

#[test]
fn the_empty_window_opens_two_builds_by_its_dialog() {
    let mut viewer = open(&[]);
    assert!(shows(&viewer, "Drop a trace here"));
    click(&mut viewer, "Open…");
    type_into(&mut viewer, "Base", &sample("base"));
    type_into(&mut viewer, "Change", &sample("change"));
    click(&mut viewer, "Compare");
    assert_eq!(labels(&viewer), ["base", "change"]);
    assert!(shows(&viewer, "Verdict: faster.") && !shows(&viewer, "Open one build"));
}

#[test]
fn a_second_dropped_file_is_compared_with_the_first_and_a_third_stands_alone() {
    let folder = tempdir().unwrap();
    let [a, b, c] =
        [("a", 10), ("b", 20), ("c", 30)].map(|(name, ms)| write_trace(&folder.path().join(name), "draw", [ms; 30]));
    let mut viewer = open(&[]);
    for (dropped, expected) in [(&a, &["a"][..]), (&b, &["a", "b"]), (&c, &["c"])] {
        drop_files(&mut viewer, std::slice::from_ref(dropped));
        assert_eq!(labels(&viewer), expected);
    }
    drop_files(&mut viewer, &[b.clone(), a.clone()]);
    assert_eq!(labels(&viewer), ["b", "a"]);
    drop_files(&mut viewer, &[a, b, c]);
    assert!(shows(&viewer, "3 files were given"));
}

#[test]
fn a_bad_file_shows_its_cause_and_what_was_open_stays() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("notes.txt");
    fs::write(&path, "nothing to see").unwrap();
    let cause = Input::read(&path, &ReadOptions::default()).unwrap_err().to_string();
    let mut viewer = open(&[sample("")]);
    drop_files(&mut viewer, &[path]);
    assert!(shows(&viewer, &cause) && shows(&viewer, "Verdict: faster."));
    click(&mut viewer, "Dismiss");
    assert!(!shows(&viewer, &cause));
}

#[cfg(unix)]
#[test]
fn the_window_is_drawn_with_progress_while_a_file_is_read() {
    let folder = tempdir().unwrap();
    let pipe = folder.path().join("slow.json");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut viewer = open(&[sample("")]);
    let ctx = viewer.ctx.clone();
    viewer.state_mut().open(&ctx, Request::of([&pipe]));
    viewer.run_steps(2);
    assert!(shows(&viewer, "Reading slow.json") && shows(&viewer, "Verdict: faster."));
    write_trace(&pipe, "draw", [10; 3]);
    settle(&mut viewer);
    assert_eq!(labels(&viewer), ["slow.json"]);
}

#[test]
fn the_copied_text_is_the_digests_before_and_after_a_swap() {
    let mut viewer = open(&[sample("")]);
    assert_eq!(copied(&mut viewer), digest_text([sample("base"), sample("change")]));
    click(&mut viewer, "⇄ Swap");
    assert_eq!(labels(&viewer), ["traces/change", "traces/base"]);
    assert!(shows(&viewer, "Verdict: slower."));
    assert_eq!(copied(&mut viewer), digest_text([sample("change"), sample("base")]));
}

#[test]
fn a_file_of_two_builds_has_a_side_for_each() {
    let folder = tempdir().unwrap();
    let lines = ["base", "change"].map(|side| fs::read_to_string(sample(side).join("summary.jsonl")).unwrap());
    fs::write(folder.path().join("both.jsonl"), lines.concat()).unwrap();
    let viewer = open(&[folder.path().join("both.jsonl")]);
    assert_eq!(labels(&viewer), ["both.jsonl (no-shader-reuse)", "both.jsonl (optimized)"]);
    assert!(viewer.state().document().unwrap().sides.iter().all(|side| side.runs.len() == 3));
}

#[test]
fn the_shown_run_is_chosen_from_a_list() {
    let mut viewer = open(&[sample("")]);
    click(&mut viewer, "Base's shown run");
    viewer.get_by_label_contains("2: trace-no-shader-reuse").click();
    settle(&mut viewer);
    assert_eq!(Vec::from_iter(viewer.state().document().unwrap().sides.iter().map(|side| side.shown)), [1, 0]);
}

#[test]
fn a_picture_is_saved_and_never_over_another_kind_of_file() {
    let folder = tempdir().unwrap();
    let trace = write_trace(&folder.path().join("a.json"), "draw", [10; 3]);
    let (before, mut viewer) = (fs::read(&trace).unwrap(), open(std::slice::from_ref(&trace)));
    // The harness has no renderer, so this takes the window system's part.
    let ctx = viewer.ctx.clone();
    let key = egui::Event::Key {
        key: Key::S,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::COMMAND,
    };
    let app: &mut App = viewer.state_mut();
    let mut output = ctx.run_ui(egui::RawInput { events: vec![key], ..Default::default() }, |ui| app.ui(ui));
    output.textures_delta.clear();
    for command in output.viewport_output.into_values().flat_map(|viewport| viewport.commands) {
        if let ViewportCommand::Screenshot(callback) = command {
            callback.complete(Arc::new(ColorImage::filled([3, 2], Color32::RED)));
        }
    }
    settle(&mut viewer);
    type_into(&mut viewer, "PNG file", &trace);
    click(&mut viewer, "Replace");
    assert!(shows(&viewer, "never overwritten"));
    assert_eq!(fs::read(&trace).unwrap(), before);
    let picture = folder.path().join("new/picture.png");
    type_into(&mut viewer, "PNG file", &picture);
    click(&mut viewer, "Save");
    assert_eq!(crate::support::read_png(&picture), ([3, 2], [255, 0, 0].repeat(6)));
    assert!(shows(&viewer, "Saved "));
}

#[test]
fn keys_open_the_help_and_switch_tabs() {
    let mut viewer = open(&[sample("")]);
    viewer.key_press(Key::Questionmark);
    settle(&mut viewer);
    assert!(shows(&viewer, "Keys and gestures"));
    viewer.key_press(Key::Escape);
    viewer.key_press_modifiers(Modifiers::COMMAND, Key::Num2);
    settle(&mut viewer);
    assert!(!shows(&viewer, "Keys and gestures"));
    assert_eq!(viewer.state().tab, Tab::Changes);
}

#[test]
fn the_theme_can_be_switched() {
    let mut viewer = open(&[]);
    for (button, theme) in [("Light", egui::Theme::Light), ("Dark", egui::Theme::Dark)] {
        click(&mut viewer, button);
        assert_eq!(viewer.ctx.theme(), theme);
    }
}

#[test]
fn an_idle_viewer_asks_for_no_repaint() {
    for paths in [vec![], vec![sample("")], vec![sample("missing")]] {
        let mut viewer = open(&paths);
        for tab in [Tab::Overview, Tab::Changes, Tab::Timelines] {
            viewer.state_mut().tab = tab;
            viewer.hover_at(egui::pos2(900.0, 300.0));
            settle(&mut viewer);
            // Tooltips and scroll bars fade in.
            viewer.run_steps(8);
            let delays = Vec::from_iter(viewer.output().viewport_output.values().map(|it| it.repaint_delay));
            assert_eq!(delays, [Duration::MAX], "{tab:?}: {:?}", viewer.ctx.repaint_causes());
        }
    }
}
