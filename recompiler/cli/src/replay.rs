//! Compiles saved requests one after another.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, ensure};

use crate::arguments::{Compiling, Denorms};
use crate::files::{self, Input};
use crate::results::{Compiled, Failure, Results};
use crate::text::complain;
use crate::trace::{Trace, end_last_frame, start_frame};

pub fn run(inputs: &[Input], options: &Compiling, output: Option<&Path>, out: &mut impl Write) -> Result<()> {
    ensure!(
        output.is_none() || inputs.len() == 1,
        "--output takes one request; --spv DIR writes the modules of several"
    );
    if options.native_f16 && options.denorms == Some(Denorms::Unpreserved) {
        complain("native f16 conversions need preserved denormals, so these modules convert with integer code");
    }
    let trace = Trace::start(options.trace.as_deref())?;
    let trace_path = options.trace.as_ref().and_then(|path| path.canonicalize().ok());
    let is_trace = |input: &Input| trace_path.is_some() && input.path.canonicalize().ok() == trace_path;

    let mut results = Results { overrides: options.overrides(), ..Results::default() };
    let mut uses = HashMap::new();
    let mut complaints = Vec::new();
    for input in inputs.iter().filter(|input| !is_trace(input)) {
        start_frame();
        // Requests from several folders may share a name, and must not share a module's file.
        let mut name = input.name.clone();
        while let count @ 2.. = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            name = format!("{name}-{count}");
        }
        let spv = options.spv.as_ref().map(|folder| folder.join(format!("{name}.spv")));
        match compile(&name, &input.path, options, output.or(spv.as_deref())) {
            Ok(compiled) => results.shaders.push(compiled),
            Err(error) => {
                complaints.push(format!("{}: {error:#}", input.path.display()));
                results.failures.push(Failure { name, error: format!("{error:#}") });
            }
        }
    }
    end_last_frame();
    complaints.extend(trace.finish().err().map(|error| format!("{error:#}")));

    let written = if options.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&results)?)
    } else {
        results.write_table(out)
    };
    let written = written.and_then(|()| out.flush());
    // After the results, where a long table does not hide them.
    let Some(last) = complaints.pop() else {
        return Ok(written?);
    };
    complaints.iter().for_each(|complaint| complain(complaint));
    Err(anyhow!(last))
}

fn compile(name: &str, path: &Path, options: &Compiling, output: Option<&Path>) -> Result<Compiled> {
    let mut request = tracing::info_span!("read request", name).in_scope(|| files::read_request(path))?;
    request.target = request.target.with(|device| options.override_target(device));

    let start = Instant::now();
    let module = std::panic::catch_unwind(|| rdna_recompiler::compile(&request));
    let recompile_ms = start.elapsed().as_nanos() as f64 / 1e6;
    let module = module.map_err(|_| anyhow!("recompiler bug: it panicked"))??;

    if let Some(output) = output {
        let _span = tracing::info_span!("write module").entered();
        let bytes: Vec<u8> = module.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        files::create(output)?.write_all(&bytes).with_context(|| format!("cannot write {}", output.display()))?;
    }
    Ok(Compiled {
        name: name.to_owned(),
        instructions: module.instructions as u32,
        spirv_words: module.words.len() as u32,
        recompile_ms,
    })
}
