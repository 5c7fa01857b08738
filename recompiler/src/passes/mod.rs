//! Analyses of the IR, and the passes that rewrite it.

pub mod branches;
mod liveness;
mod lower;
mod rewrite;
mod uniformity;

pub use liveness::Liveness;
pub use lower::lower;

/// How guest lanes become host invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// Each invocation is one lane, and goes its own way.
    LaneToInvocation,
    /// Each subgroup is one wave.
    WaveToSubgroup,
    /// Each subgroup is a wave that the guest's hardware has not filled. Only a graphics stage allows that.
    SubgroupToPartialWave,
}
