//! One wave that runs a few instructions between loading its inputs and storing its outputs.

use std::fmt::Write as _;

use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, Shader, Stage, WaveSize};
use shader_oracle::{Memory, Runner};

pub const LANES: u32 = 64;
/// What each output register holds before the instructions run.
pub const MARKER: u32 = 0xdead_beef;

/// The lane's number is in `v0`, inputs are in `v1` onwards, outputs in `v20` onwards, and user data in `s4` onwards.
pub struct Kernel {
    pub runner: Runner,
    pub memory: Memory,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    /// The module that ran last.
    pub module: Vec<u32>,
}

impl Kernel {
    pub fn new() -> Self {
        Self {
            runner: Runner::new().unwrap(),
            memory: Memory::default(),
            lds_bytes: 0,
            scratch_bytes: 0,
            module: Vec::new(),
        }
    }

    /// Checks each lane's outputs.
    #[track_caller]
    pub fn check<const I: usize, const O: usize>(
        &mut self,
        code: &str,
        user_data: &[u32],
        inputs: impl Fn(u32) -> [u32; I],
        expected: impl Fn(u32) -> [u32; O],
    ) {
        for (lane, found) in (0..).zip(self.run(code, user_data, inputs, O)) {
            assert!(found == expected(lane), "lane {lane} has {found:x?}, not {:x?}, after\n{code}", expected(lane));
        }
    }

    /// Gives each lane's outputs.
    #[track_caller]
    pub fn run<const I: usize>(
        &mut self,
        code: &str,
        user_data: &[u32],
        inputs: impl Fn(u32) -> [u32; I],
        outputs: usize,
    ) -> Vec<Vec<u32>> {
        self.try_run(code, user_data, inputs, outputs).unwrap()
    }

    pub fn try_run<const I: usize>(
        &mut self,
        code: &str,
        user_data: &[u32],
        inputs: impl Fn(u32) -> [u32; I],
        outputs: usize,
    ) -> anyhow::Result<Vec<Vec<u32>>> {
        let mut columns: Vec<u32> = (0..I)
            .flat_map(|input| (0..LANES).map(move |lane| (input, lane)))
            .map(|(input, lane)| inputs(lane)[input])
            .collect();
        columns.resize((I + outputs + 1) * LANES as usize, MARKER);
        let buffer = self.memory.add_buffer(&columns);
        let column = |access: &str, register: usize, column: usize| {
            format!("s_mov_b32 s100, {}\nbuffer_{access}_dword v{register}, v255, s[0:3], s100 offen\n", column * 256)
        };
        let mut text = "v_lshlrev_b32 v255, 2, v0\n".to_owned();
        text.extend((0..I).map(|input| column("load", 1 + input, input)));
        text.extend((0..outputs).map(|output| format!("v_mov_b32 v{}, {MARKER:#x}\n", 20 + output)));
        writeln!(text, "{code}")?;
        text.extend((0..outputs).map(|output| column("store", 20 + output, I + output)));
        let user_data = [&buffer.words(), user_data].concat();
        let mut entry = EntryState::compute(WaveSize::Wave64, [LANES, 1, 1], user_data.len() as u8);
        entry.scratch_bytes = self.scratch_bytes;
        if let Stage::Compute(compute) = &mut entry.stage {
            compute.lds_bytes = self.lds_bytes;
        }
        let shader = Shader::new(assemble(&(text + "s_endpgm"), LANES)?, entry);
        let mut run = self.runner.dispatch(&shader, &user_data, &mut self.memory, [1; 3])?;
        self.module = run.stages.remove(0).1.words;
        let columns = self.memory.words(buffer.address);
        let row = |lane| (I..I + outputs).map(|column| columns[column * LANES as usize + lane]).collect();
        Ok((0..LANES as usize).map(row).collect())
    }

    /// How often the last module has `op`.
    pub fn count(&self, op: spirv::Op) -> usize {
        count(&self.module, op)
    }
}

pub fn count(module: &[u32], op: spirv::Op) -> usize {
    let starts =
        std::iter::successors(Some(5), |&at| Some(at + (module[at] >> 16) as usize).filter(|&at| at < module.len()));
    starts.filter(|&at| module[at] & 0xffff == op as u32).count()
}

/// The two registers of a pointer.
pub fn pointer(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// Words that differ in every byte.
pub fn noise(count: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count.into());
    (0..count).map(|_| random.u32(..)).collect()
}

/// The word at `index`, or zero past the end.
pub fn word_at(words: &[u32], index: u32) -> u32 {
    words.get(index as usize).copied().unwrap_or(0)
}
