//! What translators and users rely on, with no other tool at hand.

use crate::samples;
use rdna_recompiler::decode::Operand::{ExecLo, Int, Literal, None as Off, Null, Sgpr, VccLo, Vgpr};
use rdna_recompiler::decode::{
    Atomic, DppControl, Encoding, Extra, Instruction, Opcode, Operand, Problem, Type, assemble, decode_at, instructions,
};

fn one(line: &str) -> Instruction {
    let code = assemble(line, 64).expect("the line assembles");
    decode_at(&code, 0, 64).expect("its words decode")
}

#[test]
fn every_form_has_the_same_operands() {
    for (line, sizes) in [
        ("v_add_co_ci_u32_e32 v1, vcc, v2, v3, vcc", 4),
        ("v_add_co_ci_u32_e64 v1, vcc, v2, v3, vcc", 8),
        ("v_add_co_ci_u32 v1, vcc, v2, v3, vcc row_shr:1", 8),
        ("v_add_co_ci_u32 v1, vcc, v2, v3, vcc dpp8:[7,6,5,4,3,2,1,0]", 8),
        ("v_add_co_ci_u32 v1, vcc, v2, v3, vcc src0_sel:WORD_1", 8),
    ] {
        let i = one(line);
        assert_eq!((i.opcode, i.size, i.dst, i.sdst), (Opcode::VAddCoCiU32, sizes, Vgpr(1), VccLo), "{line}");
        assert_eq!(i.src, [Vgpr(2), Vgpr(3), VccLo, Off], "{line}");
    }
}

#[test]
fn operands_lie_in_their_documented_places() {
    let cases: [(&str, Operand, [Operand; 4]); 14] = [
        ("v_cmpx_gt_u32 s4, v0", ExecLo, [Sgpr(4), Vgpr(0), Off, Off]),
        ("v_fmac_f32_e64 v7, 2, v1", Vgpr(7), [Int(2), Vgpr(1), Vgpr(7), Off]),
        ("v_madmk_f32 v0, v1, 0x41200000, v2", Vgpr(0), [Vgpr(1), Literal(0x4120_0000), Vgpr(2), Off]),
        ("v_div_fmas_f32 v0, v1, v2, v3", Vgpr(0), [Vgpr(1), Vgpr(2), Vgpr(3), VccLo]),
        ("s_addk_i32 s3, 0xfffe", Sgpr(3), [Sgpr(3), Literal(-2i32 as u32), Off, Off]),
        ("s_cmpk_lt_u32 s3, 0xfffe", Off, [Sgpr(3), Literal(0xfffe), Off, Off]),
        ("s_load_dwordx4 s[8:11], s[2:3], 16", Sgpr(8), [Off, Off, Sgpr(2), Null]),
        ("ds_cmpst_rtn_b32 v0, v1, v2, v3", Vgpr(0), [Vgpr(1), Vgpr(2), Vgpr(3), Off]),
        ("buffer_atomic_add v1, v0, s[4:7], 0 offen", Off, [Vgpr(0), Vgpr(1), Sgpr(4), Int(0)]),
        ("buffer_atomic_add v1, off, s[4:7], s2 glc", Vgpr(1), [Off, Vgpr(1), Sgpr(4), Sgpr(2)]),
        ("global_store_dword v0, v1, s[2:3]", Off, [Vgpr(0), Vgpr(1), Sgpr(2), Off]),
        ("scratch_load_dword v1, off, off offset:4", Vgpr(1), [Off; 4]),
        ("image_sample v[0:3], [v9, v4], s[8:15], s[4:7] dmask:15 dim:2D", Vgpr(0), [Vgpr(9), Off, Sgpr(8), Sgpr(4)]),
        ("exp mrt0 v1, v1, v5, v5 done compr vm", Off, [Vgpr(1), Vgpr(5), Off, Off]),
    ];
    for (line, dst, src) in cases {
        let instruction = one(line);
        assert_eq!((instruction.dst, instruction.src), (dst, src), "{line}");
    }
}

