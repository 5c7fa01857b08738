//! Refuses entry states that no hardware has, or that the target cannot run.

use crate::request::{EntryState, ScalarInput, Stage, VectorInput};
use crate::{Error, Result};

const SGPRS: usize = 106;
const VGPRS: usize = 256;
const MAX_THREADS: u64 = 1024;
const MAX_LDS_BYTES: u32 = 64 << 10;
/// Drivers keep a private array for each invocation, and fail or crawl on larger ones.
const MAX_SCRATCH_BYTES: u32 = 128 << 10;

fn ensure(holds: bool, error: impl FnOnce() -> Error) -> Result<()> {
    if holds { Ok(()) } else { Err(error()) }
}

pub(crate) fn check_entry(entry: &EntryState) -> Result<()> {
    let stage = entry.stage.name();
    match &entry.stage {
        Stage::Compute(compute) => {
            let threads =
                compute.workgroup_size.iter().fold(1u64, |threads, &size| threads.saturating_mul(size.into()));
            ensure((1..=MAX_THREADS).contains(&threads), || {
                Error::invalid(format_args!(
                    "a workgroup of {:?} lanes, where 1 to {MAX_THREADS} in all are possible",
                    compute.workgroup_size
                ))
            })?;
            ensure(compute.lds_bytes <= MAX_LDS_BYTES, || {
                Error::invalid(format_args!(
                    "{} bytes of LDS, where the hardware has {MAX_LDS_BYTES}",
                    compute.lds_bytes
                ))
            })?;
        }
        Stage::Vertex(vertex) => ensure(vertex.clip_distances.saturating_add(vertex.cull_distances) <= 8, || {
            Error::invalid("more than 8 clip and cull distances")
        })?,
        Stage::Pixel(_) => {}
        _ => return Err(Error::unsupported(format_args!("the {stage} stage"))),
    }
    let user = entry.user_sgprs;
    ensure(user <= EntryState::MAX_USER_SGPRS, || {
        Error::invalid(format_args!(
            "{user} words of user data, where the hardware loads {}",
            EntryState::MAX_USER_SGPRS
        ))
    })?;
    ensure(usize::from(user) + entry.system_sgprs.len() <= SGPRS && entry.vgprs.len() <= VGPRS, || {
        Error::invalid("the entry state fills more registers than there are")
    })?;
    ensure(entry.scratch_bytes <= MAX_SCRATCH_BYTES, || {
        Error::over_limit(format_args!(
            "{} bytes of scratch memory a lane, where the limit is {MAX_SCRATCH_BYTES}",
            entry.scratch_bytes
        ))
    })?;
    let misplaced =
        |input: &dyn std::fmt::Debug| Error::invalid(format_args!("a {stage} shader has no input {input:?}"));
    for input in &entry.system_sgprs {
        ensure(has_scalar(&entry.stage, *input), || misplaced(input))?;
    }
    entry.vgprs.iter().try_for_each(|input| ensure(has_vector(&entry.stage, *input), || misplaced(input)))
}

fn has_scalar(stage: &Stage, input: ScalarInput) -> bool {
    match input {
        ScalarInput::Unused | ScalarInput::ScratchOffset => true,
        ScalarInput::GroupId(3..) => false,
        ScalarInput::GroupId(_) | ScalarInput::GroupInfo => matches!(stage, Stage::Compute(_)),
        ScalarInput::PrimitiveMask => matches!(stage, Stage::Pixel(_)),
    }
}

fn has_vector(stage: &Stage, input: VectorInput) -> bool {
    match input {
        VectorInput::Unused => true,
        VectorInput::LocalId(3..) | VectorInput::Position(4..) => false,
        VectorInput::LocalId(_) => matches!(stage, Stage::Compute(_)),
        VectorInput::VertexId | VectorInput::InstanceId => matches!(stage, Stage::Vertex(_)),
        _ => matches!(stage, Stage::Pixel(_)),
    }
}
