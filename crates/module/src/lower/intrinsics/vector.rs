//! Reductions, masked accesses and other intrinsics on whole vectors.
//!
//! A masked-off lane must not touch memory, so a symbolic mask forks.

use klee_basic::{BinaryOp, CompareOp, FloatOpKind};
use smallvec::smallvec;

use super::Expansion::Custom;
use super::{Invocation, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::{Lowered, unsupported};

pub const TABLE: Table = &[
    (
        "vector.reduce.add",
        Custom(|emit, call| reduce(emit, call, BinaryOp::Add)),
    ),
    (
        "vector.reduce.mul",
        Custom(|emit, call| reduce(emit, call, BinaryOp::Mul)),
    ),
    (
        "vector.reduce.and",
        Custom(|emit, call| reduce(emit, call, BinaryOp::And)),
    ),
    (
        "vector.reduce.or",
        Custom(|emit, call| reduce(emit, call, BinaryOp::Or)),
    ),
    (
        "vector.reduce.xor",
        Custom(|emit, call| reduce(emit, call, BinaryOp::Xor)),
    ),
    (
        "vector.reduce.smax",
        Custom(|emit, call| extreme(emit, call, CompareOp::Sgt)),
    ),
    (
        "vector.reduce.smin",
        Custom(|emit, call| extreme(emit, call, CompareOp::Slt)),
    ),
    (
        "vector.reduce.umax",
        Custom(|emit, call| extreme(emit, call, CompareOp::Ugt)),
    ),
    (
        "vector.reduce.umin",
        Custom(|emit, call| extreme(emit, call, CompareOp::Ult)),
    ),
    (
        "vector.reduce.fadd",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::Add)),
    ),
    (
        "vector.reduce.fmul",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::Mul)),
    ),
    (
        "vector.reduce.fmax",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::MaxNum)),
    ),
    (
        "vector.reduce.fmin",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::MinNum)),
    ),
    (
        "vector.reduce.fmaximum",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::Maximum)),
    ),
    (
        "vector.reduce.fminimum",
        Custom(|emit, call| reduce_floats(emit, call, FloatOpKind::Minimum)),
    ),
    (
        "masked.load",
        Custom(|emit, call| masked_load(emit, call, Addressing::Consecutive, 2)),
    ),
    (
        "masked.gather",
        Custom(|emit, call| masked_load(emit, call, Addressing::PerLane, 2)),
    ),
    (
        "masked.expandload",
        Custom(|emit, call| masked_load(emit, call, Addressing::Packed, 1)),
    ),
    (
        "masked.store",
        Custom(|emit, call| masked_store(emit, call, Addressing::Consecutive, 3)),
    ),
    (
        "masked.scatter",
        Custom(|emit, call| masked_store(emit, call, Addressing::PerLane, 3)),
    ),
    (
        "masked.compressstore",
        Custom(|emit, call| masked_store(emit, call, Addressing::Packed, 2)),
    ),
    (
        "vector.reverse",
        Custom(|_, call| Ok(call.args[0].iter().rev().copied().collect())),
    ),
    ("vector.extract", Custom(extract)),
    ("vector.insert", Custom(insert)),
    ("get.active.lane.mask", Custom(active_lanes)),
    ("matrix.transpose", Custom(transpose)),
    ("matrix.multiply", Custom(multiply_matrices)),
    ("matrix.column.major.load", Custom(load_matrix)),
    ("matrix.column.major.store", Custom(store_matrix)),
];

/// Combines all scalars of all arguments from left to right.
fn fold(call: &Invocation, combine: impl FnMut(Bits, Bits) -> Bits) -> Lowered<Scalars> {
    Ok(call
        .args
        .iter()
        .flatten()
        .copied()
        .reduce(combine)
        .into_iter()
        .collect())
}

fn reduce(emit: &mut Emitter, call: &Invocation, op: BinaryOp) -> Lowered<Scalars> {
    fold(call, |lhs, rhs| emit.binary(op, lhs, rhs))
}

fn extreme(emit: &mut Emitter, call: &Invocation, op: CompareOp) -> Lowered<Scalars> {
    fold(call, |lhs, rhs| emit.choose(op, lhs, rhs))
}

fn reduce_floats(emit: &mut Emitter, call: &Invocation, kind: FloatOpKind) -> Lowered<Scalars> {
    let format = call.format()?;
    fold(call, |lhs, rhs| emit.float(format, kind, &[lhs, rhs]))
}

#[derive(Clone, Copy)]
enum Addressing {
    Consecutive,
    /// A vector of pointers.
    PerLane,
    /// The lanes are consecutive in memory, but only enabled ones take up room.
    Packed,
}

/// The size of `lane` in memory.
fn lane_size(call: &Invocation, lane: Bits) -> Lowered<i64> {
    match lane.width % 8 {
        0 => Ok(i64::from(lane.width / 8)),
        _ => unsupported("intrinsic", call.name),
    }
}

