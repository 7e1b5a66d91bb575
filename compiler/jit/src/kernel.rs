//! The variants of one kernel, and when a new one is worth compiling.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use ferrocl_abi::settings;
use ferrocl_ir::ArgInfo;
use ferrocl_program::Executable;
use ferrocl_workgroup::Space;

use crate::code::Code;
use crate::contest::Lap;
use crate::facts::{ArgFacts, Facts, VECTOR};
use crate::pipeline::FORCED_WIDTH;
use crate::source::Source;
use crate::stack::with_room_for;
use crate::variant::{LEAST_TIMED, Variant};
use crate::{Error, Launch, Request, gate, work};

/// Guessed operations that repay a thorough compile: in one launch, and in one that is being repeated.
const LARGE_LAUNCH: u64 = 2_000_000_000;
const LARGE_REPEATED_LAUNCH: u64 = 40_000_000;
/// The caps on the variants of each tier. The variant that assumes nothing comes on top.
const MAX_THOROUGH: usize = 8;
const MAX_QUICK: usize = 24;
/// A thorough compile takes about this many times a quick one.
const THOROUGH_COST: u32 = 3;
/// A repeated launch waits for better code if this many like it take as long as the compile, and the wait is short.
const LAUNCHES_TO_REPAY: u32 = 64;
const SHORT_WAIT: Duration = Duration::from_millis(100);
/// After this many changes in which integer arguments vary, none is taken for a constant.
const MAX_SURPRISES: u32 = 2;
const DEFAULT_GROUP: u64 = 256;

/// Whether `FERROCL_EFFORT` asks for thorough code, or for quick.
static FORCED_TIER: LazyLock<Option<bool>> = LazyLock::new(|| match settings::EFFORT.get()?.as_str() {
    "quick" => Some(false),
    "thorough" => Some(true),
    _ => None,
});

#[derive(Default)]
struct State {
    /// The newest is last.
    variants: Vec<Arc<Variant>>,
    /// The integer arguments and table sizes that every launch has had in common.
    recurring: Vec<ArgFacts>,
    surprises: u32,
}

impl State {
    /// Takes the integers and table sizes that have varied out of `facts`.
    fn forget_varying(&mut self, facts: &mut Facts) {
        if self.recurring.is_empty() {
            self.recurring = facts.args.to_vec();
        }
        let is_new = |(old, new): (&ArgFacts, &ArgFacts)| matches!(old, ArgFacts::Integer(_)) && old != new;
        if self.recurring.iter().zip(&facts.args).any(is_new) && self.count(true) > 0 {
            self.surprises += 1;
        }
        for (old, new) in self.recurring.iter_mut().zip(&mut facts.args) {
            if matches!(new, ArgFacts::Integer(_)) && (old != new || self.surprises >= MAX_SURPRISES) {
                (*old, *new) = (ArgFacts::Unknown, ArgFacts::Unknown);
            }
            if let (ArgFacts::Buffer(old), ArgFacts::Buffer(new)) = (old, new)
                && old.table_bytes != new.table_bytes
            {
                (old.table_bytes, new.table_bytes) = (0, 0);
            }
        }
    }

    fn count(&self, thorough: bool) -> usize {
        self.variants.iter().filter(|variant| variant.facts.thorough == thorough).count()
    }

    fn find(&self, test: impl Fn(&Variant) -> bool) -> Option<Arc<Variant>> {
        self.variants.iter().rev().find(|variant| test(variant)).cloned()
    }
}

/// The compiled variants of one kernel. Share it among all the kernel objects of that kernel.
pub struct KernelCode {
    pub(crate) program: Arc<Executable>,
    pub(crate) kernel: usize,
    source: OnceLock<Source>,
    state: Mutex<State>,
    /// Held during a compile of each tier, so that two threads do not do the same one.
    compiling: [Mutex<()>; 2],
    is_improving: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl KernelCode {
    /// `kernel` indexes the module's kernels. This compiles nothing.
    pub fn new(program: Arc<Executable>, kernel: usize) -> KernelCode {
        let (state, compiling, is_improving) = Default::default();
        KernelCode { program, kernel, source: OnceLock::new(), state, compiling, is_improving }
    }

    pub(crate) fn source(&self) -> &Source {
        self.source.get().unwrap_or_else(|| {
            let _permit = gate::enter();
            self.source.get_or_init(|| {
                with_room_for(&self.program.module, || Source::new(&self.program, self.kernel))
            })
        })
    }

    pub(crate) fn args(&self) -> &[ArgInfo] {
        &self.program.module.kernels[self.kernel].args
    }

    /// The group size for a launch that names none. It divides `global`.
    pub fn default_group_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        let items = global.iter().fold(1u64, |all, &size| all.saturating_mul(size));
        let mut room = (items / (4 * threads as u64)).clamp(16, DEFAULT_GROUP);
        // Only a kernel that can tell its groups apart is worth a search for a divisor.
        let searches = self.source().sees_groups;
        global.map(|size| {
            let power_of_two = 1 << size.trailing_zeros().min(room.ilog2());
            let is_enough = power_of_two >= 16 || !searches;
            let chosen = if is_enough {
                power_of_two
            } else {
                (1..=room).rfind(|&part| size.is_multiple_of(part)).unwrap_or(1)
            };
            room /= chosen;
            chosen
        })
    }

