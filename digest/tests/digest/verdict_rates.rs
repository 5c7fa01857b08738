//! A short run of the simulation behind `docs/comparing.md`.

#[path = "../../examples/verdict_rates/simulation.rs"]
mod simulation;

use self::simulation::{Case, Design};

fn case(design: Design, change: f64, run_noise: f64) -> Case {
    Case { design, change, run_noise, has_heavy_tails: false }
}

#[test]
fn one_build_is_seldom_called_different() {
    let heavy = Case { has_heavy_tails: true, ..case(Design::Lines(4), 0.0, 0.05) };
    let cases = [
        (case(Design::Lines(2), 0.0, 0.01), 1500),
        (heavy, 1000),
        (case(Design::EarlyStop, 0.0, 0.02), 600),
        (case(Design::Traces(1), 0.0, 0.02), 200),
    ];
    let rates = cases.map(|(case, trials)| case.rate(trials, 1));
    assert!(rates.iter().all(|&rate| rate <= 0.05), "{rates:?}");
}

#[test]
fn a_real_change_is_found() {
    let cases = [(case(Design::Traces(4), 0.05, 0.01), 40), (case(Design::Lines(1), 0.2, 0.02), 500)];
    let rates = cases.map(|(case, trials)| case.rate(trials, 1));
    assert!(rates.iter().all(|&rate| rate >= 0.9), "{rates:?}");
}
