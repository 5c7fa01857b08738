//! A queue worker: it decodes one guest queue's packets, and finds each draw's resources and pipeline.

use std::ffi::CString;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use ash::vk;
use foldhash::HashMap;
use frametrace::{scope, stage, wait};
use rdna_recompiler::resources::Resources;
use sample_guest::{DrawItem, Memory, Packet, Submission};

use super::committer::{Command, Draw};
use super::link::{Receiver, Sender};
use super::pool::Pool;
use super::shaders::{GuestShader, Shaders};
use crate::vulkan::{Call, format_of};

pub struct Job {
    pub submission: Submission,
    pub commands: Sender<Command>,
}

pub struct Worker<'a> {
    memory: Memory<'a>,
    shaders: &'a Shaders<'a>,
    pool: Pool<'a>,
    /// By guest address.
    registered: HashMap<u64, Arc<GuestShader>>,
    /// Of the pass that is open.
    target_format: Option<vk::Format>,
}

impl<'a> Worker<'a> {
    pub fn new(memory: Memory<'a>, shaders: &'a Shaders<'a>, pool: Pool<'a>) -> Self {
        Self { memory, shaders, pool, registered: HashMap::default(), target_format: None }
    }

    pub fn run(mut self, jobs: &Receiver<Job>) -> Result<()> {
        while let Some(Job { submission, commands }) = jobs.receive(|| wait!("Driver.WorkerWait")) {
            let mut packets = submission.packets(self.memory);
            loop {
                let mut span = scope!("Driver.Packet");
                let Some(packet) = packets.next().transpose()? else { break };
                stage!(span, "decode");
                if let Some(command) = self.execute(packet)? {
                    commands.send(command);
                }
            }
            commands.send(Command::EndSubmission);
        }
        Ok(())
    }

    fn execute(&mut self, packet: Packet) -> Result<Option<Command>> {
        Ok(Some(match packet {
            Packet::RegisterShader { address } => {
                let shader = self.shaders.register(self.memory, address)?;
                if let Some(replaced) = self.registered.insert(address, shader) {
                    self.shaders.release(&replaced);
                }
                return Ok(None);
            }
            Packet::ReleaseShader { address } => {
                self.shaders.release(self.shader(address)?);
                self.registered.remove(&address);
                return Ok(None);
            }
            Packet::PushLabel(name) => Command::PushLabel(CString::new(name)?),
            Packet::PopLabel => Command::PopLabel,
            Packet::BeginPass { target, clear } => {
                self.target_format = Some(format_of(&target)?);
                Command::BeginPass { target, clear }
            }
            Packet::EndPass => {
                self.target_format = None;
                Command::EndPass
            }
            Packet::Draw { vertex_shader, pixel_shader, items } => {
                Command::Draw(self.draw([self.shader(vertex_shader)?, self.shader(pixel_shader)?], &items)?)
            }
            Packet::Dispatch { shader, user_data, groups } => {
                self.dispatch(self.shader(shader)?, &user_data, groups)?
            }
            Packet::Flip { image } => Command::Flip(image),
        }))
    }

    /// Each stage covers all of the packet's draws. One draw takes a microsecond or two here, so spans for each would
    /// add a tenth to the time that they measure.
    fn draw(&self, [vertex, pixel]: [&Arc<GuestShader>; 2], items: &[DrawItem]) -> Result<Vec<Draw>> {
        let mut span = scope!("Driver.Draw");
        ensure!(self.target_format.is_some(), "the guest draws outside a pass");
        let capture = |item: &DrawItem| {
            Ok([vertex.capture(&item.vertex_data, self.memory)?, pixel.capture(&item.pixel_data, self.memory)?])
        };
        let resources: Vec<_> = items.iter().map(capture).collect::<Result<_>>()?;
        stage!(span, "capture_resources");

        let look_up = |[vertex_resources, pixel_resources]: &[Resources; 2]| {
            self.shaders.pipeline(
                [(vertex, vertex_resources), (pixel, pixel_resources)],
                self.target_format,
                &self.pool,
            )
        };
        let pipelines: Vec<_> = resources.iter().map(look_up).collect::<Result<_>>()?;
        stage!(span, "lookup_cache");

        let mut draws = Vec::with_capacity(items.len());
        for ((item, pipeline), resources) in items.iter().zip(pipelines).zip(resources) {
            draws.push(Draw { call: Call::new(pipeline, &resources)?, vertices: item.vertices });
        }
        stage!(span, "materialize");
        Ok(draws)
    }

    fn dispatch(&self, shader: &Arc<GuestShader>, user_data: &[u32], groups: [u32; 3]) -> Result<Command> {
        let mut span = scope!("Driver.Dispatch");
        let resources = shader.capture(user_data, self.memory)?;
        stage!(span, "capture_resources");
        let pipeline = self.shaders.pipeline([(shader, &resources)], None, &self.pool)?;
        stage!(span, "lookup_cache");
        let call = Box::new(Call::new(pipeline, &[resources])?);
        stage!(span, "materialize");
        Ok(Command::Dispatch { call, groups })
    }

    fn shader(&self, address: u64) -> Result<&Arc<GuestShader>> {
        self.registered.get(&address).with_context(|| format!("the guest registered no shader at {address:#x}"))
    }
}
