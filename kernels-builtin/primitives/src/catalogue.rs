//! The kernels' names and parameters.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Uchar,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Add,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Reduce(Fold),
    InclusiveScan(Fold),
    ExclusiveScan(Fold),
    Sort,
    /// With the type of the values.
    SortPairs(Scalar),
    Compact,
    RunLengthEncode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    /// An output that may be the very array of the input at this index.
    Replacing(usize),
    /// An output of one element.
    Result,
}

/// One built-in kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive {
    pub(crate) kind: Kind,
    pub(crate) element: Scalar,
}

fn lower_case(name: impl std::fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Scalar::Uchar => 1,
            Scalar::Int | Scalar::Uint | Scalar::Float => 4,
            Scalar::Long | Scalar::Ulong | Scalar::Double => 8,
        }
    }
}

impl Primitive {
    pub fn all() -> impl Iterator<Item = Primitive> {
        use Scalar::*;
        let folds = [Kind::Reduce, Kind::InclusiveScan, Kind::ExclusiveScan];
        let folds = folds.into_iter().flat_map(|kind| [Fold::Add, Fold::Min, Fold::Max].map(kind));
        let others =
            [Kind::Sort, Kind::SortPairs(Uint), Kind::SortPairs(Ulong), Kind::Compact, Kind::RunLengthEncode];
        let typed = |kind| [Int, Uint, Long, Ulong, Float, Double].map(|element| Primitive { kind, element });
        folds.chain(others).flat_map(typed)
    }

    pub fn find(name: &str) -> Option<Primitive> {
        Primitive::all().find(|primitive| primitive.name() == name)
    }

    pub fn name(self) -> String {
        let element = lower_case(self.element);
        match self.kind {
            Kind::Reduce(fold) => format!("ferrocl_reduce_{}_{element}", lower_case(fold)),
            Kind::InclusiveScan(fold) => format!("ferrocl_scan_inclusive_{}_{element}", lower_case(fold)),
            Kind::ExclusiveScan(fold) => format!("ferrocl_scan_exclusive_{}_{element}", lower_case(fold)),
            Kind::Sort => format!("ferrocl_sort_{element}"),
            Kind::SortPairs(values) => format!("ferrocl_sort_pairs_{element}_{}", lower_case(values)),
            Kind::Compact => format!("ferrocl_compact_{element}"),
            Kind::RunLengthEncode => format!("ferrocl_run_length_encode_{element}"),
        }
    }

    pub(crate) fn parameters(self) -> Vec<(&'static str, Scalar, Role)> {
        use Role::*;
        let element = self.element;
        let (input, count) = (("input", element, Input), ("count", Scalar::Ulong, Result));
        match self.kind {
            Kind::Reduce(_) => vec![input, ("result", element, Result)],
            Kind::InclusiveScan(_) | Kind::ExclusiveScan(_) => vec![input, ("output", element, Replacing(0))],
            Kind::Sort => vec![("keys", element, Input), ("sorted_keys", element, Replacing(0))],
            Kind::SortPairs(values) => vec![
                ("keys", element, Input),
                ("values", values, Input),
                ("sorted_keys", element, Replacing(0)),
                ("sorted_values", values, Replacing(1)),
            ],
            Kind::Compact => vec![input, ("flags", Scalar::Uchar, Input), ("output", element, Output), count],
            Kind::RunLengthEncode => {
                vec![input, ("values", element, Output), ("lengths", Scalar::Uint, Output), count]
            }
        }
    }

    /// An OpenCL C kernel with this one's name and parameters, and an empty body.
    pub fn declaration(self) -> String {
        let declare = |(name, scalar, role)| {
            format!(
                "global {}{} *{name}",
                if role == Role::Input { "const " } else { "" },
                lower_case(scalar)
            )
        };
        let parameters: Vec<String> = self.parameters().into_iter().map(declare).collect();
        format!("kernel void {}({}) {{}}\n", self.name(), parameters.join(", "))
    }

    /// The most elements that one launch takes.
    pub fn max_count(self) -> usize {
        // A run's length is a `uint`. The other limit is more than an address space holds.
        if self.kind == Kind::RunLengthEncode { u32::MAX as usize } else { 1 << 56 }
    }
}
