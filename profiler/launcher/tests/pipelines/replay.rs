//! `--dump-pipelines` and `replay`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use ash::vk::{self, Handle as _};
use frametrace_format::Pipeline;
use frametrace_pipelines::{Compiler, Dump, DumpWriter, Entry, Module, Source, State, Unsaveable, run_files};
use serde_json::{Value, json};

use crate::gpu::hashing_shader;
use crate::program::{self, DEFAULT_STEPS, STEPS};
use crate::sandbox::{Sandbox, as_own_process, printed, succeed};

const VALIDATION: (&str, &str) = ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
/// Those of the program's that every driver saves.
const NAMES: [&str; 8] =
    ["hash \"é\"", "1f00", "in a pass", "quad.vert + quad.frag", "inline", "vertex part", "fragment part", "linked"];

fn dumping(sandbox: &Sandbox, folder: &str) -> Command {
    sandbox.trace_record(&["--dump-pipelines", folder, "--"])
}

fn read(folder: &Path) -> Dump {
    Dump::read(folder, &run_files(folder).unwrap()).unwrap()
}

fn run_file(folder: &Path) -> PathBuf {
    run_files(folder).unwrap().pop_first().unwrap()
}

fn replay(sandbox: &Sandbox, arguments: &[&str]) -> (Option<i32>, Value) {
    let output = sandbox.trace_record(&["replay", "--json"]).args(arguments).output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", printed(&output))))
}

#[test]
fn saves_all_that_a_pipeline_is_made_of_and_replays_it_validly() {
    let (as_program, sandbox) = (as_own_process(program::run), Sandbox::new());
    let said = succeed(as_program(&mut dumping(&sandbox, "saved/a")));
    let dump = read(&sandbox.path("out/saved/a"));
    assert!(said.contains(&format!("saved {} pipelines", dump.pipelines.len())), "{said}");
    assert_eq!(Vec::from_iter(dump.pipelines.iter().take(8).map(|it| it.pipeline.label())), NAMES);

    let state = |index: usize| serde_json::from_str::<Value>(&dump.pipelines[index].state).unwrap();
    let (compute, graphics) = (state(0), state(2));
    assert_eq!(compute["stage"]["p_specialization_info"], json!([[[2, [9, 0, 0, 0]], [7, [5, 0, 0, 0]]]]));
    assert!(compute["stage"]["p_next"]["required_subgroup_size"].as_u64().unwrap().is_power_of_two());
    let sampler = &compute["layout"]["p_set_layouts"][0]["p_bindings"][1]["p_immutable_samplers"][0];
    assert_eq!(sampler["max_lod"], 2.5f32.to_bits());
    assert_eq!(graphics["p_viewport_state"][0]["p_scissors"][0]["extent"]["width"], 640);
    assert_eq!(graphics["p_color_blend_state"][0]["p_attachments"][0]["color_write_mask"], 2);
    assert_eq!(graphics["render_pass"]["p_attachments"][0]["format"], vk::Format::R8G8B8A8_UNORM.as_raw());

    if std::env::var_os("RECORDING_TEST_DRIVER").is_none() {
        assert_eq!(sandbox.contents("out/saved/a/modules").len(), 3, "each module is saved once");
        // It would object to a missing feature or extension, and to a salt in the wrong place.
        // Its version 1.3.239 wrongly asks for multisample state where rasterization is off.
        let known = ("VK_LAYER_MESSAGE_ID_FILTER", "VUID-VkGraphicsPipelineCreateInfo-renderpass-06631");
        let text = succeed(sandbox.trace_record(&["replay", "--runs", "1", "saved/a"]).envs([VALIDATION, known]));
        assert!(!text.contains("Validation") && !text.contains("compiled without"), "{text}");
        assert!(text.contains("linked (linking only)") && text.contains("VK_INSTANCE_LAYERS"), "{text}");
    }
}

