//! The command, run as a user runs it.

#![expect(clippy::unwrap_used, reason = "a failure in a test's setup should panic")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, FloatControls, Independence, Request, Shader, Target, WaveSize};
use serde_json::{Value, json};
use tempfile::TempDir;
use trace_digest::{Capture, Digest, Warning};

const STORE: &str = "buffer_store_dword v0, off, s[0:3], 0\ns_endpgm";

/// A folder to run in, with the requests `in/a.json` and `in/more/b.json`.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    out: String,
    errors: String,
}

fn request(text: &str) -> Request {
    let entry = EntryState::compute(WaveSize::Wave32, [32, 1, 1], 4);
    Request::new(Shader::new(assemble(text, 32).unwrap(), entry), Target::lavapipe())
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir_all(folder.path("in/more")).unwrap();
        folder.write("in/a.json", request(STORE).to_json());
        folder.write("in/more/b.json", request(&format!("v_cvt_f16_f32 v0, v0\n{STORE}")).to_json());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn run(&self, line: &str) -> Outcome {
        let (variables, arguments): (Vec<_>, Vec<_>) = line.split_whitespace().partition(|word| word.contains('='));
        let mut command = Command::new(env!("CARGO_BIN_EXE_shader-recompile"));
        command.current_dir(&self.0).args(arguments).envs(variables.iter().filter_map(|word| word.split_once('=')));
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), out: text(output.stdout), errors: text(output.stderr) }
    }

    fn succeed(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "{line}: {}", outcome.errors);
        outcome.out
    }
}

#[test]
fn replay_reports_and_writes_each_module() {
    let folder = Folder::new();
    let results: Value = serde_json::from_str(&folder.succeed("replay in --json --spv out")).unwrap();
    let module = rdna_recompiler::compile(&request(STORE)).unwrap();
    let (a, b) = (&results["shaders"][0], &results["shaders"][1]);
    assert_eq!(
        (&a["name"], &a["instructions"], &a["spirv_words"]),
        (&json!("a"), &json!(2), &json!(module.words.len()))
    );
    assert!(a["recompile_ms"].as_f64().unwrap() > 0.0 && b["name"] == "more/b");
    assert_eq!(fs::read(folder.path("out/a.spv")).unwrap(), bytes(&module.words));
    assert_eq!(b["spirv_words"], fs::read(folder.path("out/more/b.spv")).unwrap().len() / 4);

    assert!(folder.succeed("in/a.json -o one.spv").ends_with("  a\n"));
    assert_eq!(fs::read(folder.path("one.spv")).unwrap(), bytes(&module.words));
}

#[test]
fn a_bad_request_loses_no_other_result() {
    let folder = Folder::new();
    let whole = request(STORE).to_json();
    folder.write("in/0-cut.json", &whole[..100]);
    folder.write("in/1-newer.json", whole.replace("\"version\": 1", "\"version\": 99"));
    folder.write("in/2-invalid.json", request("s_nop 0\n.long 0xffffffff").to_json());
    let outcome = folder.run("replay in --json");
    let results: Value = serde_json::from_str(&outcome.out).unwrap();
    assert_eq!((outcome.status, results["shaders"].as_array().unwrap().len()), (2, 2));
    for (index, reason) in ["cut off after 100 bytes", "format version 99", "offset 0x4"].into_iter().enumerate() {
        assert!(
            results["failures"][index]["error"].as_str().unwrap().contains(reason) && outcome.errors.contains(reason),
            "{}",
            outcome.errors
        );
    }
}

#[test]
fn requests_of_one_name_keep_their_own_modules() {
    let folder = Folder::new();
    fs::rename(folder.path("in/more/b.json"), folder.path("in/more/a.json")).unwrap();
    folder.succeed("in/a.json in/more/a.json --spv out");
    assert_ne!(fs::read(folder.path("out/a.spv")).unwrap(), fs::read(folder.path("out/a-2.spv")).unwrap());
}

#[test]
fn bad_input_exits_with_2_and_its_cause() {
    let folder = Folder::new();
    fs::create_dir(folder.path("empty")).unwrap();
    folder.write("nothing.bin", "");
    for (line, cause) in [
        ("missing.json", "missing.json"),
        ("replay empty", "no saved request"),
        ("replay missing", "cannot read the folder missing"),
        ("replay in --subgroup 12", "possible values"),
        ("in/a.json in/more/b.json -o one.spv", "takes one request"),
        ("--trace in/a.json in/more/b.json", "in/a.json is a saved request"),
        ("in/a.json -o in/a.json", "in/a.json is a saved request"),
        ("in/a.json --trace empty", "cannot write empty"),
        ("--disassemble nothing.bin", "is empty"),
        ("--disassemble nothing.bin --wave 48", "possible values"),
        ("compare in/a.json in/a.json", "not a whole result of `replay --json`"),
    ] {
        let outcome = folder.run(line);
        assert!(outcome.status == 2 && outcome.errors.contains(cause), "{line}: {}", outcome.errors);
    }
    assert_eq!(Request::load(folder.path("in/a.json")).unwrap(), request(STORE));
}

