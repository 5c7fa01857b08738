//! The decoder, disassembler and assembler: alone, and against LLVM's.

mod against_llvm;
mod behavior;
mod llvm;
mod samples;
