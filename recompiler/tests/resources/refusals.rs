//! What cannot be done exactly is refused by name.

use rdna_recompiler::ErrorKind::{Invalid, OverLimit, Unsupported};
use rdna_recompiler::decode::Opcode;
use rdna_recompiler::request::{ComputeStage, EntryState, Request, Stage, Target, VectorInput, WaveSize};
use rdna_recompiler::{Error, ErrorKind, compile};
use spirv::Capability;

use crate::guest::shader;

#[track_caller]
fn refused(code: &str, change: impl FnOnce(&mut Request), kind: ErrorKind, reason: &str) -> Error {
    let mut request = Request::new(shader(&format!("s_nop 0\n{code}"), WaveSize::Wave64, 16), Target::lavapipe());
    change(&mut request);
    let error = compile(&request).unwrap_err();
    assert!(error.kind == kind && error.message.contains(reason), "{error}");
    error
}

#[test]
fn other_stages_are_refused_by_name() {
    let stages = [
        (Stage::TessellationControl, "tessellation control"),
        (Stage::TessellationEvaluation, "tessellation evaluation"),
        (Stage::Geometry, "geometry"),
        (Stage::Primitive, "NGG"),
    ];
    for (stage, name) in stages {
        refused("", |request| request.shader.entry.stage = stage, Unsupported, name);
    }
}

#[test]
fn an_entry_state_must_be_possible() {
    let compute = |workgroup_size, lds_bytes| {
        move |request: &mut Request| {
            request.shader.entry.stage = Stage::Compute(ComputeStage { workgroup_size, lds_bytes });
        }
    };
    refused("", compute([0, 1, 1], 0), Invalid, "workgroup");
    refused("", compute([u32::MAX; 3], 0), Invalid, "workgroup");
    refused("", compute([1; 3], 65_537), Invalid, "the hardware has 65536");
    refused("", compute([1; 3], 65_536), OverLimit, "the target has 32768");
    refused("", |request| request.shader.entry.user_sgprs = 33, Invalid, "user data");
    refused("", |request| request.shader.entry.scratch_bytes = u32::MAX, OverLimit, "scratch");
    refused("", |request| request.shader.entry.vgprs.push(VectorInput::VertexId), Invalid, "no input VertexId");
    refused("", |request| request.specialization.buffers.push(None), Invalid, "shapes of 1 buffers");
}

#[test]
fn an_instruction_is_named_with_its_reason() {
    let cases = [
        ("ds_add_u32 v0, v1 gds", Unsupported, "global data share"),
        ("ds_read_b32 v1, v0", Invalid, "gives it none"),
        ("scratch_load_dword v1, v0, off", Invalid, "gives it none"),
        ("image_load v1, v0, s[40:47] dmask:0x1 dim:SQ_RSRC_IMG_1D", Unsupported, "cannot be traced"),
        ("image_sample v1, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D", Unsupported, "outside a pixel shader"),
        ("image_atomic_add v[2:3], v0, s[0:7] dmask:0x3 dim:SQ_RSRC_IMG_1D", Unsupported, "Int64ImageEXT"),
        ("tbuffer_load_format_x v1, off, s[0:3], 0 format:99", Invalid, "format 99"),
        ("v_interp_mov_f32 v1, p0, attr0.x", Invalid, "outside a pixel shader"),
        ("exp pos0 v0, v0, v0, v0", Invalid, "cannot export"),
    ];
    for (code, kind, reason) in cases {
        let error = refused(code, |_| {}, kind, reason);
        assert_eq!((error.offset, error.opcode.map(Opcode::name)), (Some(4), code.split(' ').next()));
    }
}

#[test]
fn the_targets_limits_are_kept() {
    let stores = "buffer_store_dword v0, off, s[0:3], 0\nbuffer_store_dword v0, off, s[4:7], 0";
    refused(
        stores,
        |request| request.target = request.target.with(|device| device.max_storage_buffers = 1),
        OverLimit,
        "2 buffers",
    );
    let lacking = Target::lavapipe()
        .with(|device| device.capabilities.retain(|&it| it != Capability::PhysicalStorageBufferAddresses));
    refused(
        "global_store_dword v0, v0, s[0:1]",
        |request| request.target = lacking,
        Unsupported,
        "PhysicalStorageBufferAddresses",
    );
}

#[test]
fn barycentric_coordinates_serve_only_interpolation() {
    let pixel = |request: &mut Request| request.shader.entry = EntryState::pixel(WaveSize::Wave64, 0);
    refused("exp mrt0 v0, v1, off, off done vm", pixel, Unsupported, "barycentric");
    refused("v_add_f32 v1, 0.5, v1\nv_interp_p2_f32 v2, v1, attr0.x", pixel, Unsupported, "coordinates other than");
    refused(
        "v_interp_mov_f32 v2, p0, attr0.x\nv_interp_p2_f32 v3, v1, attr0.y",
        pixel,
        Unsupported,
        "more than one of",
    );
}
