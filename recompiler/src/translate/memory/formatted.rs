//! Buffer accesses that convert through a format. The module does that itself, so they need no texel buffers.

use super::convert::{self, Packing};
use super::location::Location;
use super::{Values, transfer};
use crate::Result;
use crate::decode::{Flags, Instruction};
use crate::resources::{Layout, Swizzle};
use crate::translate::Translator;

pub(super) fn access(
    t: &mut Translator,
    instruction: &Instruction,
    at: Location,
    layout: Layout,
    swizzle: Swizzle,
) -> Result<()> {
    let opcode = instruction.opcode;
    let count = opcode.info().components;
    let packing = match opcode {
        _ if opcode.has(Flags::HIGH_HALF) => Packing::HighHalf,
        _ if opcode.has(Flags::D16) => Packing::Halves,
        _ => Packing::Words,
    };
    if opcode.has(Flags::LOAD) {
        let components = load(t, at, layout)?;
        let registers = convert::swizzled(&mut t.b, &components, swizzle, layout.number);
        convert::write_components(t, instruction.dst, &registers[..count.into()], packing, layout.number);
        return Ok(());
    }
    let registers = convert::read_components(t, instruction.src[1], count.into(), packing, layout.number);
    let components = convert::unswizzled(&mut t.b, [0, 1, 2, 3].map(|index| registers.get(index).copied()), swizzle);
    let encoded: Values = layout
        .bits
        .iter()
        .zip(components)
        .map(|(&bits, value)| convert::encode(&mut t.b, value, bits, layout.number))
        .collect();
    if !moves_as_words(at, layout) {
        let bytes = layout.bits[0] / 8;
        return (0..)
            .zip(encoded)
            .try_for_each(|(index, value)| transfer::store_part(t, at.after(index * bytes), bytes, value));
    }
    let mut words = Values::new();
    for ((first, bits), value) in fields(layout).zip(encoded) {
        match words.get_mut(first as usize / 32) {
            Some(word) => *word = convert::with_field(&mut t.b, *word, value, first % 32, bits),
            None => words.push(value),
        }
    }
    transfer::store_words(t, at, &words)
}

/// An element need only be aligned to its components.
fn moves_as_words(at: Location, layout: Layout) -> bool {
    layout.is_packed() || layout.bits[0] == 32 || (layout.bytes().is_multiple_of(4) && at.alignment() >= 4)
}

/// The first bit and the size of each component.
fn fields(layout: Layout) -> impl Iterator<Item = (u32, u32)> {
    layout.bits.iter().scan(0, |end, &bits| Some((std::mem::replace(end, *end + bits), bits)))
}

fn load(t: &mut Translator, at: Location, layout: Layout) -> Result<Values> {
    if moves_as_words(at, layout) {
        let words = transfer::load_words(t, at, layout.bytes() / 4)?;
        let decode = |(first, bits): (u32, u32)| {
            convert::decode(&mut t.b, words[first as usize / 32], first % 32, bits, layout.number)
        };
        return Ok(fields(layout).map(decode).collect());
    }
    let load = |(first, bits): (u32, u32)| {
        let part = transfer::load_part(t, at.after(first / 8), bits / 8, false)?;
        Ok(convert::decode(&mut t.b, part, 0, bits, layout.number))
    };
    fields(layout).map(load).collect()
}