#[test]
fn names_give_what_an_atomic_does() {
    assert_eq!(Opcode::DsMinRtnI64.info().atomic, Some(Atomic::SignedMin));
    assert_eq!(Opcode::DsAddF32.info().atomic, Some(Atomic::FloatAdd));
    assert_eq!(Opcode::DsCmpstF64.info().atomic, Some(Atomic::FloatCompareSwap));
    assert_eq!(Opcode::GlobalAtomicUmaxX2.info().atomic, Some(Atomic::UnsignedMax));
    for opcode in Opcode::ALL {
        let (name, info) = (opcode.name(), opcode.info());
        assert!(info.atomic.is_some() || !name.contains("_atomic_") && !name.contains("_rtn_"), "{name}");
        assert_eq!(info.predicate.is_some(), name[1..].starts_with("_cmp"), "{name}");
    }
}

#[test]
fn constants_take_the_width_of_their_reader() {
    let one = one("v_mov_b32 v0, 1.0").src[0];
    assert_eq!(
        [Type::F16, Type::U16, Type::F32, Type::F64].map(|ty| one.constant(ty)),
        [0x3c00, 0x3f80_0000, 0x3f80_0000, 0x3ff0 << 48].map(Some)
    );
    assert_eq!([Type::U32, Type::B64].map(|ty| Int(-1).constant(ty)), [0xffff_ffff, u64::MAX].map(Some));
    assert_eq!(
        [Type::F64, Type::I64, Type::U64].map(|ty| Literal(1 << 31).constant(ty)),
        [1 << 63, !0 << 31, 1 << 31].map(Some)
    );
}

#[test]
fn floats_are_rounded_to_their_source() {
    for (line, literal) in [
        ("v_add_f16 v0, 0.1, v0", 0x2e66),
        ("v_add_f16 v0, -65504.0, v0", 0xfbff),
        ("v_add_f16 v0, 0.00001, v0", 0xa8),
        ("v_add_f32 v0, 0.1, v0", 0x3dcc_cccd),
        ("v_add_f64 v[0:1], 3.0, v[0:1]", 0x4008_0000),
    ] {
        assert_eq!(one(line).src[0], Literal(literal), "{line}");
    }
}

#[test]
fn dpp_patterns_find_their_lanes() {
    let read = |control: DppControl| [16, 21, 31].map(|lane| control.source_lane(lane));
    assert_eq!(read(DppControl::RowShl(1)), [Some(17), Some(22), None]);
    assert_eq!(read(DppControl::RowShr(5)), [None, Some(16), Some(26)]);
    assert_eq!(read(DppControl::RowRor(1)), [31, 20, 30].map(Some));
    assert_eq!(read(DppControl::RowHalfMirror), [23, 18, 24].map(Some));
    for (pattern, lanes) in [("quad_perm:[3,2,1,0]", [19, 22, 28]), ("dpp8:[1,0,0,0,0,7,0,2]", [17, 23, 26])] {
        let Extra::Dpp(dpp) = one(&format!("v_mov_b32 v0, v1 {pattern}")).extra else { panic!("{pattern} is DPP") };
        assert_eq!(read(dpp.control), lanes.map(Some));
    }
}

#[test]
fn errors_give_the_offset_and_the_opcode() {
    let error = |code: &[u32], offset| decode_at(code, offset, 64).expect_err("the code is bad");
    let code = assemble("s_nop 0\nv_add_f32 v0, 0x12345678, v1", 64).expect("it assembles");
    assert_eq!(
        error(&code[..2], 4).to_string(),
        "v_add_f32 (0x060002ff) at offset 0x4: the code ends inside the instruction"
    );
    assert_eq!(error(&[!0], 0).to_string(), "word 0xffffffff at offset 0x0: RDNA2 has no such encoding");
    assert_eq!(error(&[0xbe80_0000], 0).problem, Problem::UnknownOpcode(Encoding::Sop1, 0));
    assert_eq!(error(&[0xbe80_0401], 0).problem, Problem::Range);
    assert_eq!([2, 12].map(|offset| error(&code, offset).problem), [Problem::Outside; 2]);
}

