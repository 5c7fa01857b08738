//! The parts that an in-run A/B is cut into. They are many, so none may cost as much as the whole has names or threads.

use std::ops::Range;

use foldhash::HashMap;
use frametrace_format::EndedBy;

use super::{Capture, NameId, Names};

/// Cuts blocks from one capture.
pub(crate) struct Blocks<'a> {
    whole: &'a Capture,
    /// The tracks that matter to a block even where they have no span.
    lasting: Vec<usize>,
    track_by_id: HashMap<u32, usize>,
}

impl<'a> Blocks<'a> {
    pub fn of(whole: &'a Capture) -> Self {
        let tracks = || whole.tracks.iter().enumerate();
        let queues = tracks().filter(|(_, track)| track.is_gpu()).map(|(index, _)| index);
        let named = whole.losses.iter().map(|loss| loss.track).chain(whole.counters.iter().map(|it| it.track));
        Self { whole, lasting: queues.chain(named).collect(), track_by_id: whole.track_by_id() }
    }

    /// As [`Capture::part`], less the tracks and names that play no part in these frames. The others keep their order.
    pub fn cut(&self, frames: Range<usize>) -> Capture {
        let whole = self.whole;
        let span_ns = whole.frames.span_ns(frames.clone()).unwrap_or(0..0);
        let mut tracks = whole.tracks_near(&span_ns);
        let slices = tracks.iter().flat_map(|&track| whole.tracks[track].slices.overlapping(span_ns.clone()));
        let signallers = Vec::from_iter(slices.filter_map(|slice| match slice.ended_by? {
            EndedBy::Thread { track, .. } => self.track_by_id.get(&track),
            EndedBy::Batch(_) => None,
        }));
        tracks.extend(signallers.into_iter().chain(&self.lasting));
        tracks.extend(whole.frames.part(frames.clone()).tracks.into_iter().map(|track| track as usize));
        tracks.sort_unstable();
        tracks.dedup();

        let mut block = whole.part_on(frames, &tracks);
        let mut used = Vec::from_iter(name_ids(&mut block).map(|id| *id));
        used.sort_unstable();
        used.dedup();
        let mut names = Names::default();
        let new_ids = HashMap::from_iter(used.into_iter().map(|id| (id, names.intern(&whole.names[id]))));
        name_ids(&mut block).for_each(|id| *id = new_ids[id]);
        Capture { names, ..block }
    }
}

fn name_ids(part: &mut Capture) -> impl Iterator<Item = &mut NameId> {
    let on_tracks = part.tracks.iter_mut().flat_map(|track| {
        let folded = track.folded.iter_mut().map(|folded| &mut folded.name);
        track.slices.names_mut().iter_mut().chain(folded).chain(track.instants.iter_mut().map(|(_, name)| name))
    });
    on_tracks.chain(part.counters.iter_mut().flat_map(|counter| [&mut counter.name, &mut counter.series]))
}
