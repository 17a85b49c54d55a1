//! Costs and heuristics that cannot be used, and errors that the domain raises.

use super::crew::Crew;
use super::round::Round;
use crate::cost::{Cost, add_valid};
use crate::domain::{Domain, Scratch};
use crate::error::{Error, UserError};

/// What has gone wrong for a worker.
#[derive(Default)]
pub(crate) struct Faults {
    pub(crate) error: Option<Error>,
    /// Whether a path was dropped because its cost did not fit the type.
    pub(crate) overflowed: bool,
}

impl Faults {
    #[cold]
    pub(crate) fn fail(&mut self, error: UserError, crew: &Crew) {
        self.raise(Error::User(error), crew);
    }

    fn raise(&mut self, error: Error, crew: &Crew) {
        self.error.get_or_insert(error);
        crew.end_round();
    }

    /// Notes why `term` could not be added to a path. An infinite term is no fault.
    #[cold]
    pub(crate) fn refuse<C: Cost>(&mut self, term: C, invalid: fn(String) -> Error, crew: &Crew) {
        if term >= C::ZERO {
            self.overflowed |= C::ZERO.checked_add(term).is_some();
        } else {
            self.raise(invalid(format!("{term:?}")), crew);
        }
    }

    /// The h of a state at cost `g`, and the sum of the two if that fits. `None` for a state from
    /// which no path can be finished.
    #[inline(always)]
    pub(crate) fn rate<D: Domain>(
        &mut self,
        round: &Round<'_, D>,
        domain: &D,
        scratch: &mut Scratch,
        state: &D::State,
        g: D::Cost,
        h: Option<D::Cost>,
    ) -> Option<(D::Cost, Option<D::Cost>)> {
        let h = match h {
            Some(h) => h,
            None => domain
                .evaluate(state, scratch)
                .map_err(|error| self.fail(error, &round.crew))
                .ok()??,
        };
        let f = add_valid(g, h);
        // That an overestimate overflows says nothing of the path.
        if f.is_none()
            && (domain.heuristic_is_admissible() || add_valid(D::Cost::ZERO, h).is_none())
        {
            self.refuse(h, Error::InvalidHeuristic, &round.crew);
            return None;
        }
        Some((h, f))
    }
}
