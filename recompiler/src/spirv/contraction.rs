//! Which exact results need `NoContraction`, at three words each.

use spirv::{GlslStd450Op as Glsl, Op as S};

use crate::ir::{Code, Function, Op, Type, Value};

/// An operation on inputs alone has nothing before it to fuse with, and whatever follows it is decorated. Arithmetic on
/// pairs of halves is always decorated, since each `Fma` of them must round alike.
pub(super) fn may_contract(function: &Function, value: Value) -> bool {
    function.ty(value) == Type::F16X2 || !function.args(value).iter().all(|&arg| is_input(function, arg))
}

/// Whether no float arithmetic of this module made `value`. What is read from memory that changes may have been
/// stored just before, and a driver can see through that.
fn is_input(function: &Function, mut value: Value) -> bool {
    // A loaded vector is cast, taken apart, and given `abs` and `neg`.
    for _ in 0..5 {
        match function.op(value) {
            Op::Constant(_) => return true,
            Op::Pure(Code::Glsl(Glsl::FAbs)) => {}
            Op::Pure(Code::Core(op)) | Op::Quad(Code::Core(op)) => match op {
                S::Bitcast | S::CompositeExtract | S::FNegate => {}
                S::Load | S::ImageFetch | S::ImageGather | S::ConvertUToF | S::ConvertSToF => return true,
                _ => return matches!(op, S::ImageSampleImplicitLod | S::ImageSampleExplicitLod),
            },
            _ => return false,
        }
        value = function.args(value)[0];
    }
    false
}
