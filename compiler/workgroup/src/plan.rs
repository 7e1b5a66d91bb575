//! Chooses the tile: the width, its direction, and how many vectors are in flight.

use std::rc::Rc;

use ferrocl_ir::{Block, Global, Module};
use rustc_hash::FxHashMap;

use crate::analysis::counter::trip_count;
use crate::analysis::groups::{self, Pattern};
use crate::analysis::provenance::Provenance;
use crate::analysis::{Analysis, Inputs};
use crate::cost::{Cost, Estimator, UNKNOWN_TRIPS};
use crate::lower::ids::Mapping;
use crate::lower::{private, unroll};
use crate::setup::{Param, ParamKind, SMALL_OBJECT, Setup, Space, Tile};
use crate::traits::Traits;
use crate::{Error, KERNEL};

/// The operations of a batch, all its vectors counted, up to which more vectors are tried.
const TILE_BUDGET: usize = 5000;
/// The size up to which a kernel is also emitted without masks.
const TWO_VERSIONS_BUDGET: usize = 4000;
/// The longest loop that is unrolled.
const UNROLL_BUDGET: usize = 80;
/// The private memory of a batch up to which more vectors are tried.
const PRIVATE_BUDGET: u64 = 128 << 10;
/// Memory keeps up less well with longer bursts from one array at a time.
const STREAMED_COLUMNS: u64 = 8;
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
    let mut estimates: Vec<_> = singles.iter().map(Plan::estimate).collect();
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
    estimates.extend(plans.iter().map(Plan::estimate));
    estimates.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    estimates.dedup_by_key(|estimate| estimate.0);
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

    /// The single vectors worth trying, the plainest first.
    fn vectors(&self) -> Vec<(Mapping<'a>, Tile)> {
        let (setup, traits) = (self.setup, self.traits);
        let plain = Mapping { setup, linear: false, sub_groups: false };
        if traits.uses_sub_groups {
            let size = setup.sub_group_size;
            let is_cut_by_rows =
                setup.local_size.is_some_and(|local| local[0] % size == 0 || local[1] * local[2] == 1);
            return vec![(
                Mapping { linear: !is_cut_by_rows, sub_groups: true, ..plain },
                Tile::single(size as u16, 0),
            )];
        }
        let scalar = (plain, Tile::single(1, 0));
        let native = (setup.isa.vector_bytes() / 4) as u16;
        if traits.polls || !self.fits_memory(Tile::single(native, 0)) {
            return vec![scalar];
        }
        if let Some([width, ..]) = setup.forced.filter(|forced| self.fits_memory(Tile::single(forced[0], 0)))
        {
            return vec![(plain, Tile::single(width, 0))];
        }
        let mut candidates = Vec::new();
        let mut offer = |mapping, along: u8| {
            let width =
                self.extent(mapping)[usize::from(along)].next_power_of_two().min(native.into()) as u16;
            candidates.extend((width >= 4).then_some((mapping, Tile::single(width, along))));
        };
        (0..if traits.is_ordered { 1 } else { 3 }).for_each(|along| offer(plain, along));
        if setup.space == Space::Groups
            && setup.extent[0] < native.into()
            && setup.extent[1] * setup.extent[2] > 1
        {
            offer(Mapping { linear: true, ..plain }, 0);
        }
        // Most of a kernel with calls is out of the estimate's sight, and such kernels gain from vectors.
        candidates.extend((candidates.is_empty() || !traits.has_calls).then_some(scalar));
        candidates
    }

    /// Larger tiles of the chosen vector, the smallest first.
    fn tiles(&self, single: &Plan) -> Vec<Tile> {
        let (vector, extent) = (single.tile, self.extent(single.mapping));
        let others = (0..3).filter(|&d| d != vector.along);
        let across = others.rev().max_by_key(|&d| extent[usize::from(d)].min(4)).unwrap_or(vector.across);
        let is_streamed = |param: &Param| matches!(param.kind, ParamKind::Buffer(facts) if facts.streamed);
        let longest_row = if self.setup.params.iter().any(is_streamed) { STREAMED_COLUMNS } else { u64::MAX };
        let most_columns = extent[usize::from(vector.along)].div_ceil(vector.width.into()).min(longest_row);
        let most_rows =
            if !self.traits.is_ordered && vector.width > 1 { extent[usize::from(across)] } else { 1 };
        let (mut tiles, size) = (Vec::new(), single.body.size().min(self.traits.size));
        for (columns, rows) in
            [1, 2, 4, 8, 16].into_iter().flat_map(|rows| [1, 2, 4, 8, 16].map(|columns| (columns, rows)))
        {
            let tile =
                Tile { columns, rows, across: if rows > 1 { across } else { vector.across }, ..vector };
            let is_affordable = tile.vectors() <= 16
                && tile.vectors() * size <= TILE_BUDGET
                && self.traits.private_bytes * tile.items() <= PRIVATE_BUDGET;
            if tile != vector
                && is_affordable
                && u64::from(columns) <= most_columns
                && u64::from(rows) <= most_rows
            {
                tiles.push(tile);
            }
        }
        // Narrow elements fill a register only in wider vectors.
        let may_widen = vector.width > 1 && !self.traits.uses_sub_groups && self.traits.has_narrow_accesses;
        let is_short_row = |tile: &&Tile| may_widen && tile.rows == 1 && matches!(tile.columns, 2 | 4);
        let wider: Vec<Tile> = tiles
            .iter()
            .filter(is_short_row)
            .map(|tile| Tile { width: tile.width * tile.columns, ..vector })
            .collect();
        tiles.splice(..0, wider);
        // Half a vector spills less where values are wide, and waits for fewer lanes.
        if vector.width >= 8 && !self.traits.uses_sub_groups {
            tiles.push(Tile { width: vector.width / 2, ..vector });
        }
        tiles.sort_by_key(|tile| tile.items());
        tiles
    }

    /// Unrolls the loops in which this vector's lanes each walk a row of their own.
    fn unrolled(&self, body: &Rc<Body>, mapping: Mapping, tile: Tile) -> Result<Rc<Body>, Error> {
        let f = &body.module.functions[KERNEL];
        let is_short_loop = |&block: &Block| {
            f[block].terminator.successors().contains(&block) && f[block].insts.len() <= UNROLL_BUDGET
        };
        let loops: Vec<Block> = f
            .blocks
            .keys()
            .filter(is_short_loop)
            .filter(|&block| self.traits.turns.iter().all(|turn| turn.latch != block))
            .collect();
        if loops.is_empty() {
            return Ok(body.clone());
        }
        let module = body.mapped(mapping);
        let (mapped, provenance) = (&module.functions[KERNEL], Provenance::new(&module, &self.setup.params));
        let analysis = Analysis::new(
            mapped,
            &Inputs { tile, params: &[], limits: &mapping.limits(), may_restart: false },
        )?;
        let mut unrolled = Body { module: body.module.clone(), trips: FxHashMap::default() };
        for block in loops
            .into_iter()
            .filter(|&block| !analysis.schedule.levels[analysis.nest.level_of[block]].is_divergent)
        {
            let gains = groups::find(&analysis, &provenance, KERNEL, block).values().any(|group| {
                let (access, pointer) = (group.leader.0, mapped[group.leader.0].args[0]);
                let pattern =
                    group.pattern(analysis.shape(pointer).lanes.affine().map(|affine| affine.stride));
                let is_small = provenance.class(KERNEL, pointer).is_small();
                !matches!(pattern, Pattern::Uniform | Pattern::Strided(-2..=2))
                    && unroll::walks(mapped, block, access, is_small)
            });
            let trips = trip_count(f, block, block).unwrap_or(UNKNOWN_TRIPS);
            let preheader =
                analysis.cfg.predecessors[block].iter().find(|&&from| from != block).filter(|_| gains);
            if let Some(copy) = preheader
                .and_then(|&from| unroll::unroll(&mut unrolled.module.functions[KERNEL], from, block))
            {
                unrolled.trips.extend([(copy, trips / unroll::FACTOR as f32), (block, 1.0)]);
            }
        }
        Ok(Rc::new(unrolled))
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
