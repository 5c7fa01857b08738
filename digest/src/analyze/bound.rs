//! What limited a typical frame. Stalls are another question, which the slowest frames answer.

use frametrace_format::{FrameTimes, percentile};
use serde::Serialize;

use super::cause::PathShares;

/// With this share of the frame taken, a processor has no slack for a cap to hide.
pub(super) const SATURATED: f64 = 0.9;
/// Where the path is unknown: a GPU that works in turns with the CPU never reaches saturation.
const MOSTLY: f64 = 0.75;
/// The share of a frame spent waiting for vsync or a limiter that makes it capped.
const PACED: f64 = 0.05;
/// Refresh rates and the usual caps. Displays may run a thousandth slower.
const RATES_HZ: [f64; 17] = [20., 24., 25., 30., 40., 45., 50., 60., 72., 75., 90., 100., 120., 144., 165., 240., 360.];
/// How near to such a rate a capped run's median is, and how near to a multiple of the median its p90.
const AT_RATE: f64 = 0.0025;
const JITTER: f64 = 0.06;
/// A limiter that sleeps until a deadline keeps the median this near to its rate.
const ON_THE_DOT: f64 = 0.0005;
/// At any other rate, only a limiter keeps the p90 this near to the median, over this many frames.
const METRONOME: (f64, usize) = (0.01, 30);
/// A display of any other rate keeps the p90 this near to the median.
const BEAT: f64 = 0.025;

/// What limited a typical frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BoundBy {
    /// Work on the CPU.
    Cpu,
    /// Work on the GPU.
    Gpu,
    /// Vsync or a frame limiter.
    Capped,
    /// The input does not show it.
    #[default]
    Unknown,
}

/// Shares are of a typical frame.
#[derive(Default)]
pub(super) struct Evidence {
    pub frames: usize,
    pub times: Option<FrameTimes>,
    /// The share of frames within 1% of the median, where each frame's time is known.
    pub steady_share: f64,
    pub gpu_share: Option<f64>,
    pub paced_share: f64,
    /// The busiest worker, by a summary line.
    pub worker_share: Option<f64>,
    pub path: Option<PathShares>,
}

/// The bound, and the reason in a few words.
pub(super) fn judge(evidence: &Evidence) -> (BoundBy, String) {
    let pct = |share: f64| format!("{:.0}%", 100.0 * share.min(1.0));
    let gpu = evidence.gpu_share.unwrap_or(0.0);
    let gpu_reason = || format!("the GPU is busy for {} of a typical frame", pct(gpu));
    let path = evidence.path.unwrap_or_default();
    let cpu = path.in_cpu_spans + path.outside_spans;
    // A summary's mean says that some frames waited; it takes the percentiles to say that the typical one did.
    let is_on_beat = evidence.times.is_some_and(|times| is_at_rate(&times) || is_in_steps(&times));
    let paced = path.paced.max(if is_on_beat { evidence.paced_share } else { 0.0 });
    let is_quiet = path.in_cpu_spans - path.in_limiter + path.on_gpu < SATURATED;

    if gpu >= SATURATED {
        (BoundBy::Gpu, gpu_reason())
    } else if paced >= PACED {
        (BoundBy::Capped, format!("a typical frame waits for vsync or a limiter for {} of its time", pct(paced)))
    } else if let Some(times) =
        evidence.times.filter(|times| (is_quiet || is_on_the_dot(times)) && is_pinned(times, evidence))
    {
        (BoundBy::Capped, format!("frame times are pinned at {:.1} FPS", 1e3 / times.p50))
    } else if path.presenting >= 0.5 && evidence.times.is_some_and(|times| keeps_a_beat(&times)) {
        (BoundBy::Capped, format!("a typical frame waits for the display for {} of its time", pct(path.presenting)))
    } else if path.on_gpu > cpu && path.on_gpu >= 0.4 {
        (BoundBy::Gpu, format!("GPU work makes up {} of a typical frame's critical path", pct(path.on_gpu)))
    } else if cpu >= if evidence.gpu_share.is_some() { 0.5 } else { MOSTLY } {
        (BoundBy::Cpu, format!("CPU work makes up {} of a typical frame's critical path", pct(cpu)))
    } else if gpu >= MOSTLY || (gpu >= 0.5 && evidence.worker_share.is_some_and(|worker| worker < gpu)) {
        (BoundBy::Gpu, gpu_reason())
    } else if path.blocked + path.presenting >= 0.5 {
        let waiting = pct(path.blocked + path.presenting);
        (
            BoundBy::Unknown,
            format!("a typical frame spends {waiting} of its time in waits that the trace does not explain"),
        )
    } else if evidence.gpu_share.is_some() {
        (BoundBy::Cpu, format!("the GPU is busy for only {} of a typical frame, and no cap shows", pct(gpu)))
    } else if evidence.frames == 0 {
        (BoundBy::Unknown, "there are no frames".into())
    } else {
        (BoundBy::Unknown, "the GPU was not timed, and no cap shows".into())
    }
}

