//! Where each field lies in an instruction's words.
//!
//! The same code decodes and encodes. Each call on a [`Wire`] offers a field's present value and takes
//! back the bits that are in the words: a reader ignores the offer, and a writer stores it first.

mod memory;
mod scalar;
mod vector;

use super::{Encoding, Extra, Instruction, Operand, Problem};

/// Values of a short vector instruction's first source that announce a second word.
pub(super) const DPP8: u32 = 233;
pub(super) const DPP8_FETCH_INACTIVE: u32 = 234;
pub(super) const SDWA: u32 = 249;
pub(super) const DPP16: u32 = 250;

/// An image access with thirteen scattered addresses.
pub(super) const MAX_WORDS: usize = 5;

pub(super) struct Wire<const WRITE: bool> {
    pub words: [u32; MAX_WORDS],
    /// The instruction's length in words, so far as it is known.
    pub len: usize,
    /// Where a literal would be.
    literal_at: usize,
    /// Bits of the first two words that no field has claimed. They must be zero.
    unclaimed: u64,
    problem: Option<Problem>,
}

impl<const WRITE: bool> Wire<WRITE> {
    #[inline]
    pub fn new(encoding: Encoding, code: &[u32]) -> Self {
        use Encoding::{Sop1, Sop2, Sopc, Sopk, Sopp, Vintrp, Vop1, Vop2, Vopc};
        let words =
            code.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| code.get(at).copied().unwrap_or(0)));
        let len =
            if matches!(encoding, Sop1 | Sop2 | Sopk | Sopc | Sopp | Vop1 | Vop2 | Vopc | Vintrp) { 1 } else { 2 };
        // Every prefix has the top six bits at least, or shares them with the opcode.
        Self { words, len, literal_at: len, unclaimed: !0xfc00_0000, problem: None }
    }

    /// The opcode's number, with whatever of the prefix lies below the top six bits.
    #[inline]
    pub fn opcode(&mut self, encoding: Encoding, number: u16) -> u16 {
        let number = u32::from(number);
        let (at, width, prefix): (_, _, u64) = match encoding {
            Encoding::Sop1 => (8, 8, 7 << 23),
            Encoding::Sop2 => (23, 7, 0),
            Encoding::Sopk => (23, 5, 0),
            Encoding::Sopc | Encoding::Sopp | Encoding::Vop3p => (16, 7, 7 << 23),
            Encoding::Smem | Encoding::Ds | Encoding::Mubuf => (18, 8, 0),
            Encoding::Vop1 => (9, 8, 1 << 25),
            Encoding::Vop2 => (25, 6, 0),
            Encoding::Vopc => (17, 8, 0),
            Encoding::Vop3 => (16, 10, 0),
            Encoding::Vintrp => (16, 2, 0),
            Encoding::Flat | Encoding::Scratch | Encoding::Global => (18, 7, 3 << 14),
            Encoding::Mtbuf => return (self.bits(16, 3, number) | self.bits(53, 1, number >> 3) << 3) as u16,
            Encoding::Mimg => return (self.bits(18, 7, number) | self.bits(0, 1, number >> 7) << 7) as u16,
            Encoding::Exp => return 0,
        };
        self.unclaimed &= !prefix;
        self.bits(at, width, number) as u16
    }

    /// Every field but the opcode, which `instruction` has, along with its form and its kind of `extra`.
    #[inline]
    pub fn fields(&mut self, encoding: Encoding, instruction: &mut Instruction) {
        match (encoding, instruction.extra) {
            (Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc, _) => self.scalar_alu(instruction),
            (Encoding::Sopk | Encoding::Sopp, _) => self.scalar_immediate(instruction),
            (Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc, _) => self.short_vector(instruction),
            (Encoding::Vop3p, _) => self.packed(instruction),
            (_, Extra::Attribute(attribute)) => self.interpolation(encoding, instruction, attribute),
            (_, Extra::Memory(memory)) => self.memory(instruction, memory),
            (_, Extra::Image(image)) => self.image(instruction, image),
            (_, Extra::Export(export)) => self.export(instruction, export),
            _ => self.vop3(instruction),
        }
        instruction.size = self.len as u8 * 4;
    }

    #[inline]
    pub fn finish(&self) -> Result<(), Problem> {
        let second = if self.literal_at == 2 { self.words[1] } else { 0 };
        match self.problem {
            Some(problem) => Err(problem),
            None if (u64::from(second) << 32 | u64::from(self.words[0])) & self.unclaimed != 0 => {
                Err(Problem::Reserved)
            }
            None => Ok(()),
        }
    }

    /// The `width` bits from bit `at` on, which lie in one word.
    #[inline]
    fn bits(&mut self, at: u32, width: u32, value: u32) -> u32 {
        let mask = u32::MAX >> (32 - width);
        let word = &mut self.words[at as usize / 32];
        if WRITE {
            *word = *word & !(mask << (at % 32)) | (value & mask) << (at % 32);
        }
        self.unclaimed &= !u64::from(mask).unbounded_shl(at);
        *word >> (at % 32) & mask
    }

    /// Bits that mean nothing in this instruction, and that compilers leave as they like.
    #[inline]
    fn ignore(&mut self, at: u32, width: u32) {
        self.unclaimed &= !(((1 << width) - 1) << at);
    }

    #[inline]
    fn flag(&mut self, at: u32, value: &mut bool) {
        *value = self.bits(at, 1, u32::from(*value)) != 0;
    }

    #[inline]
    fn byte(&mut self, at: u32, width: u32, value: &mut u8) {
        *value = self.bits(at, width, u32::from(*value)) as u8;
    }

    /// A field whose value is an index into `choices`.
    #[inline]
    fn choice<T: Copy + PartialEq>(&mut self, at: u32, width: u32, value: &mut T, choices: &[T]) {
        let offered = if WRITE { choices.iter().position(|choice| choice == value) } else { None };
        let index = self.bits(at, width, offered.unwrap_or(0) as u32);
        match choices.get(index as usize) {
            Some(&choice) => *value = choice,
            None => self.problem = Some(Problem::Reserved),
        }
    }

    #[inline]
    fn require(&mut self, holds: bool, problem: Problem) {
        if !holds {
            self.problem = Some(problem);
        }
    }

    #[inline]
    fn code(operand: Operand) -> u32 {
        if WRITE { operand.code() } else { 0 }
    }

    #[inline]
    fn vgpr(&mut self, at: u32, operand: &mut Operand) {
        *operand = Operand::Vgpr(self.bits(at, 8, Self::code(*operand)) as u8);
    }

    /// A scalar register, of whose seven bits the field leaves out the low ones.
    #[inline]
    fn sgpr(&mut self, at: u32, width: u32, operand: &mut Operand) {
        let dropped = 7 - width;
        *operand = Operand::from_code(self.bits(at, width, Self::code(*operand) >> dropped) << dropped);
    }

    /// Any operand, if `width` is 9; a scalar one, if it is 8.
    #[inline]
    fn source(&mut self, at: u32, width: u32, operand: &mut Operand) {
        match Operand::from_code(self.bits(at, width, Self::code(*operand))) {
            Operand::Literal(_) => self.literal(operand),
            Operand::None => self.problem = Some(Problem::Operand),
            named => *operand = named,
        }
    }

    /// A scalar operand in an encoding that has no room for a literal.
    #[inline]
    fn inline_source(&mut self, at: u32, operand: &mut Operand) {
        *operand = Operand::from_code(self.bits(at, 8, Self::code(*operand)));
        self.require(!matches!(operand, Operand::None | Operand::Literal(_)), Problem::Operand);
    }

    #[inline]
    fn literal(&mut self, operand: &mut Operand) {
        if WRITE && let Operand::Literal(word) = *operand {
            self.words[self.literal_at] = word;
        }
        self.len = self.literal_at + 1;
        *operand = Operand::Literal(self.words[self.literal_at]);
    }
}
