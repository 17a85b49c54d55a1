//! A task as its file describes it.

use crate::domains::InputError;

/// A variable with one of its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fact {
    pub(super) variable: usize,
    pub(super) value: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub(super) size: u32,
    /// The layer of the axioms that derive it, if they do.
    pub(super) layer: Option<u32>,
}

/// An effect of an operator, or an axiom.
#[derive(Clone, Debug)]
pub(super) struct Effect {
    pub(super) conditions: Vec<Fact>,
    pub(super) fact: Fact,
}

#[derive(Clone, Debug)]
pub(super) struct Operator {
    pub(super) name: String,
    /// Sorted, and each variable once.
    pub(super) preconditions: Vec<Fact>,
    pub(super) effects: Vec<Effect>,
    pub(super) cost: u32,
}

/// A planning task: variables, their values at the start, a goal, operators and axioms.
#[derive(Clone)]
pub struct Task {
    pub(super) variables: Vec<Variable>,
    /// For a derived variable, the value that it has unless an axiom says otherwise.
    pub(super) start: Vec<u32>,
    /// Sorted. A variable that is here twice makes the task unsolvable.
    pub(super) goal: Vec<Fact>,
    pub(super) operators: Vec<Operator>,
    pub(super) axioms: Vec<Effect>,
}

opaque_debug!(Task);

/// What guides the search for a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Heuristic {
    /// 0 at a goal, and otherwise the cost of the cheapest operator.
    Blind,
    /// The cost of the dearest goal fact, if no effect undid anything.
    HMax,
    /// A sum over sets of operators of which every plan needs one. It is at least h-max, and is
    /// not defined for conditional effects or axioms.
    LmCut,
    /// The cost of some plan, if no effect undid anything. It may overestimate.
    Ff,
}

impl Task {
    /// The best-informed heuristic that is admissible for this task.
    pub fn strongest_heuristic(&self) -> Heuristic {
        if self.check(Heuristic::LmCut).is_ok() { Heuristic::LmCut } else { Heuristic::HMax }
    }

    /// Whether every operator costs 1.
    pub fn has_unit_costs(&self) -> bool {
        self.operators.iter().all(|operator| operator.cost == 1)
    }

    /// What each derived variable is unless an axiom says otherwise.
    pub(super) fn defaults(&self) -> impl Iterator<Item = Fact> {
        self.start_facts().filter(|fact| self.variables[fact.variable].layer.is_some())
    }

    pub(super) fn start_facts(&self) -> impl Iterator<Item = Fact> {
        self.start.iter().enumerate().map(|(variable, &value)| Fact { variable, value })
    }

    pub(super) fn check(&self, heuristic: Heuristic) -> Result<(), InputError> {
        let mut effects = self.operators.iter().flat_map(|operator| &operator.effects);
        let feature =
            match (effects.any(|effect| !effect.conditions.is_empty()), !self.axioms.is_empty()) {
                _ if heuristic != Heuristic::LmCut => return Ok(()),
                (false, false) => return Ok(()),
                (true, false) => "conditional effects",
                (false, true) => "axioms",
                (true, true) => "conditional effects and axioms",
            };
        Err(InputError::new(format_args!(
            "LM-cut is unsound for this task, which has {feature}; h-max and blind are sound"
        )))
    }
}

/// Whether sorted facts give one variable two values.
pub(super) fn is_contradictory(facts: &[Fact]) -> bool {
    facts.windows(2).any(|pair| pair[0].variable == pair[1].variable)
}
