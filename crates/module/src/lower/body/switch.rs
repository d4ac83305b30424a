//! `switch` in its three forms, and `indirectbr`.

use klee_basic::{BinaryOp, BitVec, CompareOp};
use rustc_hash::FxHashMap;

use super::BodyLowering;
use crate::SwitchType;
use crate::llvm::{Block, Value};
use crate::lower::emit::{Bits, Emitter, Label, PendingEdge};
use crate::lower::{Lowered, unsupported};
use klee_ir::{Inst, Switch, Trap};

type Case = (BitVec, PendingEdge);

/// Consecutive values, from `low` to `high`, with one destination.
struct Span {
    low: BitVec,
    high: BitVec,
    way: PendingEdge,
}

impl BodyLowering<'_, '_> {
    pub(super) fn switch(&mut self, switch: Value) -> Lowered<()> {
        let value = self.scalar_operand(switch, 0)?;
        let mut cases = Vec::new();
        for (literal, block) in switch
            .operands()
            .step_by(2)
            .zip(switch.successors())
            .skip(1)
        {
            let Some(literal) = literal.literal() else {
                return unsupported("case", literal);
            };
            cases.push((literal, block));
        }
        let mut ways = FxHashMap::default();
        let mut way_to = |to: Block| {
            *ways
                .entry(to)
                .or_insert_with(|| self.way_to(switch.block(), to))
        };
        let default = way_to(switch.successor(0));
        let cases: Vec<Case> = cases
            .into_iter()
            .map(|(literal, block)| (literal, way_to(block)))
            .collect();
        match self.source.switch_type {
            SwitchType::Simple if !cases.is_empty() => {
                compare_in_turn(&mut self.emit, value, cases, default)
            }
            SwitchType::Llvm if !cases.is_empty() => {
                search(&mut self.emit, value, &spans(cases), default)
            }
            _ => dispatch(&mut self.emit, value, cases, default),
        }
        Ok(())
    }

    pub(super) fn indirect_branch(&mut self, branch: Value) -> Lowered<()> {
        let address = self.scalar_operand(branch, 0)?;
        let mut seen = rustc_hash::FxHashSet::default();
        let mut cases = Vec::new();
        for block in branch.successors().filter(|&block| seen.insert(block)) {
            let label = BitVec::new(address.width, self.emit.unit.symbols.label_address(block));
            cases.push((label, self.way_to(branch.block(), block)));
        }
        let illegal = self.emit.label();
        dispatch(&mut self.emit, address, cases, uncounted(illegal));
        self.emit.bind(illegal);
        self.emit.trap(Trap::IllegalLabel);
        Ok(())
    }
}

fn uncounted(target: Label) -> PendingEdge {
    PendingEdge {
        target,
        counts: None,
    }
}

fn sort(cases: &mut [Case], less: CompareOp) {
    cases
        .sort_by(|(left, _), (right, _)| right.compare(less, left).cmp(&left.compare(less, right)));
}

fn dispatch(emit: &mut Emitter, value: Bits, mut cases: Vec<Case>, default: PendingEdge) {
    sort(&mut cases, CompareOp::Ult);
    let mut edges = FxHashMap::default();
    let mut edge = |way: PendingEdge| {
        *edges
            .entry(way.target)
            .or_insert_with(|| emit.add_edge(way))
    };
    let switch = Switch {
        value: value.operand,
        width: value.width,
        cases: cases
            .into_iter()
            .map(|(literal, way)| (literal, edge(way)))
            .collect(),
        default: edge(default),
    };
    emit.push(Inst::Switch(Box::new(switch)));
}

fn branch(emit: &mut Emitter, condition: Bits, on_true: PendingEdge, on_false: PendingEdge) {
    let (on_true, on_false) = (emit.add_edge(on_true), emit.add_edge(on_false));
    emit.branch_along(condition, on_true, on_false);
}

fn compare_in_turn(emit: &mut Emitter, value: Bits, mut cases: Vec<Case>, default: PendingEdge) {
    sort(&mut cases, CompareOp::Ult);
    let mut cases = cases.into_iter().peekable();
    while let Some((literal, way)) = cases.next() {
        let literal = emit.constant(literal);
        let matches = emit.compare(CompareOp::Eq, value, literal);
        let next = cases.peek().map(|_| emit.label());
        branch(emit, matches, way, next.map_or(default, uncounted));
        next.into_iter().for_each(|next| emit.bind(next));
    }
}

fn spans(mut cases: Vec<Case>) -> Vec<Span> {
    sort(&mut cases, CompareOp::Slt);
    let mut spans: Vec<Span> = Vec::new();
    for (literal, way) in cases {
        let previous = literal.binary(BinaryOp::Sub, &BitVec::new(literal.width(), 1));
        match spans.last_mut() {
            Some(span) if span.high == previous && span.way.target == way.target => {
                span.high = literal
            }
            _ => spans.push(Span {
                low: literal.clone(),
                high: literal,
                way,
            }),
        }
    }
    spans
}

/// `spans` is not empty.
fn search(emit: &mut Emitter, value: Bits, spans: &[Span], default: PendingEdge) {
    if let [Span { low, high, way }] = spans {
        let (start, length) = (
            emit.constant(low.clone()),
            emit.constant(high.binary(BinaryOp::Sub, low)),
        );
        let matches = if low == high {
            emit.compare(CompareOp::Eq, value, start)
        } else {
            let offset = emit.sub(value, start);
            emit.compare(CompareOp::Ule, offset, length)
        };
        return branch(emit, matches, *way, default);
    }
    let (below, above) = spans.split_at(spans.len() / 2);
    let pivot = emit.constant(above[0].low.clone());
    let is_below = emit.compare(CompareOp::Slt, value, pivot);
    let labels = [emit.label(), emit.label()];
    emit.branch(is_below, labels[0], labels[1]);
    for (label, half) in labels.into_iter().zip([below, above]) {
        emit.bind(label);
        search(emit, value, half, default);
    }
}
