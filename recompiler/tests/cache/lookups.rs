//! Small shaders to look up.

use rdna_recompiler::Result;
use rdna_recompiler::cache::{Cache, CachedModule, HashedShader, Key};
use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, Options, Shader, Specialization, Target, WaveSize};

/// What a [`Key`] borrows.
#[derive(Clone)]
pub struct Lookup {
    pub shader: HashedShader,
    pub specialization: Specialization,
    pub target: Target,
    pub options: Options,
}

impl Lookup {
    pub fn of(text: &str) -> Self {
        let shader = Shader::new(assemble(text, 64).unwrap(), EntryState::compute(WaveSize::Wave64, [64, 1, 1], 8));
        Self {
            shader: HashedShader::new(shader),
            specialization: Specialization::default(),
            target: Target::lavapipe(),
            options: Options::default(),
        }
    }

    /// A shader that stores `value`, so that each value has a module of its own, and all have one plan.
    pub fn storing(value: u32) -> Self {
        Self::of(&store(value))
    }

    pub fn key(&self) -> Key<'_> {
        Key { shader: &self.shader, specialization: &self.specialization, target: &self.target, options: self.options }
    }

    pub fn module(&self, cache: &Cache) -> Result<CachedModule> {
        cache.module(self.key())
    }

    /// Looks the module up, and checks it against one that no cache has touched.
    pub fn checked(&self, cache: &Cache) -> CachedModule {
        let (cached, fresh) = (self.module(cache).unwrap(), rdna_recompiler::compile(&self.key().request()).unwrap());
        assert_eq!((cached.words(), cached.bindings()), (&fresh.words[..], &fresh.bindings));
        assert_eq!(cached.runs_whole_waves(), fresh.runs_whole_waves);
        cached
    }
}

pub fn store(value: u32) -> String {
    format!("v_lshlrev_b32 v0, 2, v0\nv_mov_b32 v1, {value}\nbuffer_store_dword v1, v0, s[0:3], 0 offen\ns_endpgm")
}

/// Hits, disk hits and misses.
pub fn counts(cache: &Cache) -> [u64; 3] {
    let statistics = cache.statistics();
    [statistics.hits, statistics.disk_hits, statistics.misses]
}
