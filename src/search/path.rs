//! Turns a walk back along the trail into a path.

use crate::cost::Cost;
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::UserError;
use crate::outcome::Path;

/// `states` and their `costs` run from the end of the path back to its start.
pub(crate) fn from_trace<D: Domain>(
    domain: &D,
    mut states: Vec<D::State>,
    mut costs: Vec<D::Cost>,
) -> Path<D::State, D::Cost> {
    states.reverse();
    costs.reverse();
    let mut scratch = Scratch::default();
    // Each cost gives way to that of the next step.
    for to in 1..costs.len() {
        let (before, after) = (costs[to - 1], costs[to]);
        let mut finder = StepFinder { target: &states[to], before, after, step: None };
        // A difference of rounded sums is only near the step's own cost, so ask the domain again.
        if D::Cost::TOLERANCE > 0
            && let Ok(Some(heuristic)) = domain.evaluate(&states[to - 1], &mut scratch)
        {
            let parent = to.checked_sub(2).map(|index| &states[index]);
            domain.for_each_successor(
                Node { state: &states[to - 1], parent, heuristic, scratch: &mut scratch },
                &mut finder,
            );
        }
        costs[to - 1] = finder.step.unwrap_or_else(|| after.minus(before));
    }
    Path { cost: costs.pop().unwrap_or(D::Cost::ZERO), steps: costs, states }
}

struct StepFinder<'a, S, C> {
    target: &'a S,
    before: C,
    after: C,
    step: Option<C>,
}

impl<S: Eq, C: Cost> Successors<S, C> for StepFinder<'_, S, C> {
    fn push_with(&mut self, state: S, cost: C, _: Option<C>) {
        if self.step.is_none()
            && self.before.checked_add(cost) == Some(self.after)
            && state == *self.target
        {
            self.step = Some(cost);
        }
    }

    fn fail(&mut self, _: impl Into<UserError>) {}

    fn is_stopped(&self) -> bool {
        self.step.is_some()
    }
}
