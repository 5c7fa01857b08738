//! The model's memory, which notices races.

use spirv::{Op, StorageClass};

use super::{Chance, Result, Stop};
use crate::reflect::{Id, Instruction, MatrixLayout, Module, Scalar, Type};
use crate::scene::{Outcome, Scene};

pub const SHARED: usize = 0xfffe;
pub const PRIVATE: usize = 0xffff;
/// The offset of a pointer whose index was out of range, or so large that it wraps around on a device.
const WILD: usize = 1 << 31;
/// Races in larger resources go unnoticed.
const MAX_WATCHED_BYTES: usize = 8 << 20;
const SEVERAL: u32 = u32::MAX;

/// An offset in an item of the scene, in shared memory or in a lane's own.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub space: usize,
    pub offset: usize,
    pub matrices: MatrixLayout,
}

impl Pointer {
    pub fn to(space: usize, offset: usize) -> Self {
        Self { space, offset: offset.min(WILD), matrices: MatrixLayout::default() }
    }

    pub fn from_bits(bits: u64) -> Self {
        let matrices = MatrixLayout { stride: (bits >> 48) as usize & 0x7fff, row_major: bits >> 63 != 0 };
        Self { matrices, ..Self::to(usize::from((bits >> 32) as u16), bits as u32 as usize) }
    }

    pub fn bits(self) -> u64 {
        u64::from(self.matrices.row_major) << 63
            | (self.matrices.stride as u64) << 48
            | (self.space as u64) << 32
            | self.offset as u64
    }

    /// Follows an access chain from this pointer, which is the value `base`.
    pub fn follow(
        mut self,
        module: &Module,
        scene: &Scene,
        base: Id,
        indices: impl Iterator<Item = u64>,
    ) -> Result<Self> {
        let mut ty = module.pointee(base);
        let private = matches!(module.ty(module.type_of(base)), Type::Pointer(StorageClass::PhysicalStorageBuffer, _))
            || self.space >= SHARED;
        let mut among_descriptors = !private && module.decoration(base, spirv::Decoration::Binding).is_some();
        for index in indices.map(|index| index.min(WILD as u64) as usize) {
            let Some((element, count, stride)) = module.elements(ty, self.matrices) else {
                let member = module.members(ty)[index];
                (ty, self.matrices, among_descriptors) = (member.ty, member.matrices, false);
                self.offset = (self.offset + member.offset).min(WILD);
                continue;
            };
            ty = element;
            if among_descriptors {
                let item = &scene.items[self.space];
                if item.slot.is_none_or(|slot| index >= slot.count as usize) {
                    return Err(Stop::Misbehaves(format!("indexes past the array of {}", item.name)));
                }
                self.space += index;
            } else if (self.space >= SHARED || self.space == 0) && count.is_some_and(|count| index >= count) {
                self.offset = WILD;
            } else {
                self.offset = (self.offset + index * stride).min(WILD);
            }
        }
        Ok(self)
    }
}

/// Vulkan lets lanes differ in an index into push constants never, and into descriptors only if the shader says so.
pub fn check_uniform(module: &Module, chain: &Instruction, mut pointers: impl Iterator<Item = Pointer>) -> Result<()> {
    let (Some(first), Type::Pointer(class, _)) = (pointers.next(), module.ty(chain.ty)) else { return Ok(()) };
    let what = match class {
        StorageClass::PushConstant if pointers.any(|it| it.offset != first.offset) => "push constants",
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer
            if pointers.any(|it| it.space != first.space) && !is_announced(module, chain) =>
        {
            "descriptors without nonuniformEXT"
        }
        _ => return Ok(()),
    };
    Err(Stop::Misbehaves(format!("indexes {what} by a value that differs between lanes, which Vulkan forbids")))
}

/// Whether `nonuniformEXT` stands around a chain's index, or around a handle that is made from the chain.
fn is_announced(module: &Module, chain: &Instruction) -> bool {
    let marked = |&id: &Id| module.decoration(id, spirv::Decoration::NonUniform).is_some();
    if chain.args.iter().any(marked) {
        return true;
    }
    let mut handles = vec![chain.id];
    for step in
        module.code.iter().filter(|it| matches!(it.op, Op::Load | Op::SampledImage | Op::Image | Op::CopyObject))
    {
        if step.args.iter().any(|arg| handles.contains(arg)) {
            handles.push(step.id);
        }
    }
    handles.iter().any(marked)
}

