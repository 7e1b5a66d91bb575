//! Reserved words. The names of most of OpenCL's types are typedefs, which `prelude` declares.

use ferrocl_ir::source::{AccessMode, AddressSpace};
use ferrocl_preprocess::Symbols;

use crate::Options;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Base(Base),
    Signed,
    Unsigned,
    Short,
    Long,
    Struct,
    Union,
    Enum,
    Typeof,
    Pipe,
    Const,
    Volatile,
    Restrict,
    Space(AddressSpace),
    Access(AccessMode),
    Storage(StorageClass),
    Inline,
    Noreturn,
    Kernel,
    Attribute,
    Alignas,
    StaticAssert,
    Extension,
    Asm,
    AutoType,
    LocalLabel,
    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Goto,
    Return,
    Sizeof,
    Alignof,
    VecStep,
    Generic,
    True,
    False,
    FunctionName,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Void,
    Bool,
    Char,
    Int,
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
    /// `register` too.
    Auto,
}

const EVERY_VERSION: &[(&str, Keyword)] = {
    use Keyword::*;
    &[
        ("void", Base(self::Base::Void)),
        ("bool _Bool", Base(self::Base::Bool)),
        ("char", Base(self::Base::Char)),
        ("int", Base(self::Base::Int)),
        ("half _Float16 __fp16", Base(self::Base::Half)),
        ("float", Base(self::Base::Float)),
        ("double", Base(self::Base::Double)),
        ("signed __signed __signed__", Signed),
        ("unsigned", Unsigned),
        ("short", Short),
        ("long", Long),
        ("struct", Struct),
        ("union", Union),
        ("enum", Enum),
        ("__typeof __typeof__", Typeof),
        ("const __const __const__", Const),
        ("volatile __volatile __volatile__", Volatile),
        ("restrict __restrict __restrict__", Restrict),
        ("global __global", Space(AddressSpace::Global)),
        ("local __local", Space(AddressSpace::Local)),
        ("constant __constant", Space(AddressSpace::Constant)),
        ("private __private", Space(AddressSpace::Private)),
        ("read_only __read_only", Access(AccessMode::ReadOnly)),
        ("write_only __write_only", Access(AccessMode::WriteOnly)),
        ("read_write __read_write", Access(AccessMode::ReadWrite)),
        ("typedef", Storage(StorageClass::Typedef)),
        ("extern", Storage(StorageClass::Extern)),
        ("static", Storage(StorageClass::Static)),
        ("auto register", Storage(StorageClass::Auto)),
        ("inline __inline __inline__", Inline),
        ("_Noreturn", Noreturn),
        ("kernel __kernel", Kernel),
        ("__attribute __attribute__", Attribute),
        ("_Alignas", Alignas),
        ("_Static_assert", StaticAssert),
        ("__extension__", Extension),
        ("__asm __asm__", Asm),
        ("__auto_type", AutoType),
        ("__label__", LocalLabel),
        ("if", If),
        ("else", Else),
        ("for", For),
        ("while", While),
        ("do", Do),
        ("switch", Switch),
        ("case", Case),
        ("default", Default),
        ("break", Break),
        ("continue", Continue),
        ("goto", Goto),
        ("return", Return),
        ("sizeof", Sizeof),
        ("_Alignof __alignof __alignof__", Alignof),
        ("vec_step", VecStep),
        ("_Generic", Generic),
        ("true", True),
        ("false", False),
        ("__func__ __FUNCTION__ __PRETTY_FUNCTION__", FunctionName),
    ]
};

const SINCE_2_0: &[(&str, Keyword)] =
    &[("generic __generic", Keyword::Space(AddressSpace::Generic)), ("pipe", Keyword::Pipe)];

/// The keyword that each symbol is.
pub fn table(symbols: &Symbols, options: &Options) -> Vec<Option<Keyword>> {
    let mut table = vec![None; symbols.count()];
    let newer = if options.has_version_2() { SINCE_2_0 } else { &[] };
    for &(spellings, keyword) in EVERY_VERSION.iter().chain(newer) {
        for symbol in spellings.split(' ').filter_map(|spelling| symbols.find(spelling)) {
            table[symbol.index()] = Some(keyword);
        }
    }
    table
}

impl Keyword {
    /// Whether it can be among the specifiers of a declaration.
    pub fn is_specifier(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Base(_)
                | Signed
                | Unsigned
                | Short
                | Long
                | Struct
                | Union
                | Enum
                | Typeof
                | AutoType
                | Pipe
                | Const
                | Volatile
                | Restrict
                | Space(_)
                | Access(_)
                | Storage(_)
                | Inline
                | Noreturn
                | Kernel
                | Attribute
                | Alignas
        )
    }
}
