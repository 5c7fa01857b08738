//! Asks the driver whether it found a pipeline in the cache, and how long it took.

use ash::vk;
use frametrace::gpu::Feedback;

use super::infos::Info;
use crate::chain::{Copies, find};

/// Copies of `infos` that each ask for feedback, and point into `copies`. A program's own request is left as it is.
///
/// # Safety
/// `infos` are valid.
pub unsafe fn requesting<T: Info>(infos: &[T], copies: &mut Copies) -> Vec<T> {
    let mut infos = infos.to_vec();
    for info in &mut infos {
        // SAFETY: the caller's promise, and there is room for the pipeline's answer and for each stage's.
        unsafe {
            if find::<vk::PipelineCreationFeedbackCreateInfo>(*info.chain()).is_none() {
                // Older drivers answer for the stages whether asked or not.
                let stages = info.stages().len();
                let answers = copies.join(&[&vec![vk::PipelineCreationFeedback::default(); 1 + stages]]);
                let request = vk::PipelineCreationFeedbackCreateInfo {
                    p_next: *info.chain(),
                    p_pipeline_creation_feedback: answers,
                    pipeline_stage_creation_feedback_count: stages as u32,
                    p_pipeline_stage_creation_feedbacks: answers.add(1),
                    ..Default::default()
                };
                *info.chain() = copies.join(&[&[request]]).cast_const().cast();
            }
        }
    }
    infos
}

/// # Safety
/// `info` has been through a call that created its pipeline.
pub unsafe fn answer(mut info: impl Info) -> Option<Feedback> {
    type Flags = vk::PipelineCreationFeedbackFlags;
    // SAFETY: the driver has filled it in.
    let answer = unsafe {
        find::<vk::PipelineCreationFeedbackCreateInfo>(*info.chain())?.p_pipeline_creation_feedback.as_ref()?
    };
    answer.flags.contains(Flags::VALID).then(|| Feedback {
        cache_hit: answer.flags.contains(Flags::APPLICATION_PIPELINE_CACHE_HIT),
        duration_ns: answer.duration,
    })
}
