//! What each register holds, as SSA values.
//!
//! A scalar register holds a number. Where one or two of them are also known as a lane mask, the lane's bit is kept
//! beside the numbers, and whichever view is not used dies with the dead code.

use foldhash::HashMap;
use spirv::Op as S;

use super::Translator;
use crate::Error;
use crate::decode::Operand;
use crate::ir::{LaneOp, Op, Type, Value};

/// The index of a register, or of other state that branches and loops carry.
pub type Slot = usize;

pub const VCC: Slot = 106;
const FIRST_TTMP: Slot = 108;
pub const M0: Slot = 124;
pub const EXEC: Slot = 126;
/// The slots below this one are scalar registers, and can hold masks.
pub const SCC: Slot = 128;
pub const DISCARDED: Slot = 129;
pub const MODE: Slot = 130;
/// Which entry of an irreducible loop is meant.
pub const CHOICE: Slot = 131;
pub const FIRST_VGPR: Slot = 132;
/// From here on, single lanes of vector registers, where compilers spill scalars.
pub const FIRST_SPILL: Slot = FIRST_VGPR + 256;
pub const SLOTS: usize = 640;

/// The slot of a register.
pub fn slot_of(operand: Operand) -> Option<Slot> {
    Some(match operand {
        Operand::Sgpr(number) => number.into(),
        Operand::Vgpr(number) => FIRST_VGPR + usize::from(number),
        Operand::Ttmp(number) => FIRST_TTMP + usize::from(number),
        Operand::VccLo => VCC,
        Operand::VccHi => VCC + 1,
        Operand::M0 => M0,
        Operand::ExecLo => EXEC,
        Operand::ExecHi => EXEC + 1,
        _ => return None,
    })
}

/// A set of slots.
#[derive(Clone, Copy, Default)]
pub struct Slots([u64; SLOTS / 64]);

impl Slots {
    pub const ALL: Self = Self([u64::MAX; SLOTS / 64]);

    pub fn insert(&mut self, slot: Slot) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    pub fn contains(&self, slot: Slot) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 != 0
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn iter(self) -> impl Iterator<Item = Slot> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)))
                .take_while(|&word| word != 0)
                .map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }
}

/// What a slot holds.
#[derive(Clone, Copy)]
pub enum Held {
    Plain(Value),
    /// `select(when, new, old)`, which is not built until someone needs it. Most never are.
    Masked {
        when: Value,
        new: Value,
        old: Value,
    },
    /// A spill slot whose vector register was written as a whole.
    InVector,
}

/// A mask's view as one bit a lane.
#[derive(Clone, Copy)]
pub struct MaskView {
    pub bit: Value,
    /// Whether it came from lanes' bits. If not, it may well be just a number.
    pub is_mask: bool,
}

pub struct Registers {
    pub held: Vec<Held>,
    /// By the mask's two words. In wave32, both are the same.
    pub views: HashMap<[Value; 2], MaskView>,
    /// The vector register's slot and the lane of each spill slot, in order.
    pub spills: Vec<(Slot, u32)>,
    /// The slots that the innermost branch or loop was expected to write.
    pub writable: Slots,
    /// The lane's bit of EXEC, once asked for.
    pub exec: Option<Value>,
}

impl Registers {
    /// The spill slots of a vector register's slot.
    pub fn spills_of(&self, vector: Slot) -> std::ops::Range<Slot> {
        let below = |slot| FIRST_SPILL + self.spills.partition_point(|&(other, _)| other < slot);
        below(vector)..below(vector + 1)
    }
}

