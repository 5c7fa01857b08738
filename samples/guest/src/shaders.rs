//! The game's machine code, and its copies in guest memory. `examples/compile-shaders.rs` makes it from `shaders/`.

use std::collections::HashMap;
use std::sync::LazyLock;

use rdna_recompiler::request::Shader;
use serde::Deserialize;

use crate::UserData;
use crate::memory::{HEADER_BYTES, header_words};
use crate::writer::Heap;

/// The constant of that name in `valley.glsl`.
const PERMUTATION: f32 = 0.432_109_87;

/// The stages of each program, by the name of its last.
static PROGRAMS: LazyLock<HashMap<String, Vec<Compiled>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../shaders/compiled.json")).expect("the shaders take only descriptor sets")
});

#[derive(Deserialize)]
struct Compiled {
    name: String,
    arguments: Vec<Argument>,
    shader: Shader,
}

/// What a user data register holds.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Argument {
    Zero,
    /// The low half of the address of a descriptor set. The game has only set 0.
    Set(u32),
}

/// A shader in guest memory.
#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    pub address: u64,
    arguments: &'static [Argument],
}

/// A vertex shader and its pixel shader.
pub(crate) type Material = [Loaded; 2];

impl Loaded {
    pub fn user_data(self, set: u32) -> UserData {
        UserData::new(self.arguments.iter().map(|argument| if matches!(argument, Argument::Set(0)) { set } else { 0 }))
    }
}

/// Copies the stages of a program into `heap`.
pub(crate) fn load<const STAGES: usize>(heap: &mut Heap, program: &str) -> [Loaded; STAGES] {
    load_permuted(heap, program, PERMUTATION)
}

/// The same, with `literal` wherever the code has [`PERMUTATION`].
pub(crate) fn load_permuted<const STAGES: usize>(heap: &mut Heap, program: &str, literal: f32) -> [Loaded; STAGES] {
    std::array::from_fn(|stage| {
        let Compiled { name, arguments, shader } = &PROGRAMS[program][stage];
        let mut words = header_words(name, shader);
        words.resize(HEADER_BYTES as usize / 4, 0);
        words.extend(
            shader.code.iter().map(|&word| if word == PERMUTATION.to_bits() { literal.to_bits() } else { word }),
        );
        Loaded { address: heap.add(&words), arguments }
    })
}
