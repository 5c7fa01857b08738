//! The pipelines created so far, kept for the traces that have yet to write them.

use std::collections::{HashMap, VecDeque};

use frametrace_format::{Mark, Pipeline, PipelineTotals, Stage};

/// Some 150,000 pipelines of two stages. Past this the oldest are let go.
const MAX_BYTES: usize = 100_000_000;
/// The allocator's overhead for a pipeline's texts, and its entry among the places.
const OVERHEAD_BYTES: usize = 160;

/// A place is a number that counts all pipelines of the run from 0.
#[derive(Default)]
pub struct PipelineLog {
    /// Of the whole run.
    pub totals: PipelineTotals,
    /// Of those that were let go.
    pub dropped: PipelineTotals,
    kept: VecDeque<Pipeline>,
    places: HashMap<u64, u64>,
    bytes: usize,
    uses: u64,
}

impl PipelineLog {
    /// With `is_wanted` false it is only counted.
    pub fn add(&mut self, pipeline: Pipeline, is_wanted: bool) {
        self.places.insert(pipeline.id, self.totals.records());
        self.totals.add(&pipeline);
        self.bytes += bytes(&pipeline);
        self.kept.push_back(pipeline);
        self.trim(if is_wanted { MAX_BYTES } else { 0 });
    }

    /// Gives the pipeline's place, if it is still here, and the mark for a trace that has written it already.
    pub fn name(&mut self, id: u64, name: String) -> Option<(u64, Mark)> {
        let (place, pipeline) = self.find(id)?;
        let (bytes_before, names_before) = (bytes(pipeline), (pipeline.name.clone(), pipeline.guest_id.clone()));
        pipeline.rename(&name);
        let is_news = (&pipeline.name, &pipeline.guest_id) != (&names_before.0, &names_before.1);
        self.bytes = bytes(pipeline) + self.bytes - bytes_before;
        self.trim(MAX_BYTES);
        is_news.then_some((place, Mark::PipelineNamed { id, name }))
    }

    /// Likewise.
    pub fn note_use(&mut self, id: u64) -> Option<(u64, Mark)> {
        self.uses += 1;
        let first_use = self.uses;
        let (place, pipeline) = self.find(id).filter(|(_, pipeline)| pipeline.first_use.is_none())?;
        pipeline.first_use = Some(first_use);
        Some((place, Mark::PipelineUsed { id, first_use }))
    }

    /// Those from a place on that are still here.
    pub fn since(&self, place: u64) -> impl Iterator<Item = &Pipeline> {
        self.kept.range((place.saturating_sub(self.dropped.records()) as usize).min(self.kept.len())..)
    }

    fn find(&mut self, id: u64) -> Option<(u64, &mut Pipeline)> {
        let place = *self.places.get(&id)?;
        Some((place, self.kept.get_mut(place.checked_sub(self.dropped.records())? as usize)?))
    }

    fn trim(&mut self, most_bytes: usize) {
        while self.bytes > most_bytes
            && let Some(oldest) = self.kept.pop_front()
        {
            self.bytes -= bytes(&oldest);
            self.places.remove(&oldest.id);
            self.dropped.add(&oldest);
        }
    }
}

fn bytes(pipeline: &Pipeline) -> usize {
    let of_stage = |stage: &Stage| {
        size_of::<Stage>() + stage.kind.len() + stage.entry_point.len() + size_of_val(&stage.specialization[..])
    };
    let texts: usize = pipeline.name.iter().chain(&pipeline.guest_id).chain([&pipeline.thread]).map(String::len).sum();
    size_of::<Pipeline>() + OVERHEAD_BYTES + texts + pipeline.stages.iter().map(of_stage).sum::<usize>()
}
