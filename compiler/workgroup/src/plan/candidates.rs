//! The tiles and forms of the code that are worth an estimate.

use std::rc::Rc;

use ferrocl_ir::Block;
use rustc_hash::FxHashMap;

use super::{Body, Plan, Planner};
use crate::analysis::counter::trip_count;
use crate::analysis::groups::{self, Pattern};
use crate::analysis::provenance::Provenance;
use crate::analysis::{Analysis, Inputs};
use crate::cost::UNKNOWN_TRIPS;
use crate::lower::ids::Mapping;
use crate::lower::unroll;
use crate::setup::{Param, ParamKind, Space, Tile};
use crate::{Error, KERNEL};

/// The operations of a batch, all its vectors counted, up to which more vectors are tried.
const TILE_BUDGET: usize = 5000;
/// The longest loop that is unrolled.
const UNROLL_BUDGET: usize = 80;
/// The private memory of a batch up to which more vectors are tried.
const PRIVATE_BUDGET: u64 = 128 << 10;
/// Memory keeps up less well with longer bursts from one array at a time.
const STREAMED_COLUMNS: u64 = 8;

impl<'a> Planner<'a, '_> {
    /// The single vectors worth trying, the plainest first.
    pub(super) fn vectors(&self) -> Vec<(Mapping<'a>, Tile)> {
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
    pub(super) fn tiles(&self, single: &Plan) -> Vec<Tile> {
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
    pub(super) fn unrolled(&self, body: &Rc<Body>, mapping: Mapping, tile: Tile) -> Result<Rc<Body>, Error> {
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
}
