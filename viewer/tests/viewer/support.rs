//! Opens the viewer without a window.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use egui_kittest::Harness;
use trace_viewer::{App, Request, pending_tasks};

pub type Viewer = Harness<'static, App>;

/// A path in `samples/traces`.
pub fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/traces").join(path)
}

/// A viewer of 1280 by 720 points that has finished opening these paths, if there are any.
pub fn open(paths: &[PathBuf]) -> Viewer {
    let mut viewer =
        Harness::builder().with_size([1280.0, 720.0]).build_ui_state(|ui, app: &mut App| app.ui(ui), App::default());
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
