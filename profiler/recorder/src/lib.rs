//! Records spans, frames and counters into compressed Chrome traces. It is meant to stay compiled into every build:
//! until a `FRAMETRACE` variable turns it on, a span costs one load.
//!
//! ```
//! frametrace::name_thread("render");
//! for _ in 0..3 {
//!     let mut draw = frametrace::scope!("Draw");
//!     draw.arg("vertices", 36);
//!     frametrace::stage!(draw, "upload");
//!     drop(draw);
//!     frametrace::frame();
//! }
//! ```
//!
//! The modules at the top level are the interface. They reach the process's one recorder through `owner`, since it
//! may live in another shared library. `engine` is the part of that recorder which runs on the program's threads,
//! and `writer` the part with a thread of its own.

mod counter;
mod engine;
pub mod gpu;
mod owner;
mod run;
pub mod settings;
mod signal;
mod site;
mod span;
mod switch;
mod sys;
mod table;
#[cfg(feature = "tracing")]
pub mod tracing;
mod writer;

pub use counter::{Counter, LiveBytes};
pub use run::{frame, is_armed, name_thread, note, now_ns, set_build, set_resolution, set_title};
pub use signal::Signal;
pub use site::{Site, StageSite};
pub use span::{Span, Value};
pub use switch::Switch;

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
