//! The settings that only one stage has.

use serde::{Deserialize, Serialize};

/// The hardware stage that a shader was written for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// A compute shader or kernel.
    Compute(ComputeStage),
    /// A vertex shader that exports straight to the rasterizer.
    Vertex(VertexStage),
    /// A pixel shader.
    Pixel(PixelStage),
    /// Refused.
    TessellationControl,
    /// Refused.
    TessellationEvaluation,
    /// Refused.
    Geometry,
    /// An NGG primitive shader. Refused.
    Primitive,
}

impl Stage {
    /// The stage's name in messages.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Compute(_) => "compute",
            Self::Vertex(_) => "vertex",
            Self::Pixel(_) => "pixel",
            Self::TessellationControl => "tessellation control",
            Self::TessellationEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Primitive => "NGG primitive",
        }
    }
}

/// A compute shader's workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ComputeStage {
    /// Its lanes along x, y and z; 1,024 at most in all.
    pub workgroup_size: [u32; 3],
    /// Its local data share; 65,536 at most.
    #[serde(default)]
    pub lds_bytes: u32,
}

/// What a vertex shader's position exports after the first one hold, as in `PA_CL_VS_OUT_CNTL`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VertexStage {
    /// The second export's x is the point size.
    pub point_size: bool,
    /// The second export's z holds the layer in its low half.
    pub layer: bool,
    /// The second export's z holds the viewport in its high half.
    pub viewport: bool,
    /// How many clip distances follow, four to an export.
    pub clip_distances: u8,
    /// How many cull distances follow those. Together they are 8 at most.
    pub cull_distances: u8,
}

/// Where a pixel shader's attribute comes from, as in `SPI_PS_INPUT_CNTL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attribute {
    /// The vertex shader's `param` export of this number.
    Parameter(u8),
    /// The same, taken from the provoking vertex however it is read.
    Flat(u8),
    /// No export: each component is 1.0 where set, else 0.0.
    Constant([bool; 4]),
}

/// What a colour export holds, as in `SPI_SHADER_COL_FORMAT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColorExport {
    /// Floats: f32, or f16 in a compressed export.
    #[default]
    Float,
    /// Unsigned integers: 32 bits, or 16 in a compressed export.
    Uint,
    /// Signed integers: 32 bits, or 16 in a compressed export.
    Sint,
    /// 16-bit fractions from 0 to 1.
    Unorm16,
    /// 16-bit fractions from -1 to 1.
    Snorm16,
}

/// A pixel shader's inputs and outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PixelStage {
    /// The source of `attr0` onwards. An attribute past the list's end is the parameter of its own number.
    pub attributes: Vec<Attribute>,
    /// The form of `mrt0` onwards. A target past the list's end takes floats.
    pub colors: Vec<ColorExport>,
    /// Whether depth and stencil are tested before the shader runs.
    pub early_tests: bool,
}
