//! The task in which facts, once true, stay true. h-max and FF are costs of reaching its goal.
//!
//! A conditional effect becomes an action of its own, and an axiom one that is free. That a fact
//! is *not* derived is taken to be free too. Each of these only makes the task easier, so h-max
//! stays admissible.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::landmark_cut::Side;
use super::packing::Packing;
use super::task::{Fact, Task};

pub(super) const UNREACHED: u32 = u32::MAX;
pub(super) const NONE: u32 = u32::MAX;

/// Many short lists, end to end.
pub(super) struct Lists {
    firsts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new(lists: &[Vec<u32>]) -> Self {
        let mut firsts = vec![0];
        lists.iter().for_each(|list| firsts.push(firsts[firsts.len() - 1] + list.len() as u32));
        Self { firsts, items: lists.concat() }
    }

    /// For each of `count` items, the lists that have it.
    fn inverse(lists: &[Vec<u32>], count: usize) -> Self {
        let mut inverse = vec![Vec::new(); count];
        for (index, list) in (0..).zip(lists) {
            list.iter().for_each(|&item| inverse[item as usize].push(index));
        }
        Self::new(&inverse)
    }

    #[inline(always)]
    pub(super) fn of(&self, index: u32) -> &[u32] {
        let ends = &self.firsts[index as usize..index as usize + 2];
        &self.items[ends[0] as usize..ends[1] as usize]
    }
}

/// What an exploration knows of an action.
#[derive(Clone, Copy)]
pub(super) struct Action {
    /// Preconditions that are not yet reached.
    unmet: u32,
    pub(super) cost: u32,
    /// Its dearest precondition, once all are reached.
    pub(super) supporter: u32,
}

pub(super) struct Relaxation {
    /// By action. None has no precondition.
    pub(super) preconditions: Lists,
    pub(super) effects: Lists,
    /// By fact.
    pub(super) needed_by: Lists,
    pub(super) achievers: Lists,
    actions: Vec<Action>,
    /// By action, the operator that it is part of.
    operators: Vec<u32>,
    /// Two facts of our own: one that always holds, and one that the goal's facts achieve.
    always: u32,
    pub(super) goal: u32,
}

/// What a worker needs to explore the relaxation.
#[derive(Default)]
pub(super) struct Exploration {
    /// By fact.
    pub(super) costs: Vec<u32>,
    achiever: Vec<u32>,
    pub(super) actions: Vec<Action>,
    /// A cost above the complement of a place in `queued`, so that the newest of equals is first.
    queue: BinaryHeap<Reverse<u64>>,
    queued: Vec<u32>,
    /// Facts at the cost that is being settled, which need no ordering.
    level: Vec<u32>,
    level_cost: u32,
    pub(super) stack: Vec<u32>,
    /// By operator, whether the relaxed plan has it.
    is_paid: Vec<bool>,
    pub(super) sides: Vec<Side>,
    pub(super) cut: Vec<u32>,
}

impl Exploration {
    /// Returns whether that is the cheapest way to `fact` so far.
    #[inline(always)]
    pub(super) fn reach(&mut self, fact: u32, cost: u32) -> bool {
        let is_cheaper = cost < self.costs[fact as usize];
        if is_cheaper {
            self.costs[fact as usize] = cost;
            if cost == self.level_cost {
                self.level.push(fact);
            } else {
                self.queue
                    .push(Reverse(u64::from(cost) << 32 | u64::from(!(self.queued.len() as u32))));
                self.queued.push(fact);
            }
        }
        is_cheaper
    }

    /// The cheapest fact that is not yet settled.
    #[inline(always)]
    pub(super) fn settle(&mut self) -> Option<(u32, u32)> {
        if let Some(fact) = self.level.pop() {
            return Some((fact, self.level_cost));
        }
        while let Some(Reverse(entry)) = self.queue.pop() {
            let (fact, cost) = (self.queued[!(entry as u32) as usize], (entry >> 32) as u32);
            if self.costs[fact as usize] == cost {
                self.level_cost = cost;
                return Some((fact, cost));
            }
        }
        self.level_cost = 0;
        None
    }
}

/// A sum that stays a lower bound, and never reads as unreached.
#[inline(always)]
pub(super) fn add(a: u32, b: u32) -> u32 {
    (u64::from(a) + u64::from(b)).min(u64::from(UNREACHED - 1)) as u32
}

