//! The entry point: loops over a chunk's groups and over each group's batches.

use std::mem::offset_of;

use ferrocl_abi::launch::Chunk;
use ferrocl_ir::{
    BinaryOp, Builder, Function, IntPredicate, Linkage, Op, Ordering, Query, Scope, Terminator, Type, Value,
};

use crate::Error;
use crate::context::Context;
use crate::emit::{self, Output, Version};
use crate::lower::ids::Mapping;
use crate::setup::{Space, Tile};
use crate::suspend::{self, Batches};
use crate::tiles::over_tiles;

pub struct EntryPoint<'a> {
    pub mapping: Mapping<'a>,
    /// Runs whole tiles whose lanes agree, and leaves the rest to `general`.
    pub fast: Option<&'a Version<'a>>,
    pub general: &'a Version<'a>,
}

impl EntryPoint<'_> {
    /// Also gives the bytes of one batch's frame.
    pub fn emit(&self, name: &str, output: &mut Output) -> Result<(Function, u64), Error> {
        let mut function = Function::new(name, &[Type::PTR; 3], Type::VOID);
        (function.linkage, function.loc) =
            (Linkage::Export, self.general.module.functions[crate::KERNEL].loc);
        let [launch, chunk, arena] = [0, 1, 2].map(|index| function.params[index]);
        let b = &mut Builder::new(&mut function);
        let mut context = Context::new(b, launch, arena);
        let chunk = [offset_of!(Chunk, start), offset_of!(Chunk, end)].map(|field| {
            [0, 1, 2].map(|d| {
                let pointer = b.ptr_offset(chunk, (field + 8 * d) as i64);
                b.load(Type::I64, pointer, 8)
            })
        });
        context.frame = context.answer(b, Query::PrivateStart);
        let start = b.new_block();
        b.enter(start);
        let frame_bytes = match self.mapping.setup.space {
            Space::Items => self.batches(b, &mut context, output, chunk),
            Space::Groups => over_tiles(b, Tile::single(1, 0), chunk, |b, group| {
                context.group = group;
                let items = [[b.int(Type::I64, 0); 3], self.group_ends(b, &mut context)];
                self.batches(b, &mut context, output, items)
            }),
        }?;
        if output.has_streamed {
            b.emit(Op::Fence { order: Ordering::SeqCst, scope: Scope::System }, Type::VOID, &[]);
        }
        b.terminate(Terminator::Return(None));
        Ok((function, frame_bytes))
    }

    fn group_ends(&self, b: &mut Builder, context: &mut Context) -> [Value; 3] {
        if let Some(ends) = self.mapping.ends() {
            return ends.map(|end| b.bits(Type::I64, end));
        }
        let sizes = [0, 1, 2].map(|d| {
            let known = [Query::GroupId(d), Query::EnqueuedLocalSize(d), Query::GlobalSize(d)]
                .map(|q| context.answer(b, q));
            crate::lower::ids::local_size(b, known)
        });
        let one = b.int(Type::I64, 1);
        if self.mapping.linear {
            [sizes.into_iter().fold(one, |all, size| b.mul(all, size)), one, one]
        } else {
            sizes
        }
    }

    fn batches(
        &self,
        b: &mut Builder,
        context: &mut Context,
        output: &mut Output,
        items: [[Value; 3]; 2],
    ) -> Result<u64, Error> {
        let main = self.fast.unwrap_or(self.general);
        let (tile, frames, private_bytes) =
            (main.tile, context.frame, main.private_bytes.max(self.general.private_bytes));
        context.position_end = items[1];
        let mut batch = |b: &mut Builder, position, frame| {
            (context.position, context.frame) = (position, frame);
            self.batch(b, context, output)
        };
        if !main.suspends {
            return over_tiles(b, tile, items, |b, position| batch(b, position, frames))
                .map(|()| private_bytes);
        }
        if self.mapping.setup.space == Space::Groups {
            return suspend::run(b, Batches { tile, items, frames, private_bytes }, batch);
        }
        let block = tile.block();
        over_tiles(b, block, items, |b, start| {
            let end = [0, 1, 2].map(|d| {
                if block.span()[d] == tile.span()[d] {
                    return start[d];
                }
                let whole = b.binary_imm(BinaryOp::Add, start[d], block.span()[d] as i64);
                b.binary(BinaryOp::UMin, whole, items[1][d])
            });
            suspend::run(b, Batches { tile, items: [start, end], frames, private_bytes }, batch)
        })
    }

    fn batch(&self, b: &mut Builder, context: &mut Context, output: &mut Output) -> Result<(), Error> {
        let (general, position) = (self.general, context.position);
        let Some(fast) = self.fast else { return emit::kernel(b, general, output, context, None) };
        let [restart, whole, next] = [(); 3].map(|()| b.new_block());
        let (span, first_block) = (fast.tile.span(), b.block);
        let mut ends = [0, 1, 2].map(|d| b.binary_imm(BinaryOp::Add, position[d], span[d] as i64));
        let overhanging = self.mapping.overhanging(fast.tile);
        let yes = b.int(Type::BOOL, 1);
        let fits = overhanging.iter().fold(yes, |all, &d| {
            let fits = b.icmp(IntPredicate::Ule, ends[d], context.position_end[d]);
            b.and(all, fits)
        });
        if overhanging.is_empty() {
            b.jump(whole)
        } else {
            b.branch(fits, whole, restart)
        }
        b.block = whole;
        emit::kernel(b, fast, output, context, Some(restart))?;
        b.jump(next);
        let mut emitted = b.blocks.iter().filter(|&(block, _)| block >= first_block);
        if emitted.any(|(_, data)| data.terminator.successors().contains(&restart)) {
            b.block = restart;
            overhanging
                .iter()
                .for_each(|&d| ends[d] = b.binary(BinaryOp::UMin, ends[d], context.position_end[d]));
            // A loop whose ends are one value runs once.
            (0..3).filter(|&d| span[d] == general.tile.span()[d]).for_each(|d| ends[d] = position[d]);
            over_tiles(b, general.tile, [position, ends], |b, position| {
                context.position = position;
                emit::kernel(b, general, output, context, None)
            })?;
            b.jump(next);
        }
        b.block = next;
        Ok(())
    }
}
