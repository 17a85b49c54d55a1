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
use crate::sync::TINY;

/// Below this many successors a table that grows is in the cache, and prefetching only costs.
pub(super) const PREFETCH_FROM: u64 = if TINY { 8 } else { 1 << 16 };

/// How many candidates ahead to prefetch a slot. The record that it names follows half way.
const LOOK_AHEAD: usize = 16;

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
    let files =
        is_dense || !V::Entry::OWNS_STATE || desk.tuning.filters_early || rules.files_always;
    let prefetches = files && !is_dense && desk.generated >= PREFETCH_FROM;
    desk.tuning.filed += if files && !is_dense { candidates.len() as u64 } else { 0 };
    if prefetches {
        desk.keys.clear();
        desk.keys.extend(candidates.iter().map(|candidate| table.key(domain, &candidate.state)));
        desk.keys.iter().take(LOOK_AHEAD).for_each(|&key| table.prefetch(key));
    }

    for (index, Candidate { state, g, h, parent }) in candidates.drain(..).enumerate() {
        let (record, reopened) = (Record { state, g, parent }, desk.pen.reopened);
        let (mut entry, stored) = match if files { Err(record) } else { V::unfiled(record) } {
            Ok(entry) => (entry, None),
            Err(record) => {
                let key = if prefetches {
                    if let Some(&key) = desk.keys.get(index + LOOK_AHEAD) {
                        table.prefetch(key);
                    }
                    if let Some(&key) = desk.keys.get(index + LOOK_AHEAD / 2) {
                        table.prefetch_rival(trail, key);
                    }
                    desk.keys[index]
                } else {
                    table.key(domain, &record.state)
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
        let Some((h, f)) =
            desk.faults.rate(round, domain, &mut desk.heuristic_scratch, state, g, h)
        else {
            continue;
        };
        entry.set_h(h);
        let priority = match f {
            Some(f) if desk.scope.is_plain => {
                desk.tuning.order.priority(desk.tuning.order.coarsen(f.rank()), h)
            }
            _ => match other_priority(rules, desk, g, h, desk.pen.reopened > reopened) {
                Some(priority) => priority,
                None => continue,
            },
        };
        desk.owned.count::<D::State>(isize::from(V::Entry::OWNS_STATE));
        lane.queue.push(priority, entry);
    }
}

/// The priority of a state in any search but A* before its first goal, unless it is of no use.
#[cold]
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