#[test]
fn a_replay_creates_what_the_program_did() {
    let as_program = as_own_process(|| {
        let Some(folder) = std::env::var_os("REPLAY").map(PathBuf::from) else { return program::run() };
        let (dump, entry) = (read(&folder), unsafe { ash::Entry::load() }.unwrap());
        let compiler = Compiler::new(&entry, &dump.pipelines[0].device, None).unwrap();
        for saved in &dump.pipelines {
            unsafe { compiler.compile(&folder, &saved.state, "1234567") }.unwrap();
        }
    });
    let sandbox = Sandbox::new();
    succeed(as_program(&mut dumping(&sandbox, "a")));
    succeed(as_program(&mut dumping(&sandbox, "b")).env("REPLAY", "a"));
    let (first, second) = (read(&sandbox.path("out/a")), read(&sandbox.path("out/b")));
    // The first to be replayed is the compiler's warm-up.
    assert_eq!(first.pipelines.len() + 1, second.pipelines.len());
    for (first, second) in first.pipelines.iter().zip(&second.pipelines[1..]) {
        let mut state = second.state.clone();
        for (plain, salted) in first.pipeline.stages.iter().zip(&second.pipeline.stages) {
            assert_eq!(salted.words, plain.words + 3);
            state = state.replace(&salted.module_hash.to_string(), &plain.module_hash.to_string());
        }
        assert_eq!((&state, &second.device), (&first.state, &first.device));
        assert_eq!(second.pipeline.layout_hash, first.pipeline.layout_hash);
    }
}

#[test]
fn compares_two_builds_and_lists_the_unpaired() {
    let (as_program, sandbox) = (as_own_process(program::run), Sandbox::new());
    let words = [DEFAULT_STEPS, 80].map(|steps| hashing_shader(steps).len());
    succeed(as_program(&mut dumping(&sandbox, "a")));
    let mut large_only = sandbox.trace_record(&["--dump-pipelines", "b", "--min-words", &words[1].to_string(), "--"]);
    succeed(as_program(&mut large_only).env(STEPS, "80"));

    let (status, report) = replay(&sandbox, &["a", "b", "--runs", "2"]);
    assert_eq!(status, Some(0), "{report}");
    let pairs = report["pairs"].as_array().unwrap();
    let found = pairs.iter().map(|it| json!([it["name"], it["paired_by"], it["base"]["words"], it["change"]["words"]]));
    let expected = [(NAMES[0], "name"), (NAMES[1], "guest_id")].map(|(name, by)| json!([name, by, words[0], words[1]]));
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(pairs[0]["change"]["times_ms"].as_array().unwrap().len(), 2);
    assert_eq!((&report["only_base"][0]["name"], &report["only_change"]), (&json!(NAMES[2]), &json!([])));
}

#[test]
fn two_processes_share_a_folder_and_nothing_is_saved_unasked() {
    let sandbox = Sandbox::with_display();
    succeed(&mut sandbox.trace_record(&["--", "vkcube", "--c", "3"]));
    assert_eq!(sandbox.contents("out").len(), 2, "a trace and a summary");

    let said =
        succeed(dumping(&sandbox, "a").args(["sh", "-c", "vkcube --c 3 & vkcube --c 3; wait"]).envs([VALIDATION]));
    assert!(said.contains("saved 1 pipeline in") && !said.contains("Validation"), "{said}");
    assert_eq!((run_files(&sandbox.path("out/a")).unwrap().len(), sandbox.contents("out/a/modules").len()), (2, 2));
    let text = succeed(sandbox.trace_record(&["replay", "a", "a"]).envs([VALIDATION]));
    assert!(text.contains("paired by hash") && !text.contains("Validation"), "{text}");
}

#[test]
fn damaged_and_newer_files_are_named_and_a_cut_off_one_is_used() {
    let (as_program, sandbox) = (as_own_process(program::run), Sandbox::new());
    succeed(as_program(&mut dumping(&sandbox, "a")));
    let run = run_file(&sandbox.path("out/a"));
    let whole = fs::read_to_string(&run).unwrap();
    let refuses = |folder: &str, complaint: &str| {
        let output = sandbox.trace_record(&["replay", folder]).output().unwrap();
        assert!(output.status.code() == Some(2) && printed(&output).contains(complaint), "{}", printed(&output));
    };
    for (text, complaint) in [
        (whole.replacen("\"frametrace_pipelines\":1", "\"frametrace_pipelines\":2", 1), "is of version 2"),
        (whole.replacen("\"size\":16", "\"size\":17", 1), "line 2 of"),
        (whole.split_once('\n').unwrap().1.into(), "describes the device is missing"),
        ("{}".into(), "no checksum"),
        (String::new(), "holds no saved pipelines"),
    ] {
        fs::write(&run, text).unwrap();
        refuses("a", complaint);
    }
    refuses("missing", "cannot read missing");

    let lines = Vec::from_iter(whole.lines());
    fs::write(&run, format!("\u{feff}{}\r\n\r\n{}\r\n{}", lines[0], lines[1], &lines[2][..99])).unwrap();
    let (status, report) = replay(&sandbox, &["a", "--runs", "1"]);
    assert_eq!((status, report["pipelines"].as_array().unwrap().len()), (Some(0), 1));
    assert!(report["warnings"][0].as_str().unwrap().contains("ends within a line"), "{report}");

    for module in sandbox.contents("out/a/modules") {
        fs::write(module, "other").unwrap();
    }
    refuses("a", ".spv is damaged");
}

