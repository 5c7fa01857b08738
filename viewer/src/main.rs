//! The `trace-viewer` command.

use clap::Parser;
use trace_viewer::{App, Request, Tab};

/// Shows two builds side by side.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    request: Request,
    #[arg(long, value_enum, default_value_t)]
    tab: Tab,
    #[arg(long, default_value = "1280x720")]
    size: String,
    #[arg(long)]
    theme: Option<String>,
}

fn main() -> eframe::Result {
    let Arguments { request, tab, size, theme } = Arguments::parse();
    let size = size.split_once('x').and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    let viewport = egui::ViewportBuilder::default().with_inner_size(size.unwrap_or([1280.0, 720.0]));
    eframe::run_native(
        "Frametrace",
        eframe::NativeOptions { viewport, ..Default::default() },
        Box::new(|creation| {
            let mut app = App::default();
            creation.egui_ctx.set_theme(egui::Theme::from_dark_mode(theme.as_deref() != Some("light")));
            app.tab = tab;
            app.open(&creation.egui_ctx, request);
            Ok(Box::new(app))
        }),
    )
}
