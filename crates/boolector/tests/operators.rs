//! Boolector's manual leaves division by zero and long shifts open. The engine needs SMT-LIB's.

use klee_boolector::{Binary, Boolector, Node};

const OPERATORS: [Binary; 7] = [
    Binary::UDiv,
    Binary::URem,
    Binary::SDiv,
    Binary::SRem,
    Binary::Shl,
    Binary::LShr,
    Binary::AShr,
];

/// The result that SMT-LIB defines, before it is cut to `width`.
fn defined(op: Binary, width: u32, left: i64, right: i64) -> i64 {
    let signed = |value: i64| value << (64 - width) >> (64 - width);
    match (op, right) {
        (Binary::UDiv, 0) => -1,
        (Binary::SDiv, 0) if signed(left) < 0 => 1,
        (Binary::SDiv, 0) => -1,
        (Binary::URem | Binary::SRem, 0) => left,
        (Binary::UDiv, _) => left / right,
        (Binary::URem, _) => left % right,
        (Binary::SDiv, _) => signed(left) / signed(right),
        (Binary::SRem, _) => signed(left) % signed(right),
        (Binary::Shl, _) => left << right,
        (Binary::LShr, _) => left >> right,
        (Binary::AShr, _) => signed(left) >> right,
        _ => unreachable!("{op:?} is not in OPERATORS"),
    }
}

fn constant(solver: &mut Boolector, width: u32, value: i64) -> Node {
    solver.constant((0..width).rev().map(|bit| value >> bit & 1 == 1))
}

fn all_pairs(width: u32) -> impl Iterator<Item = (i64, i64)> {
    (0..1 << width).flat_map(move |left| (0..1 << width).map(move |right| (left, right)))
}

#[test]
fn constants_fold_as_in_smt_lib() {
    for (op, width) in OPERATORS
        .into_iter()
        .flat_map(|op| [1, 3, 4].map(|it| (op, it)))
    {
        let mut solver = Boolector::new(|| false);
        for (left, right) in all_pairs(width) {
            let [left, right, wanted] = [left, right, defined(op, width, left, right)]
                .map(|value| constant(&mut solver, width, value));
            let result = solver.binary(op, left, right);
            let agrees = solver.binary(Binary::Eq, result, wanted);
            solver.assert(agrees);
        }
        assert_eq!(solver.solve(), Some(true), "{op:?} at width {width}");
    }
}

#[test]
fn circuits_compute_as_in_smt_lib() {
    for (op, width) in OPERATORS
        .into_iter()
        .flat_map(|op| [1, 3, 4].map(|it| (op, it)))
    {
        let mut solver = Boolector::new(|| false);
        let operands = [(); 2].map(|()| solver.variable(width));
        let result = solver.binary(op, operands[0], operands[1]);
        // No operands may be left that miss every row of the table.
        for (left, right) in all_pairs(width) {
            let row = [
                (operands[0], left),
                (operands[1], right),
                (result, defined(op, width, left, right)),
            ];
            let [left, right, result] = row.map(|(node, value)| {
                let value = constant(&mut solver, width, value);
                solver.binary(Binary::Eq, node, value)
            });
            let operands = solver.binary(Binary::And, left, right);
            let is_row = solver.binary(Binary::And, operands, result);
            let misses = solver.not(is_row);
            solver.assert(misses);
        }
        assert_eq!(solver.solve(), Some(false), "{op:?} at width {width}");
    }
}
