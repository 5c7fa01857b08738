//! The `trace-viewer` command.

use std::io::{self, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use clap::{CommandFactory as _, Parser};
use clap_complete::CompleteEnv;
use egui::{ThemePreference, Vec2, ViewportBuilder};
use trace_digest::report::printable;
use trace_viewer::{App, Request, Screenshot, Tab};

/// The status for bad input, which clap also uses for bad usage.
const BAD_INPUT: u8 = 2;
const LEAST_SIZE: [u16; 2] = [800, 480];
/// Every OpenGL driver in use can draw this many pixels a side.
const MOST_SIZE: u16 = 8192;

/// Shows two builds side by side: the verdict, what changed, and the timelines.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    request: Request,
    /// Save a PNG picture of the window once all is loaded, and exit
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// The tab to start on
    #[arg(long, value_enum, default_value_t)]
    tab: Tab,
    /// The window's size, in points
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: Vec2,
    /// Light or dark [default: the desktop's]
    #[arg(long, value_enum)]
    theme: Option<Theme>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Theme {
    Light,
    Dark,
}

fn size(text: &str) -> Result<Vec2, String> {
    let [least_width, least_height] = LEAST_SIZE;
    let length = |text: &str, least| text.parse().ok().filter(|it| (least..=MOST_SIZE).contains(it)).map(f32::from);
    let size = |(width, height)| Some(Vec2::new(length(width, least_width)?, length(height, least_height)?));
    let expected = || format!("expected a size from {least_width}x{least_height} to {MOST_SIZE}x{MOST_SIZE}");
    text.split_once('x').and_then(size).ok_or_else(expected)
}

fn main() -> ExitCode {
    CompleteEnv::with_factory(Arguments::command).var("FRAMETRACE_COMPLETE").complete();
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // The status says it too.
            writeln!(io::stderr(), "trace-viewer: {}", printable(&error)).ok();
            ExitCode::from(BAD_INPUT)
        }
    }
}

fn run(Arguments { request, screenshot, tab, size, theme }: Arguments) -> Result<(), String> {
    let viewport = ViewportBuilder::default().with_app_id("trace-viewer").with_inner_size(size);
    let options = eframe::NativeOptions {
        viewport: viewport
            .with_min_inner_size(LEAST_SIZE.map(f32::from))
            .with_clamp_size_to_monitor_size(screenshot.is_none()),
        // Nothing is a gradient, and the noise would only make pictures larger.
        dithering: false,
        ..eframe::NativeOptions::default()
    };
    let ((sender, outcome), wants_picture) = (mpsc::channel(), screenshot.is_some());
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        let (ctx, mut app) = (&creation.egui_ctx, App::default());
        ctx.set_theme(match theme {
            Some(Theme::Light) => ThemePreference::Light,
            Some(Theme::Dark) => ThemePreference::Dark,
            None => ThemePreference::System,
        });
        app.tab = tab;
        if !request.paths.is_empty() {
            app.open(ctx, request);
        }
        Ok(match screenshot {
            Some(path) => Box::new(Screenshot::new(app, path, sender)),
            None => Box::new(app),
        })
    });
    eframe::run_native("Frametrace", options, create).map_err(|error| explained(&error))?;
    match wants_picture {
        true => outcome.try_recv().unwrap_or(Err("the window was closed before its picture was taken".to_owned())),
        false => Ok(()),
    }
}

fn explained(error: &eframe::Error) -> String {
    match error {
        eframe::Error::WinitEventLoop(_) => {
            "there is no display to open a window on: check DISPLAY or WAYLAND_DISPLAY. Without one, \
             `xvfb-run -a trace-viewer --screenshot OUT.png ...` saves a picture, and trace-digest prints the figures"
                .to_owned()
        }
        _ => format!("cannot open a window, which takes OpenGL 2 or OpenGL ES 2: {error}"),
    }
}