impl Translator<'_> {
    /// What `slot` holds in every lane.
    pub(super) fn get(&mut self, slot: Slot) -> Value {
        match self.registers.held[slot] {
            Held::Plain(value) => value,
            Held::Masked { when, new, old } => {
                let ty = self.b.ty(if self.b.op(new).is_global() { old } else { new });
                let [new, old] = [new, old].map(|value| self.b.bitcast(value, ty));
                self.b.select(when, new, old)
            }
            Held::InVector => {
                let (vector, lane) = self.registers.spills[slot - FIRST_SPILL];
                let args = [self.word(vector), self.b.u32(lane)];
                self.b.lanes(LaneOp::Shuffle, &args)
            }
        }
    }

    pub(super) fn word(&mut self, slot: Slot) -> Value {
        let value = self.get(slot);
        self.b.bitcast(value, Type::U32)
    }

    /// A value that equals what `slot` holds in the active lanes.
    pub(super) fn get_active(&mut self, slot: Slot) -> Value {
        let exec = self.exec();
        if let Held::Masked { when, new, .. } = self.registers.held[slot]
            && self.plainly_implies(exec, when)
        {
            return new;
        }
        let value = self.get(slot);
        match self.b.matches(value, S::Select) {
            Some([when, new, _]) if self.plainly_implies(exec, when) => new,
            _ => value,
        }
    }

    /// Whether `narrow` is `wide`, or `wide` and something else. The passes find the less plain cases.
    fn plainly_implies(&self, narrow: Value, wide: Value) -> bool {
        narrow == wide || self.b.matches::<2>(narrow, S::LogicalAnd).is_some_and(|factors| factors.contains(&wide))
    }

    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        self.hold(slot, Held::Plain(value));
    }

    /// Writes the lanes in which `when` holds.
    pub(super) fn set_where(&mut self, slot: Slot, when: Value, new: Value) {
        let old = match self.registers.held[slot] {
            _ if when == Value::TRUE => return self.set(slot, new),
            Held::Masked { when: before, old, .. } if self.plainly_implies(before, when) => old,
            _ => self.get(slot),
        };
        self.hold(slot, Held::Masked { when, new, old });
    }

    fn hold(&mut self, slot: Slot, held: Held) {
        if !self.registers.writable.contains(slot) {
            self.fail(Error::internal("writes a register that it does not name"));
        }
        let registers = &mut self.registers;
        registers.held[slot] = held;
        if slot & !1 == EXEC {
            registers.exec = None;
        } else if !registers.spills.is_empty() {
            let spills = registers.spills_of(slot);
            registers.held[spills].fill(Held::InVector);
        }
    }

    /// The words of the mask that starts in `slot`.
    pub(super) fn mask_words(&mut self, slot: Slot) -> [Value; 2] {
        [self.word(slot), self.word(slot + self.lanes() as usize / 64)]
    }

    /// The view of `words` as a mask, if it needs no arithmetic.
    pub(super) fn known_view(&mut self, words: [Value; 2]) -> Option<MaskView> {
        if let Some(&view) = self.registers.views.get(&words).filter(|view| self.b.is_visible(view.bit)) {
            return Some(view);
        }
        let bit = self.b.fold(Op::LaneBit, Type::BOOL, &words)?;
        Some(MaskView { bit, is_mask: self.b.bits(bit).is_none() })
    }

    /// The lane's bit of `words`.
    pub(super) fn bit_of(&mut self, words: [Value; 2]) -> Value {
        self.known_view(words).map_or_else(|| self.b.add(Op::LaneBit, Type::BOOL, &words), |view| view.bit)
    }

    pub(super) fn note_view(&mut self, words: [Value; 2], view: MaskView) {
        if words.iter().any(|&word| self.b.bits(word).is_none()) {
            self.registers.views.insert(words, view);
        }
    }

    /// Whether the lane is active.
    pub fn exec(&mut self) -> Value {
        self.registers.exec.unwrap_or_else(|| {
            let words = self.mask_words(EXEC);
            let bit = self.bit_of(words);
            *self.registers.exec.insert(bit)
        })
    }

    /// The scalar condition code.
    pub fn scc(&mut self) -> Value {
        self.get(SCC)
    }

    pub fn set_scc(&mut self, bit: Value) {
        self.set(SCC, bit);
    }

    /// The MODE register, in shaders that read or write it.
    pub fn mode_register(&mut self) -> Value {
        self.get(MODE)
    }

    pub fn set_mode_register(&mut self, value: Value) {
        self.set(MODE, value);
    }

    /// Whether an export has discarded the pixel.
    pub fn discarded(&mut self) -> Value {
        self.get(DISCARDED)
    }

    pub fn set_discarded(&mut self, bit: Value) {
        self.set(DISCARDED, bit);
    }
}