#[test]
fn overrides_give_another_devices_modules() {
    let folder = Folder::new();
    let module = |options: &str| {
        folder.succeed(&format!("replay in --spv out {options}"));
        fs::read(folder.path("out/more/b.spv")).unwrap()
    };
    // `OpExecutionMode` ends with `DenormPreserve` and a width.
    let preserves = |options, width| module(options).windows(8).any(|window| window == bytes(&[4459, width]));
    let widths = |options| [16, 64].map(|width| preserves(options, width));
    assert_eq!(widths(""), [false, false]);
    assert_eq!(widths("--native-f16"), [true, false]);
    assert_eq!(widths("--denorms independent"), [true, false]);
    assert_eq!(widths("--denorms coupled"), [true, true]);
    assert_eq!(module("--native-f16 --denorms unpreserved"), module(""));

    for (tied, preserved) in [(Independence::Only32Bit, [true, true]), (Independence::None, [true, false])] {
        let mut saved = request(&format!("v_cvt_f16_f32 v0, v0\n{STORE}"));
        saved.target = saved.target.with(|device| {
            (device.denorm_independence, device.rounding_independence) = (tied, tied);
            [device.f16, device.f32, device.f64] = [FloatControls::default(); 3];
        });
        folder.write("in/more/b.json", saved.to_json());
        assert_eq!(widths("--native-f16"), preserved, "{tied:?}");
    }

    folder.write("in/more/b.json", request(&format!("v_mov_b32 v0, v0 row_mirror\n{STORE}")).to_json());
    assert!(module("--subgroup 32").len() < module("--subgroup 8").len());
}

#[test]
fn both_traces_hold_the_phases_and_a_frame_for_each_request() {
    let folder = Folder::new();
    folder.succeed("replay in --trace plain.json");
    folder.succeed("FRAMETRACE=1 FRAMETRACE_DIR=alone replay in");
    folder.succeed("FRAMETRACE=1 FRAMETRACE_DIR=both replay in --trace packed.json.gz");
    let recorded = |name| {
        fs::read_dir(folder.path(name))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .find(|path| path.extension().unwrap() == "gz")
            .unwrap()
    };
    for path in [folder.path("plain.json"), folder.path("packed.json.gz"), recorded("alone"), recorded("both")] {
        let capture = Capture::read(&path).unwrap();
        assert_eq!(Digest::of(&capture).frames, 2, "{}", path.display());
        assert!(!capture.warnings.contains(&Warning::LastFrameUnknown), "{}", path.display());
        for phase in ["read request", "decode"] {
            assert_eq!(capture.totals_by_name()[phase].count, 2, "{}", path.display());
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_the_trace_is_an_error_that_keeps_the_results() {
    let outcome = Folder::new().run("in/a.json --trace /dev/full");
    assert!(outcome.status == 2 && outcome.errors.contains("cannot write /dev/full") && outcome.out.ends_with("  a\n"));
}

#[test]
fn disassembly_assembles_back_even_around_bad_words() {
    let folder = Folder::new();
    let text = "v_cmp_lt_f32_e32 vcc, 0.5, v1\ns_cbranch_vccz 65534\ns_endpgm\n";
    let mut code = assemble(text, 64).unwrap();
    folder.write("code.bin", bytes(&code));
    assert_eq!(folder.succeed("--disassemble code.bin"), text);
    assert_eq!(folder.succeed("--disassemble code.bin --wave 32"), text.replace("vcc,", "vcc_lo,"));
    assert!(folder.succeed("--disassemble code.bin --offsets").contains("; 0x0004: bf86fffe -> 0x0000\n"));
    assert_eq!(folder.succeed("--disassemble in/a.json").trim_end(), STORE);

    folder.write("code.bin", &bytes(&code)[..10]);
    assert!(folder.run("--disassemble code.bin").errors.contains("cut off inside the word at offset 0x8"));
    code.insert(1, !0);
    folder.write("code.bin", bytes(&code));
    let outcome = folder.run("--disassemble code.bin");
    assert_eq!((outcome.status, assemble(&outcome.out, 64).unwrap()), (2, code));
    assert!(outcome.errors.contains("at offset 0x4"));
}

#[test]
fn compare_writes_a_table_in_which_names_stay_text() {
    let folder = Folder::new();
    let shader =
        |name: &str, words: u32| json!({"name": name, "instructions": 10, "spirv_words": words, "recompile_ms": 0.5});
    let odd = "a|b\n@all <i>`";
    let base = json!({"shaders": [shader("same", 50), shader("blur", 200), shader(odd, 100), shader("broke", 7)]});
    let change = json!({
        "shaders": [shader("same", 50), shader("blur", 150), shader(odd, 101), shader("new", 9)],
        "failures": [{"name": "broke", "error": "why"}],
        "overrides": ["--native-f16"],
    });
    folder.write("base.json", base.to_string());
    // As PowerShell's `>` saves it.
    folder.write(
        "change.json",
        Vec::from_iter(format!("\u{feff}{change}\r\n").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let expected = "\
**SPIR-V words**: 1 smaller, 1 larger, 1 unchanged, 2 not compiled on both sides and left out of the total.
The change was replayed with `--native-f16`.

| Shader | Base | Change | Difference | % |
|---|---:|---:|---:|---:|
| `broke` | 7 | failed | n/a | n/a |
| `new` | n/a | 9 | n/a | n/a |
| `blur` | 200 | 150 | -50 | -25.0% |
| <code>a&#124;b&#92;n&#64;all &#60;i&#62;&#96;</code> | 100 | 101 | +1 | +1.0% |
| `same` | 50 | 50 | 0 | 0.0% |
| **Total** | 350 | 301 | -49 | -14.0% |
";
    assert_eq!(folder.succeed("compare base.json change.json"), expected);

    folder.write(
        "many.json",
        json!({"shaders": Vec::from_iter((0..5000).map(|n| shader(&format!("shader-{n}"), 100)))}).to_string(),
    );
    let table = folder.succeed("compare many.json many.json");
    assert!(table.len() < 65_536 && table.contains("| 500000 | 500000 |") && table.contains("did not fit"));
    folder.write("twice.json", json!({"shaders": [shader("a", 1), shader("a", 2)]}).to_string());
    assert!(folder.run("compare base.json twice.json").errors.contains("two shaders named a"));
}
