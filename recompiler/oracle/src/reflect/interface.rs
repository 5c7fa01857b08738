//! What a module needs from outside: descriptors, push constants, attributes and targets.

use anyhow::{Result, bail, ensure};
use ash::vk;
use spirv::{BuiltIn, Decoration, Dim, ExecutionModel, Op, StorageClass};

use super::{Id, Kind, Module, Scalar, Type, is_atomic, is_subgroup_op};
use crate::gpu::{Attribute, Slot};

/// The length given to an array of descriptors that states none.
const UNSIZED_ARRAY: usize = 4;

/// A binding that a module declares, whether it uses it or not.
#[derive(Clone)]
pub struct Resource {
    pub slot: Slot,
    pub name: String,
    /// The type of one element.
    pub ty: Id,
    /// Whether it is an image or sampler that takes part in depth comparisons.
    pub compared: bool,
}

impl Module {
    /// The global variables of a storage class.
    pub fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = Id> {
        self.variables.iter().filter(move |variable| variable.args[0] == class as u32).map(|variable| variable.id)
    }

    /// The binding of a variable, if it has one.
    pub fn resource(&self, variable: Id) -> Result<Option<Resource>> {
        use vk::DescriptorType as Descriptor;
        let Some(binding) = self.decoration(variable, Decoration::Binding) else { return Ok(None) };
        let (mut ty, mut count) = (self.pointee(variable), 1);
        while let Type::Array { element, count: length, .. } = self.ty(ty) {
            (ty, count) = (*element, length.unwrap_or(UNSIZED_ARRAY).saturating_mul(count));
        }
        let name =
            [variable, ty].map(|id| self.name(id)).into_iter().find(|name| !name.is_empty()).unwrap_or("unnamed");
        ensure!(count <= 1024, "{name} is an array of {count} descriptors, and the oracle allows 1,024");
        let storage = matches!(self.ty(self.type_of(variable)), Type::Pointer(StorageClass::StorageBuffer, _));
        let kind = match self.ty(ty) {
            Type::Struct(_) if storage || self.decoration(ty, Decoration::BufferBlock).is_some() => {
                Descriptor::STORAGE_BUFFER
            }
            Type::Struct(_) => Descriptor::UNIFORM_BUFFER,
            Type::Sampler => Descriptor::SAMPLER,
            Type::Image(image) | Type::SampledImage(image)
                if image.multisampled || image.dim == Dim::DimSubpassData =>
            {
                bail!("{name} is multisampled or an input attachment, which the oracle cannot fill")
            }
            Type::Image(image) | Type::SampledImage(image) if image.dim == Dim::DimBuffer => {
                if image.storage {
                    Descriptor::STORAGE_TEXEL_BUFFER
                } else {
                    Descriptor::UNIFORM_TEXEL_BUFFER
                }
            }
            Type::Image(image) if image.storage => Descriptor::STORAGE_IMAGE,
            Type::Image(_) => Descriptor::SAMPLED_IMAGE,
            Type::SampledImage(_) => Descriptor::COMBINED_IMAGE_SAMPLER,
            _ => bail!("the oracle cannot make a descriptor for {name}"),
        };
        let compared =
            matches!(self.ty(ty), Type::SampledImage(image) if image.depth) || self.is_joined_for_comparison(variable);
        let set = self.decoration(variable, Decoration::DescriptorSet).unwrap_or(0);
        Ok(Some(Resource {
            slot: Slot { set, binding, kind, count: count as u32 },
            name: name.to_owned(),
            ty,
            compared,
        }))
    }

    fn is_joined_for_comparison(&self, variable: Id) -> bool {
        let source = |&value: &Id| {
            let mut reads = self.code.iter().filter(|it| matches!(it.op, Op::Load | Op::AccessChain | Op::CopyObject));
            reads.find(|it| it.id == value).map(|it| it.args[0])
        };
        (self.code.iter())
            .filter(|it| {
                it.op == Op::SampledImage && matches!(self.ty(it.ty), Type::SampledImage(image) if image.depth)
            })
            .flat_map(|it| &it.args)
            .any(|&part| std::iter::successors(Some(part), source).any(|value| value == variable))
    }

    /// The stage of the entry point.
    pub fn stage(&self) -> Result<vk::ShaderStageFlags> {
        Ok(match ExecutionModel::from_u32(self.model) {
            Some(ExecutionModel::GLCompute) => vk::ShaderStageFlags::COMPUTE,
            Some(ExecutionModel::Vertex) => vk::ShaderStageFlags::VERTEX,
            Some(ExecutionModel::Fragment) => vk::ShaderStageFlags::FRAGMENT,
            _ => bail!("the oracle takes compute, vertex and fragment shaders only"),
        })
    }