struct EmptyLayout;

impl Source for EmptyLayout {
    fn state(&self, _: vk::ObjectType, _: u64) -> Option<Result<Arc<State>, Unsaveable>> {
        Some(unsafe { State::save(&vk::PipelineLayoutCreateInfo::default(), &[], self) })
    }
}

#[test]
fn identical_pipelines_are_kept_once_for_each_name() {
    let (sandbox, info) = (Sandbox::new(), vk::PipelineLayoutCreateInfo::default());
    let mut writer = DumpWriter::create(&sandbox.path("out/a"), &Default::default()).unwrap();
    for (name, id) in ["shadow", "light", "shadow", ""].into_iter().zip(1..) {
        let mut pipeline = Box::new(Pipeline { id, ..Pipeline::default() });
        let state = unsafe { State::save(&info, &[], &EmptyLayout) }.unwrap();
        writer.write(Entry::Created(pipeline.clone(), state)).unwrap();
        pipeline.rename(name);
        writer.write(Entry::Named(pipeline)).unwrap();
    }
    let dump = read(&sandbox.path("out/a"));
    assert_eq!(Vec::from_iter(dump.pipelines.iter().map(|it| it.pipeline.label())), ["shadow", "light"]);
    assert_eq!(dump.repeats, 2);
}

#[test]
fn a_pipeline_that_the_driver_cannot_take_costs_no_other() {
    let sandbox = Sandbox::new();
    let mut writer = DumpWriter::create(&sandbox.path("out/a"), &Default::default()).unwrap();
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
    let mut info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(vk::PipelineLayout::from_raw(1));
    let good = crate::gpu::spirv("comp", "void main() {}");
    let save = |info: &_, code: &[u32]| {
        let module = Module::new(&Vec::from_iter(code.iter().flat_map(|word| word.to_ne_bytes())), true);
        unsafe { State::save::<vk::ComputePipelineCreateInfo>(info, &[Arc::new(module)], &EmptyLayout) }
    };
    // lavapipe refuses a module without an entry point, and crashes on a pipeline without a layout.
    let without_layout = info.layout(vk::PipelineLayout::null());
    for (name, info, code) in [("refused", info, &good[..5]), ("crash", without_layout, &good), ("good", info, &good)] {
        let pipeline = Pipeline { name: Some(name.into()), ..Pipeline::default() };
        writer.write(Entry::Created(Box::new(pipeline), save(&info, code).unwrap())).unwrap();
    }
    let unknown = vk::BaseInStructure { s_type: vk::StructureType::from_raw(1_000_999_000), ..Default::default() };
    info.p_next = (&raw const unknown).cast();
    writer.write(Entry::Skipped(save(&info, &good).unwrap_err())).unwrap();

    let (status, report) = replay(&sandbox, &["a", "--runs", "3"]);
    let [refused, crash, good] = [0, 1, 2].map(|index| &report["pipelines"][index]);
    assert!(status == Some(1) && refused["error"].is_string() && refused["median_ms"].is_null(), "{report}");
    assert!(crash["error"].as_str().unwrap().contains("the driver ended the process"), "{report}");
    assert_eq!(good["times_ms"].as_array().unwrap().len(), 3);
    assert_eq!(
        report["warnings"],
        json!(["skipped 1 pipeline: it uses a structure that cannot be saved (1000999000)"])
    );
}
