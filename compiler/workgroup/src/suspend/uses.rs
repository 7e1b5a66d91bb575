//! Where variables are set and read.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Function, Op, Variable};

#[derive(Default)]
pub struct Uses {
    pub setters: SecondaryMap<Variable, Vec<Block>>,
    /// The blocks that read a variable before they set it.
    pub readers: SecondaryMap<Variable, Vec<Block>>,
}

impl Uses {
    pub fn of(f: &Function, blocks: &[Block]) -> Uses {
        let mut uses = Uses::default();
        for &block in blocks {
            for &value in &f[block].insts {
                match f[value].op {
                    Op::Set(variable) => uses.setters[variable].push(block),
                    Op::Get(variable) if uses.setters[variable].last() != Some(&block) => {
                        uses.readers[variable].push(block)
                    }
                    _ => {}
                }
            }
        }
        uses
    }
}
