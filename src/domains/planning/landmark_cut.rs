//! The LM-cut heuristic (Helmert and Domshlak, 2009).
//!
//! Join each action's dearest precondition to its effects. The facts from which free actions lead
//! to the goal are its *zone*, and every plan uses one of the actions that enter the zone. So the
//! cost of the cheapest is taken off them all and added to h, until the goal is free.
//!
//! The original keeps only the entering actions that the state can reach without crossing the
//! zone. Keeping them all is as sound, seldom weaker, and spares a pass over the task for each cut.

use super::relaxation::{Exploration, NONE, Relaxation, add};

impl Relaxation {
    pub(super) fn landmark_cut(
        &self,
        facts: impl Iterator<Item = u32>,
        work: &mut Exploration,
    ) -> Option<u32> {
        self.explore::<false, true>(facts, work)?;
        work.marks.clear();
        work.marks.resize(work.costs.len(), false);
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

    fn find_cut(
        &self,
        Exploration { actions, stack: zone, marks: is_in_zone, cut, .. }: &mut Exploration,
    ) {
        cut.clear();
        zone.push(self.goal);
        is_in_zone[self.goal as usize] = true;
        let mut visited = 0;
        while let Some(&fact) = zone.get(visited) {
            visited += 1;
            for &index in self.achievers.of(fact) {
                let action = actions[index as usize];
                if is_in_zone.get(action.supporter as usize).is_none_or(|&is_in| is_in) {
                    continue;
                }
                if action.cost == 0 {
                    is_in_zone[action.supporter as usize] = true;
                    zone.push(action.supporter);
                } else {
                    cut.push(index);
                }
            }
        }
        cut.retain(|&index| !is_in_zone[actions[index as usize].supporter as usize]);
        cut.sort_unstable();
        cut.dedup();
        zone.drain(..).for_each(|fact| is_in_zone[fact as usize] = false);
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
