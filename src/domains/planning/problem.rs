//! A task compiled for searching.

use super::applicable::Tree;
use super::axioms::{Agenda, Axioms};
use super::packing::{Packing, Partial, Words};
use super::relaxation::{Exploration, Relaxation};
use super::task::{Effect, Heuristic, Task, is_contradictory};
use crate::domains::InputError;
use crate::{Domain, HashRange, Node, Path, Scratch, Successors, UserError};

/// The most words that the effects of all operators may take, as masks over whole states.
const MOST_EFFECT_WORDS: usize = 1 << 28;

/// Code that can search a [`Problem`] of any width.
pub trait Solver<'t> {
    /// What it finds.
    type Output;

    /// Searches `problem`.
    fn solve<W: Words>(self, problem: Problem<'t, W>) -> Self::Output;
}

impl Task {
    /// Gives `solver` this task as a problem whose states are as narrow as they can be. Up to 32
    /// words, they allocate nothing.
    ///
    /// # Errors
    /// If the heuristic is unsound for this task, or the task is too large.
    pub fn with_problem<'t, S: Solver<'t>>(
        &'t self,
        heuristic: Heuristic,
        solver: S,
    ) -> Result<S::Output, InputError> {
        self.check(heuristic)?;
        let packing = Packing::new(&self.variables);
        if packing.words.saturating_mul(2 * self.operators.len()) > MOST_EFFECT_WORDS {
            return Err(InputError::new(
                "the task is too large: its operators' effects would take over 2 GiB",
            ));
        }
        Ok(match packing.words {
            1 => solver.solve(Problem::<[u64; 1]>::new(self, packing, heuristic)),
            2 => solver.solve(Problem::<[u64; 2]>::new(self, packing, heuristic)),
            3 => solver.solve(Problem::<[u64; 3]>::new(self, packing, heuristic)),
            4 => solver.solve(Problem::<[u64; 4]>::new(self, packing, heuristic)),
            5..=8 => solver.solve(Problem::<[u64; 8]>::new(self, packing, heuristic)),
            9..=16 => solver.solve(Problem::<[u64; 16]>::new(self, packing, heuristic)),
            17..=32 => solver.solve(Problem::<[u64; 32]>::new(self, packing, heuristic)),
            _ => solver.solve(Problem::<Box<[u64]>>::new(self, packing, heuristic)),
        })
    }
}

/// A [`Task`] with a heuristic, as a problem to search, on states packed into `W`.
pub struct Problem<'t, W> {
    task: &'t Task,
    packing: Packing,
    goal: Partial<W>,
    tree: Tree,
    steps: Vec<Step<'t, W>>,
    axioms: Axioms<'t>,
    heuristic: Heuristic,
    relaxation: Relaxation,
    cheapest: u32,
}

opaque_debug!(<W> Problem<'_, W>);

/// What an operator does.
struct Step<'t, W> {
    plain: Partial<W>,
    /// All of its effects, if any has a condition. Where two conflict, the later one holds.
    ordered: &'t [Effect],
    cost: u32,
}

#[derive(Default)]
struct Generator {
    applicable: Vec<u32>,
    agenda: Agenda,
}

impl<'t, W: Words> Problem<'t, W> {
    fn new(task: &'t Task, packing: Packing, heuristic: Heuristic) -> Self {
        let steps = task.operators.iter().map(|operator| {
            let is_plain = operator.effects.iter().all(|effect| effect.conditions.is_empty());
            let (plain, ordered) =
                operator.effects.split_at(if is_plain { operator.effects.len() } else { 0 });
            Step {
                plain: Partial::new(&packing, plain.iter().map(|effect| effect.fact)),
                ordered,
                cost: operator.cost,
            }
        });
        Self {
            task,
            goal: Partial::new(&packing, task.goal.iter().copied()),
            tree: Tree::new(&task.operators, &packing),
            steps: steps.collect(),
            axioms: Axioms::new(task),
            heuristic,
            relaxation: Relaxation::new(task, &packing),
            cheapest: task.operators.iter().map(|operator| operator.cost).min().unwrap_or(0),
            packing,
        }
    }

