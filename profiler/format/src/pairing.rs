//! Finds each pipeline of one build in another.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;

use crate::{Hash64, Pipeline, Stage};

/// What two pipelines were paired by, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PairedBy {
    /// The debug name.
    Name,
    /// The guest shader id.
    GuestId,
    /// The SPIR-V and entry point of every stage; where possible, its specialization too.
    Hash,
    /// The layout, and the order of first use among those left.
    Order,
}

/// Two builds' pipelines, by their indices. Each list is in order of first use, then of creation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairing {
    /// The base's, the change's, and why.
    pub pairs: Vec<(usize, usize, PairedBy)>,
    /// Those that the change lacks.
    pub only_base: Vec<usize>,
    /// Those that the base lacks.
    pub only_change: Vec<usize>,
}

/// Pairs by debug name or guest shader id, then by hash, then by layout and order of first use. Pipelines that both
/// have a name, or both an id, and differ in it are never paired by order. Failed creations are in no list.
pub fn pair_pipelines(base: &[Pipeline], change: &[Pipeline]) -> Pairing {
    let in_order = |pipelines: &[Pipeline]| {
        let mut indices = Vec::from_iter((0..pipelines.len()).filter(|&index| pipelines[index].exists()));
        indices.sort_by_key(|&index| order(&pipelines[index]));
        indices
    };
    let pairing = Pairing { pairs: Vec::new(), only_base: in_order(base), only_change: in_order(change) };
    let mut pairer = Pairer { base, change, pairing };
    // Many pipelines may share a name or an id. The unchanged ones among them go first.
    pairer.pair(PairedBy::Name, |it| Some((it.name.as_ref()?, &it.guest_id, &it.stages)));
    pairer.pair(PairedBy::Name, |it| Some((it.name.as_ref()?, &it.guest_id, variant(it))));
    pairer.pair(PairedBy::GuestId, |it| Some((it.guest_id.as_ref()?, &it.stages)));
    pairer.pair(PairedBy::GuestId, |it| Some((it.guest_id.as_ref()?, variant(it))));
    pairer.pair(PairedBy::GuestId, |it| it.guest_id.as_ref());
    pairer.pair(PairedBy::Name, |it| it.name.as_ref());
    pairer.pair(PairedBy::Hash, |it| Some((code(it)?, it.layout_hash)));
    pairer.pair(PairedBy::Hash, code);
    pairer.guess(PairedBy::Hash, |it| {
        Some(Vec::from_iter(code(it)?.iter().map(|stage| (&stage.kind, stage.module_hash, &stage.entry_point))))
    });
    // A named pipeline that is gone must not take the partner of an unnamed one.
    pairer.guess(PairedBy::Order, |it| Some((shape(it), it.name.is_some(), it.guest_id.is_some())));
    pairer.guess(PairedBy::Order, |it| Some(shape(it)));
    pairer.pairing.pairs.sort_by_key(|&(index, ..)| order(&base[index]));
    pairer.pairing
}

fn order(pipeline: &Pipeline) -> (u64, u64) {
    (pipeline.first_use.unwrap_or(u64::MAX), pipeline.id)
}

fn code(pipeline: &Pipeline) -> Option<&[Stage]> {
    pipeline.has_known_code().then_some(&pipeline.stages)
}

fn shape(pipeline: &Pipeline) -> (Hash64, Vec<&str>) {
    (pipeline.layout_hash, pipeline.stages.iter().map(|stage| &*stage.kind).collect())
}

fn variant(pipeline: &Pipeline) -> Vec<&[(u32, u64)]> {
    pipeline.stages.iter().map(|stage| &stage.specialization[..]).collect()
}

fn are_known_to_differ(base: &Pipeline, change: &Pipeline) -> bool {
    let differ = |base: &Option<String>, change: &Option<String>| base.is_some() && change.is_some() && base != change;
    differ(&base.name, &change.name) || differ(&base.guest_id, &change.guest_id)
}

struct Pairer<'a> {
    base: &'a [Pipeline],
    change: &'a [Pipeline],
    pairing: Pairing,
}

