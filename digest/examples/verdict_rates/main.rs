//! Prints how often verdicts are right and wrong, as the table in `docs/comparing.md`.

mod simulation;

use self::simulation::{Case, Design};

const LINE_TRIALS: usize = 10_000;
const TRACE_TRIALS: usize = 2_000;

fn main() {
    let case = |design, change, run_noise| Case { design, change, run_noise, has_heavy_tails: false };
    let same_build = |designs: &[Design], has_heavy_tails| {
        let at_each_noise =
            |&design: &Design| [0.01, 0.02, 0.05].map(|noise| Case { has_heavy_tails, ..case(design, 0.0, noise) });
        Vec::from_iter(designs.iter().flat_map(at_each_noise))
    };
    let fixed = [2, 3, 4, 6, 8].map(Design::Lines);
    let early = [false, true].map(|has_heavy_tails| same_build(&[Design::EarlyStop], has_heavy_tails)).concat();
    let (wrongly, rightly) = (("called different", "5% at most"), ("found", "90% or more"));
    let rows = [
        ("Same build, 2 to 8 runs a side, run noise 1-5%", same_build(&fixed, false), wrongly),
        ("The same with heavy tails", same_build(&fixed, true), wrongly),
        ("The same with `ab`'s early stop, either tails", early, wrongly),
        ("Same build, one trace a side, run noise 2%", vec![case(Design::Traces(1), 0.0, 0.02)], wrongly),
        ("A 5% change, 4 runs a side, run noise 1%", vec![case(Design::Traces(4), 0.05, 0.01)], rightly),
        ("A 20% change, one summary line a side, run noise 2%", vec![case(Design::Lines(1), 0.2, 0.02)], rightly),
    ];
    println!("| Case | Measured | Target |\n|---|---|---|");
    let mut seeds = 1..;
    for (name, cases, (outcome, target)) in rows {
        let pct = |(case, seed): (&Case, u64)| {
            100.0 * case.rate(if matches!(case.design, Design::Traces(_)) { TRACE_TRIALS } else { LINE_TRIALS }, seed)
        };
        let mut rates = Vec::from_iter(cases.iter().zip(seeds.by_ref()).map(pct));
        rates.sort_by(f64::total_cmp);
        match rates[..] {
            [lowest, .., highest] => println!("| {name} | {lowest:.1}% to {highest:.1}% {outcome} | {target} |"),
            _ => println!("| {name} | {:.1}% {outcome} | {target} |", rates[0]),
        }
    }
}
