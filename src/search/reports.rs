//! Tells the caller how a search is going.

use std::time::Duration;

use super::driver::Driver;
use crate::cost::Cost;
use crate::domain::Domain;
use crate::memory::Id;
use crate::outcome::{Path, Progress};

const INTERVAL: Duration = Duration::from_millis(100);

/// Finding the bound can mean reading every open state. Reports thin out so that this takes at
/// most one part in so many of the time.
const TIME_PER_REPORT: u32 = 64;

type OnProgress<'a, C> = Box<dyn FnMut(&Progress<C>) + Send + 'a>;
type OnSolution<'a, S, C> = Box<dyn FnMut(&Path<S, C>, &Progress<C>) + Send + 'a>;

pub(crate) struct Reports<'a, S, C> {
    pub(crate) on_progress: Option<OnProgress<'a, C>>,
    pub(crate) on_solution: Option<OnSolution<'a, S, C>>,
    /// In the search's own time, over all its runs.
    next_progress: Duration,
    reported: Option<Id>,
}

impl<S, C> Default for Reports<'_, S, C> {
    fn default() -> Self {
        Self { on_progress: None, on_solution: None, next_progress: INTERVAL, reported: None }
    }
}

impl<S: Clone, C: Cost> Reports<'_, S, C> {
    pub(crate) fn restart(&mut self) {
        (self.next_progress, self.reported) = (INTERVAL, None);
    }

    /// Makes the reports that are due, and has the next round pause for those to come.
    pub(crate) fn deliver<D: Domain<State = S, Cost = C>>(&mut self, driver: &mut Driver<'_, D>) {
        if let Some(report) = &mut self.on_solution {
            driver.terms.pauses_at_solutions = true;
            let best = driver.engine.incumbent.get();
            if let Some(goal) = best.filter(|_| best != self.reported)
                && let Some(progress) = progress(driver)
            {
                self.reported = best;
                report(&driver.engine.path(driver.domain, goal), &progress);
            }
        }
        if let Some(report) = &mut self.on_progress {
            let age = driver.engine.elapsed + driver.terms.clock.now();
            if age >= self.next_progress
                && let Some(progress) = progress(driver)
            {
                let took = progress.stats.elapsed.saturating_sub(age);
                self.next_progress = age + INTERVAL.max(took * TIME_PER_REPORT);
                report(&progress);
            }
            driver.pause_by(self.next_progress.saturating_sub(driver.engine.elapsed));
        }
    }
}

fn progress<D: Domain>(driver: &mut Driver<'_, D>) -> Option<Progress<D::Cost>> {
    let standing = driver.engine.standing(&driver.rules);
    let stats = driver.engine.stats(driver.terms.clock.now());
    Some(Progress { cost: standing.best, lower_bound: standing.bound?, stats })
}
