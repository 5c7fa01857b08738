//! The division helpers in the sequence that compilers emit, against real division.

use crate::cases::{self, Kind};
use crate::harness::{run, runner, store};
use opcode_model::Mode;
use opcode_model::number::{Format, Round};

const SINGLE: &str = "
    v_div_scale_f32 v4, s12, v18, v18, v16
    v_rcp_f32 v6, v4
    v_div_scale_f32 v8, vcc_lo, v16, v18, v16
    s_denorm_mode 15
    v_fma_f32 v10, -v4, v6, 1.0
    v_fma_f32 v6, v10, v6, v6
    v_mul_f32 v12, v8, v6
    v_fma_f32 v10, -v4, v12, v8
    v_fma_f32 v12, v10, v6, v12
    v_fma_f32 v10, -v4, v12, v8
    s_denorm_mode 12
    v_div_fmas_f32 v24, v10, v6, v12
    v_div_fixup_f32 v24, v24, v18, v16
    v_mov_b32 v25, 0
";

const DOUBLE: &str = "
    v_div_scale_f64 v[4:5], s12, v[18:19], v[18:19], v[16:17]
    v_rcp_f64 v[6:7], v[4:5]
    v_div_scale_f64 v[8:9], vcc_lo, v[16:17], v[18:19], v[16:17]
    v_fma_f64 v[10:11], -v[4:5], v[6:7], 1.0
    v_fma_f64 v[6:7], v[6:7], v[10:11], v[6:7]
    v_mul_f64 v[12:13], v[8:9], v[6:7]
    v_fma_f64 v[10:11], -v[4:5], v[12:13], v[8:9]
    v_div_fmas_f64 v[24:25], v[10:11], v[6:7], v[12:13]
    v_div_fixup_f64 v[24:25], v[24:25], v[18:19], v[16:17]
";

#[test]
fn the_helpers_divide_over_the_whole_range() {
    for (sequence, kind, format) in [(SINGLE, Kind::Single, Format::Single), (DOUBLE, Kind::Double, Format::Double)] {
        let cases = cases::mixed([kind; 3]);
        let body = format!("{sequence}{}{}", store(24, 0), store(25, 1));
        let output = run(&runner(), Mode::GRAPHICS, false, &body, &cases, 2).expect("runs");
        let number = |words: &[u32]| {
            format.value(u64::from(words[0]) | if kind == Kind::Double { u64::from(words[1]) << 32 } else { 0 })
        };
        for (case, row) in cases.iter().zip(output.chunks(2)) {
            let (numerator, denominator, got) = (number(&case[..2]), number(&case[2..]), number(row));
            let want = format.round(numerator / denominator, Round::Nearest);
            // A device may flush denormals. An `Fma` that rounds its product can lose a unit, or overflow at the top.
            let has_denormal = [numerator, denominator].iter().any(|&x| x != 0.0 && format.flush(x) == 0.0);
            let finite = |x: f64| x.clamp(-format.greatest(), format.greatest());
            let is_near = (finite(got) - finite(want)).abs() <= format.ulp(want).max(format.least_normal());
            let agrees = if want.is_nan() { got.is_nan() } else { is_near && got.signum() == want.signum() };
            let is_greatest = numerator.abs() == format.greatest();
            assert!(
                has_denormal || is_greatest || agrees,
                "{numerator:e} / {denominator:e} gave {got:e}, not {want:e}"
            );
        }
    }
}
