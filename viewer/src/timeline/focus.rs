//! Finds what to show for a frame or a name, in the background.

use std::ops::Range;

use foldhash::HashMap;
use trace_digest::{Capture, CriticalPath, NameId, SliceId, telling_frame};

use super::index::{Model, RunIndex};
use super::rows::Subject;
use super::words;

/// Where the user asked to go.
pub(super) enum Goal {
    /// The frame that tells most about the frame times.
    Opening,
    Frame {
        side: usize,
        frame: usize,
        moves_camera: bool,
    },
    Name(String),
}

/// A frame's critical path on one side.
pub(super) struct LitPath {
    pub path: CriticalPath,
    /// Each track's legs, in order.
    pub by_track: HashMap<usize, Vec<Range<i64>>>,
}

/// A frame whose paths are lit.
pub(super) struct Lit {
    pub frame: usize,
    /// By side.
    pub paths: Vec<Option<LitPath>>,
}

/// What a goal turned out to be.
#[derive(Default)]
pub(super) struct Focus {
    pub lit: Option<Lit>,
    pub moves_camera: bool,
    /// The side that it is about.
    pub side: usize,
    /// By side: the longest span of the name that was sought.
    pub slices: Vec<Option<SliceId>>,
    /// By side: the row and the lane to show.
    pub places: Vec<Option<(Subject, usize)>>,
    pub note: Option<String>,
}

impl Focus {
    pub fn of(model: &Model, goal: Goal, among: Range<usize>) -> Self {
        let captures = Vec::from_iter(model.sides.iter().map(|side| side.capture()));
        let by_frame_time = || telling_frame(&captures, None, among.clone());
        let (found, name, moves_camera) = match goal {
            Goal::Opening => (by_frame_time(), None, true),
            Goal::Frame { side, frame, moves_camera } => (Some((side, frame)), None, moves_camera),
            Goal::Name(name) => {
                (telling_frame(&captures, Some(&name), among.clone()).or_else(by_frame_time), Some(name), true)
            }
        };
        let found = found.filter(|&(_, frame)| frame < model.axis.frames());
        let lit = found.map(|(_, frame)| Lit {
            frame,
            paths: captures.iter().map(|capture| capture.critical_path(frame).map(LitPath::of)).collect(),
        });
        let side = found.map_or(usize::MAX, |(side, _)| side).min(captures.len() - 1);
        let mut focus = Self { moves_camera, side, ..Self::default() };
        for (side, index) in model.sides.iter().enumerate() {
            let cause = lit.as_ref().and_then(|lit| lit.paths[side].as_ref()?.path.frame.cause.as_ref());
            let sought = name.as_deref().or(cause.map(|cause| &*cause.name));
            let frame = lit.as_ref().map(|lit| lit.frame);
            let slice = sought.and_then(|name| longest(index.capture(), index.capture().names.find(name)?, frame));
            focus.slices.push(slice.filter(|_| name.is_some()));
            focus.places.push(slice.map(|id| index.place(id)).or_else(|| row_named(index, sought?, frame)));
        }
        let is_by_name = name.is_some();
        if let Some(name) =
            name.filter(|name| name != trace_digest::NO_SPAN && focus.slices.iter().all(Option::is_none))
        {
            let shown = words::name(&name);
            focus.note = match focus.places.iter().flatten().next() {
                None => Some(format!("The shown runs have no span named {shown} in these frames.")),
                Some((_, 0)) => None,
                Some(_) => Some(format!("Spans named {shown} are folded here, so only their sum is known.")),
            };
        }
        if is_by_name {
            focus.show_same_threads(model);
        }
        Self { lit, ..focus }
    }

    /// A side without the span shows the thread on which the other has it.
    fn show_same_threads(&mut self, model: &Model) {
        let thread = self.places.iter().zip(&model.sides).find_map(|(place, index)| match place {
            Some((Subject::Track(track), _)) => Some(&index.capture().tracks[*track].name),
            _ => None,
        });
        for (place, index) in self.places.iter_mut().zip(&model.sides).filter(|(place, _)| place.is_none()) {
            let alike = index.order.iter().find(|&&track| Some(&index.capture().tracks[track].name) == thread);
            *place = alike.map(|&track| (Subject::Track(track), 0));
        }
    }
}

impl LitPath {
    fn of(path: CriticalPath) -> Self {
        let mut by_track = HashMap::<usize, Vec<Range<i64>>>::default();
        path.legs.iter().for_each(|leg| by_track.entry(leg.track).or_default().push(leg.span_ns.clone()));
        Self { path, by_track }
    }
}

impl RunIndex {
    /// A slice's row and lane.
    pub fn place(&self, id: SliceId) -> (Subject, usize) {
        let nesting = &self.tracks[id.track].nesting;
        (Subject::Track(id.track), nesting.lane_of(id.index, 0..nesting.lanes()).unwrap_or(0))
    }
}

/// All time, where no frame is meant.
fn bounds_ns(capture: &Capture, frame: Option<usize>) -> Option<Range<i64>> {
    frame.map_or(Some(i64::MIN..i64::MAX), |frame| capture.frames.span_ns(frame..frame + 1))
}

fn longest(capture: &Capture, name: NameId, frame: Option<usize>) -> Option<SliceId> {
    let bounds_ns = bounds_ns(capture, frame)?;
    let ending = capture.tracks.iter().enumerate().flat_map(|(track, own)| {
        (own.slices.ended_by(bounds_ns.start)..own.slices.ended_by(bounds_ns.end))
            .map(move |index| SliceId { track, index })
    });
    ending.filter(|&id| capture.slice(id).name == name).max_by_key(|&id| capture.slice(id).duration_ns())
}

/// The lane in which spans of a name are folded, or else the thread or counter of that name.
fn row_named(index: &RunIndex, name: &str, frame: Option<usize>) -> Option<(Subject, usize)> {
    let capture = index.capture();
    let track = |is_it: &dyn Fn(&trace_digest::Track) -> bool| {
        index.order.iter().copied().find(|&track| is_it(&capture.tracks[track]))
    };
    let folding = capture.names.find(name).zip(bounds_ns(capture, frame)).and_then(|(name, bounds_ns)| {
        track(&|track| {
            let mut begun = track.folded.iter().filter(|folded| folded.name == name && folded.at_ns < bounds_ns.end);
            begun.any(|folded| folded.until_ns.unwrap_or(folded.at_ns) >= bounds_ns.start)
        })
    });
    let folding = folding.map(|track| (Subject::Track(track), index.tracks[track].nesting.lanes()));
    let thread = || track(&|track| track.name == name).map(Subject::Track);
    let counter = || index.counters.iter().position(|counter| counter.line.name == name).map(Subject::Counter);
    folding.or_else(|| Some((thread().or_else(counter)?, 0)))
}
