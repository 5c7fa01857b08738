//! Opens the viewer without a window.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable as _;
use trace_viewer::{App, Request, pending_tasks};

pub type Viewer = Harness<'static, App>;

/// A path in `samples/traces`.
pub fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/traces").join(path)
}

/// A viewer of 1280 by 720 points that has finished opening these paths, if there are any.
pub fn open(paths: &[PathBuf]) -> Viewer {
    let mut viewer = Harness::builder()
        .allow_missing_glyphs()
        .with_size([1280.0, 720.0])
        .build_ui_state(|ui, app: &mut App| app.ui(ui), App::default());
    if !paths.is_empty() {
        let ctx = viewer.ctx.clone();
        viewer.state_mut().open(&ctx, Request::of(paths));
    }
    settle(&mut viewer);
    viewer
}

/// Draws until all input has been handled and all background work has been shown.
pub fn settle(viewer: &mut Viewer) {
    let mut calm_frames = 0;
    while calm_frames < 3 {
        viewer.step();
        calm_frames = if viewer.state().is_settled() { calm_frames + 1 } else { 0 };
        while pending_tasks(&viewer.ctx) > 0 {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

/// Clicks the widget with exactly this label, and waits for what follows.
pub fn click(viewer: &mut Viewer, label: &str) {
    viewer.get_by_label(label).click();
    settle(viewer);
}

/// Whether some widget's label holds this text.
pub fn shows(viewer: &Viewer, text: &str) -> bool {
    viewer.query_all_by_label_contains(text).next().is_some()
}

/// Writes a trace with frames of these lengths, each of them one span of this name.
pub fn write_trace(path: &Path, span: &str, frames_ms: impl IntoIterator<Item = u64>) -> PathBuf {
    let (mut events, mut at_us) = (vec![r#"{"ph":"i","name":"present","ts":0}"#.to_owned()], 0);
    for length_us in frames_ms.into_iter().map(|ms| 1000 * ms) {
        events.push(format!(r#"{{"ph":"X","name":"{span}","ts":{at_us},"dur":{length_us}}}"#));
        at_us += length_us;
        events.push(format!(r#"{{"ph":"i","name":"present","ts":{at_us}}}"#));
    }
    std::fs::write(path, format!("[{}]", events.join(","))).expect("the folder is writable");
    path.to_owned()
}

/// A picture's size, and its red, green and blue bytes.
pub fn read_png(path: &Path) -> ([u32; 2], Vec<u8>) {
    let file = std::io::Cursor::new(std::fs::read(path).expect("the picture was saved"));
    let mut reader = png::Decoder::new(file).read_info().expect("it is a PNG file");
    let mut bytes = vec![0; reader.output_buffer_size().expect("it fits in memory")];
    let frame = reader.next_frame(&mut bytes).expect("it is whole");
    ([frame.width, frame.height], bytes)
}
