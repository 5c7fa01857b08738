//! The Overview tab.

use crate::support::{open, sample};

#[test]
fn a_folder_with_both_sides_is_compared() {
    let viewer = open(&[sample("")]);
    assert_eq!(viewer.state().document().map(|document| document.sides.len()), Some(2));
}
