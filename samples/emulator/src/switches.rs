//! The optimizations that can be turned off, to give a comparison something real to find.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Optimization {
    /// Identical SPIR-V shares one pipeline, wherever the guest loaded the shader
    ShaderReuse,
    /// Cache keys hold digests of the code and the device, so lookups need not hash them
    KeyDigest,
    /// SPIR-V is freed once its pipeline exists
    WeakModules,
    /// NaN payloads are not computed where a later rule overwrites them
    PayloadDropping,
}

pub struct Switches {
    off: Vec<Optimization>,
}

impl Switches {
    pub fn without(mut off: Vec<Optimization>) -> Self {
        off.sort();
        off.dedup();
        Self { off }
    }

    pub fn uses(&self, optimization: Optimization) -> bool {
        // With FRAMETRACE_AB=without_key_digest, the recorder flips this between blocks of frames.
        let is_suspended = optimization == Optimization::KeyDigest && frametrace::switch!("without_key_digest");
        !is_suspended && !self.off.contains(&optimization)
    }

    /// Stands in for the commit, which a real program would declare.
    pub fn label(&self) -> String {
        let names = self.off.iter().filter_map(ValueEnum::to_possible_value);
        let names: Vec<_> = names.map(|value| format!("no-{}", value.get_name())).collect();
        if names.is_empty() { "optimized".to_owned() } else { names.join("-") }
    }
}
