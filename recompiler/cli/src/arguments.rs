//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use rdna_recompiler::request::{Device, Independence};
use spirv::Capability;

/// Compiles saved RDNA2 shader requests to SPIR-V, and reports each module's size and time.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Saved requests to compile
    #[arg(value_name = "REQUEST", required_unless_present = "disassemble")]
    pub requests: Vec<PathBuf>,
    /// Write the one request's module to FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "spv")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub compiling: Compiling,
    /// Print raw machine code, or the code of a saved request (.json), as assembly
    #[arg(long, value_name = "CODE.bin", conflicts_with_all = ["requests", "output", "json", "spv", "trace", "native_f16", "subgroup", "denorms"])]
    pub disassemble: Option<PathBuf>,
    /// The wave size to disassemble for [default: a request's own, else 64]
    #[arg(long, conflicts_with = "requests", value_parser = one_of(&["32", "64"]))]
    pub wave: Option<u32>,
    /// Add each instruction's offset and words to the disassembly
    #[arg(long, conflicts_with = "requests")]
    pub offsets: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile every saved request (*.json) in a folder and its subfolders
    Replay {
        folder: PathBuf,
        #[command(flatten)]
        compiling: Compiling,
    },
    /// Turn two results of `replay --json` into a Markdown table of words per shader
    Compare {
        #[arg(value_name = "BASE.json")]
        base: PathBuf,
        #[arg(value_name = "CHANGE.json")]
        change: PathBuf,
    },
}

#[derive(Args)]
pub struct Compiling {
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    /// Write each module to DIR/NAME.spv
    #[arg(long, value_name = "DIR")]
    pub spv: Option<PathBuf>,
    /// Write the phases to FILE as a Chrome trace, compressed if it ends in .gz
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Compile for a device that converts f16 natively
    #[arg(long)]
    pub native_f16: bool,
    /// Compile for a device with subgroups of this size
    #[arg(long, value_name = "SIZE", value_parser = one_of(&["4", "8", "16", "32", "64", "128"]))]
    pub subgroup: Option<u32>,
    /// Compile for a device that preserves f16 and f64 denormals in this way
    #[arg(long)]
    pub denorms: Option<Denorms>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Denorms {
    /// Only together
    Coupled,
    /// Each alone
    Independent,
    /// Not at all
    Unpreserved,
}

fn one_of(numbers: &'static [&'static str]) -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(numbers).try_map(|number| number.parse::<u32>())
}

impl Compiling {
    /// Changes a request's device as the options ask.
    pub fn override_target(&self, device: &mut Device) {
        device.subgroup_size = self.subgroup.unwrap_or(device.subgroup_size);
        if self.native_f16 {
            device.capabilities.push(Capability::Float16);
            (device.f16.rounding_rte, device.f16.denorm_preserve) = (true, true);
            // f16 can only have a mode that the widths tied to it have too.
            device.f64.rounding_rte |= device.rounding_independence != Independence::All;
            device.f32.rounding_rte |= device.rounding_independence == Independence::None;
            match device.denorm_independence {
                Independence::All => {}
                Independence::Only32Bit => device.f64.denorm_preserve = true,
                Independence::None => device.denorm_independence = Independence::All,
            }
        }
        if let Some(denorms) = self.denorms {
            let preserves = denorms != Denorms::Unpreserved;
            (device.f16.denorm_preserve, device.f64.denorm_preserve) = (preserves, preserves);
            if preserves {
                device.capabilities.push(Capability::Float64);
                device.denorm_independence =
                    if denorms == Denorms::Coupled { Independence::Only32Bit } else { Independence::All };
            }
        }
    }

    /// The options that change the device, as they are typed.
    pub fn overrides(&self) -> Vec<String> {
        let denorms = self.denorms.and_then(|denorms| denorms.to_possible_value());
        let options = [
            self.native_f16.then(|| "--native-f16".to_owned()),
            self.subgroup.map(|size| format!("--subgroup {size}")),
            denorms.map(|denorms| format!("--denorms {}", denorms.get_name())),
        ];
        options.into_iter().flatten().collect()
    }
}
