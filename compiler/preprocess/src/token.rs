//! Tokens and their interned spellings.

use rustc_hash::FxBuildHasher;
use string_interner::backend::StringBackend;
use string_interner::{StringInterner, Symbol as _};

use crate::Span;

/// An interned spelling. Symbols count up from zero, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Symbols(StringInterner<StringBackend<usize>, FxBuildHasher>);

impl Default for Symbols {
    /// Each punctuator's symbol is its place in `Punct::ALL`.
    fn default() -> Symbols {
        let mut symbols = Symbols(StringInterner::with_capacity(1024));
        for punct in Punct::ALL {
            symbols.intern(punct.text());
        }
        symbols
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        Symbol(self.0.get_or_intern(text).to_usize() as u32)
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get(text).map(|index| Symbol(index as u32))
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.0.resolve(symbol.index()).unwrap_or_default()
    }

    /// One more than the highest index.
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Its spelling, with any quotes, prefix and suffix.
    pub text: Symbol,
    /// Where it was written, or for a token from a macro's body, where the macro was used.
    pub span: Span,
    pub(crate) spaced: bool,
    pub(crate) starts_line: bool,
    /// It was met within its own macro's expansion, so it never expands.
    pub(crate) painted: bool,
}

impl Token {
    pub fn new(kind: TokenKind, text: Symbol, span: Span) -> Token {
        Token { kind, text, span, spaced: false, starts_line: false, painted: false }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Keywords too.
    Identifier,
    /// A preprocessing number, which may be no valid constant.
    Number,
    Char,
    /// Neighbouring strings are not joined.
    String,
    Punct(Punct),
    /// `#pragma` or `_Pragma`. Its tokens follow, up to a `PragmaEnd`.
    Pragma,
    PragmaEnd,
    /// A stray character or an unclosed quote. The preprocessor reports it and does not pass it on.
    Stray,
    End,
}

macro_rules! punctuators {
    ($($name:ident $text:literal)*) => {
        /// A digraph is the punctuator that it stands for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub(crate) const ALL: &[Punct] = &[$(Punct::$name),*];

            pub fn text(self) -> &'static str {
                match self { $(Punct::$name => $text),* }
            }
        }
    };
}

punctuators! {
    LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!" Shl "<<" Shr ">>" AmpAmp "&&" PipePipe "||"
    Lt "<" Gt ">" Le "<=" Ge ">=" EqEq "==" Ne "!="
    Eq "=" PlusEq "+=" MinusEq "-=" StarEq "*=" SlashEq "/=" PercentEq "%="
    AmpEq "&=" PipeEq "|=" CaretEq "^=" ShlEq "<<=" ShrEq ">>="
    Hash "#" HashHash "##"
}

impl Punct {
    pub(crate) fn symbol(self) -> Symbol {
        Symbol(self as u32)
    }
}
