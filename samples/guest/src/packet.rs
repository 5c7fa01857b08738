//! Command packets. Each is one word with the opcode in its top byte and the number of words that follow in the rest,
//! and then its fields in order.

use std::ops::Deref;

use rdna_recompiler::resources::ImageDescriptor;

use crate::memory::{OUTSIDE, Reader, text_words};
use crate::{Error, Memory};

const REGISTER_SHADER: u32 = 1;
const RELEASE_SHADER: u32 = 2;
const PUSH_LABEL: u32 = 3;
const POP_LABEL: u32 = 4;
const BEGIN_PASS: u32 = 5;
const END_PASS: u32 = 6;
const DRAW: u32 = 7;
const DISPATCH: u32 = 8;
const FLIP: u32 = 9;

/// One of the guest's two queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Takes passes and draws.
    Graphics,
    /// Takes dispatches.
    Compute,
}

/// A run of packets in guest memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Submission {
    /// The queue that executes it.
    pub queue: Queue,
    /// Where its first packet is.
    pub address: u64,
    /// Its length.
    pub words: u32,
}

/// What a shader's scalar registers hold at entry, from `s0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UserData {
    words: [u32; Self::MAX_WORDS],
    count: u8,
}

/// One draw of a multi-draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawItem {
    /// Three for each triangle.
    pub vertices: u32,
    /// For the vertex shader.
    pub vertex_data: UserData,
    /// For the pixel shader.
    pub pixel_data: UserData,
}

/// A command to the driver.
#[derive(Clone, Debug, PartialEq)]
pub enum Packet {
    /// Makes a shader known to this queue.
    RegisterShader {
        /// Where its header is: see [`Memory::shader`].
        address: u64,
    },
    /// Makes this queue forget a shader.
    ReleaseShader {
        /// Where its header is.
        address: u64,
    },
    /// Names what follows. Labels are balanced within a submission, and lie outside passes.
    PushLabel(String),
    /// Ends the last label.
    PopLabel,
    /// Starts drawing, with a depth buffer that is cleared to 1 and tested by less-or-equal.
    BeginPass {
        /// The colour target.
        target: ImageDescriptor,
        /// What it is cleared to.
        clear: [f32; 4],
    },
    /// Ends the pass.
    EndPass,
    /// Draws triangle lists, with no culling, no blending and one instance.
    Draw {
        /// A registered vertex shader.
        vertex_shader: u64,
        /// A registered pixel shader.
        pixel_shader: u64,
        /// The draws, in order.
        items: Vec<DrawItem>,
    },
    /// Runs a compute shader.
    Dispatch {
        /// A registered compute shader.
        shader: u64,
        /// Its registers.
        user_data: UserData,
        /// The workgroups along each axis.
        groups: [u32; 3],
    },
    /// Shows an image. It is the last packet of a frame's last submission.
    Flip {
        /// `RGBA8_UNORM`, already gamma-encoded.
        image: ImageDescriptor,
    },
}

impl Submission {
    /// Decodes the packets one by one. The first error ends them.
    pub fn packets(self, memory: Memory<'_>) -> impl Iterator<Item = Result<Packet, Error>> {
        let mut rest = Some(memory.read(self.address, self.words));
        std::iter::from_fn(move || {
            let Some(mut words) = rest.take()? else {
                return Some(Err(Error::Packet { address: self.address, cause: OUTSIDE.to_owned() }));
            };
            let address = self.address + 4 * (u64::from(self.words) - words.words_left() as u64);
            let packet = Packet::decode(words.next()?, &mut words);
            rest = packet.is_ok().then_some(Some(words));
            Some(packet.map_err(|cause| Error::Packet { address, cause }))
        })
    }
}

impl Packet {
    fn decode(header: u32, words: &mut Reader) -> Result<Self, String> {
        let body = &mut words.part(header & 0xff_ffff)?;
        let image = |body: &mut Reader| ImageDescriptor::from_words(body.array()?).ok_or("describes no image");
        let packet = match header >> 24 {
            REGISTER_SHADER => Self::RegisterShader { address: body.address()? },
            RELEASE_SHADER => Self::ReleaseShader { address: body.address()? },
            PUSH_LABEL => Self::PushLabel(body.text()?),
            POP_LABEL => Self::PopLabel,
            BEGIN_PASS => Self::BeginPass { target: image(body)?, clear: body.array()?.map(f32::from_bits) },
            END_PASS => Self::EndPass,
            DRAW => {
                let (vertex_shader, pixel_shader, mut items) = (body.address()?, body.address()?, Vec::new());
                while let Some(vertices) = body.next() {
                    let (vertex_data, pixel_data) = (UserData::decode(body)?, UserData::decode(body)?);
                    items.push(DrawItem { vertices, vertex_data, pixel_data });
                }
                Self::Draw { vertex_shader, pixel_shader, items }
            }
            DISPATCH => {
                Self::Dispatch { shader: body.address()?, user_data: UserData::decode(body)?, groups: body.array()? }
            }
            FLIP => Self::Flip { image: image(body)? },
            opcode => return Err(format!("has the unknown opcode {opcode}")),
        };
        if body.words_left() == 0 { Ok(packet) } else { Err("is longer than its fields".to_owned()) }
    }

    pub(crate) fn encode(&self, out: &mut Vec<u32>) {
        let halves = |address: &u64| [*address as u32, (address >> 32) as u32];
        let start = out.len();
        out.push(0);
        let opcode = match self {
            Self::RegisterShader { address } => {
                out.extend(halves(address));
                REGISTER_SHADER
            }
            Self::ReleaseShader { address } => {
                out.extend(halves(address));
                RELEASE_SHADER
            }
            Self::PushLabel(text) => {
                out.extend(text_words(text));
                PUSH_LABEL
            }
            Self::PopLabel => POP_LABEL,
            Self::BeginPass { target, clear } => {
                out.extend(target.words().into_iter().chain(clear.map(f32::to_bits)));
                BEGIN_PASS
            }
            Self::EndPass => END_PASS,
            Self::Draw { vertex_shader, pixel_shader, items } => {
                out.extend([vertex_shader, pixel_shader].into_iter().flat_map(halves));
                for item in items {
                    out.push(item.vertices);
                    item.vertex_data.encode(out);
                    item.pixel_data.encode(out);
                }
                DRAW
            }
            Self::Dispatch { shader, user_data, groups } => {
                out.extend(halves(shader));
                user_data.encode(out);
                out.extend(groups);
                DISPATCH
            }
            Self::Flip { image } => {
                out.extend(image.words());
                FLIP
            }
        };
        out[start] = opcode << 24 | (out.len() - start - 1) as u32;
    }
}

impl UserData {
    const MAX_WORDS: usize = 16;

    /// # Panics
    /// If there are over [`Self::MAX_WORDS`].
    pub(crate) fn new(words: impl Iterator<Item = u32>) -> Self {
        let mut data = Self::default();
        for word in words {
            data.words[usize::from(data.count)] = word;
            data.count += 1;
        }
        data
    }

    fn decode(body: &mut Reader) -> Result<Self, &'static str> {
        let count = body.word()?;
        if count as usize > Self::MAX_WORDS { Err("has too much user data") } else { body.part(count).map(Self::new) }
    }

    fn encode(&self, out: &mut Vec<u32>) {
        out.push(self.count.into());
        out.extend_from_slice(self);
    }
}

impl Deref for UserData {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.words[..self.count.into()]
    }
}
