//! Runs every arithmetic opcode on the Vulkan device, and compares with a scalar model.

mod cases;
mod coverage;
mod division;
mod forms;
mod halves;
mod harness;
mod modes;
mod modules;
mod registers;

use forms::Form;
use harness::{check, runner};
use opcode_model::Mode;

fn floats(forms: Vec<Form>) -> impl Iterator<Item = Form> {
    forms.into_iter().filter(|form| form.has_floats() && !form.text.starts_with("v_cmpx"))
}

#[test]
fn every_opcode_agrees_with_the_model() {
    check(&runner(), Mode::GRAPHICS, forms::plain());
}

#[test]
fn modifiers_agree_with_the_model() {
    check(&runner(), Mode::GRAPHICS, forms::modified());
}

#[test]
fn constants_and_parts_of_registers_agree_with_the_model() {
    check(&runner(), Mode::GRAPHICS, forms::special());
    check(&runner(), Mode::KERNEL, floats(forms::special()));
}

#[test]
fn floats_agree_in_ieee_mode_with_denormals_kept() {
    check(&runner(), Mode::KERNEL, floats(forms::plain()));
}

#[test]
fn floats_agree_with_denormals_flushed_and_nans_not_clamped() {
    check(&runner(), Mode { dx10_clamp: false, ..Mode::GRAPHICS.with(0) }, floats(forms::modified()));
}
