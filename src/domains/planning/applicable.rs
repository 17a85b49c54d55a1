//! Finds the operators that apply in a state, without testing each one.
//!
//! A decision tree on the most-asked variables narrows them down to a few blocks of 64. A block
//! has a table for each four bits of the state that its operators ask about, which says which of
//! them those bits allow. ANDing the answers tests all 64 at once, with no branch.

use std::collections::{BTreeMap, HashMap};

use super::packing::{Field, Packing};
use super::task::Operator;
use crate::domains::bits::members;

/// So few operators are tested faster than a branch is mispredicted.
const FEW: usize = 256;

/// A variable that fewer operators ask about gets no switch.
const WORTH_A_SWITCH: usize = 32;

const DEEPEST: usize = 16;

#[derive(Default)]
pub(super) struct Tree {
    blocks: Vec<Block>,
    /// A subtree for each value of a variable.
    switches: Vec<(Field, Vec<Tree>)>,
}

struct Block {
    operators: Vec<u32>,
    tests: Vec<Test>,
}

struct Test {
    word: u32,
    shift: u32,
    allowed: [u64; 16],
}

impl Tree {
    pub(super) fn new(operators: &[Operator], packing: &Packing) -> Self {
        Self::build(operators, packing, (0..operators.len() as u32).collect(), &mut Vec::new())
    }

    /// The tree for `members`, below switches on the `decided` variables.
    fn build(
        operators: &[Operator],
        packing: &Packing,
        mut members: Vec<u32>,
        decided: &mut Vec<usize>,
    ) -> Self {
        let asked = |operator: u32, decided: &[usize]| -> Vec<_> {
            operators[operator as usize]
                .preconditions
                .iter()
                .copied()
                .filter(|fact| !decided.contains(&fact.variable))
                .collect()
        };
        let mut switches = Vec::new();
        if members.len() > FEW && decided.len() < DEEPEST {
            let mut demand: HashMap<usize, usize> = HashMap::new();
            members
                .iter()
                .flat_map(|&operator| asked(operator, decided))
                .for_each(|fact| *demand.entry(fact.variable).or_default() += 1);
            let mut groups: BTreeMap<usize, Vec<(u32, u32)>> = BTreeMap::new();
            members.retain(|&operator| {
                let key =
                    asked(operator, decided).into_iter().max_by_key(|fact| demand[&fact.variable]);
                key.map(|fact| {
                    groups.entry(fact.variable).or_default().push((fact.value, operator))
                })
                .is_none()
            });
            for (variable, group) in groups {
                if group.len() < WORTH_A_SWITCH {
                    members.extend(group.iter().map(|&(_, operator)| operator));
                    continue;
                }
                let mut by_value =
                    vec![
                        Vec::new();
                        group.iter().map(|&(value, _)| value as usize + 1).max().unwrap_or(0)
                    ];
                group.iter().for_each(|&(value, operator)| by_value[value as usize].push(operator));
                decided.push(variable);
                let subtrees = by_value
                    .into_iter()
                    .map(|members| Self::build(operators, packing, members, decided));
                switches.push((packing.fields[variable], subtrees.collect()));
                decided.pop();
            }
        }

        let block = |chunk: &[u32]| {
            let mut tests: BTreeMap<(u32, u32), [u64; 16]> = BTreeMap::new();
            for (place, &operator) in chunk.iter().enumerate() {
                for fact in asked(operator, decided) {
                    let Field { word, shift, mask } = packing.fields[fact.variable];
                    let (mask, bits) = (mask << shift, u64::from(fact.value) << shift);
                    for shift in (0..64).step_by(4).filter(|shift| mask >> shift & 15 != 0) {
                        for (nibble, allowed) in
                            (0..).zip(tests.entry((word, shift)).or_insert([u64::MAX; 16]))
                        {
                            *allowed &=
                                !(u64::from((nibble ^ bits >> shift) & mask >> shift & 15 != 0)
                                    << place);
                        }
                    }
                }
            }
            let tests =
                tests.into_iter().map(|((word, shift), allowed)| Test { word, shift, allowed });
            Block { operators: chunk.to_vec(), tests: tests.collect() }
        };
        Self { blocks: members.chunks(64).map(block).collect(), switches }
    }

    /// Appends the operators that apply in `state`.
    pub(super) fn collect(&self, state: &[u64], applicable: &mut Vec<u32>) {
        for Block { operators, tests } in &self.blocks {
            let allowed =
                |test: &Test| test.allowed[(state[test.word as usize] >> test.shift) as usize % 16];
            let passing = tests
                .iter()
                .fold(u64::MAX >> (64 - operators.len()), |passing, test| passing & allowed(test));
            members(passing).for_each(|place| applicable.push(operators[place]));
        }
        for (field, subtrees) in &self.switches {
            if let Some(subtree) = subtrees.get(field.get(state) as usize) {
                subtree.collect(state, applicable);
            }
        }
    }
}