/// A busy machine upsets the p90 of a capped run. At a usual rate, its many steady frames or its slack still tell.
fn is_pinned(times: &FrameTimes, evidence: &Evidence) -> bool {
    let has_slack = evidence.path.is_some_and(|path| path.blocked + path.in_limiter >= 0.5);
    let is_long = evidence.frames >= METRONOME.1;
    (is_at_rate(times) && (is_in_steps(times) || has_slack || (is_long && evidence.steady_share >= 0.5)))
        || (is_long && times.p90 / times.p50 <= 1.0 + METRONOME.0)
}

pub(super) fn steady_share(sorted_ns: &[u64]) -> f64 {
    let Some(median_ns) = percentile(sorted_ns, 50) else { return 0.0 };
    let is_steady = |ns: &&u64| ns.abs_diff(median_ns) as f64 <= METRONOME.0 * median_ns as f64;
    sorted_ns.iter().filter(is_steady).count() as f64 / sorted_ns.len() as f64
}

fn is_at_rate(times: &FrameTimes) -> bool {
    is_near_rate(times.p50, AT_RATE)
}

/// Whether frames that spans fill are capped all the same, by a sleep inside one. Work hardly takes so exact a time,
/// unless it was made to last whole milliseconds.
fn is_on_the_dot(times: &FrameTimes) -> bool {
    is_near_rate(times.p50, ON_THE_DOT) && (times.p50 / times.p50.round() - 1.0).abs() > AT_RATE
}

fn is_near_rate(frame_ms: f64, tolerance: f64) -> bool {
    RATES_HZ.iter().flat_map(|&hz| [hz, hz / 1.001]).any(|hz| (frame_ms * hz / 1e3 - 1.0).abs() <= tolerance)
}

/// A display holds a program to its beat. A swapchain that blocks without one is copying the image, or worse.
fn keeps_a_beat(times: &FrameTimes) -> bool {
    is_at_rate(times) || times.p90 / times.p50 <= 1.0 + BEAT
}

/// Whether frames of these lengths keep a beat. A compositor's jitter upsets the median, and evens out in the mean.
pub(super) fn may_follow_display(mut lengths_ns: Vec<u64>) -> bool {
    lengths_ns.sort_unstable();
    let mean_ms = lengths_ns.iter().map(|&ns| ns as f64).sum::<f64>() / 1e6 / lengths_ns.len() as f64;
    FrameTimes::from_sorted_ns(&lengths_ns).is_some_and(|times| keeps_a_beat(&times)) || is_near_rate(mean_ms, AT_RATE)
}

fn is_in_steps(times: &FrameTimes) -> bool {
    let spread = times.p90 / times.p50;
    (spread - spread.round()).abs() <= JITTER
}
