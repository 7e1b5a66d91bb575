//! How a value differs among the work-items of a batch.

use crate::setup::Tile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub lanes: Lanes,
    pub spread: Spread,
}

/// How it differs within one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    Uniform,
    Affine(Affine),
    Varying,
}

/// Each lane is the one before plus `stride`, with wrap-around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    pub stride: i64,
    /// This many high bits may break the rule, as after widening an index that might have wrapped.
    pub loose_bits: u8,
    /// The rule holds only while a flag that is computed beside the value is set.
    pub guarded: bool,
}

impl Affine {
    pub const fn exact(stride: i64) -> Affine {
        Affine { stride, loose_bits: 0, guarded: false }
    }

    pub fn is_exact(self) -> bool {
        self.loose_bits == 0 && !self.guarded
    }

    /// `stride`, holding as far as both `self` and `other` do.
    pub fn combined(self, other: Affine, stride: i64) -> Affine {
        Affine {
            stride,
            loose_bits: self.loose_bits.max(other.loose_bits),
            guarded: self.guarded || other.guarded,
        }
    }
}

impl Lanes {
    pub fn affine(self) -> Option<Affine> {
        match self {
            Lanes::Uniform => Some(Affine::exact(0)),
            Lanes::Affine(affine) => Some(affine),
            Lanes::Varying => None,
        }
    }

    /// Whether lane 0 tells all the lanes.
    pub fn is_exact(self) -> bool {
        self.affine().is_some_and(Affine::is_exact)
    }

    pub fn is_guarded(self) -> bool {
        self.affine().is_some_and(|affine| affine.guarded)
    }
}

impl From<Affine> for Lanes {
    fn from(affine: Affine) -> Lanes {
        if affine == Affine::exact(0) { Lanes::Uniform } else { Lanes::Affine(affine) }
    }
}

/// Which of the tile's vectors need their own copy of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spread {
    pub columns: bool,
    pub rows: bool,
}

impl Spread {
    pub const NONE: Spread = Spread { columns: false, rows: false };

    pub fn all(tile: Tile) -> Spread {
        Spread { columns: tile.columns > 1, rows: tile.rows > 1 }
    }

    pub fn union(self, other: Spread) -> Spread {
        Spread { columns: self.columns || other.columns, rows: self.rows || other.rows }
    }

    fn grid(self, tile: Tile) -> (usize, usize) {
        (if self.columns { tile.columns.into() } else { 1 }, if self.rows { tile.rows.into() } else { 1 })
    }

    pub fn copies(self, tile: Tile) -> usize {
        let (columns, rows) = self.grid(tile);
        columns * rows
    }

    /// The copy that the tile's vector number `vector` uses. Vectors are numbered row by row.
    pub fn copy_of(self, tile: Tile, vector: usize) -> usize {
        let (columns, rows) = self.grid(tile);
        let per_row = usize::from(tile.columns);
        vector / per_row % rows * columns + vector % per_row % columns
    }

    /// The first vector that uses each copy.
    pub fn vectors(self, tile: Tile) -> impl Iterator<Item = usize> {
        let (columns, rows) = self.grid(tile);
        (0..columns * rows).map(move |copy| copy / columns * usize::from(tile.columns) + copy % columns)
    }
}

impl Shape {
    pub const UNIFORM: Shape = Shape { lanes: Lanes::Uniform, spread: Spread::NONE };

    /// Different for every work-item. A vector of one lane is uniform.
    pub fn varying(tile: Tile) -> Shape {
        Shape {
            lanes: if tile.width > 1 { Lanes::Varying } else { Lanes::Uniform },
            spread: Spread::all(tile),
        }
    }

    pub fn join(self, other: Shape) -> Shape {
        let lanes = match (self.lanes.affine(), other.lanes.affine()) {
            (Some(a), Some(b)) if a.stride == b.stride => a.combined(b, a.stride).into(),
            _ => Lanes::Varying,
        };
        Shape { lanes, spread: self.spread.union(other.spread) }
    }
}
