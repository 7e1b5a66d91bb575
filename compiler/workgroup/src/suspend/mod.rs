//! Barriers. A batch that reaches one pauses and lets the next batch run. No code is copied.
//!
//! Where the whole group provably takes the same way from barrier to barrier, each stretch between them gets
//! a loop over the batches (`regions`). Any other control flow is run as a state machine (`rounds`).

mod regions;
mod rounds;
mod saver;
mod uses;
mod variation;

use cranelift_entity::EntityRef;
use ferrocl_ir::{Block, Builder, Op, Scope, Terminator, Type, Value, Variable};

use crate::Error;
use crate::setup::Tile;
use crate::tiles::over_tiles;

pub const BARRIER: Op = Op::Barrier(Scope::WorkGroup);
/// A pause in a loop that waits for another batch. Batches at a barrier stay there while any is in such a loop.
pub const YIELD: Op = Op::Barrier(Scope::SubGroup);

/// Marks a place at which the batch pauses.
pub fn pause(b: &mut Builder, kind: Op) {
    b.emit(kind, Type::VOID, &[]);
    let resume = b.new_block();
    b.enter(resume);
}

/// The batches of one group.
pub struct Batches {
    pub tile: Tile,
    pub items: [[Value; 3]; 2],
    /// Their frames follow each other from here, and each starts with its private memory.
    pub frames: Value,
    pub private_bytes: u64,
}

struct Pause {
    block: Block,
    resume: Block,
    is_yield: bool,
}

/// The code of one batch, before any loop is put around it.
struct Body {
    batches: Batches,
    /// Its blocks are these two and all that were made after them. `end` is empty.
    start: Block,
    end: Block,
    pauses: Vec<Pause>,
    /// These say which batch is running.
    position: [Variable; 3],
    frame: Variable,
}

/// Runs `emit` for all the batches, given each one's position and frame. Gives the size of a frame.
pub fn run(
    b: &mut Builder,
    batches: Batches,
    emit: impl FnOnce(&mut Builder, [Value; 3], Value) -> Result<(), Error>,
) -> Result<u64, Error> {
    let (position, frame) = ([(); 3].map(|()| b.variables.push(Type::I64)), b.variables.push(Type::PTR));
    let (before, [start, end]) = (b.block, [(); 2].map(|()| b.new_block()));
    b.enter(start);
    let (own_position, own_frame) = (position.map(|variable| b.get(variable)), b.get(frame));
    emit(b, own_position, own_frame)?;
    b.jump(end);
    // What is dead would otherwise be saved across the pauses.
    b.remove_dead_code_from(start);
    let mut pauses = Vec::new();
    for block in (start.index()..b.blocks.len()).map(Block::new) {
        if let (Some(&last), &Terminator::Jump(resume)) = (b[block].insts.last(), &b[block].terminator)
            && [BARRIER, YIELD].contains(&b[last].op)
        {
            pauses.push(Pause { block, resume, is_yield: b[last].op == YIELD });
            b[block].insts.pop();
        }
    }
    let body = Body { batches, start, end, pauses, position, frame };
    b.block = before;
    Ok(regions::run(b, &body).unwrap_or_else(|| rounds::run(b, &body)))
}

impl Body {
    fn is_batch_variable(&self, variable: Variable) -> bool {
        variable == self.frame || self.position.contains(&variable)
    }

    /// Loops over the batches. `turn` emits one batch's turn, and then says how large a frame is. If the group
    /// is one row, the loop ends after the first turn that leaves `goes_on` false.
    fn each_batch(
        &self,
        b: &mut Builder,
        goes_on: Option<Value>,
        turn: impl FnOnce(&mut Builder) -> u64,
    ) -> u64 {
        let Batches { tile, items, frames, .. } = self.batches;
        let goes_on = goes_on.filter(|_| items[1][1..].iter().all(|&end| b.constant(end) == Some(1)));
        let after = b.new_block();
        b.set(self.frame, frames);
        let frame_bytes = over_tiles(b, tile, items, |b, position| {
            self.position.into_iter().zip(position).for_each(|(variable, value)| b.set(variable, value));
            let (frame_bytes, frame) = (turn(b), b.get(self.frame));
            let following = b.ptr_offset(frame, frame_bytes as i64);
            b.set(self.frame, following);
            if let Some(goes_on) = goes_on {
                let next = b.new_block();
                b.branch(goes_on, next, after);
                b.block = next;
            }
            frame_bytes
        });
        b.enter(after);
        frame_bytes
    }
}
