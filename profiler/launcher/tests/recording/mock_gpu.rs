//! Runs the mock driver's command buffers, and fails on any timestamp or reset that Vulkan forbids.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ash::vk::RenderingFlags;

use crate::mock_driver::{Driver, WORK_NS};

#[derive(Clone, Copy)]
pub struct Pass {
    pub flags: RenderingFlags,
    pub view_mask: u32,
}

#[derive(Clone)]
pub enum Command {
    Reset(u64, Range<u32>),
    Stamp(u64, u32),
    Work,
    Begin(Pass),
    End,
    Execute(Vec<u64>),
}

/// Queries by pool and index.
#[derive(Default)]
pub struct Queries {
    /// Absent until first reset.
    values: BTreeMap<(u64, u32), Option<u64>>,
    /// Those that a stalled GPU has yet to write.
    pub pending: BTreeSet<(u64, u32)>,
    pub reads: usize,
}

impl Queries {
    fn reset(&mut self, pool: u64, queries: Range<u32>) {
        self.values.extend(queries.map(|query| ((pool, query), None)));
    }

    pub fn reset_from_host(&mut self, pool: u64, queries: Range<u32>) {
        assert!(queries.clone().all(|query| !self.pending.contains(&(pool, query))), "no command refers to them");
        self.reset(pool, queries);
    }

    /// The value, and whether it is available.
    pub fn read(&mut self, pool: u64, query: u32) -> [u64; 2] {
        self.reads += 1;
        self.values[&(pool, query)].filter(|_| !self.pending.contains(&(pool, query))).map_or([0; 2], |it| [it, 1])
    }
}

/// One batch.
pub struct Execution {
    now_ns: u64,
    pass: Option<Pass>,
    is_suspended: bool,
    is_in_secondary: bool,
}

impl Execution {
    pub fn new(now_ns: u64) -> Self {
        Self { now_ns, pass: None, is_suspended: false, is_in_secondary: false }
    }

    pub fn end(self) -> u64 {
        assert!(self.pass.is_none() && !self.is_suspended);
        self.now_ns
    }

    pub fn run(&mut self, driver: &mut Driver, buffer: u64) {
        self.now_ns += driver.buffer_start_ns;
        for command in driver.commands.get(&buffer).cloned().unwrap_or_else(|| vec![Command::Work]) {
            if !matches!(command, Command::Begin(_) | Command::End | Command::Execute(_)) {
                let takes_secondaries =
                    |pass: Pass| pass.flags.contains(RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
                assert!(!self.is_suspended, "no action comes between a suspended pass and its resumption");
                assert!(self.is_in_secondary || !self.pass.is_some_and(takes_secondaries), "the pass takes commands");
            }
            match command {
                Command::Reset(pool, queries) => {
                    assert!(self.pass.is_none(), "queries are reset outside passes");
                    driver.queries.reset(pool, queries);
                }
                Command::Stamp(pool, first) => self.stamp(driver, pool, first),
                Command::Work => self.now_ns += WORK_NS,
                Command::Begin(pass) => {
                    assert_eq!(std::mem::take(&mut self.is_suspended), pass.flags.contains(RenderingFlags::RESUMING));
                    self.pass = Some(pass);
                }
                Command::End => {
                    self.is_suspended = self.pass.take().unwrap().flags.contains(RenderingFlags::SUSPENDING);
                }
                Command::Execute(secondaries) => {
                    self.is_in_secondary = true;
                    secondaries.into_iter().for_each(|secondary| self.run(driver, secondary));
                    self.is_in_secondary = false;
                }
            }
        }
    }

    /// Under multiview the first query gets the time, and one more for each other view gets zero.
    fn stamp(&self, driver: &mut Driver, pool: u64, first: u32) {
        for view in 0..self.pass.map_or(0, |pass| pass.view_mask.count_ones()).max(1) {
            let ticks = if view == 0 { driver.ticks(self.now_ns) } else { 0 };
            let before = driver.queries.values.insert((pool, first + view), Some(ticks));
            assert_eq!(before, Some(None), "a query is reset before it is written");
            if driver.is_stalled {
                driver.queries.pending.insert((pool, first + view));
            }
        }
    }
}
