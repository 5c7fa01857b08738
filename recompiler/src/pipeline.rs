//! The phases of a compilation, each in a span of its own.

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;
use tracing::field::Empty;

use crate::Result;
use crate::flow::{Graph, structurize};
use crate::ir::{Function, Interface, Op, verify};
use crate::passes::{self, Liveness, Mapping};
use crate::request::{Request, Shader};
use crate::resources::{Bindings, ResourcePlan, track};
use crate::spirv::Writer;
use crate::translate::{Translator, alu, memory, stage};

/// A compiled shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    /// SPIR-V 1.5, for Vulkan 1.2. The entry point is `main`.
    pub words: Vec<u32>,
    /// What to bind.
    pub bindings: Bindings,
    /// How many guest instructions can be reached.
    pub instructions: usize,
    /// Whether each subgroup runs a whole guest wave. If so, the pipeline must have full subgroups of the target's
    /// size, which a device with several sizes has to be told.
    pub runs_whole_waves: bool,
}

/// Runs `$work` in a span that names the shader.
macro_rules! phase {
    ($name:literal, $of:expr, $work:expr) => {{
        let _span = tracing::info_span!($name, shader = $of.id, instructions = $of.instructions).entered();
        $work
    }};
}

/// What spans say about the shader.
struct Subject {
    id: u64,
    instructions: usize,
}

fn decode(shader: &Shader) -> Result<(Graph, Subject)> {
    stage::check_entry(&shader.entry)?;
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    std::hash::Hash::hash_slice(&shader.code, &mut hasher);
    // Traces are JSON, whose readers keep 53 bits of a number.
    let id = hasher.digest() >> 11;
    let span = tracing::info_span!("decode", shader = id, instructions = Empty).entered();
    let graph = Graph::decode(&shader.code, shader.entry.wave.lanes())?;
    let instructions = graph.instructions.len();
    span.record("instructions", instructions);
    Ok((graph, Subject { id, instructions }))
}

/// The recipe for finding `shader`'s resources at each dispatch.
///
/// # Errors
/// If the code is invalid, or its descriptors cannot be traced to user data.
pub fn plan(shader: &Shader) -> Result<ResourcePlan> {
    let (graph, subject) = decode(shader)?;
    Ok(phase!("track resources", subject, track(&graph, shader))?.plan)
}

/// Compiles a shader. Equal requests give equal modules.
///
/// # Errors
/// If the request is invalid, is over a limit, or cannot be translated exactly.
pub fn compile(request: &Request) -> Result<Module> {
    let span = tracing::info_span!("recompile", shader = Empty, instructions = Empty, words = Empty).entered();
    let (graph, subject) = decode(&request.shader)?;
    span.record("shader", subject.id).record("instructions", subject.instructions);
    let tracking = phase!("track resources", subject, track(&graph, &request.shader))?;
    let steps = phase!("structurize", subject, structurize(&graph))?;
    let (code, memory) = phase!("translate", subject, {
        let mut translator = Translator::new(request, &graph, memory::State::new(request, tracking)?);
        translator.translate(&steps)?;
        (checked(translator.b.finish())?, translator.memory)
    });
    let ((function, mut interface), mapping) =
        optimize(code, request, &subject).map_err(|error| error.in_code(&graph.instructions))?;
    let bindings = phase!("bind", subject, memory.bind(&function, &mut interface))?;
    alu::declare_modes(&mut interface, request, &graph.instructions);
    let emit =
        tracing::info_span!("emit", shader = subject.id, instructions = subject.instructions, words = Empty).entered();
    let mut writer = Writer::new(interface);
    writer.write(&function)?;
    let words = writer.finish();
    emit.record("words", words.len());
    span.record("words", words.len());
    Ok(Module {
        words,
        bindings,
        instructions: subject.instructions,
        runs_whole_waves: mapping == Mapping::WaveToSubgroup,
    })
}

type Code = (Function, Interface);

/// Verifies `code` in builds that check assertions, as tests do.
fn checked(code: Code) -> Result<Code> {
    tracing::trace!("\n{}", code.0);
    if cfg!(debug_assertions) {
        verify(&code.0)?;
    }
    Ok(code)
}

fn optimize(mut code: Code, request: &Request, subject: &Subject) -> Result<(Code, Mapping)> {
    let liveness = Liveness::of(&code.0);
    let is_compute = code.1.model == ExecutionModel::GLCompute;
    let meets = liveness.values().any(|value| matches!(code.0.op(value), Op::Lanes(_)));
    let mapping = if is_compute && (meets || request.options.force_whole_waves) {
        Mapping::WaveToSubgroup
    } else if meets {
        Mapping::SubgroupToPartialWave
    } else {
        Mapping::LaneToInvocation
    };
    if passes::branches::is_needed(&code.0, &liveness) {
        code = checked(phase!("recover branches", subject, passes::branches::recover(&code.0, &liveness, code.1)))?;
    }
    let lowered = phase!("map lanes", subject, passes::lower(&code.0, code.1, mapping, &request.target))?;
    Ok((checked(lowered)?, mapping))
}