    /// The names of the operators that make up a path of this problem.
    pub fn operator_names(&self, path: &Path<W, u32>) -> Vec<&'t str> {
        let mut generator = Generator::default();
        let names = path.states.windows(2).zip(&path.steps).filter_map(|(pair, &cost)| {
            let mut found = None;
            self.for_each_step(&pair[0], &mut generator, |operator, state, step| {
                found = found.or((step == cost && state == pair[1]).then_some(operator));
            });
            Some(self.task.operators[found?].name.as_str())
        });
        names.collect()
    }

    /// Visits each operator that applies, with the state that it leads to and its cost.
    #[inline(always)]
    fn for_each_step(
        &self,
        state: &W,
        Generator { applicable, agenda }: &mut Generator,
        mut visit: impl FnMut(usize, W, u32),
    ) {
        applicable.clear();
        self.tree.collect(state.as_ref(), applicable);
        for &operator in &*applicable {
            let Step { plain, ordered, cost } = &self.steps[operator as usize];
            let mut successor = state.clone();
            plain.write_to(&mut successor);
            if !ordered.is_empty() || !self.axioms.is_empty() {
                successor = self.finish(state, successor, ordered, agenda);
            }
            visit(operator as usize, successor, *cost);
        }
    }

    #[inline(never)]
    fn finish(&self, before: &W, mut after: W, effects: &[Effect], agenda: &mut Agenda) -> W {
        for Effect { conditions, fact } in effects {
            if conditions.iter().all(|&condition| self.packing.holds(before.as_ref(), condition)) {
                self.packing.set(after.as_mut(), *fact);
            }
        }
        self.axioms.apply(&self.packing, after.as_mut(), agenda);
        after
    }

    /// `None` for a dead end.
    #[inline(always)]
    fn estimate(&self, state: &W, scratch: &mut Scratch) -> Option<u32> {
        if self.heuristic == Heuristic::Blind {
            return Some(if self.is_goal(state) { 0 } else { self.cheapest });
        }
        relaxed_estimate(
            &self.relaxation,
            self.heuristic,
            &self.packing,
            state.as_ref(),
            scratch.get_or_insert_with(Exploration::default),
        )
    }
}

/// Not generic, so that it is compiled once for all widths.
fn relaxed_estimate(
    relaxation: &Relaxation,
    heuristic: Heuristic,
    packing: &Packing,
    state: &[u64],
    work: &mut Exploration,
) -> Option<u32> {
    match heuristic {
        Heuristic::LmCut => relaxation.landmark_cut(packing.facts(state), work),
        Heuristic::Ff => relaxation.ff(packing.facts(state), work),
        Heuristic::HMax | Heuristic::Blind => relaxation.h_max(packing.facts(state), work),
    }
}

impl<W: Words> Domain for Problem<'_, W> {
    type State = W;
    type Cost = u32;

    const MAY_HAVE_PERFECT_HASH: bool = matches!(W::LEN, Some(1));

    fn initial_state(&self) -> W {
        let mut state = W::zeroed(self.packing.words);
        self.task.start_facts().for_each(|fact| self.packing.set(state.as_mut(), fact));
        self.axioms.apply(&self.packing, state.as_mut(), &mut Agenda::default());
        state
    }

    fn initial_states(&self) -> impl IntoIterator<Item = W> {
        (!is_contradictory(&self.task.goal)).then(|| self.initial_state())
    }

    #[inline(always)]
    fn is_goal(&self, state: &W) -> bool {
        self.goal.holds_in(state)
    }

    fn heuristic(&self, state: &W) -> u32 {
        self.estimate(state, &mut Scratch::default()).unwrap_or(u32::MAX)
    }

    #[inline(always)]
    fn evaluate(&self, state: &W, scratch: &mut Scratch) -> Result<Option<u32>, UserError> {
        Ok(self.estimate(state, scratch))
    }

    fn heuristic_is_admissible(&self) -> bool {
        self.heuristic != Heuristic::Ff
    }

    #[inline(always)]
    fn heuristic_is_costly(&self) -> bool {
        self.heuristic != Heuristic::Blind
    }

    #[inline(always)]
    fn for_each_successor(&self, node: Node<'_, W, u32>, next: &mut impl Successors<W, u32>) {
        let generator = node.scratch.get_or_insert_with(Generator::default);
        self.for_each_step(node.state, generator, |_, state, cost| next.push(state, cost));
    }

    #[inline(always)]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        Self::MAY_HAVE_PERFECT_HASH.then_some(HashRange::Sparse { bits: self.packing.first_bits })
    }

    #[inline(always)]
    fn perfect_hash(&self, state: &W) -> u64 {
        state.as_ref()[0]
    }

    fn num_features(&self) -> usize {
        self.packing.fact_count()
    }

    #[inline]
    fn for_each_feature(&self, state: &W, mut visit: impl FnMut(usize)) {
        self.packing.facts(state.as_ref()).for_each(|fact| visit(fact as usize));
    }
}
