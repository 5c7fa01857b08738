//! The viewer against its targets. It runs without a window: a frame is laid out and tessellated, and not painted.

#[path = "../../src/median.rs"]
mod median;
#[path = "../../src/process.rs"]
#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod process;

use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use egui::{Event, Modifiers, RawInput, Rect, pos2, vec2};
use trace_viewer::{Action, App, Request, Tab, pending_tasks};

use crate::median::median;
use crate::process::{Run, measure, this_program};

const RUNS: usize = 5;
const TABS: [(Tab, &str); 3] =
    [(Tab::Overview, "Overview"), (Tab::Changes, "What changed"), (Tab::Timelines, "Timelines")];
/// Each step halves what is in sight, down to a ten-millionth of the run.
const ZOOM_STEPS: i32 = 24;
const FRAMES_PER_VIEW: usize = 7;
const IDLE_FRAMES: usize = 100;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["contender", part, ref traces @ ..] => run_contender(part, traces),
        [digest_program, usual, tenfold] => check_targets(digest_program, usual, tenfold),
        _ => bail!("run this through scripts/bench"),
    }
}

fn check_targets(digest_program: &str, usual: &str, tenfold: &str) -> Result<()> {
    let digest = |trace| measure(Command::new(digest_program).args([trace, trace]));
    let viewer = |part, traces: &[&str]| measure(&mut this_program(&[&["contender", part], traces].concat())?);
    println!("| What | Result | Target |\n|---|---|---|");
    print!("{}", viewer("frames", &[tenfold, tenfold])?.output);

    let turn = |_| Ok([digest(usual)?, viewer("overview", &[usual, usual])?]);
    let turns = (0..RUNS).map(turn).collect::<Result<Vec<[Run; 2]>>>()?;
    let [digest_s, viewer_s] = [0, 1].map(|which| median(turns.iter().map(|turn| turn[which].seconds)));
    println!("| From start to the overview, smaller pair | {viewer_s:.2} s; the digest {digest_s:.2} s | 0.3 s more |");

    let empty_mb = viewer("tabs", &[])?.peak_mb;
    for (name, trace) in [("smaller", usual), ("larger", tenfold)] {
        let (viewer_mb, digest_mb) = (viewer("tabs", &[trace, trace])?.peak_mb - empty_mb, digest(trace)?.peak_mb);
        println!(
            "| Peak memory over an empty window's, after every tab, {name} pair | {viewer_mb:.0} MB, {:.2} times the \
             digest's {digest_mb:.0} MB | 1.5 times |",
            viewer_mb / digest_mb
        );
    }
    Ok(())
}

fn run_contender(part: &str, traces: &[&str]) -> Result<()> {
    let mut window = Window::default();
    if !traces.is_empty() {
        window.app.open(&window.ctx, Request::of(traces.iter().copied()));
    }
    window.settle();
    ensure!(window.app.error().is_none(), "{:?}", window.app.error());
    match part {
        "overview" => {}
        "tabs" => TABS.into_iter().for_each(|(tab, _)| window.show(tab)),
        "frames" => time_frames(&mut window)?,
        _ => bail!("unknown part {part}"),
    }
    // Freeing the captures is no part of showing them.
    std::process::exit(0)
}

fn time_frames(window: &mut Window) -> Result<()> {
    let frames = window.app.document().context("nothing is open")?.sides[0].shown_run().capture.frames.count();
    let wheel = |x, y| Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: vec2(x, y),
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Modifiers::NONE,
    };
    let mut repaints = 0;
    for (tab, name) in TABS {
        window.show(tab);
        let mut views_ms = vec![window.time_view(&[])];
        if tab == Tab::Timelines {
            window.app.act(Action::GoToFrame { side: 0, run: 0, frame: frames / 2 });
            views_ms.push(window.time_view(&[]));
            for step in 0..=ZOOM_STEPS {
                for middle in [0.1, 0.5, 0.83] {
                    window.app.timelines.set_zoom(0.5f64.powi(step), middle);
                    // Moving, since a view that stands still may be drawn from a cache.
                    views_ms.push(window.time_view(&[wheel(3.0, 0.0)]));
                }
            }
        } else {
            views_ms.extend((0..12).map(|_| window.time_view(&[wheel(0.0, -30.0)])));
        }
        let (worst_ms, count) = (views_ms.iter().copied().fold(0.0, f64::max), views_ms.len());
        println!(
            "| CPU time to build a frame, larger pair: {name} | {worst_ms:.2} ms in the worst of {count} views, {:.2} ms \
             in the median | 4 ms |",
            median(views_ms)
        );
        window.settle();
        for _ in 0..IDLE_FRAMES {
            window.frame(&[]);
        }
        repaints += (0..IDLE_FRAMES).filter(|_| window.frame(&[]).wants_repaint).count();
    }
    println!(
        "| Repaints asked for while idle, on every tab | {repaints} in {} frames | None |",
        TABS.len() * IDLE_FRAMES
    );
    Ok(())
}

#[derive(Default)]
struct Window {
    ctx: egui::Context,
    app: App,
    frames: u32,
}

struct Frame {
    cpu_ms: f64,
    wants_repaint: bool,
}

impl Window {
    fn frame(&mut self, events: &[Event]) -> Frame {
        self.frames += 1;
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0))),
            time: Some(f64::from(self.frames) / 60.0),
            events: events.to_vec(),
            ..RawInput::default()
        };
        let start_ms = thread_cpu_ms();
        let mut output = self.ctx.run_ui(input, |ui| self.app.ui(ui));
        std::hint::black_box(self.ctx.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point));
        output.textures_delta.clear();
        let wants_repaint = output.viewport_output.values().any(|viewport| viewport.repaint_delay < Duration::MAX);
        Frame { cpu_ms: thread_cpu_ms() - start_ms, wants_repaint }
    }

    fn settle(&mut self) {
        self.frame(&[]);
        while !self.app.is_settled() {
            while pending_tasks(&self.ctx) > 0 {
                thread::sleep(Duration::from_millis(1));
            }
            self.frame(&[]);
        }
    }

    fn show(&mut self, tab: Tab) {
        self.app.tab = tab;
        self.frame(&[Event::PointerMoved(pos2(1000.0, 400.0))]);
        self.settle();
    }

    /// The median of a few frames, each with these events.
    fn time_view(&mut self, events: &[Event]) -> f64 {
        self.settle();
        median((0..FRAMES_PER_VIEW).map(|_| self.frame(events).cpu_ms))
    }
}

fn thread_cpu_ms() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}
