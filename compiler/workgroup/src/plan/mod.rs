//! Chooses the tile: the width, its direction, and how many vectors are in flight.

mod candidates;

use std::rc::Rc;

use ferrocl_ir::{Block, Global, Module};
use rustc_hash::FxHashMap;

use crate::analysis::provenance::Provenance;
use crate::analysis::{Analysis, Inputs};
use crate::cost::{Cost, Estimator};
use crate::lower::ids::Mapping;
use crate::lower::private;
use crate::setup::{SMALL_OBJECT, Setup, Tile};
use crate::traits::Traits;
use crate::{Error, KERNEL};

/// The size up to which a kernel is also emitted without masks.
const TWO_VERSIONS_BUDGET: usize = 4000;
/// All of a batch waits for its longest loop, so more vectors than this are taken only when timing shows a gain.
const DIVERGENT_VECTORS: usize = 4;
/// A later, larger candidate must be this much cheaper.
const MARGIN: f32 = 0.95;
/// Past this many operations, much of a kernel is usually behind branches that are seldom taken. The estimate
/// charges vectors for all of that, so scalar code must seem this much cheaper to be believed.
const LONG_KERNEL: usize = 300;
const SCALAR_MARGIN: f32 = 0.6;
/// A source counts as written in wide vectors if splitting them makes it this many times as long.
const WIDE_SOURCE: usize = 5;

/// One form of the work-item's code.
pub struct Body {
    pub module: Module,
    /// The lengths of the kernel's loops that unrolling has hidden, by header.
    trips: FxHashMap<Block, f32>,
}

impl Body {
    pub fn new(module: Module) -> Rc<Body> {
        Rc::new(Body { module, trips: FxHashMap::default() })
    }

    fn size(&self) -> usize {
        crate::cost::size(&self.module)[KERNEL]
    }

    /// A copy in which ids are positions.
    pub fn mapped(&self, mapping: Mapping) -> Module {
        let globals = self.module.globals.values().map(Global::without_contents).collect();
        let mut module = Module { functions: self.module.functions.clone(), globals, ..Module::default() };
        module.functions.values_mut().for_each(|f| mapping.lower(f));
        module
    }
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub body: Rc<Body>,
    pub mapping: Mapping<'a>,
    pub tile: Tile,
    /// Whether the tile runs without masks, with a single masked vector to fall back on.
    pub has_fast_version: bool,
    /// For one work-item.
    pub cost: Cost,
}

impl Plan<'_> {
    fn estimate(&self) -> (u16, f32) {
        (self.tile.batch(), self.cost.cycles)
    }
}

struct Planner<'a, 't> {
    setup: &'a Setup<'a>,
    traits: &'t Traits,
}

/// `split` has only scalars. `whole` keeps the source's vector types, if it has any, and suits width 1 alone.
/// The plan comes with the least cycles of each `Tile::batch` that was weighed.
pub fn choose<'a>(
    split: Rc<Body>,
    whole: Option<Rc<Body>>,
    setup: &'a Setup<'a>,
    traits: &Traits,
) -> Result<(Plan<'a>, Vec<(u16, f32)>), Error> {
    let planner = Planner { setup, traits };
    let mut singles = Vec::new();
    for (mapping, tile) in planner.vectors() {
        let body = match &whole {
            Some(whole) if tile.width == 1 => whole.clone(),
            _ if tile.width > 1 && setup.thorough => planner.unrolled(&split, mapping, tile)?,
            _ => split.clone(),
        };
        singles.extend(planner.evaluate(&body, mapping, &[tile])?);
    }
    let best_of_kind = |is_scalar| {
        cheapest(singles.iter().filter(|plan| (plan.tile.width == 1) == is_scalar).cloned().collect())
    };
    let kinds: Vec<Plan> = [true, false].into_iter().flat_map(best_of_kind).collect();
    singles.retain(|plan| setup.batch.is_none_or(|batch| (batch == 1) == (plan.tile.width == 1)));
    let best_vector =
        singles.iter().filter(|plan| plan.tile.width > 1).map(|plan| plan.cost.cycles).reduce(f32::min);
    if let Some(cycles) = best_vector.filter(|_| whole.is_none() && split.size() > LONG_KERNEL) {
        singles.retain(|plan| plan.tile.width > 1 || plan.cost.cycles < cycles * SCALAR_MARGIN);
    }
    // The source's own wide vectors compile far sooner than their components.
    if !setup.thorough
        && whole.is_some_and(|whole| split.size() > WIDE_SOURCE * whole.size())
        && singles.iter().any(|plan| plan.tile.width == 1)
    {
        singles.retain(|plan| plan.tile.width == 1);
    }
    let scalar = singles.iter().find(|plan| plan.tile.width == 1).cloned();
    let single = cheapest(singles)?;
    if traits.has_calls || traits.polls {
        return Ok((single, Vec::new()));
    }
    if let Some([_, columns, rows]) = setup.forced {
        let tile = Tile { columns, rows: if traits.is_ordered { 1 } else { rows }, ..single.tile };
        let plans = if planner.fits_memory(tile) {
            planner.evaluate(&single.body, single.mapping, &[tile])?
        } else {
            vec![single]
        };
        return Ok((cheapest(plans)?, Vec::new()));
    }
    let mut plans = vec![single.clone()];
    for plan in
        Some(single).filter(|plan| plan.tile.width > 1).into_iter().chain(scalar).filter(|_| setup.thorough)
    {
        plans.extend(planner.evaluate(&plan.body, plan.mapping, &planner.tiles(&plan))?);
    }
    let estimates = planner.estimates(&plans, &kinds)?;
    plans.retain(|plan| match setup.batch {
        Some(batch) => plan.tile.batch() == batch,
        None => !plan.cost.diverges || plan.tile.vectors() <= DIVERGENT_VECTORS,
    });
    Ok((cheapest(plans)?, estimates))
}

