//! The words that a module takes from its dispatch: push constants while they last, then a uniform buffer.

use indexmap::IndexSet;
use spirv::{Decoration, Op as S, StorageClass};

use super::state::{Purpose, State};
use crate::ir::{Builder, Interface, Member, Op, Type, TypeKind, Value};
use crate::request::Stage;
use crate::resources::{Bindings, Bound, DataWord, MAX_UNIFORM_BYTES};
use crate::translate::Translator;
use crate::{Error, Result};

const MAX_OVERFLOW_WORDS: u32 = MAX_UNIFORM_BYTES / 4;

/// The words that translation has asked for. Most only lead to descriptors and end up dead, so all are read from one
/// stand-in array until [`place`] sees which are left.
#[derive(Debug)]
pub(super) struct Data {
    push_offset: u32,
    push_words: usize,
    words: IndexSet<DataWord, foldhash::fast::RandomState>,
}

impl Data {
    pub fn new(stage: &Stage) -> Self {
        let (push_offset, push_words) = match stage {
            Stage::Compute(_) => (0, 32),
            Stage::Pixel(_) => (64, 16),
            _ => (0, 16),
        };
        Self { push_offset, push_words, words: IndexSet::default() }
    }
}

/// A block that holds one array, from `offset`.
pub(super) fn array_block(
    interface: &mut Interface,
    element: Type,
    length: Option<u32>,
    stride: u32,
    offset: u32,
) -> Type {
    let ty = interface.intern(TypeKind::Array { element, length, stride: Some(stride) });
    let members = vec![Member { ty, decorations: vec![(Decoration::Offset, Some(offset))] }];
    interface.intern(TypeKind::Struct { members, block: true })
}

/// A pointer to the `element` that `args`, a variable and its indices, lead to.
pub(super) fn chain(b: &mut Builder, class: StorageClass, element: Type, args: &[Value]) -> Value {
    let ty = b.interface.pointer(class, element);
    b.pure(S::AccessChain, ty, args)
}

/// The variable of a uniform buffer, which is an array of four-word vectors.
pub(super) fn uniform_buffer(b: &mut Builder, state: &mut State, bound: Bound) -> Value {
    let describe =
        |interface: &mut _| (array_block(interface, Type::U32X4, Some(MAX_UNIFORM_BYTES / 16), 16, 0), Vec::new());
    state.variable(b, Purpose::Bound(bound, Type::VOID), StorageClass::Uniform, describe)
}

pub(in crate::translate) fn data_word(t: &mut Translator, word: DataWord) -> Value {
    let (b, state) = (&mut t.b, &mut t.memory);
    let (index, _) = state.data.words.insert_full(word);
    let describe = |interface: &mut _| (array_block(interface, Type::U32, None, 4, 0), Vec::new());
    let args = [state.variable(b, Purpose::Data, StorageClass::PushConstant, describe), b.u32(0), b.u32(index as u32)];
    let pointer = chain(b, StorageClass::PushConstant, Type::U32, &args);
    b.pure(S::Load, Type::U32, &[pointer])
}

/// Gives a place to each word that the `live` nodes read, and lists them.
pub(super) fn place(b: &mut Builder, state: &mut State, live: impl Iterator<Item = Value>) -> Result<Bindings> {
    let Data { push_offset, push_words, .. } = state.data;
    let stand_in = |value| matches!(b.op(value), Op::Variable(index) if b.interface.variables[index as usize].class == StorageClass::PushConstant);
    let asked_for = |pointer| {
        let [_, _, index] = b.matches(pointer, S::AccessChain).filter(|&[variable, _, _]| stand_in(variable))?;
        Some((b.bits(index)? as usize, pointer))
    };
    let mut pointers: Vec<_> = live.filter_map(asked_for).collect();
    pointers.sort_unstable();
    let by_word = || pointers.chunk_by(|a, b| a.0 == b.0);
    let mut push_constants: Vec<_> = by_word().map(|same| state.data.words[same[0].0]).collect();
    let overflow = push_constants.split_off(push_words.min(push_constants.len()));
    if overflow.len() > MAX_OVERFLOW_WORDS as usize {
        return Err(Error::over_limit(format_args!("more than {MAX_OVERFLOW_WORDS} words of sizes and user data")));
    }
    let pushed = push_constants.len() as u32;
    for (place, same) in (0u32..).zip(by_word()) {
        let (class, args): (_, &[Value]) = if let Some(place) = place.checked_sub(pushed) {
            let variable = uniform_buffer(b, state, Bound::Overflow);
            (StorageClass::Uniform, &[variable, b.u32(0), b.u32(place / 4), b.u32(place % 4)])
        } else {
            let describe =
                |interface: &mut _| (array_block(interface, Type::U32, Some(pushed), 4, push_offset), Vec::new());
            let variable = state.variable(b, Purpose::PushConstants, StorageClass::PushConstant, describe);
            (StorageClass::PushConstant, &[variable, b.u32(0), b.u32(place)])
        };
        let ty = b.interface.pointer(class, Type::U32);
        same.iter().for_each(|&(_, pointer)| b.redefine(pointer, ty, args));
    }
    Ok(Bindings { push_offset, push_constants, overflow, ..Bindings::default() })
}
