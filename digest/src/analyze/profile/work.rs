//! The CPU's work in a traced frame, and whether a cap's sleep can be told from it.

use super::{SATURATED, Series};
use crate::Capture;
use crate::analyze::cause::{Ledger, Place, Spent};
use crate::analyze::roles::{self, Roles};

/// A span named for vsync or a limiter is the cap if it takes this share of a frame.
pub(super) const NAMED_REST: f64 = 0.05;
/// Other waits have other uses, so they must take this share before they are believed to be the cap.
pub(super) const UNNAMED_REST: f64 = 0.25;
/// A thread with this share of the busiest one's work is among the next to limit the frame.
const NEARLY_BUSIEST: f64 = 0.5;

pub(super) struct Load {
    /// All threads' time in spans that are no waits, and the time outside spans that frames are known to need.
    pub work: Option<Series>,
    /// The places that look like work and hold a cap's sleep.
    pub sleeps: Vec<Place>,
    frame_thread: Option<usize>,
    /// By thread.
    sets_pace: Vec<bool>,
}

impl Load {
    pub fn of(capture: &Capture, roles: &Roles, ledger: &Ledger, is_capped: bool) -> Self {
        let is_limiter = |spent, own_ms: f64| matches!(spent, Spent::Work(name) if is_capped && roles.paces(name) && own_ms >= NAMED_REST * ledger.frame_ms);
        let (mut work, mut busy_ms, mut sleeps) = (Series::default(), vec![0.0; capture.tracks.len()], Vec::new());
        let (mut named_ms, mut unexplained_ms, mut for_display_ms) = (0.0, 0.0, 0.0);
        for &((thread, spent), times) in ledger.places.iter().filter(|(place, _)| !capture.tracks[place.0].is_gpu()) {
            let ends_frames = ledger.frame_thread == Some(thread);
            // Any other thread may be idle when it is in no span, or sleep for reasons of its own.
            let needed = if ends_frames { times.own } else { times.path };
            match spent {
                Spent::Work(_) if is_limiter(spent, times.own.ms) => {
                    named_ms += needed.ms;
                    sleeps.push((thread, spent));
                }
                Spent::Work(_) | Spent::NoSpan => {
                    let series = if spent == Spent::NoSpan { needed } else { times.own };
                    work += series;
                    busy_ms[thread] += series.ms;
                }
                Spent::Paced(_) => named_ms += needed.ms,
                Spent::Blocked(name) if roles::is_for_display(&capture.names[name]) => {
                    for_display_ms += if ledger.feeders.contains(&thread) { times.own.ms } else { needed.ms };
                }
                Spent::Blocked(_) | Spent::Unknown => unexplained_ms += times.path.ms,
            }
        }
        let makes_frames = |thread: usize| ledger.frame_thread == Some(thread) || ledger.feeders.contains(&thread);
        let never_rests = |&thread: &usize| makes_frames(thread) && busy_ms[thread] >= SATURATED * ledger.frame_ms;
        let restless = (0..busy_ms.len()).find(never_rests);
        let shows_cap = named_ms >= NAMED_REST * ledger.frame_ms
            || (restless.is_none() && for_display_ms + unexplained_ms >= UNNAMED_REST * ledger.frame_ms);
        if is_capped && !shows_cap {
            sleeps.extend(restless.or(ledger.frame_thread).and_then(|thread| likely_sleep(ledger, thread)));
        }

        let busiest_ms = busy_ms.iter().copied().filter(|&ms| ms < SATURATED * ledger.frame_ms).fold(0.0, f64::max);
        let sets_pace = |(thread, &ms): (usize, &f64)| makes_frames(thread) || ms >= NEARLY_BUSIEST * busiest_ms;
        Self {
            work: (!is_capped || shows_cap).then_some(work),
            sleeps,
            frame_thread: ledger.frame_thread,
            sets_pace: busy_ms.iter().enumerate().map(sets_pace).collect(),
        }
    }

    pub fn is_behind_cap(&self, (thread, spent): Place) -> bool {
        if spent == Spent::NoSpan { self.frame_thread == Some(thread) } else { self.sets_pace[thread] }
    }
}

/// Where an undeclared sleep is: outside any span if there is room for one, else in the largest.
fn likely_sleep(ledger: &Ledger, thread: usize) -> Option<Place> {
    let places = || ledger.places.iter().filter(|(place, _)| place.0 == thread);
    let outside =
        places().find(|(place, times)| place.1 == Spent::NoSpan && times.own.ms >= NAMED_REST * ledger.frame_ms);
    let spans = places().filter(|(place, _)| matches!(place.1, Spent::Work(_)));
    outside.or_else(|| spans.max_by(|a, b| a.1.own.ms.total_cmp(&b.1.own.ms))).map(|&(place, _)| place)
}
