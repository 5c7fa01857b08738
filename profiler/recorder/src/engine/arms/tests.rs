use std::collections::BTreeSet;

use super::*;

const MS: u64 = 1_000_000;

/// Each frame's arm and the pairs, for a window of `frames` frames that a program which always asks has one more after.
fn alternate(variables: &str, frames: u64, frame_ns: u64) -> (Vec<bool>, Vec<Pair>) {
    let settings = crate::settings::tests::parse(&format!("FRAMETRACE_AB=x;{variables}")).unwrap().unwrap();
    let (arms, mut is_change, mut pairs) = (Arms::new(), Vec::new(), Vec::new());
    for frame in 0..=frames {
        pairs.extend(arms.advance(&settings, FrameSource::Calls, frame * frame_ns, frame < frames));
        is_change.push(arms.arm.0.fetch_or(ARM_WAS_ASKED, Relaxed) & ARM_IS_CHANGE != 0);
    }
    (is_change, pairs)
}

#[test]
fn measured_frames_and_the_settling_ones_before_them_ran_on_their_arm() {
    for (settling, variables) in [(0, "FRAMETRACE_AB_FRAMES=0:1"), (7, "FRAMETRACE_AB_FRAMES=7:4"), (3, "")] {
        let (is_change, pairs) = alternate(variables, 1000, 20 * MS);
        assert!(pairs.len() >= 30 && pairs.iter().all(|pair| pair.was_asked) && !is_change[1000]);
        for pair in pairs {
            let [base, change] =
                pair.measured_ns.map(|ns| (ns.start / (20 * MS)) as usize..(ns.end / (20 * MS)) as usize);
            assert_eq!((base.len(), base.start.abs_diff(change.start)), (change.len(), settling + base.len()));
            assert!(!is_change[base.start - settling..base.end].contains(&true));
            assert!(!is_change[change.start - settling..change.end].contains(&false));
        }
    }
}

#[test]
fn blocks_suit_the_window_and_the_pace() {
    for (variables, frames, frame_ms, expected) in [
        ("FRAMETRACE_FRAMES=0:30", 30, 16, (3, 2)),
        ("FRAMETRACE_FRAMES=0:80", 80, 16, (8, 2)),
        ("FRAMETRACE_FRAMES=0:90", 90, 16, (8, 2)),
        ("FRAMETRACE_SECONDS=0:80", 400, 200, (16, 9)),
        ("FRAMETRACE_SECONDS=0:80", 5000, 16, (138, 15)),
        ("", 10_000, 1, (16, 250)),
    ] {
        let (_, pairs) = alternate(variables, frames, frame_ms * MS);
        let measured_ns = &pairs[0].measured_ns[0];
        assert_eq!((pairs.len(), (measured_ns.end - measured_ns.start) / (frame_ms * MS)), expected, "{variables}");
    }
}

#[test]
fn every_balanced_order_occurs_and_no_other() {
    let mut order = Order { seed: 1, pairs: 0, changes_first: 0 };
    let groups = BTreeSet::from_iter((0..2000).map(|_| [(); PAIRS_PER_GROUP].map(|()| order.is_change_first())));
    assert!(groups.iter().all(|group| group.iter().filter(|&&is_change| is_change).count() == 4));
    assert_eq!(groups.len(), 70);
}
