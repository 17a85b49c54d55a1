//! What a rank does between its rounds: send, receive, and answer the waves that end the search.
//!
//! The waves also carry the best path's cost, the least open f, and any call to stop. A rank that is
//! told to stop only goes idle, so the same termination check shows that no state is in flight, and
//! the bounds of the ranks then cover everything that is open.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::lead::{Lead, NOTHING_OPEN, least_f};
use super::owners::Traveller;
use super::result::Traffic;
use super::termination::{Counts, Detector, Wave};
use super::transport::{Topic, Transport, decode, encode};
use crate::Portable;
use crate::domain::Domain;
use crate::error::Error;
use crate::memory::Id;
use crate::outcome::Limit;
use crate::search::admit::Candidate;
use crate::search::driver::{Driver, Lineup};
use crate::search::expand::SUCCESSORS_PER_LOOK;
use crate::search::round::Incumbent;
use crate::search::rules::Score;

/// A round on one thread lasts this part of the time so far. On several, which take longer to start
/// and stop, it is always the longest.
const ROUNDS: u32 = 128;
const SHORTEST_ROUND: Duration = Duration::from_micros(150);
const LONGEST_ROUND: Duration = Duration::from_millis(2);

/// A rank expands nothing while more than this many messages for each rank are not yet received.
const UNRECEIVED_PER_RANK: usize = 8;

/// An idle rank looks for messages this often before it starts to sleep between looks.
const LOOKS_BEFORE_SLEEP: u32 = 2000;

/// What all ranks should know.
#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize)]
struct News {
    best: Option<Score>,
    must_stop: bool,
}

#[derive(BorshSerialize, BorshDeserialize)]
enum Control {
    /// With the least f that was open in the last wave.
    Ask(News, u128),
    /// With the least that is open on this rank.
    Answer(News, Counts, u128),
    End,
}

pub(super) struct Exchange<'t> {
    pub(super) transport: &'t mut Transport,
    /// For each [tag](Id::tag) that stands for a parent elsewhere, its rank and its record there.
    pub(super) links: Vec<(u32, u32)>,
    pub(super) limit: Option<Limit>,
    pub(super) error: Option<Error>,
    pub(super) traffic: Traffic,
    counts: Counts,
    news: News,
    lead: Lead,
    /// Only on the first rank: the wave so far, and the least f in its answers.
    detector: Detector,
    least_f: u128,
    is_asked: bool,
    is_over: bool,
}

impl<'t> Exchange<'t> {
    pub(super) fn new(transport: &'t mut Transport) -> Self {
        Self {
            detector: Detector::new(transport.ranks),
            transport,
            links: Vec::new(),
            limit: None,
            error: None,
            traffic: Traffic::default(),
            counts: Counts::default(),
            news: News::default(),
            lead: Lead::default(),
            least_f: NOTHING_OPEN,
            is_asked: true,
            is_over: false,
        }
    }

