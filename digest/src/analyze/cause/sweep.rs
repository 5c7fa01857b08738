//! The critical path of every frame, at a cost that grows no faster than the trace.

use super::Scene;

/// A frame's walk may take this many steps for each span that ends in it or beside it.
const EFFORT_PER_SPAN: usize = 16;
/// All frames share this many more, so that the bound is felt only in a very long trace.
const SPARE_EFFORT: usize = 20_000_000;

/// Some spans of one track that ended in one frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Activity {
    frame: u32,
    track: u32,
    spans: u32,
}

pub(super) struct Sweep<'a> {
    scene: &'a Scene<'a>,
    /// By frame. What ended before the first or after the last counts for that one.
    activities: Vec<Activity>,
}

impl<'a> Sweep<'a> {
    /// The capture must have a frame.
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let frames = &scene.capture.frames;
        let inner_edges_ns = &frames.boundaries_ns[1..frames.count()];
        let mut activities = Vec::new();
        for &track in &scene.active {
            let own = &scene.capture.tracks[track];
            let mut add = |frame: usize, spans: usize| {
                activities.push(Activity { frame: frame as u32, track: track as u32, spans: spans as u32 });
            };
            let mut first = 0;
            while first < own.slices.count() {
                let end_ns = own.slices.get(first).end_ns;
                let frame = inner_edges_ns.partition_point(|&edge_ns| edge_ns < end_ns);
                let end = own.slices.ended_by(inner_edges_ns.get(frame).copied().unwrap_or(i64::MAX));
                add(frame, end - first);
                first = end;
            }
            for sums in own.folded.chunk_by(|a, b| a.at_ns == b.at_ns) {
                add(inner_edges_ns.partition_point(|&edge_ns| edge_ns <= sums[0].at_ns), sums.len());
            }
        }
        activities.sort_unstable();
        Self { scene, activities }
    }

    /// Has `walk` take each of some rising frames, with the tracks near it and the effort that it may spend.
    pub fn walks<T>(
        &self,
        frames: impl Iterator<Item = usize>,
        walk: impl Fn(usize, &[usize], usize) -> T,
    ) -> impl Iterator<Item = T> {
        let spare = SPARE_EFFORT / self.scene.capture.frames.count();
        let (mut nearby, mut around) = (Vec::new(), 0..0);
        frames.map(move |frame| {
            let before = |from: usize, limit: usize| {
                from + self.activities[from..].iter().take_while(|activity| (activity.frame as usize) < limit).count()
            };
            around = before(around.start, frame.saturating_sub(1))..before(around.end, frame + 2);
            let activities = &self.activities[around.clone()];
            nearby.clear();
            nearby.extend(activities.iter().map(|activity| activity.track as usize));
            nearby.sort_unstable();
            nearby.dedup();
            let spans: usize = activities.iter().map(|activity| activity.spans as usize).sum();
            walk(frame, &nearby, spare + EFFORT_PER_SPAN * (spans + 1))
        })
    }
}
