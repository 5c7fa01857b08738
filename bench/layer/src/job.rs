//! What one process does, with or without the layer. It links no recorder, as an unmodified program does not.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use ash::vk;
use serde::{Deserialize, Serialize};

use crate::batches::Batches;
use crate::frame::Scene;
use crate::gpu::Gpu;
use crate::median;

const LENGTHS_MS: [f64; 8] = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0];
const BURST: u32 = 200;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Job {
    /// Finds the turns that make a frame take 10 ms.
    Calibrate,
    Frames {
        turns: u32,
        is_reused: bool,
    },
    EmptySubmits,
    Overlap,
    Held,
    Drift {
        seconds: u64,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub device: String,
    pub queues: usize,
    /// The turns; a frame's milliseconds; or the microseconds of a submit call and of a submit in a burst.
    pub figures: Vec<f64>,
    /// The last batches' own starts and ends, in the order of their submits.
    pub batches_ns: Vec<[i64; 2]>,
}

impl Job {
    pub fn run(self, shaders: &Path) -> Result<Outcome> {
        let gpu = Gpu::open()?;
        let device = gpu.properties.device_name_as_c_str()?.to_string_lossy().into_owned();
        let mut outcome = Outcome { device, queues: gpu.queues.len(), ..Outcome::default() };
        match self {
            Self::Calibrate => outcome.figures.push(calibrate(&Scene::new(&gpu, shaders)?)?),
            Self::Frames { turns, is_reused } => {
                outcome.figures.push(median(Scene::new(&gpu, shaders)?.run(70, turns, is_reused)?.split_off(10)));
            }
            Self::EmptySubmits => outcome.figures = empty_submits(&gpu)?,
            Self::Overlap | Self::Held | Self::Drift { .. } => outcome.batches_ns = self.batches(&gpu, shaders)?,
        }
        Ok(outcome)
    }

    fn batches(self, gpu: &Gpu, shaders: &Path) -> Result<Vec<[i64; 2]>> {
        let (mut batches, mut all, start) = (Batches::new(gpu, shaders)?, Vec::new(), Instant::now());
        match self {
            Self::Held => {
                (0..10).try_for_each(|_| batches.held(0.5, Duration::from_millis(50)).map(|one| all.push(one)))?;
            }
            Self::Drift { seconds } => {
                while start.elapsed().as_secs() < seconds {
                    all.extend(batches.together(&[0.1])?);
                    std::thread::sleep(Duration::from_millis(20));
                }
            }
            _ => {
                for pair in LENGTHS_MS.iter().flat_map(|&first| LENGTHS_MS.map(|second| [first, second])) {
                    all.extend(batches.together(&pair)?);
                }
            }
        }
        // Ends the frame that holds the last batch, and lets the layer read its timestamps.
        gpu.run(gpu.queues[0], &[])?;
        std::thread::sleep(Duration::from_millis(200));
        Ok(all)
    }
}

fn calibrate(scene: &Scene<'_>) -> Result<f64> {
    let mut turns = 10.0;
    for _ in 0..12 {
        turns *= (10.0 / median(scene.run(5, turns as u32, false)?)).min(8.0);
    }
    Ok(turns)
}

/// The median call when each is waited for, and the wall time of a submit in bursts that are waited for as wholes.
fn empty_submits(gpu: &Gpu) -> Result<Vec<f64>> {
    let queue = gpu.queues[0];
    let buffers = gpu.buffers(queue, BURST)?;
    buffers.iter().try_for_each(|&buffer| gpu.record(buffer, Default::default(), || {}))?;
    let batch = |buffer| vk::SubmitInfo::default().command_buffers(std::slice::from_ref(buffer));
    let call = |buffer| {
        let start = Instant::now();
        gpu.submit(queue, batch(buffer))?;
        let call_us = start.elapsed().as_secs_f64() * 1e6;
        gpu.wait(queue).map(|()| call_us)
    };
    let calls = buffers.iter().cycle().take(4000).map(call).collect::<Result<Vec<_>>>()?;
    let burst = |_| {
        let start = Instant::now();
        for buffer in &buffers[1..] {
            // SAFETY: the last burst was waited for.
            unsafe { gpu.api.queue_submit(queue.handle, &[batch(buffer)], vk::Fence::null()) }?;
        }
        gpu.run(queue, &buffers[..1])?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(BURST))
    };
    Ok(vec![median(calls), median((0..40).map(burst).collect::<Result<Vec<_>>>()?)])
}