fn lane_addresses(
    emit: &mut Emitter,
    addressing: Addressing,
    pointers: &[Bits],
    mask: &[Bits],
    size: i64,
) -> Scalars {
    let mut addresses: Scalars = smallvec![pointers[0]];
    for (lane, &enabled) in mask[..mask.len() - 1].iter().enumerate() {
        addresses.push(match addressing {
            Addressing::Consecutive => emit.offset(addresses[lane], size),
            Addressing::PerLane => pointers[lane + 1],
            Addressing::Packed => {
                let step = emit.resize(enabled, 8, false);
                emit.index(addresses[lane], step, size)
            }
        });
    }
    addresses
}

/// Argument `mask` is the mask, and the next one holds the values of disabled lanes.
fn masked_load(
    emit: &mut Emitter,
    call: &Invocation,
    addressing: Addressing,
    mask: usize,
) -> Lowered<Scalars> {
    let (mask, defaults) = (&call.args[mask], &call.args[mask + 1]);
    let addresses = lane_addresses(
        emit,
        addressing,
        &call.args[0],
        mask,
        lane_size(call, defaults[0])?,
    );
    Ok(emit.each_lane(
        mask.len(),
        &[mask.clone(), addresses, defaults.clone()],
        |emit, lane| {
            let result = emit.variable_from(lane[2]);
            emit.only_if(lane[0], |emit| {
                let loaded = emit.load(result.width, lane[1], 0, 1);
                emit.assign(result, loaded);
            });
            emit.read(result)
        },
    ))
}

fn masked_store(
    emit: &mut Emitter,
    call: &Invocation,
    addressing: Addressing,
    mask: usize,
) -> Lowered<Scalars> {
    let (values, mask) = (&call.args[0], &call.args[mask]);
    let addresses = lane_addresses(
        emit,
        addressing,
        &call.args[1],
        mask,
        lane_size(call, values[0])?,
    );
    for ((&value, &enabled), address) in values.iter().zip(mask).zip(addresses) {
        emit.only_if(enabled, |emit| emit.store(value, address, 0));
    }
    Ok(Scalars::new())
}

fn extract(_: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    Ok(Scalars::from_slice(
        &call.args[0][call.immediate(1) as usize..][..call.result.scalars.len()],
    ))
}

fn insert(_: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let (mut lanes, part) = (call.args[0].clone(), &call.args[1]);
    lanes[call.immediate(2) as usize..][..part.len()].copy_from_slice(part);
    Ok(lanes)
}

fn active_lanes(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let (base, count) = (call.scalar(0), call.scalar(1));
    let start = emit.choose(CompareOp::Ult, base, count);
    let remaining = emit.sub(count, start);
    let lanes = 0..call.result.scalars.len() as u64;
    Ok(lanes
        .map(|lane| emit.compare_word(CompareOp::Ugt, remaining, lane))
        .collect())
}

/// The row and column of each element of a matrix, which is stored column by column.
fn cells(rows: u64, columns: u64) -> impl Iterator<Item = (usize, usize)> {
    (0..columns as usize).flat_map(move |column| (0..rows as usize).map(move |row| (row, column)))
}

fn transpose(_: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let (rows, columns) = (call.immediate(1), call.immediate(2));
    Ok(cells(columns, rows)
        .map(|(column, row)| call.args[0][column * rows as usize + row])
        .collect())
}

fn multiply_matrices(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let (rows, inner, format) = (
        call.immediate(2),
        call.immediate(3) as usize,
        call.format().ok(),
    );
    let mut apply = |op, kind, lhs, rhs| match format {
        Some(format) => emit.float(format, kind, &[lhs, rhs]),
        None => emit.binary(op, lhs, rhs),
    };
    let element = |(row, column): (usize, usize)| {
        (0..inner).fold(None, |sum, step| {
            let (lhs, rhs) = (
                call.args[0][step * rows as usize + row],
                call.args[1][column * inner + step],
            );
            let product = apply(BinaryOp::Mul, FloatOpKind::Mul, lhs, rhs);
            Some(sum.map_or(product, |sum| {
                apply(BinaryOp::Add, FloatOpKind::Add, sum, product)
            }))
        })
    };
    Ok(cells(rows, call.immediate(4)).filter_map(element).collect())
}

/// The arguments from `first` on are the pointer, the stride, a flag, the rows and the columns.
fn cell_addresses(emit: &mut Emitter, call: &Invocation, first: u32, size: i64) -> Scalars {
    let (pointer, stride) = (call.scalar(first as usize), call.scalar(first as usize + 1));
    let address = |(row, column): (usize, usize)| {
        let start = emit.index(pointer, stride, column as i64 * size);
        emit.offset(start, row as i64 * size)
    };
    cells(call.immediate(first + 3), call.immediate(first + 4))
        .map(address)
        .collect()
}

fn load_matrix(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let size = emit.unit.layout.size_of(call.call.ty().lane()) as i64;
    let addresses = cell_addresses(emit, call, 0, size).into_iter();
    Ok(addresses
        .map(|address| emit.load(call.result.lane_width(), address, 0, 1))
        .collect())
}

fn store_matrix(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let size = emit.unit.layout.size_of(call.call.operand(0).ty().lane()) as i64;
    for (&value, address) in call.args[0].iter().zip(cell_addresses(emit, call, 1, size)) {
        emit.store(value, address, 0);
    }
    Ok(Scalars::new())
}
