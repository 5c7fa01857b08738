//! Instructions as text, in the syntax of LLVM's assembler.

mod assembler;
mod constants;
mod immediates;
mod parser;
mod printer;
mod syntax;

pub use assembler::{AssembleError, assemble};
