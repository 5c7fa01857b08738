// Parts of registers.
v_mov_b32_sdwa v24, v16 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3
v_mov_b32_sdwa v24, sext(v16) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1
v_add_nc_u32_sdwa v24, sext(v16), v18 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT src0_sel:BYTE_1 src1_sel:WORD_0
v_xor_b32_sdwa v24, v16, sext(v18) dst_sel:WORD_0 dst_unused:UNUSED_SEXT src0_sel:BYTE_0 src1_sel:BYTE_3
v_lshlrev_b32_sdwa v24, v16, v18 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:DWORD
v_mul_u32_u24_sdwa v24, v16, v18 dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_1
v_cndmask_b32_sdwa v24, v16, v18, vcc_lo dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_0 src1_sel:WORD_1
v_cvt_f32_u32_sdwa v24, v16 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1
v_cvt_f32_f16_sdwa v24, -|v16| dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1
v_cvt_f16_f32_sdwa v24, v16 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
v_cvt_u32_f32_sdwa v24, v16 dst_sel:BYTE_3 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
v_cvt_f16_i16_sdwa v24, sext(v16) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1
v_cvt_i16_f16_sdwa v24, v16 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1
v_add_f16_sdwa v24, v16, -v18 clamp dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0
v_rcp_f16_sdwa v24, v16 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1
v_cmp_lt_f16_sdwa vcc_lo, v16, |v18| src0_sel:WORD_1 src1_sel:WORD_0
v_cmp_lt_i16_sdwa vcc_lo, sext(v16), v18 src0_sel:BYTE_1 src1_sel:WORD_1
v_cmp_ge_u32_sdwa vcc_lo, v16, v18 src0_sel:BYTE_0 src1_sel:WORD_1
v_cndmask_b32_e64 v24, -v16, |v18|, vcc_lo

// Constants of each width.
v_cndmask_b32_e64 v24, 0, 1.0, vcc_lo
v_add_f32 v24, 0.15915494, v18
v_add_f64 v[24:25], 0.5, v[18:19]
v_mul_f64 v[24:25], 0x40091eb8, v[18:19]
v_add_f16 v24, -4.0, v18
v_add_f16 v24, 3, v18
v_pk_add_f16 v24, 1.0, v18 op_sel_hi:[0,1]
v_pk_mul_f16 v24, 0x3c01b555, v18
v_pk_add_u16 v24, -3, v18
v_fma_mix_f32 v24, v16, 2.0, 0.5 op_sel_hi:[1,1,0]
v_cvt_f32_f16 v24, 0x7d01
v_cvt_f32_f16 v24, 0x8001
v_cvt_f32_f16 v24, 0xbc01
v_cmp_lt_f16 vcc_lo, 0, v18
v_cmp_lt_i64 vcc_lo, -5, v[18:19]
v_pack_b32_f16 v24, 1.0, 0.5
v_mad_u64_u32 v[24:25], vcc_lo, v16, v18, 0

// Constants that choose the code.
v_med3_f32 v24, v16, -1.0, 2.0
v_med3_f32 v24, 4.0, v18, 0.5
v_med3_f32 v24, 0, 1.0, v20
v_max_f32 v24, 0, v18
v_med3_i32 v24, v16, 40, -3
v_med3_u32 v24, 7, 2, v20
v_ldexp_f32 v24, v16, -7
v_ldexp_f32 v24, v16, 0xffffff80
v_ldexp_f64 v[24:25], v[16:17], 0x200
v_div_scale_f32 v24, vcc_lo, v18, v18, v20
v_div_scale_f32 v24, vcc_lo, v20, v18, v20
v_div_scale_f64 v[24:25], vcc_lo, v[18:19], v[18:19], v[20:21]
v_div_scale_f64 v[24:25], vcc_lo, v[20:21], v[18:19], v[20:21]
v_bfe_u32 v24, v16, 8, 8
v_bfe_u32 v24, v16, 0, 0
v_bfe_u32 v24, v16, 28, 9
v_bfe_i32 v24, v16, 28, 9
v_bfe_i32 v24, v16, 3, 32
v_bfe_i32 v24, v16, v18, 1
v_bfe_u32 v24, v16, v18, 5
v_alignbit_b32 v24, v16, v18, 0
v_alignbit_b32 v24, v16, v18, 39
v_alignbyte_b32 v24, v16, v18, 3
v_perm_b32 v24, v16, v18, 0x05040100
v_perm_b32 v24, v16, v18, 0x00010207
v_perm_b32 v24, v16, v18, 0x0b0a0908
v_perm_b32 v24, v16, v18, 0x0c060dff
v_cvt_pk_u8_f32 v24, v16, 2, v20
s_bfe_u32 s24, s16, 0x80008
s_bfe_u32 s24, s16, 0x400004
s_bfe_i32 s24, s16, 0x200000
s_bfe_i64 s[24:25], s[16:17], 0x200000
s_bfe_u64 s[24:25], s[16:17], 0x14001c
s_lshl_b64 s[24:25], -1, s18
s_bfm_b64 s[24:25], 16, 48
s_pack_ll_b32_b16 s24, 0x12345, 7
