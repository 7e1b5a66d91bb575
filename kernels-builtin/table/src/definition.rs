//! What the table holds for one name, and what an emitter is given.

use std::sync::Arc;

use ferrocl_ir::builtin::{Environment, HostFunction, Signature, Stage};
use ferrocl_ir::source::{AddressSpace, Number, NumberKind, SourceType};
use ferrocl_ir::{Builder, MathMode, Op, Type, Value};

type Emitter = dyn Fn(&mut Builder, &mut Site) -> Value;

pub struct Definition {
    pub signatures: Arc<[Signature]>,
    pub stage: fn(&Signature) -> Stage,
    pub emit: Box<Emitter>,
}

impl Definition {
    pub fn new(
        signatures: impl IntoIterator<Item = Signature>,
        emit: impl Fn(&mut Builder, &mut Site) -> Value + 'static,
    ) -> Definition {
        Definition {
            signatures: signatures.into_iter().collect(),
            stage: |_| Stage::Early,
            emit: Box::new(emit),
        }
    }

    /// A function with no result.
    pub fn procedure(
        signatures: impl IntoIterator<Item = Signature>,
        emit: impl Fn(&mut Builder, &mut Site) + 'static,
    ) -> Definition {
        Definition::new(signatures, move |b, site| {
            emit(b, site);
            b.undef(Type::I32)
        })
    }

    /// A function of `N` operands that works lane by lane. Scalar operands come widened to the result's lanes,
    /// with the type of the first.
    pub fn lanewise<const N: usize>(
        signatures: impl IntoIterator<Item = Signature>,
        emit: impl Fn(&mut Builder, [Value; N], Number) -> Value + 'static,
    ) -> Definition {
        Definition::new(signatures, move |b, site| {
            let lanes = site.returns().lanes;
            let operands = site.operands().map(|x| b.splat(x, lanes));
            emit(b, operands, site.number(0).with_lanes(lanes as u8))
        })
    }

    /// A function that sees a whole sub-group's scalars at once. A call on vectors becomes one for each component.
    pub fn cross_lane(
        signatures: impl IntoIterator<Item = Signature>,
        emit: impl Fn(&mut Builder, &mut Site) -> Value + 'static,
    ) -> Definition {
        let definition = Definition::new(signatures, move |b, site| {
            if site.returns().is_vector() { by_component(b, site) } else { emit(b, site) }
        });
        let stage = |signature: &Signature| {
            if signature.returns.machine().is_vector() { Stage::Early } else { Stage::CrossLane }
        };
        Definition { stage, ..definition }
    }
}

fn by_component(b: &mut Builder, site: &Site) -> Value {
    let element = |ty: &SourceType| ty.number().map_or(ty.clone(), |number| number.element().into());
    let Signature { params, returns } = site.signature;
    let scalar = Signature { params: params.iter().map(element).collect(), returns: element(returns) };
    let components: Vec<Value> = (0..site.returns().lanes)
        .map(|lane| {
            let args: Vec<Value> = site.args.iter().map(|&arg| b.extract(arg, lane)).collect();
            crate::call(b, site.name, &scalar, site.mode, &args)
        })
        .collect();
    b.vector(&components)
}

/// The call that is being expanded.
pub struct Site<'a, 'e> {
    pub name: &'a str,
    pub args: &'a [Value],
    pub signature: &'a Signature,
    pub mode: MathMode,
    pub environment: &'a mut Environment<'e>,
}

impl Site<'_, '_> {
    /// The first `N` operands.
    pub fn operands<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|i| self.args[i])
    }

    /// The number that a parameter is or points to; a byte for any other type.
    pub fn number(&self, parameter: usize) -> Number {
        let mut ty = &self.signature.params[parameter];
        if let SourceType::Pointer(_, pointee) = ty {
            ty = pointee;
        }
        match ty {
            SourceType::Number(number) | SourceType::Atomic(number) => *number,
            _ => Number::UCHAR,
        }
    }

    pub fn space(&self, parameter: usize) -> AddressSpace {
        match self.signature.params[parameter] {
            SourceType::Pointer(space, _) => space,
            _ => AddressSpace::Generic,
        }
    }

    pub fn returns(&self) -> Type {
        self.signature.returns.machine()
    }
}