    /// Searches until all ranks are done or stopped.
    pub(super) fn run<D: Domain<State: Portable, Cost: Portable>>(
        &mut self,
        driver: &mut Driver<'_, D>,
    ) {
        let mut looks = 0;
        while !self.is_over {
            let received = self.counts.received;
            self.receive(driver);
            let best = Incumbent::score(driver.engine.incumbent.get(), &driver.engine.trail);
            self.learn(News { best, must_stop: false });
            driver.rules.best_elsewhere = self.news.best;

            let lineup = self.plan(driver);
            self.counts.is_idle = lineup.is_none();
            if std::mem::take(&mut self.is_asked) {
                self.tell(0, &Control::Answer(self.news, self.counts, least_f(driver)));
            }
            let is_held_back =
                self.transport.unfinished() > UNRECEIVED_PER_RANK * self.transport.ranks;
            if !is_held_back && lineup.is_some_and(|lineup| self.run_round(driver, lineup)) {
                self.send(driver);
                looks = 0;
            } else if self.counts.received > received {
                looks = 0;
            } else if looks < LOOKS_BEFORE_SLEEP {
                looks += 1;
                std::thread::yield_now();
            } else {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        while self.transport.unfinished() > 0 {
            std::thread::yield_now();
        }
    }

    /// Who is to run the next round, if there is to be one.
    fn plan<D: Domain>(&mut self, driver: &mut Driver<'_, D>) -> Option<Lineup> {
        if self.news.must_stop {
            return None;
        }
        match driver.plan() {
            // Half of the tags are left for what is still on its way.
            Ok(Continue(_)) if Id::tag(2 * self.links.len()).is_none() => {
                self.limit = Some(Limit::Memory)
            }
            Ok(Continue(lineup)) => return Some(lineup),
            Ok(Break(limit)) => {
                self.limit =
                    limit.or(driver.terms.cancel.load(Ordering::Relaxed).then_some(Limit::Cancel))
            }
            Err(error) => self.error = Some(error),
        }
        self.news.must_stop = self.limit.is_some() || self.error.is_some();
        None
    }

    /// Returns false if this rank must wait for the others to catch up.
    fn run_round<D: Domain>(&mut self, driver: &mut Driver<'_, D>, lineup: Lineup) -> bool {
        let now = driver.terms.clock.now();
        let length = match lineup {
            Lineup::Alone(_) => (now / ROUNDS).clamp(SHORTEST_ROUND, LONGEST_ROUND),
            Lineup::Together => LONGEST_ROUND,
        };
        driver.pause_by(now + length);
        self.lead.run_round(driver, lineup)
    }

    fn learn(&mut self, news: News) {
        self.news.best = self.news.best.into_iter().chain(news.best).min_by_key(|best| best.rank);
        self.news.must_stop |= news.must_stop;
    }

    fn send<D: Domain>(&mut self, driver: &mut Driver<'_, D>) {
        for worker in driver.engine.parts().workers {
            for (rank, message) in
                worker.desk.outbox.drain(..).filter(|(_, message)| !message.is_empty())
            {
                self.counts.sent += 1;
                self.traffic.messages += 1;
                self.traffic.bytes += message.len() as u64;
                self.transport.send(rank, Topic::States, message);
            }
        }
    }

    /// Takes a bounded number of messages, so that this rank's own work and limits get their turn.
    fn receive<D: Domain<State: Portable, Cost: Portable>>(&mut self, driver: &mut Driver<'_, D>) {
        for _ in 0..UNRECEIVED_PER_RANK * self.transport.ranks {
            match self.transport.receive() {
                Some((from, Topic::States, message)) => self.admit(driver, from, &message),
                Some((_, Topic::Control, message)) => self.obey(decode(&message)),
                None => return,
            }
        }
    }

    fn admit<D: Domain<State: Portable, Cost: Portable>>(
        &mut self,
        driver: &mut Driver<'_, D>,
        from: usize,
        mut message: &[u8],
    ) {
        self.counts.received += 1;
        let worker = self.counts.received as usize % driver.engine.workers().len();
        driver.alone(worker, |active| {
            while !message.is_empty() {
                let (state, g, h, parent) = Traveller::deserialize(&mut message)
                    .expect("a state decodes as it was encoded");
                let link = (from as u32, parent);
                if self.links.last() != Some(&link) {
                    self.links.push(link);
                }
                let parent =
                    Id::tag(self.links.len() - 1).expect("the search stops before tags run out");
                active.worker.desk.candidates.push(Candidate { state, g, h, parent });
                self.traffic.states += 1;
                if message.is_empty() || self.traffic.states.is_multiple_of(SUCCESSORS_PER_LOOK) {
                    active.step(0);
                }
            }
        });
        driver.engine.other_bytes = size_of_val(&self.links[..]);
    }

    fn obey(&mut self, control: Control) {
        match control {
            Control::Ask(news, floor) => {
                self.learn(news);
                (self.is_asked, self.lead.floor) = (true, floor);
            }
            Control::Answer(news, counts, f) => {
                self.learn(news);
                self.least_f = self.least_f.min(f);
                let order = match self.detector.record(counts) {
                    Wave::Pending => return,
                    Wave::Again => {
                        Control::Ask(self.news, std::mem::replace(&mut self.least_f, NOTHING_OPEN))
                    }
                    Wave::Terminated => Control::End,
                };
                (0..self.transport.ranks).for_each(|rank| self.tell(rank, &order));
            }
            Control::End => self.is_over = true,
        }
    }

    fn tell(&mut self, rank: usize, control: &Control) {
        self.transport.send(rank, Topic::Control, encode(control));
    }
}
