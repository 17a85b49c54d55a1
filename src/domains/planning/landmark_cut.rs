//! The LM-cut heuristic (Helmert and Domshlak, 2009).
//!
//! Join each action's dearest precondition to its effects. The facts from which free actions lead
//! to the goal are its *zone*, and every plan uses one of the actions by which the state's facts
//! first enter the zone. So the cost of the cheapest is taken off them all and added to h, until the
//! goal is free.
//!
//! No pass over the whole task is needed to find those actions. Facts in the zone cost at least as
//! much as the goal, so any cheaper fact is reached without crossing it, and only the few dearer
//! ones are traced back.

use super::relaxation::{Exploration, NONE, Relaxation, add};

/// Where a fact lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Unknown,
    Zone,
    /// Reached without crossing the zone.
    Before,
    /// Not so, or being traced.
    Behind,
}

impl Relaxation {
    pub(super) fn landmark_cut(
        &self,
        facts: impl Iterator<Item = u32>,
        work: &mut Exploration,
    ) -> Option<u32> {
        self.explore::<false, true>(facts, work)?;
        work.sides.resize(work.costs.len(), Side::Unknown);
        let mut total = 0;
        while work.costs[self.goal as usize] > 0 {
            self.find_cut(work);
            let cheapest =
                work.cut.iter().map(|&action| work.actions[action as usize].cost).min()?;
            total = add(total, cheapest);
            self.discount_cut(cheapest, work);
        }
        Some(total)
    }

    fn find_cut(&self, work: &mut Exploration) {
        let mut cut = std::mem::take(&mut work.cut);
        cut.clear();
        work.stack.push(self.goal);
        work.sides[self.goal as usize] = Side::Zone;
        let mut visited = 0;
        while let Some(&fact) = work.stack.get(visited) {
            visited += 1;
            for &index in self.achievers.of(fact) {
                let action = work.actions[index as usize];
                if work.sides.get(action.supporter as usize) != Some(&Side::Unknown) {
                    continue;
                }
                if action.cost > 0 {
                    cut.push(index);
                    continue;
                }
                let supporter = self.least_spreading_supporter(index, work);
                work.actions[index as usize].supporter = supporter;
                if std::mem::replace(&mut work.sides[supporter as usize], Side::Zone) != Side::Zone
                {
                    work.stack.push(supporter);
                }
            }
        }

        cut.sort_unstable();
        cut.dedup();
        cut.retain(|&index| self.is_before_zone(work.actions[index as usize].supporter, work));
        work.cut = cut;
        work.stack.drain(..).for_each(|fact| work.sides[fact as usize] = Side::Unknown);
    }

    /// Any of an action's dearest preconditions may support it. A small zone makes for small cuts
    /// and a greater h, so this prefers one that is in the zone, and then one that no free action
    /// achieves (Lauer and Fickert, 2020).
    fn least_spreading_supporter(&self, index: u32, work: &Exploration) -> u32 {
        let supporter = work.actions[index as usize].supporter;
        let mut others = self.preconditions.of(index).iter().copied().filter(|&fact| {
            fact != supporter && work.costs[fact as usize] == work.costs[supporter as usize]
        });
        let spreads = |fact| {
            self.achievers.of(fact).iter().any(|&action| work.actions[action as usize].cost == 0)
        };
        let in_zone = others.clone().find(|&fact| work.sides[fact as usize] == Side::Zone);
        let at_border = || others.find(|&fact| !spreads(fact)).filter(|_| spreads(supporter));
        in_zone.or_else(at_border).unwrap_or(supporter)
    }

    #[inline(always)]
    fn is_before_zone(&self, fact: u32, work: &mut Exploration) -> bool {
        let Exploration { actions, stack: marked, sides, costs, .. } = work;
        let is_cheap = |fact: u32| costs[fact as usize] < costs[self.goal as usize];
        if is_cheap(fact) || sides[fact as usize] != Side::Unknown {
            return is_cheap(fact) || sides[fact as usize] == Side::Before;
        }
        let first = marked.len();
        marked.push(fact);
        sides[fact as usize] = Side::Behind;
        let mut visited = first;
        while let Some(&later) = marked.get(visited) {
            visited += 1;
            for earlier in self
                .achievers
                .of(later)
                .iter()
                .map(|&index| actions[index as usize].supporter)
                .filter(|&earlier| earlier != NONE)
            {
                if is_cheap(earlier) || sides[earlier as usize] == Side::Before {
                    marked.drain(first + 1..).for_each(|fact| sides[fact as usize] = Side::Unknown);
                    sides[fact as usize] = Side::Before;
                    return true;
                }
                if sides[earlier as usize] == Side::Unknown {
                    sides[earlier as usize] = Side::Behind;
                    marked.push(earlier);
                }
            }
        }
        false
    }

    /// Makes the cut cheaper, and lowers the costs of the facts that depend on it.
    fn discount_cut(&self, discount: u32, work: &mut Exploration) {
        for place in 0..work.cut.len() {
            let index = work.cut[place];
            work.actions[index as usize].cost -= discount;
            self.support_again(index, work);
        }
        while let Some((fact, _)) = work.settle() {
            for &index in self.needed_by.of(fact) {
                if work.actions[index as usize].supporter == fact {
                    self.support_again(index, work);
                }
            }
        }
    }

    #[inline(always)]
    fn support_again(&self, index: u32, work: &mut Exploration) {
        let action = &mut work.actions[index as usize];
        debug_assert_ne!(action.supporter, NONE);
        let mut dearest = (work.costs[action.supporter as usize], action.supporter);
        for &fact in self.preconditions.of(index) {
            let cost = work.costs[fact as usize];
            dearest = if cost > dearest.0 { (cost, fact) } else { dearest };
        }
        action.supporter = dearest.1;
        let total = add(dearest.0, action.cost);
        for &effect in self.effects.of(index) {
            work.reach(effect, total);
        }
    }
}
