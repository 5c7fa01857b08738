//! Reads the code and its entry state from RADV's pipeline cache.
//!
//! No Vulkan query says what a shader's registers hold, but the cache stores each `radv_shader_binary` whole, with the
//! table by which the driver itself fills them. The offsets here are those of Mesa 22.3 on a 64-bit machine.

use anyhow::{Context as _, Result, bail, ensure};
use rdna_recompiler::request::{
    Attribute, Barycentric, ColorExport, ComputeStage, EntryState, FloatMode, PixelStage, SamplePoint, ScalarInput,
    Shader, Stage, VectorInput, VertexStage, WaveSize,
};
use spirv::StorageClass;

use crate::case::{Argument, Built};
use crate::reflect::{Kind, Module};
use crate::runner::words_of;
use crate::tools;

/// Past the cache's header and its one entry's.
const FIRST_BINARY: usize = 232;

const IS_ELF: usize = 0;
const STAGE: usize = 4;
const VGPRS: usize = LDS_BLOCKS - 16;
const SHARED_VGPRS: usize = LDS_BLOCKS - 12;
const LDS_BLOCKS: usize = 32;
const PIXEL_INPUTS: usize = 40;
const SCRATCH_BYTES_PER_WAVE: usize = 48;
const RSRC1: usize = 52;
const RSRC2: usize = 56;
const INLINE_PUSH_MASK: usize = 64;
const WAVE_SIZE: usize = 83;
/// Pairs of a first register and a count: 32 for the sets, and then one for each kind of user data.
const SET_PLACES: usize = 88;
const DATA_PLACES: usize = 152;
/// The export that holds each generic varying.
const VARYING_EXPORTS: usize = 244;
const CLIP_MASK: usize = 276;
const CULL_MASK: usize = 277;
const WRITES_POINT_SIZE: usize = 280;
const WRITES_LAYER: usize = 281;
const WRITES_VIEWPORT: usize = 283;
const VERTEX_BUFFER_MASK: usize = 440;
const VARYING_MASK: usize = 716;
const FLAT_MASK: usize = 724;
const VARYING_COUNT: usize = 736;
const TOTAL_SIZE: usize = 1296;
const CODE_SIZE: usize = 1304;
const ELF: usize = 1312;
const CODE: usize = 1324;

const S_CODE_END: u32 = 0xbf9f_0000;

#[derive(Clone, Copy)]
struct Binary<'a>(&'a [u8]);

/// The stages in a cache that holds the pipeline of `modules`.
pub fn stages(cache: &[u8], modules: &[Module]) -> Result<Vec<Built>> {
    let mut rest = cache.get(FIRST_BINARY..).unwrap_or_default();
    let mut binaries = Vec::new();
    for _ in modules {
        ensure!(rest.len() > CODE, "the cache is too short");
        let size = Binary(rest).word(TOTAL_SIZE) as usize;
        let binary;
        (binary, rest) = rest.split_at_checked(size).filter(|_| size > CODE).context("a binary has a wrong size")?;
        binaries.push(Binary(binary));
    }
    binaries.iter().zip(modules).map(|(binary, module)| binary.built(module, binaries[0])).collect()
}

/// A compute shader's entry state, from the registers that launch it. Kernels have the same ones.
pub fn compute_entry(stage: ComputeStage, wave: WaveSize, rsrc1: u32, rsrc2: u32) -> EntryState {
    let inputs = [0, 1, 2].map(ScalarInput::GroupId).into_iter().chain([ScalarInput::GroupInfo]);
    let enabled = (7..).zip(inputs).filter(|(bit, _)| rsrc2 >> bit & 1 != 0).map(|(_, input)| input);
    EntryState {
        stage: Stage::Compute(stage),
        float_mode: float_mode(rsrc1),
        system_sgprs: enabled.chain([ScalarInput::ScratchOffset]).collect(),
        ..EntryState::compute(wave, stage.workgroup_size, (rsrc2 >> 1 & 31) as u8)
    }
}

fn float_mode(rsrc1: u32) -> FloatMode {
    FloatMode {
        bits: (rsrc1 >> 12) as u8,
        dx10_clamp: rsrc1 >> 21 & 1 != 0,
        ieee: rsrc1 >> 23 & 1 != 0,
        fp16_overflow: false,
    }
}

/// Drops the padding after code that no table follows.
pub fn trimmed(mut code: Vec<u32>) -> Vec<u32> {
    while code.ends_with(&[S_CODE_END; 2]) {
        code.pop();
    }
    code
}

fn bits(mask: u64) -> impl Iterator<Item = u32> {
    (0..64).filter(move |bit| mask >> bit & 1 != 0)
}

