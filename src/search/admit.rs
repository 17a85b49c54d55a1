//! From candidates to entries in the queue.

use super::frontier::{Entry, Lane};
use super::gait::{Gait, InBatches};
use super::round::Round;
use super::rules::Rules;
use super::step::Step;
use super::take::Hand;
use super::visited::{Mark, Record, Visited};
use super::worker::Desk;
use crate::cost::Cost;
use crate::domain::Domain;
use crate::memory::Id;
use crate::open::Priority;

/// How many candidates ahead to prefetch a slot. The record that it names follows half way.
const LOOK_AHEAD: usize = 16;

/// A successor that has not yet met the table.
pub(crate) struct Candidate<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) h: Option<C>,
    pub(crate) parent: Id,
}

pub(super) type Candidates<D> = Vec<Candidate<<D as Domain>::State, <D as Domain>::Cost>>;

/// Queues the candidates that are of any use. The compiler knows that references are distinct only
/// if they are parameters, which is why there are so many.
#[inline(never)]
pub(super) fn admit<D: Domain, V: Visited<D>>(
    round: &Round<'_, D>,
    domain: &D,
    desk: &mut Desk<D::State, D::Cost>,
    lane: &mut Lane<V::Entry>,
    table: &mut V,
    candidates: &mut Candidates<D>,
) {
    let Some(last) = candidates.last() else { return };
    desk.owned.sample(domain, &last.state, desk.generated);
    if let Some(dense) = table.dense() {
        // Most are duplicates, and this drops them with no branch to mispredict.
        let mut kept = 0;
        for index in 0..candidates.len() {
            let Candidate { state, g, .. } = &candidates[index];
            let is_new = !Mark::covers(dense, domain.perfect_hash(state), *g);
            candidates.swap(kept, index);
            kept += usize::from(is_new);
        }
        candidates.truncate(kept);
    }
    let prefetches = !V::IS_DENSE && desk.tuning.is_large && files::<D, V>(desk, &round.rules);
    if prefetches {
        desk.keys.clear();
        desk.keys.extend(candidates.iter().map(|candidate| table.key(domain, &candidate.state)));
        desk.keys.iter().take(LOOK_AHEAD).for_each(|&key| table.prefetch(key));
    }
    // Records are prefetched for as long as that now and then finds one that needs it.
    let mut credit = 16;
    for (index, candidate) in candidates.drain(..).enumerate() {
        let mut key = None;
        if prefetches {
            if let Some(&key) = desk.keys.get(index + LOOK_AHEAD) {
                table.prefetch(key);
            }
            if credit > 0
                && let Some(&key) = desk.keys.get(index + LOOK_AHEAD / 2)
            {
                credit +=
                    16 * i32::from(table.prefetch_rival(round.trail, key, candidate.parent)) - 1;
            }
            key = Some(desk.keys[index]);
        }
        Step { round, domain, desk, lane, table }.admit::<InBatches>(
            candidate,
            key,
            &mut Hand::default(),
        );
    }
}

/// Whether successors meet the table now, and not only when they are claimed.
#[inline(always)]
fn files<D: Domain, V: Visited<D>>(desk: &Desk<D::State, D::Cost>, rules: &Rules) -> bool {
    V::IS_DENSE || !V::Entry::OWNS_STATE || desk.tuning.filters_early || rules.files_always
}

impl<'a, D: Domain, V: Visited<D>> Step<'_, 'a, D, V> {
    /// Finds a place for a candidate that is of any use: in line, in the queue, or going singly in
    /// `hand`. Its `key` is given if it is known.
    #[inline(always)]
    pub(super) fn admit<G: Gait>(
        &mut self,
        Candidate { state, g, h, parent }: Candidate<D::State, D::Cost>,
        key: Option<u64>,
        hand: &mut Hand<'a, D, V::Entry>,
    ) -> Option<()> {
        let Step { round, domain, desk, table, .. } = self.lend();
        let (record, reopened) = (Record { state, g, parent }, desk.pen.reopened);
        let files = files::<D, V>(desk, &round.rules);
        let (mut entry, stored) = match if files { Err(record) } else { V::unfiled(record) } {
            Ok(entry) => (entry, None),
            Err(record) => {
                let key = key.unwrap_or_else(
                    #[inline(always)]
                    || table.key(domain, &record.state),
                );
                let filed = table.file::<G>(round.trail, &mut desk.pen, key, record);
                // Only a sparse table has the choice that these counts inform.
                if V::Entry::OWNS_STATE && !V::IS_DENSE {
                    desk.tuning.filed += 1;
                    desk.tuning.duplicates += u64::from(filed.is_none());
                }
                filed?
            }
        };
        desk.owned.count::<D::State>(isize::from(!V::Entry::OWNS_STATE));
        let state = stored.map_or_else(|| entry.read(round.trail).0, |record| &record.state);
        let (h, f) = desk.faults.rate(round, domain, &mut desk.heuristic_scratch, state, g, h)?;
        entry.set_h(h);
        if G::IS_IN_LINE || (!G::IS_SINGLY && self.is_in_line()) {
            entry = self.line_up(entry, g)?;
        }
        let (desk, queue) = (&mut *self.desk, &mut self.lane.queue);
        let priority = match f {
            Some(f) if desk.scope.is_plain => {
                desk.tuning.order.priority(desk.tuning.order.coarsen(f.rank()), h)
            }
            _ => {
                std::hint::cold_path();
                other_priority(&round.rules, desk, g, h, desk.pen.reopened > reopened)?
            }
        };
        desk.owned.count::<D::State>(isize::from(V::Entry::OWNS_STATE));
        if G::IS_SINGLY && !G::IS_IN_LINE && priority <= desk.priority {
            let former = std::mem::replace(&mut desk.priority, priority);
            let (entry, _) = hand.held.replace((entry, stored))?;
            queue.push(former, entry);
        } else {
            queue.push(priority, entry);
        }
        Some(())
    }
}

/// The priority of a state in any search but A* before its first goal, unless it is of no use.
#[inline(always)]
fn other_priority<S, C: Cost>(
    rules: &Rules,
    desk: &Desk<S, C>,
    g: C,
    h: C,
    is_reopened: bool,
) -> Option<Priority> {
    let rank = if is_reopened && rules.defers_reopening { u128::MAX } else { rules.rank(g, h) };
    let order = desk.tuning.order;
    (rules.bound(g, h).rank() <= desk.scope.worst).then(|| order.priority(order.coarsen(rank), h))
}