fn cheapest(plans: Vec<Plan>) -> Result<Plan, Error> {
    let best = plans
        .into_iter()
        .reduce(|best, plan| if plan.cost.cycles < best.cost.cycles * MARGIN { plan } else { best });
    best.ok_or_else(|| Error::shape("no tile fits"))
}

impl<'a> Planner<'a, '_> {
    fn extent(&self, mapping: Mapping) -> [u64; 3] {
        let extent = self.setup.extent.map(u64::from);
        if mapping.linear { [extent.iter().product(), 1, 1] } else { extent }
    }

    fn fits_memory(&self, tile: Tile) -> bool {
        self.traits.private_bytes * tile.items() < SMALL_OBJECT / 2
    }

    /// The least cycles of each `Tile::batch` among `plans` and the best single of each kind, with the larger tiles of
    /// a vector that has lost to width 1.
    fn estimates(&self, plans: &[Plan<'a>], kinds: &[Plan<'a>]) -> Result<Vec<(u16, f32)>, Error> {
        let mut all: Vec<_> = plans.iter().chain(kinds).map(Plan::estimate).collect();
        let has_lost = self.setup.thorough && plans.iter().all(|plan| plan.tile.width == 1);
        if let Some(vector) = kinds.iter().find(|plan| has_lost && plan.tile.width > 1) {
            all.extend(
                self.evaluate(&vector.body, vector.mapping, &self.tiles(vector))?.iter().map(Plan::estimate),
            );
        }
        all.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        all.dedup_by_key(|estimate| estimate.0);
        Ok(all)
    }

    fn evaluate(
        &self,
        body: &Rc<Body>,
        mapping: Mapping<'a>,
        tiles: &[Tile],
    ) -> Result<Vec<Plan<'a>>, Error> {
        let (setup, traits) = (self.setup, self.traits);
        let Some(&last) = tiles.last() else { return Ok(Vec::new()) };
        let mut module = body.mapped(mapping);
        // Private arrays would otherwise seem shared. Their accesses cost the same for each of these tiles.
        private::lay_out(&mut module, &setup.params, last);
        let module = &module;
        let provenance = &Provenance::new(module, &setup.params);
        let evaluate = |&tile: &Tile| {
            let has_fast_version = setup.thorough
                && tile.items() > 1
                && !(traits.has_barriers || traits.polls || traits.has_calls)
                && traits.size <= TWO_VERSIONS_BUDGET;
            let inputs =
                Inputs { tile, params: &[], limits: &mapping.limits(), may_restart: has_fast_version };
            let (analysis, suspends) =
                (&Analysis::new(&module.functions[KERNEL], &inputs)?, traits.suspends(mapping, tile, false));
            let batch = Estimator {
                module,
                analysis,
                provenance,
                setup,
                suspends,
                trips: &body.trips,
                turns: &traits.turns,
            }
            .batch();
            let (extent, span) = (self.extent(mapping), tile.span());
            let filled: f32 =
                (0..3).map(|d| extent[d] as f32 / extent[d].next_multiple_of(span[d]) as f32).product();
            let cost = Cost { cycles: batch.cycles / (tile.items() as f32 * filled), ..batch };
            Ok(Plan { body: body.clone(), mapping, tile, has_fast_version, cost })
        };
        tiles.iter().map(evaluate).collect()
    }
}
