//! What a trace says about pipelines.

use frametrace_format::{Outcome, Pipeline, PipelineKind};

use crate::gpu::{hashing_shader, spirv};
use crate::program::{self, DEFAULT_STEPS, VERTEX};
use crate::sandbox::{Sandbox, as_own_process, succeed};
use crate::trace::Trace;

fn pipelines(trace: &Trace) -> Vec<Pipeline> {
    let created = trace.named("pipeline_created").into_iter();
    let mut pipelines: Vec<Pipeline> = created.map(|it| serde_json::from_value(it["args"].clone()).unwrap()).collect();
    for named in trace.named("pipeline_named") {
        let pipeline = pipelines.iter_mut().find(|it| named["args"]["id"] == it.id).unwrap();
        pipeline.rename(named["args"]["name"].as_str().unwrap());
    }
    pipelines
}

#[test]
fn every_creation_is_reported_even_before_the_window() {
    let (as_program, sandbox) = (as_own_process(program::run), Sandbox::new());
    let said = succeed(as_program(&mut sandbox.trace_record(&["--"])));
    let all = pipelines(&sandbox.only_trace());
    println!("{said}");
    let called = |label: &str| all.iter().find(|it| it.label() == label).unwrap_or_else(|| panic!("{label}: {all:#?}"));

    let [specialized, plain, again, refused, ..] = &all[..] else { panic!("{all:#?}") };
    assert_eq!((specialized.name.as_deref(), plain.guest_id.as_deref()), (Some("hash \"é\""), Some("1f00")));
    assert!(specialized.start_ns < 0 && specialized.duration_ns > 0 && specialized.has_cache);
    assert_eq!([specialized, plain, again].map(|it| it.created_together), [2, 2, 1]);
    assert!(specialized.feedback.is_some() && plain.feedback.is_some(), "by our request, and by the program's");
    let stage = &specialized.stages[0];
    assert_eq!((&*stage.kind, &*stage.entry_point), ("compute", "main"));
    assert_eq!(
        (stage.words, &stage.specialization[..]),
        (hashing_shader(DEFAULT_STEPS).len() as u64, &[(2, 9), (7, 5)][..])
    );
    assert_eq!((&again.stages, plain.stages[0].module_hash), (&specialized.stages, stage.module_hash));
    assert_eq!((specialized.outcome, refused.outcome), (Outcome::Created, Outcome::CompileRequired));

    let whole = called("in a pass");
    assert!(whole.kind == PipelineKind::Graphics && whole.start_ns >= 0 && !whole.has_cache);
    assert_eq!((whole.stages[0].words, whole.layout_hash), (spirv("vert", VERTEX).len() as u64, plain.layout_hash));
    assert_eq!(called("quad.vert + quad.frag").stages, whole.stages);
    assert_eq!(called("inline").stages, whole.stages[..1]);
    assert!(called("input").is_library && called("input").stages.is_empty());
    assert_eq!((called("linked").is_linked, &called("linked").stages), (true, &whole.stages));

    let empty_words = spirv("comp", "void main() {}").len() as u64;
    if said.contains("with VK_EXT_shader_object") {
        assert_eq!((called("object").kind, called("object").words()), (PipelineKind::ShaderObject, empty_words));
    }
    if said.contains("with VK_EXT_shader_module_identifier") {
        assert_eq!(called("identified").words(), empty_words);
    }
    if said.contains("with VK_KHR_ray_tracing_pipeline") {
        assert_eq!((called("rays").kind, &*called("rays").stages[0].kind), (PipelineKind::RayTracing, "raygen"));
    }
}