    /// Whether the module uses the value that an atomic returns.
    pub fn reads_atomics(&self) -> bool {
        let mut atomics = self.code.iter().filter(|it| it.id != 0 && is_atomic(it.op));
        atomics.any(|atomic| self.code.iter().any(|it| it.args.contains(&atomic.id)))
    }

    /// Whether results may depend on the size of a subgroup.
    pub fn uses_subgroups(&self) -> bool {
        use BuiltIn::*;
        let is_older_op =
            |op| (Op::SubgroupBallotKHR as u32..=Op::SubgroupReadInvocationKHR as u32).contains(&(op as u32));
        let used = |variable: Id| {
            self.code.iter().any(|it| matches!(it.op, Op::Load | Op::AccessChain) && it.args[0] == variable)
        };
        self.code.iter().any(|it| is_subgroup_op(it.op) || is_older_op(it.op))
            || self.variables_in(StorageClass::Input).filter(|&variable| used(variable)).any(|variable| {
                matches!(
                    self.built_in(variable),
                    Some(
                        SubgroupSize
                            | NumSubgroups
                            | SubgroupId
                            | SubgroupLocalInvocationId
                            | SubgroupEqMask
                            | SubgroupGeMask
                            | SubgroupGtMask
                            | SubgroupLeMask
                            | SubgroupLtMask
                    )
                )
            })
    }

    /// The type of the push constants.
    pub fn push_block(&self) -> Option<Id> {
        self.variables_in(StorageClass::PushConstant).next().map(|variable| self.pointee(variable))
    }

    /// Each location of the inputs or outputs, with its scalar type and how many of them it holds.
    pub fn locations(&self, class: StorageClass) -> Result<Vec<(u32, Scalar, usize)>> {
        let mut locations = Vec::new();
        for variable in self.variables_in(class) {
            let Some(first) = self.decoration(variable, Decoration::Location) else { continue };
            let (whole, mut ty) = (self.pointee(variable), self.pointee(variable));
            while let Type::Array { element, .. } | Type::Matrix(element, _) = self.ty(ty) {
                ty = *element;
            }
            let (scalar, width) = (self.scalar(ty), self.scalar_count(ty));
            let plain = scalar.bits == 32 && self.decoration(variable, Decoration::Component).is_none();
            ensure!(plain, "the oracle needs {} to be of 32-bit values, with no component offset", self.name(variable));
            locations
                .extend((first..).take(self.scalar_count(whole) / width).map(|location| (location, scalar, width)));
        }
        locations.sort_by_key(|&(location, ..)| location);
        Ok(locations)
    }

    /// A vertex shader's attributes, each at full precision.
    pub fn attributes(&self) -> Result<Vec<(Attribute, Scalar)>> {
        let attribute = |(location, scalar, width): (u32, Scalar, usize)| {
            (Attribute { location, format: wide_format(scalar, width), stride: 4 * width as u32 }, scalar)
        };
        Ok(self.locations(StorageClass::Input)?.into_iter().map(attribute).collect())
    }

    /// A fragment shader's targets, each at full precision.
    pub fn targets(&self) -> Result<Vec<vk::Format>> {
        let locations = self.locations(StorageClass::Output)?;
        ensure!(
            (0..).zip(&locations).all(|(index, it)| it.0 == index),
            "the oracle needs outputs at locations 0, 1, 2..."
        );
        Ok(locations.into_iter().map(|(_, scalar, width)| wide_format(scalar, width.next_power_of_two())).collect())
    }
}

/// The format of `width` 32-bit components.
pub fn wide_format(scalar: Scalar, width: usize) -> vk::Format {
    let kind = match scalar.kind {
        Kind::Signed => 1,
        Kind::Float => 2,
        _ => 0,
    };
    vk::Format::from_raw(vk::Format::R32_UINT.as_raw() + 3 * (width as i32 - 1) + kind)
}

/// The bindings of a pipeline's modules, in order, each with a module that declares it. Of several blocks at one
/// binding, the first stands for all.
pub fn resources(modules: &[Module]) -> Result<Vec<(&Module, Resource)>> {
    let mut resources = Vec::new();
    for module in modules {
        for variable in &module.variables {
            resources.extend(module.resource(variable.id)?.map(|resource| (module, resource)));
        }
    }
    resources.sort_by_key(|(_, it)| (it.slot.set, it.slot.binding));
    for pair in resources.windows(2) {
        let [(_, a), (_, b)] = pair else { continue };
        let apart = (a.slot.set, a.slot.binding) != (b.slot.set, b.slot.binding);
        let alike = (a.slot.kind, a.slot.count) == (b.slot.kind, b.slot.count);
        ensure!(apart || alike, "{} and {} are different kinds of descriptor at one binding", a.name, b.name);
    }
    resources.dedup_by_key(|(_, it)| (it.slot.set, it.slot.binding));
    Ok(resources)
}
