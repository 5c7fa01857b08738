//! RDNA2 (gfx1030) machine code: decoder, disassembler and assembler, all driven by `opcodes.txt`.
//!
//! ```
//! use rdna_recompiler::decode::{Opcode, Operand, assemble, decode_at};
//!
//! let code = assemble("v_cmp_lt_f32 vcc, 0.5, v1", 64)?;
//! let instruction = decode_at(&code, 0, 64)?;
//! assert_eq!((instruction.opcode, instruction.dst), (Opcode::VCmpLtF32, Operand::VccLo));
//! assert_eq!(instruction.text(64).to_string(), "v_cmp_lt_f32_e32 vcc, 0.5, v1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each rule is written once and runs in both directions: `layout` says where fields lie in the
//! words, and `text::syntax` where they stand in the text. `lanes` is always the wave's size, 32 or 64.

mod access;
mod check;
mod decoder;
mod error;
mod instruction;
mod layout;
mod modifiers;
mod opcode;
mod operand;
mod text;

pub use access::{Attribute, Dim, Export, ExportTarget, Image, Memory};
pub use decoder::{decode_at, instructions};
pub use error::{DecodeError, Problem};
pub use instruction::{Extra, Form, Instruction};
pub use modifiers::{Dpp, DppControl, Modifiers, OutputScale, Sdwa, Select, Unused};
pub use opcode::{Atomic, Encoding, Flags, Opcode, OpcodeInfo, Predicate};
pub use operand::{InlineFloat, Operand, Special, Type};
pub use text::{AssembleError, assemble};
