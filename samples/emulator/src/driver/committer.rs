//! The committer: it records the workers' commands as Vulkan commands, in the order that the guest submitted them.

use std::ffi::CString;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk;
use frametrace::{scope, stage, wait};
use rdna_recompiler::resources::ImageDescriptor;
use rdna_vulkan::Device;
use sample_guest::FRAMES_IN_FLIGHT;

use super::link::{self, Receiver, Sender};
use crate::vulkan::{Call, CommandPool, Commands, Descriptors, Fence, GuestResources, Image, Pipeline};

pub enum Command {
    PushLabel(CString),
    PopLabel,
    BeginPass { target: ImageDescriptor, clear: [f32; 4] },
    EndPass,
    Draw(Vec<Draw>),
    Dispatch { call: Box<Call>, groups: [u32; 3] },
    Flip(ImageDescriptor),
    EndSubmission,
}

pub struct Draw {
    pub call: Call,
    pub vertices: u32,
}

/// A frame's picture, which is complete once the fence is signalled.
pub struct DisplayBuffer {
    pub image: Image,
    pub rendered: Fence,
}

pub struct Flip {
    pub display: Arc<DisplayBuffer>,
    /// Told when the presenter has queued its own work. The next frame's would otherwise get ahead of that.
    pub taken: Sender<()>,
}

/// What a frame uses until it has been flipped.
struct Frame {
    pool: CommandPool,
    descriptors: Descriptors,
    pipelines: Vec<Arc<Pipeline>>,
    display: Arc<DisplayBuffer>,
}

pub struct Committer {
    frames: Vec<Frame>,
    resources: GuestResources,
    last_flip: Option<Receiver<()>>,
}

impl Committer {
    pub fn new(device: &Arc<Device>, guest_memory: vk::Buffer, size: [u32; 2]) -> Result<Self> {
        let frame = |_| {
            let image = Image::new(device, vk::Format::R8G8B8A8_UNORM, size)?;
            let display = Arc::new(DisplayBuffer { image, rendered: Fence::new(device)? });
            let (pool, descriptors) = (CommandPool::new(device)?, Descriptors::new(device));
            Ok(Frame { pool, descriptors, pipelines: Vec::new(), display })
        };
        let frames = (0..FRAMES_IN_FLIGHT).map(frame).collect::<Result<_>>()?;
        Ok(Self { frames, resources: GuestResources::new(device, guest_memory), last_flip: None })
    }

    pub fn run(&mut self, streams: &Receiver<Receiver<Command>>, flips: &Sender<Flip>) -> Result<()> {
        let mut starts_frame = true;
        while let Some(stream) = streams.receive(|| wait!("Recorder.GuestWait")) {
            if starts_frame {
                // The guest began this frame only after the oldest one had been flipped.
                self.frames.rotate_left(1);
                self.frames[0].recycle()?;
            }
            let Some(has_flip) = self.commit(&stream)? else { break };
            if has_flip {
                let (taken, last_flip) = link::channel();
                flips.send(Flip { display: Arc::clone(&self.frames[0].display), taken });
                self.last_flip = Some(last_flip);
            }
            starts_frame = has_flip;
        }
        Ok(())
    }

    /// Records and submits one submission, and says whether it flips. `None` means that its worker has failed.
    fn commit(&mut self, stream: &Receiver<Command>) -> Result<Option<bool>> {
        let frame = &mut self.frames[0];
        // Images are first met inside passes, where they cannot be filled. That goes into `setup`, which runs first.
        let (setup, mut commands) = {
            let _span = scope!("Recorder.Begin");
            (frame.pool.begin()?, frame.pool.begin()?)
        };
        let mut has_flip = false;
        loop {
            let Some(command) = stream.receive(|| wait!("Recorder.WorkerWait")) else { return Ok(None) };
            match command {
                Command::PushLabel(name) => commands.push_label(&name),
                Command::PopLabel => commands.pop_label(),
                Command::BeginPass { target, clear } => {
                    let _span = scope!("Graphics.BeginPass");
                    let [color, depth] = self.resources.attachments(&target, &setup)?;
                    commands.begin_pass(color, depth, [target.extent[0], target.extent[1]], clear);
                }
                Command::EndPass => commands.end_pass(),
                Command::Draw(draws) => frame.draw(&draws, &mut self.resources, &setup, &mut commands)?,
                Command::Dispatch { call, groups } => {
                    let mut span = scope!("Vulkan.Dispatch");
                    let sets = frame.descriptors.write(&call, &mut self.resources, &setup)?;
                    stage!(span, "shader_resources");
                    frame.keep(&call.pipeline);
                    commands.bind(&call, &sets);
                    commands.dispatch(groups);
                    stage!(span, "command_record");
                }
                Command::Flip(image) => {
                    let _span = scope!("Graphics.Copy");
                    ensure!(!has_flip, "the guest flips twice in one submission");
                    commands.push_label(c"present-blit");
                    commands.blit(self.resources.image(&image, &setup)?, frame.display.image.whole());
                    commands.pop_label();
                    has_flip = true;
                }
                Command::EndSubmission => break,
            }
        }
        if let Some(taken) = self.last_flip.take() {
            taken.receive(|| wait!("Recorder.PresenterWait"));
        }
        let _span = scope!("Recorder.Submit");
        frame.pool.submit([setup, commands], &[], &[], has_flip.then_some(&frame.display.rendered))?;
        Ok(Some(has_flip))
    }
}

impl Frame {
    fn recycle(&mut self) -> Result<()> {
        let _span = scope!("Recorder.Reap");
        self.pool.reset()?;
        self.descriptors.reset()?;
        self.pipelines.clear();
        self.display.rendered.reset()
    }

    fn draw(
        &mut self,
        draws: &[Draw],
        resources: &mut GuestResources,
        setup: &Commands,
        commands: &mut Commands,
    ) -> Result<()> {
        let mut span = scope!("Graphics.Draw");
        let write = |draw: &Draw| self.descriptors.write(&draw.call, resources, setup);
        let sets: Vec<_> = draws.iter().map(write).collect::<Result<_>>()?;
        stage!(span, "shader_resources");
        for (draw, sets) in draws.iter().zip(&sets) {
            self.keep(&draw.call.pipeline);
            commands.bind(&draw.call, sets);
            commands.draw(draw.vertices);
        }
        stage!(span, "command_record");
        Ok(())
    }

    /// The guest may release a shader while the GPU still runs it.
    fn keep(&mut self, pipeline: &Arc<Pipeline>) {
        if !self.pipelines.last().is_some_and(|last| Arc::ptr_eq(last, pipeline)) {
            self.pipelines.push(Arc::clone(pipeline));
        }
    }
}
