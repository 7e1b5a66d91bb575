//! The loop nest. Each level of it is an acyclic graph in which an inner loop is one node.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function};

use crate::Error;

/// The function's body, or a loop's.
pub struct Level {
    pub parent: Option<usize>,
    pub depth: u32,
    /// The only block that a loop leaves to.
    pub exit: Option<Block>,
    /// In topological order, with the nodes that one dominates right behind it. An inner loop goes by its
    /// header. A loop's own header is first and its latch last.
    pub nodes: Vec<Block>,
    /// For each node, the place of its immediate dominator.
    pub dominators: Vec<usize>,
}

pub struct Nest {
    /// The function's body is first, and parents come before their loops.
    pub levels: Vec<Level>,
    /// The innermost level that holds each block.
    pub level_of: SecondaryMap<Block, usize>,
    /// A block's place in that level, and for a header also the loop's place in the parent.
    places: SecondaryMap<Block, (usize, usize)>,
}

/// Where an edge leads, seen from the level that it starts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Node(usize),
    /// The next iteration, or the function's end.
    End,
    Exit,
}

impl Nest {
    pub fn new(f: &Function, cfg: &Cfg) -> Result<Nest, Error> {
        let level =
            |parent, depth| Level { parent, depth, exit: None, nodes: Vec::new(), dominators: Vec::new() };
        let mut nest =
            Nest { levels: vec![level(None, 0)], level_of: SecondaryMap::new(), places: SecondaryMap::new() };
        let mut headers = vec![Function::ENTRY];
        for &header in &cfg.order {
            let mut work: Vec<Block> = cfg.predecessors[header]
                .iter()
                .copied()
                .filter(|&from| cfg.dominates(header, from))
                .collect();
            if work.is_empty() {
                continue;
            }
            if work.len() > 1 || cfg.predecessors[header].len() > 2 {
                return Err(Error::shape("a loop has several entries or latches"));
            }
            let (parent, index) = (nest.level_of[header], nest.levels.len());
            nest.levels.push(level(Some(parent), nest.levels[parent].depth + 1));
            headers.push(header);
            nest.level_of[header] = index;
            let mut body = vec![header];
            while let Some(block) = work.pop() {
                if std::mem::replace(&mut nest.level_of[block], index) != index {
                    body.push(block);
                    work.extend(&cfg.predecessors[block]);
                }
            }
            for next in body.iter().flat_map(|&block| f[block].terminator.successors()) {
                if nest.level_of[next] != index && *nest.levels[index].exit.get_or_insert(next) != next {
                    return Err(Error::shape("a loop has several exit blocks"));
                }
            }
        }
        nest.order_levels(cfg, &headers);
        nest.check_edges(f, cfg)?;
        Ok(nest)
    }

    fn order_levels(&mut self, cfg: &Cfg, headers: &[Block]) {
        // Keyed by (node, whether it stands for its whole loop).
        let mut children: SecondaryMap<Block, [Vec<Block>; 2]> = SecondaryMap::new();
        for &block in &cfg.order[1..] {
            let own = self.level_of[block];
            let level = if headers[own] == block { self.levels[own].parent.unwrap_or(0) } else { own };
            let Some(mut above) = cfg.immediate_dominator[block] else { continue };
            let mut inner = self.level_of[above];
            let is_loop = inner != level;
            while inner != level && inner != 0 {
                above = headers[inner];
                inner = self.levels[inner].parent.unwrap_or(0);
            }
            children[above][usize::from(is_loop)].push(block);
        }
        for (index, level) in self.levels.iter_mut().enumerate() {
            let mut work = vec![(headers[index], 0)];
            while let Some((block, dominator)) = work.pop() {
                let (place, is_loop) = (level.nodes.len(), self.level_of[block] != index);
                *if is_loop { &mut self.places[block].1 } else { &mut self.places[block].0 } = place;
                level.nodes.push(block);
                level.dominators.push(dominator);
                work.extend(children[block][usize::from(is_loop)].iter().rev().map(|&child| (child, place)));
            }
        }
    }

    fn check_edges(&self, f: &Function, cfg: &Cfg) -> Result<(), Error> {
        let placed: usize = self.levels.iter().map(|level| level.nodes.len() - 1).sum();
        let runs_forward = |index: usize, place: usize| {
            let forward = |next: Block| !matches!(self.target(index, next), Target::Node(to) if to <= place);
            self.successors(f, index, place).into_iter().all(forward)
        };
        let mut places =
            self.levels.iter().enumerate().flat_map(|(i, l)| (0..l.nodes.len()).map(move |p| (i, p)));
        if placed + 1 == cfg.order.len() && places.all(|(index, place)| runs_forward(index, place)) {
            return Ok(());
        }
        Err(Error::shape("control flow is irreducible"))
    }

    /// The loop that a node of level `index` stands for.
    pub fn inner_loop(&self, index: usize, node: Block) -> Option<usize> {
        Some(self.level_of[node]).filter(|&inner| inner != index)
    }

    pub fn successors(&self, f: &Function, index: usize, place: usize) -> smallvec::SmallVec<[Block; 2]> {
        let node = self.levels[index].nodes[place];
        match self.inner_loop(index, node) {
            Some(inner) => self.levels[inner].exit.into_iter().collect(),
            None => f[node].terminator.successors(),
        }
    }

    pub fn target(&self, index: usize, block: Block) -> Target {
        let level = &self.levels[index];
        if level.exit == Some(block) {
            Target::Exit
        } else if level.nodes[0] == block {
            Target::End
        } else if self.level_of[block] == index {
            Target::Node(self.places[block].0)
        } else {
            Target::Node(self.places[block].1)
        }
    }

    /// The level and place of a block, and then those of each loop around it.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = (usize, usize)> {
        let outer = |&(index, _): &(usize, usize)| {
            Some((self.levels[index].parent?, self.places[self.levels[index].nodes[0]].1))
        };
        std::iter::successors(Some((self.level_of[block], self.places[block].0)), outer)
    }

    /// Whether `block` is in the loop `index`, at any depth.
    pub fn contains(&self, index: usize, block: Block) -> bool {
        std::iter::successors(Some(self.level_of[block]), |&level| self.levels[level].parent)
            .any(|l| l == index)
    }
}
