//! From candidates to entries in the queue.

use super::frontier::{Entry, Lane};
use super::round::Round;
use super::rules::Rules;
use super::visited::{Record, Visited};
use super::worker::Desk;
use crate::cost::Cost;
use crate::domain::Domain;
use crate::memory::Id;
use crate::open::Priority;

/// Below this many successors a table that grows is in the cache, and prefetching only costs.
pub(super) const PREFETCH_FROM: u64 = 1 << 16;

/// A successor that has not yet met the table.
pub(crate) struct Candidate<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) h: Option<C>,
    pub(crate) parent: Id,
}

/// Queues the candidates that are of any use. The compiler knows that references are distinct only
/// if they are parameters, which is why there are so many.
#[inline(never)]
pub(super) fn admit<D: Domain, V: Visited<D, D::State, D::Cost>>(
    round: &Round<'_, D>,
    domain: &D,
    rules: &Rules,
    desk: &mut Desk<D::State, D::Cost>,
    lane: &mut Lane<V::Entry>,
    table: &mut V,
    candidates: &mut Vec<Candidate<D::State, D::Cost>>,
) {
    let Some(last) = candidates.last() else { return };
    desk.owned.sample(domain, &last.state, desk.generated);
    let (trail, is_dense) = (round.trail, V::IS_DENSE);
    let files = is_dense || !V::Entry::OWNS_STATE || desk.tuning.filters_early || rules.files_always;
    if files && !is_dense {
        desk.tuning.filed += candidates.len() as u64;
        desk.keys.clear();
        if desk.generated >= PREFETCH_FROM {
            prefetch(round, desk, table, candidates);
        }
    }

    for (index, Candidate { state, g, h, parent }) in candidates.drain(..).enumerate() {
        let (record, reopened) = (Record { state, g, parent }, desk.pen.reopened);
        let (mut entry, stored) = match if files { Err(record) } else { V::unfiled(record) } {
            Ok(entry) => (entry, None),
            Err(record) => {
                let key = match desk.keys.get(index) {
                    Some(&key) if !is_dense => key,
                    _ => table.key(domain, &record.state),
                };
                let Some(filed) = table.file(trail, &mut desk.pen, key, record) else {
                    desk.tuning.duplicates += u64::from(!is_dense);
                    continue;
                };
                filed
            }
        };
        desk.owned.count::<D::State>(isize::from(!V::Entry::OWNS_STATE));
        let state = stored.unwrap_or_else(|| entry.read(trail).0);
        let Some((h, f)) = desk.faults.rate(round, domain, &mut desk.heuristic_scratch, state, g, h) else { continue };
        entry.set_h(h);
        let priority = match f {
            Some(f) if desk.scope.is_plain => desk.tuning.order.priority(desk.tuning.order.coarsen(f.rank()), h),
            _ => match other_priority(rules, desk, g, h, desk.pen.reopened > reopened) {
                Some(priority) => priority,
                None => continue,
            },
        };
        desk.owned.count::<D::State>(isize::from(V::Entry::OWNS_STATE));
        lane.queue.push(priority, entry);
    }
    if V::Entry::OWNS_STATE && desk.pen.needs_index && rules.threshold.is_none() {
        round.crew.end_round();
    }
}

#[inline(never)]
fn prefetch<D: Domain, V: Visited<D, D::State, D::Cost>>(
    round: &Round<'_, D>,
    desk: &mut Desk<D::State, D::Cost>,
    table: &V,
    candidates: &[Candidate<D::State, D::Cost>],
) {
    desk.keys.extend(candidates.iter().map(|candidate| table.key(round.domain, &candidate.state)));
    desk.keys.iter().for_each(|&key| table.prefetch(key));
    if desk.tuning.filters_early {
        desk.keys.iter().for_each(|&key| table.prefetch_rival(round.trail, key));
    }
}

/// The priority of a state in any search but A* before its first goal, unless it is of no use.
#[cold]
fn other_priority<S, C: Cost>(rules: &Rules, desk: &Desk<S, C>, g: C, h: C, is_reopened: bool) -> Option<Priority> {
    let rank = if is_reopened && rules.defers_reopening { u128::MAX } else { rules.rank(g, h) };
    let order = desk.tuning.order;
    (rules.bound(g, h).rank() <= desk.scope.worst).then(|| order.priority(order.coarsen(rank), h))
}