impl Relaxation {
    pub(super) fn new(task: &Task, packing: &Packing) -> Self {
        let (always, goal) = (packing.fact_count() as u32, packing.fact_count() as u32 + 1);
        let (mut preconditions, mut effects, mut actions, mut operators) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut add_action = |needs: [&[Fact]; 2], gives: Vec<u32>, cost, operator| {
            let mut needs: Vec<u32> =
                needs.concat().into_iter().map(|fact| packing.number(fact)).collect();
            needs.sort_unstable();
            needs.dedup();
            needs.extend(needs.is_empty().then_some(always));
            actions.push(Action { unmet: needs.len() as u32, cost, supporter: NONE });
            preconditions.push(needs);
            effects.push(gives);
            operators.push(operator);
        };
        for (index, operator) in (0..).zip(&task.operators) {
            let (plain, conditional): (Vec<_>, Vec<_>) =
                operator.effects.iter().partition(|effect| effect.conditions.is_empty());
            add_action(
                [&operator.preconditions, &[]],
                plain.iter().map(|effect| packing.number(effect.fact)).collect(),
                operator.cost,
                index,
            );
            for effect in conditional {
                add_action(
                    [&operator.preconditions, &effect.conditions],
                    vec![packing.number(effect.fact)],
                    operator.cost,
                    index,
                );
            }
        }
        task.axioms.iter().for_each(|rule| {
            add_action([&rule.conditions, &[]], vec![packing.number(rule.fact)], 0, NONE)
        });
        add_action([&[], &[]], task.defaults().map(|fact| packing.number(fact)).collect(), 0, NONE);
        add_action([&task.goal, &[]], vec![goal], 0, NONE);

        let facts = goal as usize + 1;
        let (needed_by, achievers) =
            (Lists::inverse(&preconditions, facts), Lists::inverse(&effects, facts));
        Self {
            preconditions: Lists::new(&preconditions),
            effects: Lists::new(&effects),
            needed_by,
            achievers,
            actions,
            operators,
            always,
            goal,
        }
    }

    /// Finds the cost of facts from those of a state, and returns the goal's. An action's
    /// preconditions cost their sum if `ADDS`, and otherwise the most of any. Unless `IS_WHOLE`, it
    /// ends at the goal.
    #[inline(always)]
    pub(super) fn explore<const ADDS: bool, const IS_WHOLE: bool>(
        &self,
        facts: impl Iterator<Item = u32>,
        work: &mut Exploration,
    ) -> Option<u32> {
        work.costs.clear();
        work.costs.resize(self.goal as usize + 1, UNREACHED);
        work.achiever.resize(self.goal as usize + 1, NONE);
        work.actions.clone_from(&self.actions);
        work.queue.clear();
        work.queued.clear();
        work.level.clear();
        work.level_cost = 0;
        for fact in facts.chain([self.always]) {
            work.reach(fact, 0);
            work.achiever[fact as usize] = NONE;
        }

        while let Some((fact, cost)) =
            work.settle().filter(|&(fact, _)| IS_WHOLE || fact != self.goal)
        {
            for &index in self.needed_by.of(fact) {
                let action = &mut work.actions[index as usize];
                action.unmet -= 1;
                if ADDS {
                    action.cost = add(action.cost, cost);
                }
                if action.unmet == 0 {
                    action.supporter = fact;
                    let total = if ADDS { action.cost } else { add(action.cost, cost) };
                    for &effect in self.effects.of(index) {
                        if work.reach(effect, total) && ADDS {
                            work.achiever[effect as usize] = index;
                        }
                    }
                }
            }
        }
        Some(work.costs[self.goal as usize]).filter(|&cost| cost != UNREACHED)
    }

    pub(super) fn h_max(
        &self,
        facts: impl Iterator<Item = u32>,
        work: &mut Exploration,
    ) -> Option<u32> {
        self.explore::<false, false>(facts, work)
    }

    /// The cost of the operators that achieve the goal's facts most cheaply, then those that
    /// achieve their preconditions, and so on.
    pub(super) fn ff(
        &self,
        facts: impl Iterator<Item = u32>,
        work: &mut Exploration,
    ) -> Option<u32> {
        self.explore::<true, false>(facts, work)?;
        work.is_paid.clear();
        work.is_paid.resize(self.actions.len(), false);
        work.stack.push(self.goal);
        let mut total = 0;
        while let Some(fact) = work.stack.pop() {
            let action = std::mem::replace(&mut work.achiever[fact as usize], NONE);
            if action != NONE {
                work.stack.extend(self.preconditions.of(action));
                let is_paid = work
                    .is_paid
                    .get_mut(self.operators[action as usize] as usize)
                    .is_none_or(|mark| std::mem::replace(mark, true));
                total = add(total, if is_paid { 0 } else { self.actions[action as usize].cost });
            }
        }
        Some(total)
    }
}
