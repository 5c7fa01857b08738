//! Each contender's span.

use std::hint::black_box;

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use frametrace_bench::{BRIEF, BURSTS, SUSTAINED, time};
use tracing_subscriber::prelude::*;

pub fn run_contender(name: &str) -> Result<()> {
    let (name, burst) = name.strip_suffix("_burst").map_or((name, None), |name| (name, Some(BURSTS)));
    let bare_span = || drop(tracing::info_span!("span").entered());
    let span_with_fields = || drop(tracing::info_span!("span", shader = black_box(7), stage = "pixel").entered());
    match name {
        "clock_floor" => time(SUSTAINED, || {}, || _ = black_box((clock(), clock()))),
        "native" | "off" => time(burst.unwrap_or(SUSTAINED), frametrace::frame, || drop(frametrace::scope!("span"))),
        "puffin" => {
            puffin::set_scopes_on(true);
            let span = || {
                puffin::profile_scope!("span");
            };
            // Scopes are cheap only inside another, which hands them over together when it ends.
            let mut outer = None;
            let frame = || {
                drop(outer.take());
                puffin::GlobalProfiler::lock().new_frame();
                outer = puffin::profile_scope_custom!("frame");
            };
            time(burst.unwrap_or(SUSTAINED), frame, span)
        }
        "tracing" | "tracing_off" | "tracing_fields" => {
            frametrace::tracing::init()?;
            if name == "tracing_fields" {
                time(SUSTAINED, frametrace::frame, span_with_fields)
            } else {
                time(SUSTAINED, frametrace::frame, bare_span)
            }
        }
        "tracing_alone" => time(SUSTAINED, || {}, bare_span),
        "tracing_layer" => {
            tracing_subscriber::registry().with(frametrace::tracing::layer()).try_init()?;
            time(SUSTAINED, frametrace::frame, bare_span)
        }
        "tracing_empty" => {
            struct Empty;
            impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Empty {}
            tracing_subscriber::registry().with(Empty).try_init()?;
            time(SUSTAINED, || {}, bare_span)
        }
        "tracing_chrome" | "tracing_chrome_fields" => {
            let has_fields = name == "tracing_chrome_fields";
            let file = GzEncoder::new(std::fs::File::create("chrome.json.gz")?, Compression::default());
            let (layer, _guard) =
                tracing_chrome::ChromeLayerBuilder::new().writer(file).include_args(has_fields).build();
            tracing_subscriber::registry().with(layer).try_init()?;
            if has_fields { time(BRIEF, || {}, span_with_fields) } else { time(BRIEF, || {}, bare_span) }
        }
        _ => bail!("no contender is called {name}"),
    }
}

fn clock() -> impl Sized {
    cfg_select! {
        // SAFETY: every x86-64 processor has the instruction.
        target_arch = "x86_64" => unsafe { std::arch::x86_64::_rdtsc() },
        _ => std::time::Instant::now(),
    }
}
