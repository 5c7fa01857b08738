//! Pictures of the window.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use egui::{ColorImage, Context};

use crate::App;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Tables and panels take their sizes from the frame before.
const FRAMES_TO_SETTLE: usize = 3;

/// Writes a PNG file, and any folders that it lacks. No input is a picture, so replacing nothing else keeps them safe.
pub fn save_picture(path: &Path, image: &ColorImage) -> Result<(), String> {
    write(path, image).map_err(|error| format!("{}: cannot write the picture: {error}", path.display()))
}

fn write(path: &Path, image: &ColorImage) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut start = Vec::new();
    match fs::metadata(path) {
        Ok(data) if !data.is_file() => return Err(io::Error::other("it is not a plain file")),
        Ok(_) => drop(File::open(path)?.take(PNG_SIGNATURE.len() as u64).read_to_end(&mut start)?),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Err(_) => {}
    }
    if !start.is_empty() && start != PNG_SIGNATURE {
        return Err(io::Error::other("it holds something other than a picture, and is never overwritten"));
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer
        .write_image_data(&Vec::from_iter(image.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()])))?;
    writer.finish()?;
    fs::write(path, bytes)
}

/// Takes a picture of the frame that is being drawn.
#[derive(Default)]
pub(crate) struct Shutter(Option<Receiver<Arc<ColorImage>>>);

impl Shutter {
    pub fn press(&mut self, ctx: &Context) {
        let ((sender, receiver), waker) = (mpsc::channel(), ctx.clone());
        self.0 = Some(receiver);
        ctx.request_screenshot(move |image| {
            sender.send(image).ok();
            waker.request_repaint();
        });
    }

    /// The picture, once it has been drawn.
    pub fn take(&mut self) -> Option<Arc<ColorImage>> {
        self.0.as_ref()?.try_recv().ok()
    }
}

/// A viewer that saves a picture of itself once all is loaded, and then closes.
pub struct Screenshot {
    app: App,
    path: PathBuf,
    shutter: Shutter,
    settled_frames: usize,
    outcome: Sender<Result<(), String>>,
}

impl Screenshot {
    /// `outcome` is told why the picture could not be saved, or else the error that it shows.
    pub fn new(app: App, path: PathBuf, outcome: Sender<Result<(), String>>) -> Self {
        Self { app, path, shutter: Shutter::default(), settled_frames: 0, outcome }
    }
}

impl eframe::App for Screenshot {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        ui.ctx().all_styles_mut(|style| style.animation_time = 0.0);
        self.app.ui(ui);
        self.settled_frames = if self.app.is_settled() { self.settled_frames + 1 } else { 0 };
        if let Some(image) = self.shutter.take() {
            let shown = self.app.error().map_or(Ok(()), |error| Err(error.to_owned()));
            self.outcome.send(save_picture(&self.path, &image).and(shown)).ok();
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        } else if self.settled_frames == FRAMES_TO_SETTLE {
            self.shutter.press(ui.ctx());
        } else if crate::pending_tasks(ui.ctx()) == 0 {
            ui.ctx().request_repaint();
        }
    }

    /// The pointer happens to be somewhere, and would light up what is under it.
    fn raw_input_hook(&mut self, _: &Context, input: &mut egui::RawInput) {
        input.events.clear();
    }
}
