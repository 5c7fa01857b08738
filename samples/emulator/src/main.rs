//! A small emulator-style Vulkan driver, to read as a model of how to instrument one. Start at `driver/mod.rs`.

mod driver;
mod switches;
mod vulkan;
mod window;

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sample_guest::Scene;

use crate::driver::Settings;
use crate::switches::{Optimization, Switches};

/// Runs a guest game on recompiled RDNA2 shaders. Set FRAMETRACE=1 to record it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Draw offscreen, as fast as possible
    #[arg(long)]
    headless: bool,
    /// Stop after this many frames [default: when the window is closed, or 600 if headless]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// The game: bound by draws, bound by post-processing, or streaming new shaders
    #[arg(long, value_name = "NAME", default_value = "draws", value_parser = scene_parser())]
    scene: Scene,
    /// The size of the picture
    #[arg(long, value_name = "WxH", default_value = "640x360", value_parser = parse_size)]
    size: [u32; 2],
    /// Turn these optimizations off
    #[arg(long, value_name = "OPTIMIZATION", value_delimiter = ',')]
    without: Vec<Optimization>,
    /// Save the last frame
    #[arg(long, value_name = "OUT.png")]
    screenshot: Option<PathBuf>,
}

fn scene_parser() -> impl TypedValueParser<Value = Scene> {
    PossibleValuesParser::new(Scene::ALL.map(Scene::name))
        .try_map(|name| Scene::ALL.into_iter().find(|scene| scene.name() == name).ok_or("no such scene"))
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    match text.split_once('x').map(|(width, height)| (width.parse(), height.parse())) {
        Some((Ok(width @ 64..=3840), Ok(height @ 64..=2160))) => Ok([width, height]),
        _ => Err("give a size from 64x64 to 3840x2160"),
    }
}

fn main() -> ExitCode {
    if let Err(error) = run(Arguments::parse()) {
        eprintln!("sample-emulator: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(Arguments { headless, frames, scene, size, without, screenshot }: Arguments) -> Result<()> {
    let switches = Switches::without(without);
    // The recompiler's phases are `tracing` spans. This puts them beneath ours.
    frametrace::tracing::init()?;
    frametrace::set_build(&switches.label(), None);
    frametrace::set_title("SAMPLE", scene.name(), env!("CARGO_PKG_VERSION"));
    frametrace::set_resolution(size[0], size[1]);

    // A bad path fails before the run, and an earlier picture outlives a run that fails.
    if let Some(path) = &screenshot {
        File::options().append(true).create(true).open(path).with_context(|| cannot_write(path))?;
    }
    let frames = frames.unwrap_or(if headless { 600 } else { u64::MAX });
    let pixels = driver::run(&Settings { scene, size, frames, headless, switches })?;
    let Some(path) = screenshot else { return Ok(()) };
    write_png(&path, size, &pixels.context("no frame was drawn")?).with_context(|| cannot_write(&path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn write_png(path: &Path, [width, height]: [u32; 2], rgba: &[u8]) -> Result<()> {
    let rgb: Vec<u8> = rgba.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    Ok(writer.finish()?)
}