impl Binary<'_> {
    fn word(self, at: usize) -> u32 {
        words_of(&self.0[at..at + 4])[0]
    }

    fn built(self, module: &Module, vertex: Self) -> Result<Built> {
        let wave = match self.0[WAVE_SIZE] {
            32 => WaveSize::Wave32,
            64 => WaveSize::Wave64,
            other => bail!("a wave has {other} lanes"),
        };
        let arguments = self.arguments()?;
        let (user_sgprs, rsrc1, rsrc2) = (arguments.len() as u8, self.word(RSRC1), self.word(RSRC2));
        ensure!(
            u32::from(user_sgprs) & 31 == rsrc2 >> 1 & 31,
            "{user_sgprs} registers are explained, of {}",
            rsrc2 >> 1 & 31
        );
        let mut entry = match self.word(STAGE) {
            0 => EntryState {
                stage: Stage::Vertex(self.vertex_stage()),
                system_sgprs: vec![ScalarInput::ScratchOffset],
                ..EntryState::vertex(wave, user_sgprs)
            },
            4 => EntryState {
                stage: Stage::Pixel(self.pixel_stage(module, vertex)?),
                system_sgprs: vec![ScalarInput::PrimitiveMask, ScalarInput::ScratchOffset],
                vgprs: self.pixel_registers()?,
                ..EntryState::pixel(wave, user_sgprs)
            },
            _ => {
                let stage =
                    ComputeStage { workgroup_size: module.workgroup_size, lds_bytes: 512 * self.word(LDS_BLOCKS) };
                compute_entry(stage, wave, rsrc1, rsrc2)
            }
        };
        entry.float_mode = float_mode(rsrc1);
        entry.first_shared_vgpr = (self.word(SHARED_VGPRS) != 0).then(|| self.word(VGPRS).next_multiple_of(4) as u8);
        entry.scratch_bytes = self.word(SCRATCH_BYTES_PER_WAVE) / wave.lanes();
        let part = |start: usize| self.0[start..].get(..self.word(CODE_SIZE) as usize).context("the code is cut off");
        let code = if self.word(IS_ELF) == 0 {
            words_of(part(CODE)?)
        } else {
            tools::link(part(ELF)?).context("LLVM's code for shared memory or constant tables cannot be linked")?
        };
        Ok(Built { shader: Shader::new(trimmed(code), entry), arguments })
    }

    fn arguments(self) -> Result<Vec<Argument>> {
        let mut placed = Vec::new();
        let mut place = |at: usize, arguments: &mut dyn Iterator<Item = Argument>| {
            placed.extend((usize::from(self.0[at])..).zip(arguments).take(self.0[at + 1].into()));
        };
        for set in 0..32 {
            place(SET_PLACES + 2 * set as usize, &mut [Argument::Set(set)].into_iter());
        }
        let inline = u64::from(self.word(INLINE_PUSH_MASK + 4)) << 32 | u64::from(self.word(INLINE_PUSH_MASK));
        place(DATA_PLACES + 2, &mut [Argument::Parameters(0)].into_iter());
        place(DATA_PLACES + 4, &mut bits(inline).map(Argument::PushWord));
        place(DATA_PLACES + 6, &mut [Argument::SetTable].into_iter());
        for zeros in [0, 8] {
            place(DATA_PLACES + zeros, &mut std::iter::repeat(Argument::Zero));
        }
        if self.word(STAGE) == 0 {
            place(DATA_PLACES + 22, &mut [Argument::VertexBuffers(self.word(VERTEX_BUFFER_MASK))].into_iter());
            place(DATA_PLACES + 24, &mut std::iter::repeat(Argument::Zero));
        } else {
            place(DATA_PLACES + 22, &mut (0..3).map(Argument::GroupCount));
        }
        placed.sort_by_key(|&(register, _)| register);
        ensure!(placed.iter().enumerate().all(|(index, it)| it.0 == index), "a user data register is not explained");
        Ok(placed.into_iter().map(|(_, argument)| argument).collect())
    }

    fn vertex_stage(self) -> VertexStage {
        VertexStage {
            point_size: self.0[WRITES_POINT_SIZE] != 0,
            layer: self.0[WRITES_LAYER] != 0,
            viewport: self.0[WRITES_VIEWPORT] != 0,
            clip_distances: self.0[CLIP_MASK].count_ones() as u8,
            cull_distances: self.0[CULL_MASK].count_ones() as u8,
        }
    }

    fn pixel_stage(self, module: &Module, vertex: Self) -> Result<PixelStage> {
        let varyings = self.word(VARYING_MASK);
        ensure!(
            varyings.count_ones() == self.word(VARYING_COUNT),
            "built-in varyings, such as gl_PrimitiveID, are not known"
        );
        let attribute = |(index, varying): (usize, u32)| match vertex.0[VARYING_EXPORTS + varying as usize] {
            export @ ..32 if self.word(FLAT_MASK) >> index & 1 != 0 => Attribute::Flat(export),
            export @ ..32 => Attribute::Parameter(export),
            default @ 64..68 => Attribute::Constant([2, 2, 2, 1].map(|bit| default & bit != 0)),
            _ => Attribute::Constant([false; 4]),
        };
        let colors = module.locations(StorageClass::Output)?.into_iter().map(|(_, scalar, _)| match scalar.kind {
            Kind::Unsigned => ColorExport::Uint,
            Kind::Signed => ColorExport::Sint,
            _ => ColorExport::Float,
        });
        let attributes = bits(varyings.into()).enumerate().map(attribute).collect();
        Ok(PixelStage { attributes, colors: colors.collect(), early_tests: module.early_tests })
    }

    fn pixel_registers(self) -> Result<Vec<VectorInput>> {
        let mut registers = Vec::new();
        for bit in bits(self.word(PIXEL_INPUTS).into()) {
            match bit {
                3 => bail!("pull-model interpolation is not known"),
                0..=6 => {
                    let at = [SamplePoint::Sample, SamplePoint::Center, SamplePoint::Centroid][bit as usize % 4];
                    let pair = Barycentric { perspective: bit < 4, at };
                    registers.extend([VectorInput::I(pair), VectorInput::J(pair)]);
                }
                8..12 => registers.push(VectorInput::Position(bit as u8 - 8)),
                12 => registers.push(VectorInput::FrontFace),
                13 => registers.push(VectorInput::Ancillary),
                14 => registers.push(VectorInput::SampleCoverage),
                15 => registers.push(VectorInput::FixedPosition),
                _ => registers.push(VectorInput::Unused),
            }
        }
        Ok(registers)
    }
}
