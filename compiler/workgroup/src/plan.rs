//! Chooses the tile: the width, its direction, and how many vectors are in flight.

use ferrocl_ir::builtin::Stage;
use ferrocl_ir::{AtomicOp, Block, Global, Module, Op, Query, Scope};

use crate::analysis::provenance::Provenance;
use crate::analysis::{Analysis, Inputs, count_uses, polling};
use crate::cost::{Cost, Estimator};
use crate::lower::ids::Mapping;
use crate::setup::{SMALL_OBJECT, Setup, Space, Tile};
use crate::{Error, KERNEL};

/// The operations of a batch, all its vectors counted, up to which more vectors are tried.
const TILE_BUDGET: usize = 5000;
/// The size up to which a kernel is also emitted without masks.
const TWO_VERSIONS_BUDGET: usize = 4000;
/// A later, larger candidate must be this much cheaper.
const MARGIN: f32 = 0.95;

/// What in a kernel limits the choice.
pub struct Traits {
    uses_sub_groups: bool,
    has_barriers: bool,
    has_calls: bool,
    polls: bool,
    /// Work-items must reach its local atomics in the order of their ids.
    is_ordered: bool,
    /// Streaming stores would need a fence before each of its own.
    pub synchronises: bool,
    pub yields: bool,
    size: usize,
    private_bytes: u64,
}

impl Traits {
    pub fn of(module: &Module, setup: &Setup) -> Result<Traits, Error> {
        let any = |test: &dyn Fn(&Op) -> bool| {
            module.functions.values().any(|f| f.insts().any(|value| test(&f[value].op)))
        };
        let mut polls = false;
        for id in module.functions.keys() {
            polls |= !polling::polling_latches(module, id)?.is_empty();
        }
        let is_ordered = any(&|op| matches!(op, Op::Atomic { .. })) && {
            let provenance = Provenance::new(module, &setup.params);
            module.functions.iter().any(|(id, f)| {
                let uses = count_uses(f);
                f.insts().any(|value| match f[value].op {
                    Op::Atomic { op, .. } => {
                        (uses[value] > 0 || op == AtomicOp::FAdd)
                            && provenance.class(id, f[value].args[0]).is_unshared()
                    }
                    _ => false,
                })
            })
        };
        let uses_sub_groups = any(&|op| match op {
            Op::Builtin(call) => call.stage == Stage::CrossLane,
            op => *op == Op::Barrier(Scope::SubGroup),
        });
        let names_sub_groups = any(&|op| matches!(op, Op::Query(Query::SubGroupLane | Query::LocalLinearId)));
        let array_bytes =
            |op: &Op| if let &Op::Alloca { size, align } = op { size + u64::from(align) } else { 0 };
        Ok(Traits {
            uses_sub_groups,
            has_barriers: any(&|op| matches!(op, Op::Barrier(scope) if *scope > Scope::SubGroup)),
            has_calls: module.functions.len() > 1,
            polls,
            is_ordered,
            synchronises: any(&|op| matches!(op, Op::Atomic { .. } | Op::Fence { .. } | Op::Host(_))),
            yields: polls && setup.space == Space::Groups && (uses_sub_groups || names_sub_groups),
            size: crate::cost::size(module)[KERNEL],
            private_bytes: module
                .functions
                .values()
                .flat_map(|f| f.insts().map(|value| array_bytes(&f[value].op)))
                .sum(),
        })
    }

    /// Whether a group's batches must take turns.
    pub fn suspends(&self, mapping: Mapping, tile: Tile) -> bool {
        let is_one_batch = mapping.ends().is_some_and(|ends| (0..3).all(|d| ends[d] <= tile.span()[d]));
        (self.has_barriers || self.yields) && !is_one_batch
    }

    pub fn yielding_latches(&self, module: &Module) -> Result<Vec<Block>, Error> {
        if self.yields { polling::polling_latches(module, KERNEL) } else { Ok(Vec::new()) }
    }
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub mapping: Mapping<'a>,
    pub tile: Tile,
    /// Whether the tile runs without masks, with a single masked vector to fall back on.
    pub has_fast_version: bool,
    /// For one work-item.
    pub cost: Cost,
}

