//! Works out the derived variables of a state, a layer at a time.

use std::collections::BTreeMap;

use super::packing::Packing;
use super::task::{Effect, Fact, Task};

pub(super) struct Axioms<'t> {
    defaults: Vec<Fact>,
    layers: Vec<Vec<&'t Effect>>,
    /// By derived variable, the places in its own layer of the rules that need it.
    watchers: Vec<Vec<u32>>,
}

/// What a worker needs to apply the axioms.
#[derive(Default)]
pub(super) struct Agenda {
    unmet: Vec<u32>,
    derived: Vec<Fact>,
}

impl<'t> Axioms<'t> {
    pub(super) fn new(task: &'t Task) -> Self {
        let layer_of = |fact: Fact| task.variables[fact.variable].layer;
        let mut layers: BTreeMap<_, Vec<&Effect>> = BTreeMap::new();
        let mut watchers = vec![Vec::new(); task.variables.len()];
        for rule in &task.axioms {
            let layer = layers.entry(layer_of(rule.fact)).or_default();
            for condition in rule
                .conditions
                .iter()
                .filter(|&&condition| layer_of(condition) == layer_of(rule.fact))
            {
                watchers[condition.variable].push(layer.len() as u32);
            }
            layer.push(rule);
        }
        Self {
            defaults: task.defaults().collect(),
            layers: layers.into_values().collect(),
            watchers,
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    pub(super) fn apply(
        &self,
        packing: &Packing,
        state: &mut [u64],
        Agenda { unmet, derived }: &mut Agenda,
    ) {
        self.defaults.iter().for_each(|&fact| packing.set(state, fact));
        for rules in &self.layers {
            unmet.clear();
            unmet.extend(rules.iter().map(|rule| {
                rule.conditions.iter().filter(|&&fact| !packing.holds(state, fact)).count() as u32
            }));
            derived.extend(
                rules
                    .iter()
                    .zip(&*unmet)
                    .filter(|(_, unmet)| **unmet == 0)
                    .map(|(rule, _)| rule.fact),
            );
            while let Some(fact) = derived.pop() {
                if !packing.holds(state, fact) {
                    packing.set(state, fact);
                    for &rule in &self.watchers[fact.variable] {
                        unmet[rule as usize] -= 1;
                        derived.extend(
                            (unmet[rule as usize] == 0).then_some(rules[rule as usize].fact),
                        );
                    }
                }
            }
        }
    }
}
