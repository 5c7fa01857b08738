//! The intermediate representation: typed SSA values in one list, in the order in which they run.
//!
//! # Rules
//! - A [`Value`] is the index of the [`Node`] that makes it. Arguments come earlier in the list, except the second
//!   argument of a [`Op::Param`].
//! - Control flow is bracketed. A branch is `If(condition) … Else … EndIf`, followed at once by its `Phi`s. A loop
//!   is `Loop`, its `Param`s, the body and `EndLoop(again)`, followed at once by its `Exit`s. The body runs at least
//!   once. Only a `Phi` or an `Exit` takes a value out of a bracket; [global](Op::is_global) nodes are seen everywhere.
//! - Every value has one copy for each lane of the wave, and the lanes run in lockstep. A scalar register is a value
//!   on which all lanes agree, and a mask such as EXEC is a boolean. Only a [`LaneOp`] looks at other lanes.
//! - The guest's branches have conditions on which all lanes agree. A bracket whose condition differs between lanes
//!   is run by each lane alone, so it holds no [`LaneOp`] and no barrier.
//! - EXEC is not implied anywhere. A vector write is a `Select`, and a `Read` or `Write` has a predicate as its first
//!   argument: where that is false nothing happens and the result is undefined.
//! - Pure nodes run in inactive lanes too, so they must be harmless on any input.
//! - Integers are unsigned; the operation says how they are read. Pointers, images and samplers pass through no
//!   `Phi`, `Param`, `Exit` or `Select`.

mod arithmetic;
mod builder;
mod fold;
mod interface;
mod node;
mod print;
mod types;
mod verify;

pub use builder::Builder;
pub use interface::{Decorated, Interface, Variable};
pub use node::{Code, Function, Helper, LaneOp, Meeting, Node, Op, Place, Space, Value};
pub use types::{ImageType, Member, Type, TypeKind};
pub use verify::verify;