    /// Finds or compiles the code for a launch and copies the arguments. Any thread may call it.
    pub fn prepare(self: &Arc<Self>, request: &Request) -> Result<Launch, Error> {
        let (variant, lap) = self.race(self.select(request)?, request);
        Launch::new(self, variant, lap, request)
    }

    /// `first`, or a variant for the same facts that has beaten it or is being tried.
    fn race(self: &Arc<Self>, first: Arc<Variant>, request: &Request) -> (Arc<Variant>, Option<Lap>) {
        if !first.facts.thorough || FORCED_TIER.is_some() || FORCED_WIDTH.is_some() {
            return (first, None);
        }
        let leader = lock(&first.contest).leader.clone().unwrap_or_else(|| first.clone());
        let time = leader.expected_time(request.range.items() as f32).unwrap_or_default();
        if time < LEAST_TIMED || request.is_recorded {
            return (leader, None);
        }
        let rival = lock(&first.contest).challenge(&leader, time, request.threads);
        if let Some(rival) = rival {
            let (kernel, first) = (self.clone(), first.clone());
            let compile = move || {
                let facts = Facts { batch: Some(rival.batch), ..first.facts.clone() };
                if let Ok(code) = Code::obtain(&kernel.program, kernel.kernel, kernel.source(), &facts) {
                    lock(&first.contest).enter(Variant::new(facts, code));
                }
            };
            if rival.is_urgent
                && (rival.batch == 1 || leader.code.compile_time <= SHORT_WAIT)
                && !self.source().is_long
            {
                let _permit = gate::enter();
                compile();
            } else {
                in_background(compile);
            }
        }
        lock(&first.contest).next(&first)
    }

    fn select(self: &Arc<Self>, request: &Request) -> Result<Arc<Variant>, Error> {
        let source = self.source();
        let actual = Facts::of(source, self.args(), request);
        let mut ideal = actual.clone();
        if source.is_long && ideal.space == Space::Items {
            ideal.extent[0] = ideal.extent[0].max(VECTOR as u32);
        }
        let mut state = lock(&self.state);
        state.forget_varying(&mut ideal);
        if let Some(variant) = state.find(|variant| variant.facts == ideal) {
            return Ok(variant);
        }
        let family = ideal.quick();
        let suits =
            |variant: &Variant| (variant.family == family || source.is_long) && variant.facts.admits(&actual);
        let is_full = state.count(false) >= MAX_QUICK;
        let usable =
            state.find(|variant| variant.facts.thorough && suits(variant)).or_else(|| state.find(suits));
        let usable = usable.or_else(|| state.find(|variant| is_full && variant.facts.admits(&actual)));
        let may_improve =
            state.count(true) < MAX_THOROUGH && *FORCED_TIER != Some(false) && !source.has_variables;
        drop(state);

        let items = request.range.items();
        let is_worth_waiting = match &usable {
            Some(variant) => {
                let wait = variant.code.compile_time * if variant.facts.thorough { 1 } else { THOROUGH_COST };
                let launches =
                    if wait <= SHORT_WAIT && !variant.facts.thorough { LAUNCHES_TO_REPAY } else { 1 };
                match variant.expected_time(items as f32) {
                    Some(time) => time.saturating_mul(launches) > wait || variant.backlog(time) > wait,
                    None => {
                        launches > 1 && work::guess(source, items, &actual, request) >= LARGE_REPEATED_LAUNCH
                    }
                }
            }
            None => !source.is_long && work::guess(source, items, &actual, request) >= LARGE_LAUNCH,
        };
        match usable {
            _ if may_improve && (is_worth_waiting || *FORCED_TIER == Some(true)) => self.compile_now(ideal),
            Some(variant) => {
                if may_improve
                    && u128::from(variant.heat.load(Relaxed)) * 2 > variant.code.compile_time.as_nanos()
                {
                    self.improve(&variant, ideal);
                }
                Ok(variant)
            }
            None => self.compile_now(if is_full { Facts::general(source) } else { family }),
        }
    }

    fn compile_now(&self, facts: Facts) -> Result<Arc<Variant>, Error> {
        let _permit = gate::enter();
        self.add(facts)
    }

    fn add(&self, facts: Facts) -> Result<Arc<Variant>, Error> {
        let _turn = lock(&self.compiling[usize::from(facts.thorough)]);
        if let Some(known) = lock(&self.state).find(|variant| variant.facts == facts) {
            return Ok(known);
        }
        let code = Code::obtain(&self.program, self.kernel, self.source(), &facts)?;
        let variant = Variant::new(facts, code);
        lock(&self.state).variants.push(variant.clone());
        Ok(variant)
    }

    /// Compiles on a thread of its own while launches go on with `current`. After a failure it tries no more.
    fn improve(self: &Arc<Self>, current: &Variant, facts: Facts) {
        if self.is_improving.swap(true, Relaxed) {
            return;
        }
        current.heat.store(0, Relaxed);
        current.booked.store(0, Relaxed);
        let kernel = self.clone();
        in_background(move || {
            if kernel.add(facts).is_ok() {
                kernel.is_improving.store(false, Relaxed);
            }
        });
    }
}

/// What `compile` owns is dropped before a fork or an exit may go on.
fn in_background(compile: impl FnOnce() + Send + 'static) {
    let builder = std::thread::Builder::new().name("ferrocl-compile".into());
    let permitted = || {
        let _permit = gate::enter();
        compile();
    };
    _ = ferrocl_abi::signals::without_signals(|| builder.spawn(permitted));
}
