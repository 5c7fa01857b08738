//! Analyses of the IR, and the passes that rewrite it.

mod branches;
mod liveness;
pub mod lockstep;
mod lower;
mod rewrite;
mod simplify;
mod uniformity;

pub use branches::recover_branches;
pub use liveness::Liveness;
pub use lower::lower;
pub use rewrite::Rewriter;
pub use simplify::{separate_lanes, simplify};
pub use uniformity::Uniformity;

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
