//! Writes that one instruction's result does not show.

use crate::cases::{self, Kind};
use crate::harness::{run, runner, store};
use opcode_model::{Case, Mode};

fn check<const N: usize>(text: &str, registers: [u32; N], expected: fn(&Case) -> [u32; N]) {
    let cases = cases::mixed([Kind::Integer; 3]);
    let stores: String = registers.into_iter().zip(0..).map(|(register, word)| store(register, word)).collect();
    let output = run(&runner(), Mode::GRAPHICS, false, &format!("{text}\n{stores}"), &cases, N).expect("runs");
    for (case, row) in cases.iter().zip(output.chunks(N)) {
        assert_eq!(row, expected(case), "{case:x?}");
    }
}

#[test]
fn a_swap_writes_both_registers() {
    check("v_swap_b32 v16, v18", [16, 18], |case| [case[2], case[0]]);
}

#[test]
fn parts_of_a_register_are_read_as_they_were_written() {
    let text = "
        v_add_nc_u16 v22, v16, v18
        v_sub_nc_u16 v22, v16, v18 op_sel:[0,0,1]
        v_pk_add_u16 v24, v22, 0 op_sel:[1,0] op_sel_hi:[0,0]
        v_mov_b32_sdwa v22, v20 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
        v_bfe_i32 v25, v22, 20, 12
        v_bfe_u32 v26, v22, 4, 8
        v_bfe_i32 v27, v22, 9, 5
        v_bfe_u32 v28, v22, 0, 8";
    check(text, [24, 25, 26, 27, 28], |&[a, _, b, _, c, ..]| {
        let halves = a.wrapping_add(b) & 0xffff | a.wrapping_sub(b) << 16;
        let word = halves & !0xff00 | c << 8 & 0xff00;
        let signed = |above: u32, width: u32| ((word << above) as i32 >> (32 - width)) as u32;
        [halves.rotate_left(16), signed(0, 12), word >> 4 & 255, signed(18, 5), word & 255]
    });
}
