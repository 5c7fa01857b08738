//! Caches that compile each request once and stay small. `docs/recompiler-caches.md` has the rules.
//!
//! ```
//! use rdna_recompiler::cache::{Cache, HashedShader, Key};
//! use rdna_recompiler::request::{EntryState, Options, Shader, Specialization, Target, WaveSize};
//!
//! let cache = Cache::in_memory(); // or Cache::with_disk(DiskSettings::from_env()?)
//! let s_endpgm = 0xbf81_0000;
//! let shader = HashedShader::new(Shader::new([s_endpgm], EntryState::compute(WaveSize::Wave64, [64, 1, 1], 0)));
//! let (specialization, target) = (&Specialization::default(), &Target::lavapipe());
//! let key = Key { shader: &shader, specialization, target, options: Options::default() };
//!
//! let id = cache.module(key)?.id(); // The words are freed at the end of this line.
//! assert_eq!(cache.known_id(key), Some(id));
//! assert_eq!(cache.statistics().live_bytes, 0);
//! # Ok::<(), rdna_recompiler::Error>(())
//! ```

mod caches;
mod disk;
mod handles;
mod key;
mod settings;
mod sharing;
mod statistics;

pub use caches::Cache;
pub use handles::{CachedModule, CachedPlan, ModuleId};
pub use key::{HashedShader, Key};
pub use settings::{DiskSettings, SettingError};
pub use statistics::Statistics;
