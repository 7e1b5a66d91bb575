//! Puts a launch's facts into the code of one work-item.

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::source::{AddressSpace, SourceType};
use ferrocl_ir::{ArgInfo, BinaryOp, Builder, Module, Op, Query, Type, Value};
use ferrocl_llvm::Assumptions;
use ferrocl_workgroup::{BufferFacts, KERNEL, Param, ParamKind, SMALL_ID, Space};

use crate::facts::{ArgFacts, Facts};
use crate::source::Source;

pub fn apply(module: &mut Module, facts: &Facts) {
    for f in module.functions.values_mut() {
        if f.insts().any(|value| matches!(f[value].op, Op::Query(_))) {
            f.rewrite(
                |b, value| {
                    if let Op::Query(query) = b[value].op { Some(answer(b, facts, query)) } else { None }
                },
            );
        }
    }
    let kernel = &mut module.functions[KERNEL];
    let mut constants = Vec::new();
    for (param, arg) in kernel.params.clone().into_iter().zip(&facts.args) {
        let bits = match *arg {
            ArgFacts::Integer(bits) => bits,
            ArgFacts::Sampler(bits) => bits.into(),
            _ => continue,
        };
        constants.push((param, kernel.create(Op::Const(bits), kernel[param].ty, &[])));
    }
    if !constants.is_empty() {
        kernel.for_each_operand(|operand| {
            *operand = constants.iter().find(|pair| pair.0 == *operand).map_or(*operand, |pair| pair.1)
        });
    }
}

fn answer(b: &mut Builder, facts: &Facts, query: Query) -> Value {
    let size = |d: u8| facts.local_size.map(|size| i64::from(size[usize::from(d)]));
    let is_merged = facts.space == Space::Items;
    match query {
        Query::GlobalOffset(_) if facts.zero_offset => b.int(Type::I64, 0),
        Query::LocalSize(d) | Query::EnqueuedLocalSize(d) if let Some(size) = size(d) => {
            b.int(Type::I64, size)
        }
        Query::LocalId(d) if size(d) == Some(1) => b.int(Type::I64, 0),
        Query::LocalId(d) | Query::GroupId(d) if is_merged && let Some(size) = size(d) => {
            let (id, offset) = (b.query(Query::GlobalId(d)), answer(b, facts, Query::GlobalOffset(d)));
            let position = b.sub(id, offset);
            b.binary_imm(
                if query == Query::LocalId(d) { BinaryOp::URem } else { BinaryOp::UDiv },
                position,
                size,
            )
        }
        Query::LocalLinearId if is_merged => (0..3).rev().fold(b.int(Type::I64, 0), |outer, d| {
            let (start, id) = (
                b.binary_imm(BinaryOp::Mul, outer, size(d).unwrap_or(1)),
                answer(b, facts, Query::LocalId(d)),
            );
            b.add(start, id)
        }),
        _ => b.query(query),
    }
}

pub fn params(source: &Source, infos: &[ArgInfo], facts: &Facts) -> Vec<Param> {
    let kind = |info: &ArgInfo, arg: &ArgFacts| match (&info.ty, *arg) {
        (&SourceType::Aggregate { size, align }, _) => ParamKind::Struct { size, align },
        (SourceType::Pointer(AddressSpace::Local, _), _) => ParamKind::Local,
        (_, ArgFacts::Buffer(facts)) => ParamKind::Buffer(facts),
        (SourceType::Pointer(..), _) => ParamKind::Buffer(BufferFacts::default()),
        _ => ParamKind::Value,
    };
    infos
        .iter()
        .zip(&facts.args)
        .zip(&source.offsets)
        .map(|((info, arg), &offset)| Param { offset, kind: kind(info, arg) })
        .collect()
}

pub fn assumptions(source: &Source, facts: &Facts, params: &[Param]) -> Assumptions {
    let is_disjoint = |param: &Param| match param.kind {
        ParamKind::Buffer(facts) => facts.disjoint,
        ParamKind::Local | ParamKind::Struct { .. } => !source.makes_pointers,
        ParamKind::Value => false,
    };
    let most = MAX_WORK_GROUP_SIZE as u64;
    let mut query_bounds = vec![
        (Query::LocalLinearId, facts.local_size.map_or(most, |size| size.iter().product::<u32>().into())),
        (Query::SubGroupLane, source.sub_group_size.into()),
        (Query::WorkDim, 4),
    ];
    for d in 0..3 {
        let size = facts.local_size.map(|size| u64::from(size[usize::from(d)]));
        query_bounds.push((Query::LocalId(d), size.unwrap_or(most)));
        query_bounds
            .extend([Query::LocalSize(d), Query::EnqueuedLocalSize(d)].map(|query| (query, most + 1)));
        if facts.small_ids {
            query_bounds.extend(
                [Query::GlobalId(d), Query::GlobalSize(d), Query::GlobalOffset(d)]
                    .map(|query| (query, SMALL_ID)),
            );
            query_bounds.extend(
                [Query::GroupId(d), Query::NumGroups(d)]
                    .map(|query| (query, SMALL_ID.div_ceil(size.unwrap_or(1)))),
            );
        }
    }
    Assumptions {
        disjoint_params: (0..)
            .zip(params)
            .filter(|param| is_disjoint(param.1))
            .map(|param| param.0)
            .collect(),
        query_bounds,
    }
}
