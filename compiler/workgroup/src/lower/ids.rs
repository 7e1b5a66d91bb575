//! Work-item ids in terms of the position that the entry point loops over.

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::{BinaryOp, Builder, Function, IntPredicate, Op, Query, Terminator, Type, Value};

use crate::analysis::range::Limits;
use crate::setup::{SMALL_ID, Setup, Space, Tile};

/// How positions relate to ids.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub setup: &'a Setup<'a>,
    /// Position 0 is the linear local id.
    pub linear: bool,
    /// Each vector is one sub-group.
    pub sub_groups: bool,
}

/// The last group of a dimension gets what is left.
pub fn local_size(b: &mut Builder, [group, enqueued_size, global_size]: [Value; 3]) -> Value {
    let start = b.mul(group, enqueued_size);
    let left = b.sub(global_size, start);
    b.binary(BinaryOp::UMin, left, enqueued_size)
}

impl Mapping<'_> {
    pub fn limits(&self) -> Limits {
        let global = if self.setup.small_ids { SMALL_ID as i64 } else { i64::MAX };
        let position = match (self.ends(), self.setup.space) {
            (Some(ends), _) => ends.map(|end| end as i64),
            (None, Space::Groups) => [MAX_WORK_GROUP_SIZE as i64; 3],
            (None, Space::Items) => [global; 3],
        };
        let group = self.setup.local_size.unwrap_or([1; 3]).map(|size| global / i64::from(size));
        Limits { position, group, global }
    }

    /// The dimensions in which a tile may reach past the end.
    pub fn overhanging(&self, tile: Tile) -> Vec<usize> {
        let span = tile.span();
        (0..3)
            .filter(|&d| span[d] > 1 && self.ends().is_none_or(|ends| !ends[d].is_multiple_of(span[d])))
            .collect()
    }

    /// Where each position ends, if that is known.
    pub fn ends(&self) -> Option<[u64; 3]> {
        let size = self.setup.local_size.filter(|_| self.setup.space == Space::Groups)?.map(u64::from);
        Some(if self.linear { [size.iter().product(), 1, 1] } else { size })
    }

    pub fn lower(&self, f: &mut Function) {
        f.rewrite(|b, value| match b[value].op {
            Op::Query(query) => Some(self.answer(b, query)),
            _ => None,
        });
    }

    pub fn answer(&self, b: &mut Builder, query: Query) -> Value {
        let setup = self.setup;
        let mut ask = |query| self.answer(b, query);
        match (query, setup.local_size) {
            (Query::GlobalOffset(_), _) if setup.zero_offset => b.int(Type::I64, 0),
            (Query::GlobalId(d), _) if setup.space == Space::Items => {
                let (position, offset) = (ask(Query::Position(d)), ask(Query::GlobalOffset(d)));
                b.add(position, offset)
            }
            (Query::GlobalId(d), _) => {
                let [group, size, local, offset] = [
                    Query::GroupId(d),
                    Query::EnqueuedLocalSize(d),
                    Query::LocalId(d),
                    Query::GlobalOffset(d),
                ]
                .map(ask);
                let start = b.mul(group, size);
                let start = b.add(start, offset);
                b.add(local, start)
            }
            (Query::LocalSize(d) | Query::EnqueuedLocalSize(d), Some(size)) => {
                b.int(Type::I64, size[usize::from(d)].into())
            }
            (Query::LocalSize(d), None) => {
                let known = [Query::GroupId(d), Query::EnqueuedLocalSize(d), Query::GlobalSize(d)].map(ask);
                local_size(b, known)
            }
            (Query::LocalId(d), Some(size)) if size[usize::from(d)] == 1 => b.int(Type::I64, 0),
            (Query::LocalId(d), _) if self.linear => self.digit(b, d),
            (Query::LocalId(d), _) => b.query(Query::Position(d)),
            (Query::LocalLinearId, _) if self.linear => b.query(Query::Position(0)),
            (Query::LocalLinearId, _) => (0..3).rev().fold(b.int(Type::I64, 0), |linear, d| {
                let (size, id) = (self.answer(b, Query::LocalSize(d)), self.answer(b, Query::LocalId(d)));
                let start = b.mul(linear, size);
                b.add(id, start)
            }),
            (Query::SubGroupLane, _) if !self.sub_groups => {
                let linear = ask(Query::LocalLinearId);
                b.binary_imm(BinaryOp::And, linear, i64::from(setup.sub_group_size) - 1)
            }
            (Query::PositionEnd(d), _) => match self.ends() {
                Some(ends) => b.bits(Type::I64, ends[usize::from(d)]),
                None => b.query(query),
            },
            _ => b.query(query),
        }
    }

    /// One local id from the linear one.
    fn digit(&self, b: &mut Builder, dimension: u8) -> Value {
        let linear = b.query(Query::Position(0));
        let mut id = b.resize(linear, Type::I32, false);
        let is_last = self
            .setup
            .local_size
            .is_some_and(|size| size[usize::from(dimension) + 1..].iter().all(|&s| s == 1));
        for d in 0..dimension + u8::from(!is_last) {
            let size = self.answer(b, Query::LocalSize(d));
            let size = b.resize(size, Type::I32, false);
            id = b.binary(if d < dimension { BinaryOp::UDiv } else { BinaryOp::URem }, id, size);
        }
        b.resize(id, Type::I64, false)
    }

    /// Makes the kernel return at once for the positions of a tile that lie past the end.
    pub fn guard(&self, f: &mut Function, tile: Tile) {
        let dimensions = self.overhanging(tile);
        if dimensions.is_empty() {
            return;
        }
        let body = std::mem::take(&mut f[Function::ENTRY]);
        let body = f.blocks.push(body);
        for next in f[body].terminator.successors() {
            for phi in f.phis(next).collect::<Vec<_>>() {
                if let Op::Phi(from) = &mut f[phi].op {
                    from.iter_mut().filter(|from| **from == Function::ENTRY).for_each(|from| *from = body);
                }
            }
        }
        let mut b = Builder::new(f);
        let mut inside = b.int(Type::BOOL, 1);
        for d in dimensions.into_iter().map(|d| d as u8) {
            let (position, end) = (b.query(Query::Position(d)), self.answer(&mut b, Query::PositionEnd(d)));
            let below = b.icmp(IntPredicate::Ult, position, end);
            inside = b.and(inside, below);
        }
        let outside = b.new_block();
        b.branch(inside, body, outside);
        b[outside].terminator = Terminator::Return(None);
    }
}
