//! Guest memory that remembers what was read, and shaders to plan for.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rdna_recompiler::decode::assemble;
use rdna_recompiler::plan;
use rdna_recompiler::request::{EntryState, Shader, Target, WaveSize};
use rdna_recompiler::resources::{BufferDescriptor, Dispatch, GuestMemory, PlanError, Problem, Resources};

/// Buffers may lie anywhere from here; the words of descriptors lie below.
pub const HEAP: u64 = 0x10_0000;

pub struct Guest {
    words: BTreeMap<u64, u32>,
    pub reads: RefCell<Vec<u64>>,
    pub target: Target,
}

impl GuestMemory for Guest {
    fn read_word(&self, address: u64) -> Option<u32> {
        self.reads.borrow_mut().push(address);
        self.words.get(&address).copied()
    }

    fn bytes_from(&self, address: u64) -> u64 {
        let words = (address..).step_by(4).take_while(|address| self.words.contains_key(address));
        if address >= HEAP { 1 << 20 } else { 4 * words.count() as u64 }
    }
}

pub fn shader(code: &str, wave: WaveSize, user_sgprs: usize) -> Shader {
    Shader::new(
        assemble(&format!("{code}\ns_endpgm"), wave.lanes()).unwrap(),
        EntryState::compute(wave, [64, 1, 1], user_sgprs as u8),
    )
}

/// The descriptor of the buffer with this number.
pub fn buffer(number: u64) -> [u32; 4] {
    BufferDescriptor::raw(HEAP * number, 64).words()
}

impl Guest {
    pub fn new(regions: &[(u64, &[u32])]) -> Self {
        let words = regions.iter().flat_map(|&(address, words)| (address..).step_by(4).zip(words.iter().copied()));
        Self { words: words.collect(), reads: RefCell::default(), target: Target::lavapipe() }
    }

    pub fn evaluate_in(&self, wave: WaveSize, code: &str, user_data: &[u32]) -> Result<Resources, PlanError> {
        let plan = plan(&shader(code, wave, user_data.len())).unwrap();
        plan.evaluate(&Dispatch { user_data, ..Dispatch::default() }, self, &self.target)
    }

    pub fn evaluate(&self, code: &str, user_data: &[u32]) -> Result<Resources, PlanError> {
        self.evaluate_in(WaveSize::Wave64, code, user_data)
    }

    /// The number of each buffer in the plan, or 0 if it is skipped.
    pub fn buffers(&self, code: &str, user_data: &[u32]) -> Vec<u64> {
        let found = self.evaluate(code, user_data).unwrap();
        found.buffers.iter().map(|range| range.map_or(0, |range| range.address / HEAP)).collect()
    }

    pub fn problem(&self, code: &str, user_data: &[u32]) -> Problem {
        match self.evaluate(code, user_data) {
            Err(PlanError::Resource { problem, .. }) => problem,
            other => panic!("{other:?} from\n{code}"),
        }
    }
}
