//! Races a hot variant against others that differ only in their tile.
//!
//! The estimate cannot know how data steers a kernel, and every tile gives the same bits. So a kernel that has run
//! long enough to afford a rival lends it a few of its launches, and the faster one stays.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::variant::Variant;

/// Who runs each launch of a race. If the work repeats every 2, 3, 4 or 5 launches, both get some of the same.
const RIVAL_RUNS: [bool; 8] = [true, false, false, true, true, false, true, false];
/// A rival whose first launch is this much slower gets no more, and one must be this much faster to win.
const HOPELESS: f32 = 1.3;
const CLEAR_WIN: f32 = 0.93;
/// No rival is tried that is estimated to take more than this many times as long.
const WORST_ESTIMATE: f32 = 10.0;
/// How many times a rival's price the kernel must have run: where the estimate is a guess, and where it is not.
const PATIENCE: [f32; 2] = [1.0, 8.0];
const MOST_RIVALS: usize = 4;
/// The batch that challenges width 1. Kernels that are close to it wait on latency, which a second vector hides.
const FIRST_BATCH: u16 = 32;

/// The bits of each launch's nanoseconds for a work-item, or 0.
type Paces = [AtomicU32; RIVAL_RUNS.len()];

/// Where a launch of a race reports its pace.
pub struct Lap(Arc<Paces>, usize);

impl Lap {
    pub fn record(&self, pace: f32) {
        self.0[self.1].store(pace.to_bits(), Relaxed);
    }
}

/// A variant worth compiling.
pub struct Rival {
    /// The work-items of its tile.
    pub batch: u16,
    /// Whether much may be gained, so that a short wait for it is better than a later start.
    pub is_urgent: bool,
}

#[derive(Default)]
enum Stage {
    #[default]
    Resting,
    Compiling,
    Racing {
        rival: Arc<Variant>,
        paces: Arc<Paces>,
        started: usize,
    },
}

#[derive(Default)]
pub struct Contest {
    /// `None` while the first variant leads.
    pub leader: Option<Arc<Variant>>,
    stage: Stage,
    tried: Vec<u16>,
    /// The leader's heat when the last race ended.
    spent: u64,
}

impl Contest {
    /// Names a rival once `leader` has earned one. The caller compiles it and calls `enter`; else the contest is over.
    pub fn challenge(&mut self, leader: &Variant, launch: Duration, threads: usize) -> Option<Rival> {
        if !matches!(self.stage, Stage::Resting) || self.tried.len() > MOST_RIVALS {
            return None;
        }
        let layout = &leader.code.layout;
        let own = layout.tile.batch();
        let estimate = |batch: u16| {
            let is_new = batch != own && !self.tried.contains(&batch);
            let found = layout.estimates.iter().find(|other| is_new && other.0 == batch)?;
            Some((batch, found.1 / layout.cycles)).filter(|rival| rival.1 <= WORST_ESTIMATE)
        };
        let batches = layout.estimates.iter().map(|other| other.0);
        let other_kind = if own == 1 { batches.filter(|&batch| batch <= FIRST_BATCH).max()? } else { 1 };
        let doubted = estimate(other_kind).filter(|_| own == 1 || layout.diverges);
        let neighbours = [2 * own, own / 2].into_iter().filter_map(estimate);
        let (batch, ratio) = doubted.or(neighbours.min_by(|a, b| a.1.total_cmp(&b.1)))?;

        let compile = leader.code.compile_time / if batch == 1 { layout.tile.vectors() as u32 } else { 1 };
        // The worse its estimate, the longer its launch and the less its chance.
        let price = compile * threads as u32 + launch.mul_f32(ratio * ratio);
        let earned = Duration::from_nanos(leader.heat.load(Relaxed).saturating_sub(self.spent));
        (earned >= price.mul_f32(PATIENCE[usize::from(doubted.is_none())])).then(|| {
            if self.tried.is_empty() {
                self.tried.push(own);
            }
            self.tried.push(batch);
            self.stage = Stage::Compiling;
            Rival { batch, is_urgent: doubted.is_some() }
        })
    }

    pub fn enter(&mut self, rival: Arc<Variant>) {
        self.stage = Stage::Racing { rival, paces: Arc::default(), started: 0 };
    }

    /// The variant for the next launch. `first` is the one that the estimate chose.
    pub fn next(&mut self, first: &Arc<Variant>) -> (Arc<Variant>, Option<Lap>) {
        let leader = self.leader.as_ref().unwrap_or(first).clone();
        let Stage::Racing { rival, paces, started } = &mut self.stage else { return (leader, None) };
        let known = paces.each_ref().map(|pace| f32::from_bits(pace.load(Relaxed)));
        let winner = match rival_wins(known) {
            Some(true) => self.leader.insert(rival.clone()).clone(),
            Some(false) => leader,
            // The first two launches decide whether there are to be more.
            None if *started < 2 || (*started < known.len() && !known[..2].contains(&0.0)) => {
                let lap = Lap(paces.clone(), *started);
                *started += 1;
                return (if RIVAL_RUNS[lap.1] { rival.clone() } else { leader }, Some(lap));
            }
            None => return (leader, None),
        };
        (self.stage, self.spent) = (Stage::Resting, winner.heat.load(Relaxed));
        (winner, None)
    }
}

/// `None` until enough launches have ended. Their work may differ, so each of the rival's must beat the leader's best.
fn rival_wins(paces: [f32; RIVAL_RUNS.len()]) -> Option<bool> {
    if paces[1] > 0.0 && paces[0] > HOPELESS * paces[1] {
        return Some(false);
    }
    let of = |rival| paces.into_iter().zip(RIVAL_RUNS).filter(move |lap| lap.1 == rival).map(|lap| lap.0);
    let bar = CLEAR_WIN * of(false).fold(f32::INFINITY, f32::min);
    (!paces.contains(&0.0)).then(|| of(true).all(|pace| pace < bar))
}

#[cfg(test)]
mod tests {
    use super::{RIVAL_RUNS, rival_wins};

    /// The verdict on a rival that takes `ratio` times as long, where launch after launch has this `work`.
    fn verdict(ratio: f32, work: impl Fn(usize) -> f32) -> Option<bool> {
        rival_wins(std::array::from_fn(|lap| work(lap) * if RIVAL_RUNS[lap] { ratio } else { 1.0 }))
    }

    #[test]
    fn a_rival_wins_only_by_a_clear_lead() {
        assert_eq!(verdict(0.8, |_| 9.0), Some(true));
        assert_eq!(verdict(0.98, |_| 9.0), Some(false));
    }

    #[test]
    fn only_a_hopeless_rival_is_judged_early() {
        let two_launches = |lap| if lap < 2 { 9.0 } else { 0.0 };
        assert_eq!([0.5, 1.1, 2.0].map(|ratio| verdict(ratio, two_launches)), [None, None, Some(false)]);
    }

    #[test]
    fn work_that_repeats_does_not_flatter_a_slower_rival() {
        for period in 2..=5 {
            for heavy in 0..1 << period {
                let work = |lap: usize| if heavy >> (lap % period) & 1 == 1 { 100.0 } else { 1.0 };
                assert_eq!(verdict(1.1, work), Some(false), "period {period}, heavy {heavy:b}");
            }
        }
    }
}
