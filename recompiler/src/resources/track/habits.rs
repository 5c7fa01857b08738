//! What any instruction of a shader does, where that changes how others are translated.

use crate::decode::{Encoding, Extra, Flags, Instruction, Opcode};

/// How a module holds LDS, which SPIR-V sees as one array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LdsElement {
    /// Vectors of this many words: the size of most accesses.
    Words(u32),
    /// 64-bit integers, which 64-bit atomics need.
    Wide,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    /// Whether it expects to see what other waves write while it runs.
    pub coherent: bool,
    pub lds: LdsElement,
}

/// Whether it must see what was written after the dispatch began. A store's `glc` says nothing: compilers set it on
/// all that they will not read again.
pub(super) fn is_coherent_load(instruction: &Instruction) -> bool {
    let glc = if let Extra::Image(image) = &instruction.extra { image.glc } else { instruction.memory().glc };
    glc && instruction.opcode.has(Flags::LOAD)
}

impl Habits {
    pub(super) fn of(instructions: &[Instruction]) -> Self {
        let empties_cache = |opcode| matches!(opcode, Opcode::BufferGl0Inv | Opcode::BufferGl1Inv);
        let coherent = instructions.iter().any(|it| empties_cache(it.opcode) || is_coherent_load(it));
        Self { coherent, lds: lds_element(instructions) }
    }
}

fn lds_element(instructions: &[Instruction]) -> LdsElement {
    let (mut by_words, mut needs_atomics) = ([0usize; 5], false);
    for opcode in instructions.iter().map(|it| it.opcode).filter(|opcode| opcode.encoding() == Encoding::Ds) {
        let info = opcode.info();
        let bits = match info.atomic {
            Some(_) if info.src[1].bits() == 64 => return LdsElement::Wide,
            None if opcode.has(Flags::LOAD) => info.dst.bits() >> u32::from(opcode.has(Flags::TWO_OFFSETS)),
            _ => info.src[1].bits(),
        };
        needs_atomics |= info.atomic.is_some() || (opcode.has(Flags::STORE) && bits < 32);
        by_words[bits.div_ceil(32).next_power_of_two() as usize] += usize::from(opcode.has(Flags::LOAD | Flags::STORE));
    }
    let commonest = [4, 2, 1].into_iter().max_by_key(|&words| by_words[words as usize]);
    LdsElement::Words(commonest.filter(|_| !needs_atomics).unwrap_or(1))
}
