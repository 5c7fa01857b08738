//! C kernels: clang compiles each for the GPU and for the host, whose results are the oracle.
//!
//! Every kernel has the arguments that `samples/shaders/sources/kernel.h` declares, and runs on the same inputs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use rdna_recompiler::request::{ComputeStage, Shader, WaveSize};

use crate::case::{Argument, Built, Case, Original};
use crate::radv::binary::{compute_entry, trimmed};
use crate::reflect::{Kind, Scalar};
use crate::runner::bytes_of;
use crate::scene::{Content, Field, Fields, Item, Outcome, Scene, Work};
use crate::tools;

/// The compiler.
pub const CLANG: &str = "clang-19";
const GROUP_SIZE: u32 = 128;
const GROUPS: u32 = 2;
const INPUTS: u32 = 4096;
const OUTPUTS: u32 = 2 * GROUP_SIZE * GROUPS;
const KEY: u32 = 0x9e37_79b9;
const SCALE: f32 = 0.75;
const DESCRIPTOR_WORDS: usize = 16;

/// Compiles a kernel.
pub fn compile(source: &Path, wave: WaveSize) -> Result<Case> {
    let clang = || {
        let mut command = Command::new(CLANG);
        command.args(["-O2", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Werror"]).arg(source);
        command
    };
    let width = if wave == WaveSize::Wave64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
    let target =
        ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", width, "-nogpulib", "-fdata-sections", "-c", "-o", "-"];
    let built = from_image(tools::link(&tools::output(clang().args(target), &[])?)?, wave)?;

    let folder = tempfile::tempdir()?;
    let program = folder.path().join("host");
    tools::output(clang().arg("-lm").arg("-o").arg(&program), &[])?;
    let scene = scene();
    let input = [&scene.items[0].bytes[32..40]].into_iter().chain(scene.items[1..].iter().map(|item| &item.bytes[..]));
    let results = tools::output(&mut Command::new(program), &input.collect::<Vec<_>>().concat())?;
    Ok(Case { stages: vec![built], original: Original::Results(results), vetted: true })
}

/// Reads the HSA kernel descriptor that ends a linked image.
fn from_image(mut code: Vec<u32>, wave: WaveSize) -> Result<Built> {
    let descriptor = code.split_off(code.len().checked_sub(DESCRIPTOR_WORDS).context("no kernel descriptor")?);
    let [lds_bytes, scratch_bytes, rsrc1, rsrc2, enabled] = [0, 1, 12, 13, 14].map(|word| descriptor[word]);
    let zeros = vec![Argument::Zero; 2];
    let offered = [
        (0, (0..4).map(Argument::Scratch).collect()),
        (3, (0..2).map(Argument::Parameters).collect()),
        // The flat scratch base.
        (5, zeros),
    ];
    let arguments: Vec<_> =
        offered.into_iter().filter(|(bit, _)| enabled >> bit & 1 != 0).flat_map(|it| it.1).collect();
    let mut entry = compute_entry(ComputeStage { workgroup_size: [GROUP_SIZE, 1, 1], lds_bytes }, wave, rsrc1, rsrc2);
    ensure!(arguments.len() == usize::from(entry.user_sgprs), "the kernel wants a dispatch packet or a queue");
    entry.scratch_bytes = scratch_bytes;
    Ok(Built { shader: Shader::new(trimmed(code), entry), arguments })
}

pub(crate) fn scene() -> Scene {
    let hash = |index: u32| (0..3).fold(index ^ KEY, |bits, _| (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d));
    let array = |name, scalar: Scalar, indices: std::ops::Range<u32>| {
        let value =
            |index| if scalar.is_real() { (hash(index) as i32 as f32 / 2f32.powi(31)).to_bits() } else { hash(index) };
        let words: Vec<_> = indices.map(value).collect();
        let fields =
            Fields { record: vec![Field { bit: 0, scalar }], stride: 4, records: words.len(), ..Fields::default() };
        Item::new(name, Content::Block, fields, bytes_of(&words))
    };
    let pointers = (0..4).map(|index| Field { bit: 64 * index, scalar: Scalar { kind: Kind::Pointer(0), bits: 64 } });
    let fields = Fields { head: pointers.collect(), ..Fields::default() };
    let arguments = bytes_of(&[0, 1, 0, 2, 0, 3, 0, 4, KEY, SCALE.to_bits(), 0, 0]);
    let items = vec![
        Item::new("the arguments", Content::Block, fields, arguments),
        array("words", Scalar::U32, 0..INPUTS),
        array("floats", Scalar::F32, INPUTS..2 * INPUTS),
        array("word_results", Scalar::U32, 2 * INPUTS..2 * INPUTS + OUTPUTS),
        array("float_results", Scalar::F32, 3 * INPUTS..3 * INPUTS + OUTPUTS),
    ];
    Scene { items, work: Work::Dispatch([GROUPS, 1, 1]) }
}

/// The scene as the host's build left it.
pub(crate) fn outcome(scene: &Scene, results: &[u8]) -> Result<Outcome> {
    let size = 4 * OUTPUTS as usize;
    ensure!(results.len() == 2 * size, "the host's results have {} bytes, not {}", results.len(), 2 * size);
    Ok(scene.items[..3].iter().map(|item| item.bytes.clone()).chain(results.chunks(size).map(<[u8]>::to_vec)).collect())
}
