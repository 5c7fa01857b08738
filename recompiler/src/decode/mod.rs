//! RDNA2 (gfx1030) machine code: decoder, disassembler and assembler, all driven by `opcodes.txt`.

mod instruction;
mod modifiers;
mod opcode;
mod operand;

pub use instruction::{Extra, Form, Instruction};
pub use modifiers::{
    Attribute, Dim, Dpp, DppControl, Export, ExportTarget, Image, Memory, Modifiers, OutputScale, Sdwa, Select, Unused,
};
pub use opcode::{Atomic, Encoding, Flags, Opcode, OpcodeInfo, Predicate};
pub use operand::{InlineFloat, Operand, Special, Type};