pub fn call_host(b: &mut Builder, function: &'static HostFunction, returns: Type, args: &[Value]) -> Value {
    b.emit(Op::Host(function), returns, args)
}

/// Declares the `HostFunction` for an `extern "C"` function with effects.
macro_rules! host {
    ($visibility:vis $id:ident = $function:ident) => {
        $visibility static $id: ferrocl_ir::builtin::HostFunction = ferrocl_ir::builtin::HostFunction {
            symbol: concat!("ferrocl_", stringify!($function)),
            address: || $function as *const () as usize,
            pure: false,
        };
    };
}
pub(crate) use host;

/// `signature!(a, b => c)`, of anything that converts to a `SourceType`.
macro_rules! signature {
    ($($param:expr),* => $returns:expr) => {
        ferrocl_ir::builtin::Signature { params: vec![$($param.into()),*], returns: $returns.into() }
    };
}
pub(crate) use signature;

pub const INTEGERS: [Number; 8] = [
    Number::CHAR,
    Number::UCHAR,
    Number::SHORT,
    Number::USHORT,
    Number::INT,
    Number::UINT,
    Number::LONG,
    Number::ULONG,
];
pub const WIDE_INTEGERS: [Number; 4] = [Number::INT, Number::UINT, Number::LONG, Number::ULONG];
pub const FLOATS: [Number; 3] = [Number::FLOAT, Number::DOUBLE, Number::HALF];
pub const WIDTHS: [u8; 6] = [1, 2, 3, 4, 8, 16];
pub const WRITABLE_SPACES: [AddressSpace; 4] =
    [AddressSpace::Global, AddressSpace::Local, AddressSpace::Private, AddressSpace::Generic];

pub fn scalars() -> impl Iterator<Item = Number> + Clone {
    INTEGERS.into_iter().chain(FLOATS)
}

/// Each of these scalars at every width.
pub fn widened(scalars: impl IntoIterator<Item = Number>) -> impl Iterator<Item = Number> {
    scalars.into_iter().flat_map(|scalar| WIDTHS.map(|lanes| scalar.with_lanes(lanes)))
}

/// For each type, the function that takes `arity` values of it and gives one.
pub fn closed(types: impl IntoIterator<Item = Number>, arity: usize) -> impl Iterator<Item = Signature> {
    types.into_iter().map(move |ty| Signature { params: vec![ty.into(); arity], returns: ty.into() })
}

/// The lane count that ends a name, as in `vload4`. None written means one.
pub fn parse_width(digits: &str) -> Option<u8> {
    ["", "2", "3", "4", "8", "16"].iter().position(|&text| text == digits).map(|i| WIDTHS[i])
}

pub trait NumberExt {
    fn is_signed(&self) -> bool;
    fn is_float(&self) -> bool;
    fn element(&self) -> Number;
    fn signed(&self) -> Number;
    fn unsigned(&self) -> Number;
    /// The least and the greatest value of an integer type.
    fn range(&self) -> (i128, i128);
}

impl NumberExt for Number {
    fn is_signed(&self) -> bool {
        self.kind == NumberKind::Signed
    }

    fn is_float(&self) -> bool {
        self.kind == NumberKind::Float
    }

    fn element(&self) -> Number {
        self.with_lanes(1)
    }

    fn signed(&self) -> Number {
        self.with_kind(NumberKind::Signed)
    }

    fn unsigned(&self) -> Number {
        self.with_kind(NumberKind::Unsigned)
    }

    fn range(&self) -> (i128, i128) {
        let span = 1i128 << self.bits;
        if self.is_signed() { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
    }
}
