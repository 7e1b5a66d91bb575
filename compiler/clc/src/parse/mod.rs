//! Recursive descent over the tokens. An error abandons the statement or declaration that holds it.

mod attribute;
mod block;
mod cursor;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initialiser;
mod intrinsic;
mod keyword;
mod literal;
mod pragma;
mod prelude;
mod record;
mod scope;
mod specifier;
mod statement;

use bumpalo::Bump;
use ferrocl_preprocess::{Diagnostics, SourceMap, Span, Symbol, Symbols, Token, TokenKind, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

pub use attribute::is_attribute;
pub use intrinsic::is_builtin;
pub use prelude::VECTOR_WIDTHS;

use crate::check::BuiltinCache;
use crate::tree::{FunctionId, Program, StaticId};
use crate::types::Ty;
use crate::{Options, limits};
use function::Frame;
use keyword::Keyword;
use pragma::Pragmas;
use scope::Scopes;

/// The log already says what is wrong.
pub struct Reported;

pub type Parsed<T> = Result<T, Reported>;

pub struct Parser<'a, 'd> {
    pub arena: &'a Bump,
    pub options: Options,
    pub diagnostics: &'d mut Diagnostics,
    pub program: Program<'a>,
    symbols: &'a Symbols,
    sources: &'a SourceMap,
    /// By symbol.
    keywords: Vec<Option<Keyword>>,
    tokens: &'a [Token],
    position: usize,
    /// The span of the token before `position`.
    previous: Span,
    pub pragmas: Pragmas,
    scopes: Scopes<'a>,
    /// The names with linkage, in whatever scope they were declared.
    pub function_names: FxHashMap<Symbol, Vec<FunctionId>>,
    variable_names: FxHashMap<Symbol, StaticId>,
    /// Names that an abandoned declaration may have meant to declare, so that their uses need no error.
    doubtful_names: FxHashSet<Symbol>,
    /// The function being parsed and the blocks open within it.
    frames: Vec<Frame<'a>>,
    pub builtins: BuiltinCache<'a>,
    pub ndrange: Ty<'a>,
    nesting: usize,
    /// The depth of the deepest node since the innermost statement expression began.
    pub deepest: u16,
    pub initial_bytes: u64,
    repeated_items: u64,
    /// Sets this unit's blocks apart from those of the units that it is linked with.
    fingerprint: Option<u64>,
}

pub fn parse<'a>(
    unit: &'a Unit,
    options: &Options,
    arena: &'a Bump,
    diagnostics: &mut Diagnostics,
) -> Program<'a> {
    let mut parser = Parser {
        arena,
        options: *options,
        diagnostics,
        program: Program::default(),
        symbols: &unit.symbols,
        sources: &unit.sources,
        keywords: keyword::table(&unit.symbols, options),
        tokens: &unit.tokens,
        position: 0,
        previous: Span::default(),
        pragmas: Pragmas::default(),
        scopes: Scopes::new(unit.symbols.count()),
        function_names: FxHashMap::default(),
        variable_names: FxHashMap::default(),
        doubtful_names: FxHashSet::default(),
        frames: Vec::new(),
        builtins: BuiltinCache::default(),
        ndrange: prelude::ndrange(arena, &unit.symbols),
        nesting: 0,
        deepest: 0,
        initial_bytes: 0,
        repeated_items: 0,
        fingerprint: None,
    };
    if !unit.tokens.is_empty() {
        parser.declare_prelude();
        parser.scoped(Parser::translation_unit);
    }
    parser.program
}

impl Parser<'_, '_> {
    fn translation_unit(&mut self) {
        self.skip_pragmas();
        while self.peek().kind != TokenKind::End {
            let start = self.position;
            if self.declaration(&mut Vec::new()).is_err() {
                self.recover(start);
                if self.position == start {
                    self.advance();
                }
            }
        }
        self.complete_tentative_definitions();
    }

    pub fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parsed<T> {
        self.diagnostics.error(span, message);
        Err(Reported)
    }

    /// Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= limits::NESTING {
            let span = self.peek().span;
            self.skip_to_end();
            return self.fail(span, format!("the nesting is deeper than the limit of {}", limits::NESTING));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// Accounts for work that the length of the source does not bound.
    fn repeat_items(&mut self, count: u64, span: Span) -> Parsed<()> {
        self.repeated_items = self.repeated_items.saturating_add(count);
        if self.repeated_items > limits::REPEATED_ITEMS {
            let limit = limits::REPEATED_ITEMS;
            return self.fail(
                span,
                format!("the program repeats more elements, members or overloads than the limit of {limit}"),
            );
        }
        Ok(())
    }
}