impl<'a> Pairer<'a> {
    fn pair<K: Hash + Eq>(&mut self, by: PairedBy, key: impl Fn(&'a Pipeline) -> Option<K>) {
        self.pair_unless(|_, _| false, by, key);
    }

    /// For keys that different pipelines commonly share.
    fn guess<K: Hash + Eq>(&mut self, by: PairedBy, key: impl Fn(&'a Pipeline) -> Option<K>) {
        self.pair_unless(are_known_to_differ, by, key);
    }

    /// Pairs, in order, those left that are of one kind and have equal keys.
    fn pair_unless<K: Hash + Eq>(
        &mut self,
        differ: fn(&Pipeline, &Pipeline) -> bool,
        by: PairedBy,
        key: impl Fn(&'a Pipeline) -> Option<K>,
    ) {
        let key =
            |pipeline: &'a Pipeline| Some((pipeline.kind, pipeline.is_library, pipeline.is_linked, key(pipeline)?));
        let mut waiting = HashMap::<_, VecDeque<usize>>::new();
        for &index in &self.pairing.only_change {
            if let Some(key) = key(&self.change[index]) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        let mut is_taken = vec![false; self.change.len()];
        self.pairing.only_base.retain(|&index| {
            let base = &self.base[index];
            let partner = key(base).and_then(|key| waiting.get_mut(&key)?.pop_front());
            let partner = partner.filter(|&it| !differ(base, &self.change[it]));
            if let Some(partner) = partner {
                is_taken[partner] = true;
                self.pairing.pairs.push((index, partner, by));
            }
            partner.is_none()
        });
        self.pairing.only_change.retain(|&index| !is_taken[index]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item is a name, a guest id, a module's hash and a layout's.
    fn build(pipelines: &[(&str, &str, u64, u64)]) -> Vec<Pipeline> {
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let pipeline = |(&(name, guest_id, module, layout), id)| Pipeline {
            id,
            name: given(name),
            guest_id: given(guest_id),
            layout_hash: Hash64(layout),
            stages: vec![Stage { module_hash: Hash64(module), words: 9, ..Stage::default() }],
            ..Pipeline::default()
        };
        pipelines.iter().zip(1..).map(pipeline).collect()
    }

    #[test]
    fn surer_keys_go_first_and_the_rest_is_listed() {
        let base = build(&[("blur", "", 1, 0), ("", "g7", 2, 0), ("", "", 3, 0), ("", "", 4, 5), ("", "", 8, 6)]);
        let change = build(&[("", "", 9, 7), ("", "", 14, 5), ("", "", 3, 0), ("", "g7", 1, 0), ("blur", "", 2, 0)]);
        let pairs =
            vec![(0, 4, PairedBy::Name), (1, 3, PairedBy::GuestId), (2, 2, PairedBy::Hash), (3, 1, PairedBy::Order)];
        assert_eq!(pair_pipelines(&base, &change), Pairing { pairs, only_base: vec![4], only_change: vec![0] });
    }

    #[test]
    fn among_namesakes_the_unchanged_find_each_other() {
        let base = build(&[("lit", "", 1, 0), ("lit", "", 2, 0)]);
        let change = build(&[("lit", "", 2, 0), ("lit", "", 3, 0)]);
        assert_eq!(pair_pipelines(&base, &change).pairs, [(0, 1, PairedBy::Name), (1, 0, PairedBy::Name)]);
    }

    #[test]
    fn other_specialization_and_a_removed_neighbour_upset_no_pair() {
        let (base, mut change) = (build(&[("", "", 1, 0), ("", "", 2, 0)]), build(&[("", "", 3, 0), ("", "", 1, 0)]));
        change[1].stages[0].specialization = vec![(0, 64)];
        assert_eq!(pair_pipelines(&base, &change).pairs, [(0, 1, PairedBy::Hash), (1, 0, PairedBy::Order)]);
        let (base, change) = (build(&[("gone", "", 1, 0), ("", "", 2, 0)]), build(&[("", "", 3, 0)]));
        assert_eq!(pair_pipelines(&base, &change).pairs, [(1, 0, PairedBy::Order)]);
    }

    #[test]
    fn the_order_is_that_of_first_use_and_never_overrules_names() {
        let (base, mut change) = (build(&[("", "", 1, 0), ("", "", 2, 0)]), build(&[("", "", 3, 0), ("", "", 4, 0)]));
        (change[0].first_use, change[1].first_use) = (Some(2), Some(1));
        assert_eq!(pair_pipelines(&base, &change).pairs, [(0, 1, PairedBy::Order), (1, 0, PairedBy::Order)]);
        assert_eq!(pair_pipelines(&build(&[("sky", "", 1, 0)]), &build(&[("fog", "", 2, 0)])).pairs, []);
    }
}