struct Planner<'a> {
    module: &'a Module,
    setup: &'a Setup<'a>,
    traits: &'a Traits,
}

pub fn choose<'a>(module: &'a Module, setup: &'a Setup<'a>, traits: &'a Traits) -> Result<Plan<'a>, Error> {
    let planner = Planner { module, setup, traits };
    let single = planner.cheapest(planner.vectors())?;
    if single.tile.width == 1 || traits.has_calls || traits.polls {
        return Ok(single);
    }
    let with = |tile| (single.mapping, tile);
    match setup.forced {
        Some((_, columns)) if planner.fits_memory(Tile { columns, ..single.tile }) => {
            planner.cheapest([with(Tile { columns, ..single.tile })])
        }
        None if setup.thorough => planner.cheapest(planner.tiles(single).into_iter().map(with)),
        _ => Ok(single),
    }
}

impl<'a> Planner<'a> {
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
        if let Some((width, _)) = setup.forced.filter(|forced| self.fits_memory(Tile::single(forced.0, 0))) {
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
    fn tiles(&self, single: Plan) -> Vec<Tile> {
        let (vector, extent) = (single.tile, self.extent(single.mapping));
        let others = (0..3).filter(|&d| d != vector.along);
        let across = others.rev().max_by_key(|&d| extent[usize::from(d)].min(4)).unwrap_or(vector.across);
        let most_columns = extent[usize::from(vector.along)].div_ceil(vector.width.into());
        let keeps_order = !self.traits.is_ordered;
        let most_rows = if keeps_order { extent[usize::from(across)] } else { 1 };
        let mut tiles = Vec::new();
        for (columns, rows) in
            [1, 2, 4, 8, 16].into_iter().flat_map(|rows| [1, 2, 4, 8, 16].map(|columns| (columns, rows)))
        {
            let tile =
                Tile { columns, rows, across: if rows > 1 { across } else { vector.across }, ..vector };
            let is_affordable = tile.vectors() <= 16
                && tile.vectors() * self.traits.size <= TILE_BUDGET
                && self.fits_memory(tile);
            if tile == vector
                || (is_affordable && u64::from(columns) <= most_columns && u64::from(rows) <= most_rows)
            {
                tiles.push(tile);
            }
        }
        tiles.sort_by_key(|tile| tile.vectors());
        tiles
    }

    fn cheapest(&self, candidates: impl IntoIterator<Item = (Mapping<'a>, Tile)>) -> Result<Plan<'a>, Error> {
        let mut best: Option<Plan> = None;
        for (mapping, tile) in candidates {
            let plan = self.evaluate(mapping, tile)?;
            best = best.filter(|best| plan.cost.cycles >= best.cost.cycles * MARGIN).or(Some(plan));
        }
        best.ok_or_else(|| Error::shape("no tile fits"))
    }

    fn evaluate(&self, mapping: Mapping<'a>, tile: Tile) -> Result<Plan<'a>, Error> {
        let (setup, traits) = (self.setup, self.traits);
        let suspends = traits.suspends(mapping, tile);
        let has_fast_version = setup.thorough
            && tile.width > 1
            && !(traits.has_barriers || traits.polls || traits.has_calls)
            && traits.size <= TWO_VERSIONS_BUDGET;
        let mut module = Module { functions: self.module.functions.clone(), ..Module::default() };
        module.globals = self.module.globals.values().map(Global::without_contents).collect();
        mapping.lower(&mut module.functions[KERNEL]);
        let inputs = Inputs { tile, params: &[], limits: &mapping.limits(), may_restart: has_fast_version };
        let analysis = Analysis::new(&module.functions[KERNEL], &inputs)?;
        let provenance = Provenance::new(&module, &setup.params);
        let batch = Estimator {
            module: &module,
            analysis: &analysis,
            provenance: &provenance,
            isa: setup.isa,
            suspends,
        }
        .batch();
        let (extent, span) = (self.extent(mapping), tile.span());
        let filled: f32 =
            (0..3).map(|d| extent[d] as f32 / extent[d].next_multiple_of(span[d]) as f32).product();
        let cost = Cost { cycles: batch.cycles / (tile.items() as f32 * filled), ..batch };
        Ok(Plan { mapping, tile, has_fast_version, cost })
    }
}
