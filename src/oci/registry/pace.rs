//! How fast a registry is asked, as learnt from its "429 Too Many Requests".
//!
//! Requests go out as they come until the first refusal. From then on there is a gap between them,
//! which each refusal widens and each answer narrows. So the pace settles just below the limit,
//! whether that is one request a second or five hundred.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_GAP: Duration = Duration::from_millis(10);
const WIDEST_GAP: Duration = Duration::from_secs(4);
/// A gap below this is closed.
const NARROWEST_GAP: Duration = Duration::from_millis(1);
const WIDENING: f64 = 1.5;
/// Each answer in a row takes this much more off the gap than the one before. So the limit is
/// approached with care, and a limit that has been lifted is soon left behind.
const NARROWING_STEP: f64 = 0.004;
const MOST_NARROWING: f64 = 0.5;

pub(super) const MOST_AT_ONCE: u32 = 32;
/// A request waits for its turn with a token in hand, which must not expire meanwhile.
const LONGEST_QUEUE: Duration = Duration::from_secs(2);

/// The state of one host. It reads no clock and never sleeps: `Throttle` does.
#[derive(Default)]
pub(super) struct Pace {
    gap: Duration,
    answers_in_a_row: u32,
    last_start: Option<Instant>,
    last_widening: Option<Instant>,
    paused_until: Option<Instant>,
}

impl Pace {
    /// Takes the turn and gives `None`, or says when to ask again.
    pub(super) fn try_start(&mut self, now: Instant) -> Option<Instant> {
        let after_gap = self.last_start.map(|last| last + self.gap);
        if let Some(earliest) = after_gap.max(self.paused_until)
            && earliest > now
        {
            return Some(earliest);
        }

        self.last_start = Some(now);
        None
    }

    /// How many requests may be under way, or waiting for their turn.
    pub(super) fn requests_at_once(&self) -> u32 {
        if self.gap.is_zero() {
            return MOST_AT_ONCE;
        }
        let in_longest_queue = LONGEST_QUEUE.div_duration_f64(self.gap) as u32;
        in_longest_queue.clamp(2, MOST_AT_ONCE)
    }

    pub(super) fn pause_until(&mut self, end: Instant) {
        self.paused_until = self.paused_until.max(Some(end));
    }

    /// Learns from the refusal of a request that went out at `started`.
    pub(super) fn slow_down(&mut self, started: Instant, now: Instant) {
        self.answers_in_a_row = 0;

        // Those that were sent at the old pace say nothing about the new one.
        if self.last_widening.is_some_and(|last| started < last) {
            return;
        }
        self.gap = if self.gap.is_zero() {
            FIRST_GAP
        } else {
            self.gap.mul_f64(WIDENING).min(WIDEST_GAP)
        };
        self.last_widening = Some(now);
    }

    /// Learns from a request that was not refused for its rate.
    pub(super) fn speed_up(&mut self) {
        self.answers_in_a_row = self.answers_in_a_row.saturating_add(1);

        let narrowing = NARROWING_STEP * f64::from(self.answers_in_a_row);
        self.gap = self.gap.mul_f64(1.0 - narrowing.min(MOST_NARROWING));
        if self.gap < NARROWEST_GAP {
            self.gap = Duration::ZERO;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What came of sending requests one after another, on a made-up clock.
    struct Simulation {
        pace: Pace,
        now: Instant,
        refused: u32,
    }

    impl Simulation {
        fn new() -> Self {
            Self {
                pace: Pace::default(),
                now: Instant::now(),
                refused: 0,
            }
        }

        /// Gets `wanted` answers from a server with a limit and a burst of two, and returns the
        /// time that it took.
        fn ask(&mut self, wanted: u32, per_second: f64) -> Duration {
            let beginning = self.now;
            let mut allowance = 2.0;
            let mut answered = 0;

            while answered < wanted {
                let before = self.now;
                while let Some(turn) = self.pace.try_start(self.now) {
                    self.now = turn;
                }
                let started = self.now;
                self.now += Duration::from_micros(100);

                let earned = (self.now - before).as_secs_f64() * per_second;
                allowance = f64::min(2.0, allowance + earned);
                if allowance >= 1.0 {
                    allowance -= 1.0;
                    answered += 1;
                    self.pace.speed_up();
                } else {
                    self.refused += 1;
                    self.pace.slow_down(started, self.now);
                }
            }
            self.now - beginning
        }
    }

    #[test]
    fn the_pace_settles_near_any_limit_with_few_refusals() {
        for per_second in [0.5, 1.0, 5.0, 50.0, 500.0] {
            let mut simulation = Simulation::new();
            let taken = simulation.ask(1000, per_second);

            let share_of_limit = 1000.0 / taken.as_secs_f64() / per_second;
            assert!(share_of_limit > 0.75, "{per_second}: {share_of_limit}");
            assert!(
                simulation.refused < 100,
                "{per_second}: {}",
                simulation.refused
            );
        }
    }

    #[test]
    fn a_limit_that_is_lifted_is_left_behind() {
        let mut simulation = Simulation::new();
        simulation.ask(20, 1.0);
        assert_eq!(simulation.pace.requests_at_once(), 2);

        simulation.ask(100, 1e9);
        assert_eq!(simulation.pace.gap, Duration::ZERO);
        assert_eq!(simulation.pace.requests_at_once(), MOST_AT_ONCE);
    }

    #[test]
    fn requests_that_went_out_together_slow_the_pace_once() {
        let mut pace = Pace::default();
        let started = Instant::now();

        for _ in 0..32 {
            pace.slow_down(started, started + Duration::from_millis(40));
        }
        assert_eq!(pace.gap, FIRST_GAP);
    }
}