#[test]
fn op_sel_is_ignored_only_where_it_cannot_pick_a_half() {
    let from_llvm_15 = decode_at(&[0xd778_4902, 0x2000_0101], 0, 64).expect("it is real code");
    assert_eq!(from_llvm_15.text(64).to_string(), "v_permlanex16_b32 v2, v1, s0, s0 op_sel:[1,0]");
    let mut half = assemble("v_add_f16_e64 v0, v1, v2", 64).expect("it assembles");
    half[0] |= 1 << 11;
    assert_eq!(decode_at(&half, 0, 64).map_err(|error| error.problem), Err(Problem::Reserved));
}

#[test]
fn labels_become_distances() {
    let text =
        "top: s_cbranch_execz end ; skip\n v_mov_b32 v0, 1000 // two words\n s_branch top\nend:\n .long 0xbf810000";
    let code = assemble(text, 32).expect("it assembles");
    let targets: Vec<_> = instructions(&code, 32).map(|i| i.expect("it decodes").branch_target()).collect();
    assert_eq!(targets, [Some(16), None, Some(0), None]);
}

#[test]
fn the_assembler_refuses_what_it_cannot_encode() {
    for (line, problem) in [
        ("v_frob v0", "RDNA2 has no instruction `v_frob`"),
        ("s_branch nowhere", "there is no label `nowhere`"),
        ("a: a: s_nop 0", "the label `a` is defined twice"),
        ("v_add_f32 v0, v1", "v_add_f32 takes 3 operands, not 2"),
        ("v_add_f32 v0, v1, v2 glc", "v_add_f32 does not take `glc` here"),
        ("v_cmp_eq_u32 vcc_lo, v0, v1", "`vcc_lo` names 1 registers, where v_cmp_eq_u32 takes 2"),
        ("v_add_f16 v0, 70000.0, v1", "v_add_f16 cannot take `70000.0` here"),
        ("v_fma_f32 v0, 100, 200, v0", "an operand is of a kind that the opcode does not take"),
        ("v_and_b32 v0, -v1, v2", "the opcode does not take one of the modifiers"),
        ("ds_read_b32 v0, v1 offset:65536", "the opcode does not take one of the modifiers"),
    ] {
        let error = assemble(&format!("s_nop 0\n{line}"), 64).expect_err(line);
        assert_eq!((error.line, error.problem.as_str()), (2, problem));
    }
}

#[test]
fn random_words_decode_to_existing_registers_or_fail() {
    let mut rng = fastrand::Rng::with_seed(7);
    let sparse = std::iter::repeat_with(|| {
        [rng.u32(..) & (rng.u32(..) | 0xfc00_0000), rng.u32(..) & rng.u32(..), rng.u32(..), 0, 0]
    });
    let mut decoded = 0;
    for words in sparse.take(300_000).chain(samples::walks(1, 10, 64)) {
        let Ok(instruction) = decode_at(&words, 0, 64) else { continue };
        decoded += 1;
        let sources = (0..4).map(|index| (instruction.src[index], instruction.src_registers(index, 64)));
        for (first, count) in sources.chain([(instruction.dst, instruction.dst_registers(64))]) {
            assert!(!matches!(first, Sgpr(_) | Vgpr(_)) || first.after(count - 1).is_some(), "{words:08x?}");
        }
        let length = usize::from(instruction.size / 4);
        assert_eq!(decode_at(&words[..length], 0, 64), Ok(instruction));
        for shorter in 1..length {
            assert!(decode_at(&words[..shorter], 0, 64).is_err(), "{words:08x?}");
        }
    }
    assert!(decoded > 100_000, "only {decoded} decoded");
}

#[test]
fn damaged_lines_assemble_to_valid_code_or_fail() {
    let mut rng = fastrand::Rng::with_seed(8);
    let pieces = ["", "-", "|", "[", "]", "(", ")", ":", ",", " ", "é", "9", "4294967295", "0x", ".", "1.0e999"];
    let mut refused = 0;
    for words in samples::walks(2, 4, 32) {
        let Ok(instruction) = decode_at(&words, 0, 32) else { continue };
        let mut line = instruction.text(32).to_string();
        let at = rng.usize(..line.len());
        line.replace_range(at..at + rng.usize(..2), pieces[rng.usize(..pieces.len())]);
        match assemble(&line, 32) {
            Ok(code) => assert!(instructions(&code, 32).all(|decoded| decoded.is_ok()), "{line}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "only {refused} were refused");
}
