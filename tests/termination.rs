//! The cluster's termination detector, driven through every order in which messages can arrive.

use std::collections::HashSet;

use manystar::cluster::termination::{Counts, Detector, Wave};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Message {
    Work(usize),
    Ask(usize),
    Answer { sent: u64, received: u64, is_idle: bool },
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct World {
    processes: Vec<Counts>,
    /// Sorted, and delivered in any order.
    in_flight: Vec<Message>,
    detector: Detector,
    /// How many more messages of work may be sent.
    fuel: u8,
}

impl World {
    fn after(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut next = self.clone();
        change(&mut next);
        next.in_flight.sort_unstable();
        next
    }

    fn ask_all(&mut self) {
        self.in_flight.extend((0..self.processes.len()).map(Message::Ask));
    }

    fn is_quiet(&self) -> bool {
        self.processes.iter().all(|process| process.is_idle)
            && !self.in_flight.iter().any(|message| matches!(message, Message::Work(_)))
    }

    /// Returns whether the detector declared the end.
    fn deliver(&mut self, index: usize) -> bool {
        match self.in_flight.remove(index) {
            Message::Work(to) => {
                self.processes[to] = Counts {
                    received: self.processes[to].received + 1,
                    is_idle: false,
                    ..self.processes[to]
                }
            }
            Message::Ask(to) => {
                let Counts { sent, received, is_idle } = self.processes[to];
                self.in_flight.push(Message::Answer { sent, received, is_idle });
            }
            Message::Answer { sent, received, is_idle } => {
                match self.detector.record(Counts { sent, received, is_idle }) {
                    Wave::Pending => {}
                    Wave::Again => self.ask_all(),
                    Wave::Terminated => return true,
                }
            }
        }
        false
    }
}

#[test]
fn the_end_is_declared_exactly_when_all_is_quiet() {
    for (count, fuel) in [(1, 2), (2, 4), (3, 2)] {
        let start = World {
            processes: vec![Counts::default(); count],
            in_flight: Vec::new(),
            detector: Detector::new(count),
            fuel,
        };
        let (mut seen, mut stack) = (HashSet::new(), vec![start.after(World::ask_all)]);
        while let Some(world) = stack.pop() {
            if !seen.insert(world.clone()) {
                continue;
            }
            for index in 0..world.in_flight.len() {
                let mut has_ended = false;
                let next = world.after(|next| has_ended = next.deliver(index));
                assert!(!has_ended || world.is_quiet(), "the end was declared too soon");
                stack.extend((!has_ended).then_some(next));
            }
            for from in (0..count).filter(|&from| !world.processes[from].is_idle) {
                stack.push(world.after(|next| next.processes[from].is_idle = true));
                stack.extend((0..count).filter(|_| world.fuel > 0).map(|to| {
                    world.after(|next| {
                        next.fuel -= 1;
                        next.processes[from].sent += 1;
                        next.in_flight.push(Message::Work(to));
                    })
                }));
            }
            if world.is_quiet() {
                // The rest of this wave, and two more.
                let mut rest = world;
                assert!((0..6 * count).any(|_| rest.deliver(0)), "the end was not declared");
            }
        }
        assert!(seen.len() > 10_usize.pow(count as u32));
    }
}