/// Who touched a scalar, and between which barriers. Invocations count from 1.
#[derive(Clone, Copy, Default)]
struct Touch {
    invocation: u32,
    epoch: u32,
    atomic: bool,
}

/// The lane that makes an access.
pub struct Accessor<'a> {
    pub private: &'a mut [u8],
    /// Accessors with the same number never race.
    pub invocation: u32,
    pub atomic: bool,
}

pub struct Memory<'a> {
    pub scene: &'a Scene,
    pub items: Outcome,
    pub race: Option<String>,
    shared: Vec<u8>,
    /// The last write and read of each byte, for each item and last for shared memory.
    touches: Vec<Vec<[Touch; 2]>>,
    epoch: u32,
    group_epoch: u32,
}

impl<'a> Memory<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let items: Outcome = scene.items.iter().map(|item| item.bytes.clone()).collect();
        let touches = vec![Vec::new(); items.len() + 1];
        Self { scene, items, race: None, shared: Vec::new(), touches, epoch: 0, group_epoch: 0 }
    }

    pub fn start_group(&mut self, shared: Vec<u8>) {
        self.pass_barrier();
        (self.shared, self.group_epoch) = (shared, self.epoch);
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    fn name(&self, space: usize) -> &str {
        let item = self.scene.items.get(space).map(|item| item.name.as_str());
        item.unwrap_or(if space == PRIVATE { "a private array" } else { "shared memory" })
    }

    /// Reads the scalar at a bit of a space, and replaces it with `stored`, if that is given.
    pub fn access(
        &mut self,
        by: &mut Accessor,
        (space, bit): (usize, usize),
        scalar: Scalar,
        stored: Option<u64>,
        chance: &mut Chance,
    ) -> Result<u64> {
        let bytes = match space {
            PRIVATE => &mut *by.private,
            SHARED => &mut self.shared[..],
            _ => self.items.get_mut(space).map_or(&mut [][..], Vec::as_mut_slice),
        };
        let size = bytes.len();
        if bit + scalar.bits as usize > 8 * size {
            let robust = self.scene.items.get(space).is_some_and(|item| item.slot.is_some());
            return match (robust, bit / 8 >= WILD) {
                (true, false) => Ok(0),
                (true, true) if stored.is_none() => Ok(chance.undefined(scalar, 0)),
                _ => Err(Stop::Misbehaves(format!("reaches outside {}", self.name(space)))),
            };
        }
        let old = scalar.read(bytes, bit);
        if let Some(value) = stored {
            scalar.write(bytes, bit, value);
        }
        if space != PRIVATE && size <= MAX_WATCHED_BYTES && self.race.is_none() {
            self.watch(by, (space, bit / 8), size, stored.map(|value| value != old));
        }
        Ok(old)
    }

    /// `change` is missing for a read, and otherwise says whether the write changed anything.
    fn watch(&mut self, by: &Accessor, (space, offset): (usize, usize), size: usize, change: Option<bool>) {
        let touches = &mut self.touches[space.min(self.items.len())];
        touches.resize(size, Default::default());
        let now = Touch { invocation: by.invocation, epoch: self.epoch, atomic: by.atomic };
        let unordered = |then: Touch| {
            let other_group = then.epoch < self.group_epoch && space != SHARED;
            then.invocation != 0 && then.invocation != now.invocation && (then.epoch == now.epoch || other_group)
        };
        let conflicts = |then: Touch| unordered(then) && !(then.atomic && now.atomic);
        let [write, read] = &mut touches[offset];
        let raced = change != Some(false) && conflicts(*write) || change == Some(true) && conflicts(*read);
        match change {
            Some(true) => *write = now,
            Some(false) => {}
            None if unordered(*read) => {
                *read = Touch { invocation: SEVERAL, atomic: read.atomic && now.atomic, ..*read }
            }
            None => *read = now,
        }
        if raced {
            self.race = Some(format!("invocations race on byte {offset} of {}", self.name(space)));
        }
    }
}
