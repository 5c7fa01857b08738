//! Random and damaged code through the whole pipeline: it is refused for a reason, or gives a valid module.

use fastrand::Rng;
use rdna_recompiler::decode::{Flags, assemble, decode_at};
use rdna_recompiler::request::{EntryState, Request, Shader, Stage, Target, WaveSize};
use rdna_recompiler::{ErrorKind, compile};
use shader_oracle::tools;

use crate::{WAVES, programs, seeds};

fn request(code: &[u32], wave: WaveSize, rng: &mut Rng) -> Request {
    let mut entry = match rng.u32(..8) {
        0 => EntryState::vertex(wave, 16),
        1 => EntryState::pixel(wave, 16),
        _ => EntryState::compute(wave, [rng.u32(1..=64), rng.u32(1..3), rng.u32(1..3)], 16),
    };
    entry.scratch_bytes = 64;
    if let Stage::Compute(stage) = &mut entry.stage {
        stage.lds_bytes = 4096;
    }
    let target = Target::lavapipe().with(|device| {
        device.subgroup_size = 4 << rng.u32(..5);
        device.robust_buffers = rng.bool();
    });
    Request::new(Shader::new(code, entry), target)
}

/// Whether it compiled.
fn survives(request: &Request, seed: u64) -> bool {
    match compile(request) {
        Ok(module) => {
            assert_eq!(compile(request).as_ref(), Ok(&module), "seed {seed} compiles differently each time");
            if tools::is_installed(tools::SPIRV_VAL) {
                tools::validate(&module.words).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
            }
            true
        }
        Err(error) => {
            assert_ne!(error.kind, ErrorKind::Internal, "seed {seed}: {error}");
            false
        }
    }
}

/// The words of any instruction, most often on low registers, which the test programs use.
fn any_instruction(rng: &mut Rng, lanes: u32) -> Vec<u32> {
    loop {
        let sparse = [rng.u32(..) | 0xfdfe_0107, rng.u32(..) & rng.u32(..) & rng.u32(..) | 0x0c1c_0f07, u32::MAX];
        let words = sparse.map(|keep| rng.u32(..) & keep);
        if let Ok(instruction) = decode_at(&words, 0, lanes)
            && !instruction.opcode.has(Flags::BRANCH)
        {
            return words[..usize::from(instruction.size) / 4].to_vec();
        }
    }
}

#[test]
fn any_instructions_amid_any_control_flow_compile_validly_or_are_refused() {
    let mut compiled = 0;
    for seed in seeds(150) {
        let (mut rng, wave) = (Rng::with_seed(seed), WAVES[seed as usize % 2]);
        let mut body = String::new();
        for line in programs::random(seed, wave.lanes() as usize, rng.u32(..30), true).lines() {
            body += &format!("{line}\n");
            if rng.u32(..24) == 0 {
                any_instruction(&mut rng, wave.lanes()).iter().for_each(|word| body += &format!(".long {word:#x}\n"));
            }
        }
        let code = assemble(&programs::framed(&body, wave.lanes() as usize), wave.lanes()).unwrap();
        compiled += usize::from(survives(&request(&code, wave, &mut rng), seed));
    }
    assert!(compiled * 5 > seeds(150).count(), "only {compiled} got as far as a module");
}

#[test]
fn damaged_code_compiles_validly_or_is_refused() {
    let mut compiled = 0;
    for seed in seeds(150) {
        let (mut rng, wave) = (Rng::with_seed(seed), WAVES[seed as usize % 2]);
        let body = programs::random(seed, wave.lanes() as usize, rng.u32(..30), true);
        let mut code = assemble(&programs::framed(&body, wave.lanes() as usize), wave.lanes()).unwrap();
        for _ in 0..rng.u32(1..6) {
            let [at, other] = [(); 2].map(|()| rng.usize(..code.len()));
            match rng.u32(..4) {
                0 => code[at] ^= 1 << rng.u32(..32),
                1 => code.swap(at, other),
                // A branch of any kind to anywhere.
                _ => code[at] = 0xbf80_0000 | rng.u32(4..10) << 16 | other.wrapping_sub(at + 1) as u32 & 0xffff,
            }
        }
        compiled += usize::from(survives(&request(&code, wave, &mut rng), seed));
    }
    assert!(compiled * 10 > seeds(150).count(), "only {compiled} got as far as a module");
}
