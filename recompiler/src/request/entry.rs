//! The registers and modes that a wave starts with.

use serde::{Deserialize, Serialize};

use super::{ComputeStage, PixelStage, Stage, VertexStage};

/// How many lanes a guest wave has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaveSize {
    /// 32 lanes; masks take one register.
    Wave32,
    /// 64 lanes; masks take two registers.
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    pub const fn lanes(self) -> u32 {
        match self {
            Self::Wave32 => 32,
            Self::Wave64 => 64,
        }
    }
}

/// The float fields of `PGM_RSRC1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FloatMode {
    /// `FLOAT_MODE`: two bits each, from the lowest, for f32 rounding, f16 and f64 rounding, f32 denormals, and f16 and
    /// f64 denormals.
    pub bits: u8,
    /// `IEEE_MODE`.
    pub ieee: bool,
    /// `DX10_CLAMP`.
    pub dx10_clamp: bool,
    /// `FP16_OVFL`.
    pub fp16_overflow: bool,
}

impl FloatMode {
    /// What graphics drivers set: f32 denormals are flushed, the others kept.
    pub const GRAPHICS: Self = Self { bits: 0xc0, ieee: false, dx10_clamp: true, fp16_overflow: false };
    /// What HSA kernels set: all denormals are kept.
    pub const KERNEL: Self = Self { bits: 0xf0, ieee: true, ..Self::GRAPHICS };
}

/// A scalar register that the hardware fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScalarInput {
    /// Holds nothing that the shader reads.
    Unused,
    /// The workgroup's index along x (0), y (1) or z (2).
    GroupId(u8),
    /// `tg_size`: the workgroup's wave count in bits 0-5, and this wave's index in bits 6-11 and 20-24.
    GroupInfo,
    /// The wave's offset into scratch memory. It reads as 0, as each lane has scratch memory of its own.
    ScratchOffset,
    /// A pixel shader's primitive mask, which is only copied to `m0`.
    PrimitiveMask,
}

/// Where in a pixel attributes are interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SamplePoint {
    /// The middle of the pixel.
    Center,
    /// A point that the primitive covers.
    Centroid,
    /// The sample that is being shaded.
    Sample,
}

/// Which pair of barycentric coordinates a register belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Barycentric {
    /// Whether it is corrected for perspective.
    pub perspective: bool,
    /// Where it is taken.
    pub at: SamplePoint,
}

impl Barycentric {
    /// The usual one: corrected for perspective, in the middle of the pixel.
    pub const PERSPECTIVE: Self = Self { perspective: true, at: SamplePoint::Center };
    /// Linear on the screen, in the middle of the pixel.
    pub const LINEAR: Self = Self { perspective: false, at: SamplePoint::Center };
}

/// A vector register that the hardware fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VectorInput {
    /// Holds nothing that the shader reads.
    Unused,
    /// The lane's position in its workgroup along x (0), y (1) or z (2).
    LocalId(u8),
    /// Vulkan's `VertexIndex`. If the shader adds the base vertex itself, draw with none.
    VertexId,
    /// Vulkan's `InstanceIndex`. If the shader adds the first instance itself, draw with none.
    InstanceId,
    /// The I coordinate, for `v_interp_p1_f32`.
    I(Barycentric),
    /// The J coordinate, for `v_interp_p2_f32`.
    J(Barycentric),
    /// The pixel's x (0), y (1), z (2) or w (3) as a float.
    Position(u8),
    /// The pixel's x in the low half and y in the high half, as integers.
    FixedPosition,
    /// 1 on a front face, else 0.
    FrontFace,
    /// 1.0 on a front face, else -1.0.
    FrontFaceSign,
    /// The sample's index in bits 8-11 and the render target's layer in bits 16-28.
    Ancillary,
    /// The mask of covered samples.
    SampleCoverage,
}

/// What a wave's registers hold at its first instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntryState {
    /// The stage, with its own settings.
    pub stage: Stage,
    /// The lanes in a wave.
    pub wave: WaveSize,
    /// Rounding and denormals.
    pub float_mode: FloatMode,
    /// How many scalar registers, from `s0`, hold the dispatch's user data. At most 32.
    pub user_sgprs: u8,
    /// The scalar registers after those.
    pub system_sgprs: Vec<ScalarInput>,
    /// The vector registers, from `v0`.
    pub vgprs: Vec<VectorInput>,
    /// Each lane's scratch memory.
    #[serde(default)]
    pub scratch_bytes: u32,
    /// In wave64, the first of the vector registers that both halves of the wave share, if `SHARED_VGPR_CNT` is not 0.
    /// They follow the private ones.
    #[serde(default)]
    pub first_shared_vgpr: Option<u8>,
}

impl EntryState {
    /// The most user data that the hardware loads.
    pub const MAX_USER_SGPRS: u8 = 32;

    /// A compute shader with the three group ids after its user data, and the local ids in `v0` to `v2`.
    pub fn compute(wave: WaveSize, workgroup_size: [u32; 3], user_sgprs: u8) -> Self {
        let stage = Stage::Compute(ComputeStage { workgroup_size, lds_bytes: 0 });
        Self {
            system_sgprs: (0..3).map(ScalarInput::GroupId).collect(),
            ..Self::of(stage, wave, user_sgprs, (0..3).map(VectorInput::LocalId).collect())
        }
    }

    /// A vertex shader with the vertex id in `v0` and the instance id in `v3`.
    pub fn vertex(wave: WaveSize, user_sgprs: u8) -> Self {
        use VectorInput::{InstanceId, Unused, VertexId};
        Self::of(Stage::Vertex(VertexStage::default()), wave, user_sgprs, vec![VertexId, Unused, Unused, InstanceId])
    }

    /// A pixel shader with the primitive mask after its user data, and the usual barycentrics in `v0` and `v1`.
    pub fn pixel(wave: WaveSize, user_sgprs: u8) -> Self {
        let vgprs = vec![VectorInput::I(Barycentric::PERSPECTIVE), VectorInput::J(Barycentric::PERSPECTIVE)];
        Self {
            system_sgprs: vec![ScalarInput::PrimitiveMask],
            ..Self::of(Stage::Pixel(PixelStage::default()), wave, user_sgprs, vgprs)
        }
    }

    fn of(stage: Stage, wave: WaveSize, user_sgprs: u8, vgprs: Vec<VectorInput>) -> Self {
        let float_mode = FloatMode::GRAPHICS;
        Self {
            stage,
            wave,
            float_mode,
            user_sgprs,
            system_sgprs: Vec::new(),
            vgprs,
            scratch_bytes: 0,
            first_shared_vgpr: None,
        }
    }
}
