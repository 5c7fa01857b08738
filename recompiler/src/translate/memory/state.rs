//! The variables that stand for a shader's resources, and the bindings that they need.

use foldhash::HashMap;
use spirv::{Capability, Decoration, Op as S, StorageClass};

use super::data::{self, Data};
use super::lacking;
use crate::ir::{Builder, Decorated, Interface, Op, Type, Value, Variable};
use crate::passes::Liveness;
use crate::request::{Request, Specialization, Stage, Target};
use crate::resources::{Binding, Bindings, Bound, Tracking, table_limit};
use crate::translate::stage;
use crate::{Error, Result};

/// What a variable is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// A binding, seen as an array of this type if it is a buffer.
    Bound(Bound, Type),
    /// Stands for the push constants and their overflow, until it is known which words are used.
    Data,
    PushConstants,
    Lds,
    Scratch,
    /// The index with which the scalar load at this offset last picked from an image table.
    Pick(u32),
}

/// What translation keeps between instructions.
#[derive(Debug)]
pub(crate) struct State {
    pub(super) tracking: Tracking,
    /// The request's, with a shape for each resource.
    pub(super) shapes: Specialization,
    pub(super) data: Data,
    pub(in crate::translate) stage: stage::State,
    target: Target,
    set: u32,
    variables: HashMap<Purpose, Value>,
    bindings: Vec<Binding>,
    numbers: HashMap<Bound, u32>,
}

fn shapes_of<T: Clone + Default>(given: &[Option<T>], wanted: usize, name: &str) -> Result<Vec<Option<T>>> {
    match given.len() {
        0 => Ok(vec![Some(T::default()); wanted]),
        count if count == wanted => Ok(given.to_vec()),
        count => Err(Error::invalid(format_args!(
            "the request has the shapes of {count} {name}, and the shader uses {wanted}"
        ))),
    }
}

impl State {
    pub fn new(request: &Request, tracking: Tracking) -> Result<Self> {
        let (given, plan) = (&request.specialization, &tracking.plan);
        let shapes = Specialization {
            buffers: shapes_of(&given.buffers, plan.buffers.len(), "buffers")?,
            images: shapes_of(&given.images, plan.images.len(), "images")?,
            samplers: shapes_of(&given.samplers, plan.samplers.len(), "samplers")?,
        };
        for (shape, used) in shapes.images.iter().zip(&plan.images) {
            let limit = table_limit(&request.target, used.access.is_storage());
            if let Some(shape) = shape.filter(|shape| !(1..=limit).contains(&shape.count)) {
                let message =
                    format_args!("an image table of {} entries, where the target takes 1 to {limit}", shape.count);
                return Err(Error::over_limit(message).at(used.site.offset));
            }
        }
        for (shape, used) in shapes.buffers.iter().zip(&plan.buffers) {
            let is_constant = used.scalar && !used.watched && request.target.robust_buffers;
            if shape.is_some_and(|shape| shape.uniform && (shape.aliased || !is_constant)) {
                return Err(
                    Error::invalid("the request makes this a uniform buffer, which it cannot be").at(used.site.offset)
                );
            }
        }
        let entry = &request.shader.entry;
        Ok(Self {
            tracking,
            shapes,
            data: Data::new(&entry.stage),
            stage: stage::State::default(),
            target: request.target.clone(),
            set: matches!(entry.stage, Stage::Pixel(_)).into(),
            variables: HashMap::default(),
            bindings: Vec::new(),
            numbers: HashMap::default(),
        })
    }

    /// The one variable for `purpose`. `describe` gives its type and its decorations other than the binding's.
    pub(super) fn variable(
        &mut self,
        b: &mut Builder,
        purpose: Purpose,
        class: StorageClass,
        describe: impl FnOnce(&mut Interface) -> (Type, Vec<Decorated>),
    ) -> Value {
        if let Some(&variable) = self.variables.get(&purpose) {
            return variable;
        }
        let (pointee, mut decorations) = describe(&mut b.interface);
        if let Purpose::Bound(bound, _) = purpose {
            let number = self.number_of(bound);
            decorations.extend([(Decoration::DescriptorSet, Some(self.set)), (Decoration::Binding, Some(number))]);
        }
        let variable = b.variable(Variable { class, pointee, decorations });
        self.variables.insert(purpose, variable);
        variable
    }

    fn number_of(&mut self, bound: Bound) -> u32 {
        *self.numbers.entry(bound).or_insert_with(|| {
            let count = match bound {
                Bound::SampledImage(image) | Bound::StorageImage(image) => {
                    self.shapes.images[usize::from(image)].map_or(1, |shape| shape.count)
                }
                _ => 1,
            };
            let binding = self.bindings.len() as u32;
            self.bindings.push(Binding { binding, bound, count });
            binding
        })
    }

    pub(super) fn is_uniform(&self, buffer: u16) -> bool {
        self.shapes.buffers[usize::from(buffer)].is_some_and(|shape| shape.uniform)
    }

    /// The decorations of a buffer or storage image that is written, or whose memory may change.
    pub(super) fn mutable(&self) -> Vec<Decorated> {
        let coherent = self.tracking.habits.coherent.then_some((Decoration::Coherent, None));
        coherent.into_iter().chain([(Decoration::Aliased, None)]).collect()
    }

    /// What the live code of a finished function needs bound.
    pub fn bind(&mut self, b: &mut Builder, liveness: &Liveness) -> Result<Bindings> {
        let mut bindings = Bindings { set: self.set, ..data::place(b, self, liveness.values())? };
        let mut live = vec![false; self.bindings.len()];
        for value in liveness.values() {
            let offset = b.node(value).offset;
            if b.op(value).core() == Some(S::ConvertUToPtr) && !bindings.uses_pointers {
                for capability in [Capability::PhysicalStorageBufferAddresses, Capability::Int64] {
                    if !self.target.supports(capability) {
                        return Err(lacking(capability, "an access through a pointer").at(offset));
                    }
                    b.interface.require(capability);
                }
                bindings.uses_pointers = true;
            }
            for &argument in b.args(value) {
                let Op::Variable(index) = b.op(argument) else { continue };
                self.stage.check_use(index).map_err(|error| error.at(offset))?;
                if let Some(&(Decoration::Binding, Some(number))) =
                    b.interface.variables[index as usize].decorations.last()
                {
                    live[number as usize] = true;
                }
            }
        }
        bindings.bindings = self.bindings.iter().filter(|binding| live[binding.binding as usize]).copied().collect();
        let buffers = bindings.bindings.iter().filter(|binding| matches!(binding.bound, Bound::Buffer(_))).count();
        let limit = self.target.max_storage_buffers;
        if buffers > limit as usize {
            return Err(Error::over_limit(format_args!(
                "{buffers} buffers, where the target binds {limit} in a stage"
            )));
        }
        Ok(bindings)
    }
}
