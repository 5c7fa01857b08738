//! The words that a module takes from its dispatch: push constants while they last, then a uniform buffer.

use foldhash::HashMap;
use spirv::{Decoration, Op as S, StorageClass};

use super::state::{Purpose, State};
use crate::ir::{Builder, Interface, Member, Type, TypeKind, Value};
use crate::request::Stage;
use crate::resources::{Bound, DataWord, MAX_UNIFORM_BYTES};
use crate::translate::Translator;
use crate::{Error, Result};

const MAX_OVERFLOW_WORDS: u32 = MAX_UNIFORM_BYTES / 4;

#[derive(Debug)]
pub(super) struct Data {
    pub push_offset: u32,
    push_words: u32,
    words: Vec<DataWord>,
    places: HashMap<DataWord, u32>,
}

impl Data {
    pub fn new(stage: &Stage) -> Self {
        let (push_offset, push_words) = match stage {
            Stage::Compute(_) => (0, 32),
            Stage::Pixel(_) => (64, 16),
            _ => (0, 16),
        };
        Self { push_offset, push_words, words: Vec::new(), places: HashMap::default() }
    }

    pub fn pushed(&self) -> &[DataWord] {
        &self.words[..self.words.len().min(self.push_words as usize)]
    }

    pub fn overflow(&self) -> &[DataWord] {
        &self.words[self.pushed().len()..]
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

pub(in crate::translate) fn data_word(t: &mut Translator, word: DataWord) -> Result<Value> {
    let (b, state) = (&mut t.b, &mut t.memory);
    let Data { push_offset, push_words, ref mut words, ref mut places } = state.data;
    let place = *places.entry(word).or_insert_with(|| {
        words.push(word);
        words.len() as u32 - 1
    });
    let pointer = match place.checked_sub(push_words) {
        None => {
            let describe =
                |interface: &mut _| (array_block(interface, Type::U32, Some(push_words), 4, push_offset), Vec::new());
            let args = [
                state.variable(b, Purpose::PushConstants, StorageClass::PushConstant, describe),
                b.u32(0),
                b.u32(place),
            ];
            chain(b, StorageClass::PushConstant, Type::U32, &args)
        }
        Some(place @ ..MAX_OVERFLOW_WORDS) => {
            let args = [uniform_buffer(b, state, Bound::Overflow), b.u32(0), b.u32(place / 4), b.u32(place % 4)];
            chain(b, StorageClass::Uniform, Type::U32, &args)
        }
        Some(_) => {
            return Err(Error::over_limit(format_args!("more than {MAX_OVERFLOW_WORDS} words of sizes and user data")));
        }
    };
    Ok(b.pure(S::Load, Type::U32, &[pointer]))
}
