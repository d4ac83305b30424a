//! Finds the heap blocks that nothing points to, for any input of the path.
//!
//! Invariant: like LeakSanitizer it takes any aligned word for a pointer. Concrete words are
//! followed first, so a path on which they reach every block builds no term.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::Reg;
use klee_memory::{Object, ObjectKind, Origin, Provenance, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Machine, memory, witness};
use crate::config::Check;
use crate::fault_kind::FaultKind;
use crate::state::live_width;
use crate::stop::{Detail, Fault, Flow};
use crate::summary::Loss;

/// The most terms that are built to say which blocks symbolic pointers reach.
const MOST_TERMS: usize = 1 << 20;

/// A word that may point into a block.
struct Link {
    /// The position among the suspects of the block that holds the word; `None` for a reached object.
    from: Option<usize>,
    to: usize,
    condition: Value,
}

/// Reports each place whose block is lost for some input, and says whether there is one.
pub(super) fn report_leaks(machine: &mut Machine) -> Flow<bool> {
    if !machine.semantics().checks.has(Check::Leak)
        || machine
            .state
            .process
            .extras
            .checking
            .allocation_stacks
            .is_empty()
    {
        return Ok(false);
    }
    let (suspects, open_words) = follow_concrete_pointers(machine);
    if suspects.is_empty() {
        return Ok(false);
    }
    let links = links(machine, &suspects, open_words);
    let Some((reached, links)) =
        links.and_then(|it| Some((reachability(machine, suspects.len(), &it)?, it)))
    else {
        machine.lose(Loss::Concretized("leaks among too many symbolic pointers"));
        return Ok(false);
    };
    let leaks = Vec::from_iter(
        heads(suspects.len(), &links).map(|at| (reached[at].clone(), leak(machine, suspects[at]))),
    );
    let mut has_leak = false;
    for (is_reached, fault) in leaks {
        has_leak |= witness::report_unless(machine, &is_reached, fault)?;
    }
    Ok(has_leak)
}

/// Gives the program's blocks that no chain of concrete pointers surely reaches, and the
/// words of reached objects that may point to them.
fn follow_concrete_pointers<'m>(machine: &'m Machine) -> (Vec<&'m Object>, Vec<Value>) {
    let (memory, extras) = (&machine.state.process.memory, &machine.state.process.extras);
    let is_root = |object: &&Object| match object.kind {
        _ if extras.checking.retired_variables.contains(&object.origin) => false,
        // A native library may point to a block from memory that the path cannot see.
        ObjectKind::Heap(_) => {
            object.origin.is_placed()
                || extras.native.kept.contains(&object.origin)
                || extras.checking.excused_blocks.contains(&object.origin)
        }
        ObjectKind::Global(id) => !machine.image.program.globals[id].is_constant,
        ObjectKind::Static | ObjectKind::Local => true,
    };
    let mut unscanned = Vec::from_iter(memory.live_objects().filter(is_root));
    let mut reached = FxHashSet::from_iter(unscanned.iter().map(|object| object.origin));
    let blocks = &extras.checking.allocation_stacks;
    let mut missing = blocks
        .keys()
        .filter(|block| !reached.contains(block))
        .count();
    let (mut words, mut open_words) = (held_in_registers(machine), Vec::new());
    while missing > 0 {
        for word in words.drain(..) {
            let target = word.word().and_then(|address| memory.at_address(address));
            let target = target.filter(|it| it.is_live() && !reached.contains(&it.origin));
            match target.map(|object| (object, points_into(machine, &word, object).word())) {
                Some((object, Some(1))) if matches!(object.kind, ObjectKind::Heap(_)) => {
                    reached.insert(object.origin);
                    missing -= usize::from(blocks.contains_key(&object.origin));
                    unscanned.push(object);
                }
                Some((_, None)) => open_words.push(word),
                _ if word.is_symbolic() => open_words.push(word),
                _ => {}
            }
        }
        let Some(object) = unscanned.pop() else { break };
        words = object.contents.possible_pointers(machine.algebra());
    }
    let suspects = blocks.keys().filter(|block| !reached.contains(block));
    (
        suspects.map(|block| memory.object(*block)).collect(),
        open_words,
    )
}

/// What the variables and the live temporaries of all frames hold.
fn held_in_registers(machine: &Machine) -> Vec<Value> {
    let (program, mut values) = (machine.program(), Vec::new());
    let process = &machine.state.process;
    for thread in process.own_threads().map(|it| &process.threads[it]) {
        let mut registers = Vec::from_iter(&thread.registers);
        for (depth, (frame, pc)) in thread.positions().enumerate() {
            let body = program.functions[frame.function].body.as_ref();
            let variables = body.and_then(|body| body.pointer_variables.as_ref());
            let is_held = |number: u32| {
                variables.is_none_or(|variables| {
                    variables.contains(&number)
                        || live_width(program, Reg::from_raw(number), pc, depth > 0).is_some()
                })
            };
            let own = (0..).zip(registers.drain(frame.first_register as usize..));
            let own = own.filter(|(number, value)| **value != Value::ZERO && is_held(*number));
            values.extend(own.map(|(_, value)| value.clone()));
        }
    }
    values
}

/// A pointer just past a block does not keep it, unless all that it points to is empty.
fn points_into(machine: &Machine, word: &Value, block: &Object) -> Value {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    if word.as_term().is_some_and(|term| term.width() != width) {
        return false.into();
    }
    let offset = memory::offset_in(machine, block, &word.bare());
    let is_empty_array = block.kind == ObjectKind::Heap(klee_memory::Allocator::NewArray)
        && block.size() == Value::Word((width / 8).into());
    let inside = if is_empty_array {
        CompareOp::Ule
    } else {
        CompareOp::Ult
    };
    algebra.binary(
        BinaryOp::Or,
        1,
        &algebra.compare(CompareOp::Eq, width, &offset, &Value::ZERO),
        &algebra.compare(inside, width, &offset, &block.size()),
    )
}

/// Gives the symbolic words that may point to a suspect, or `None` if there are too many.
fn links(machine: &Machine, suspects: &[&Object], open_words: Vec<Value>) -> Option<Vec<Link>> {
    let positions = FxHashMap::from_iter(suspects.iter().map(|it| it.origin).zip(0..));
    let inner = suspects.iter().enumerate().flat_map(|(at, block)| {
        let words = block.contents.possible_pointers(machine.algebra());
        words.into_iter().map(move |word| (Some(at), word))
    });
    let (mut links, mut budget) = (Vec::new(), MOST_TERMS);
    for (from, word) in open_words.into_iter().map(|word| (None, word)).chain(inner) {
        let only = |origin: Option<Origin>| match origin.and_then(|it| positions.get(&it)) {
            Some(&at) => at..at + 1,
            None => 0..0,
        };
        let targets = match (word.word(), word.provenance()) {
            (Some(address), _) => only(
                machine
                    .state
                    .process
                    .memory
                    .at_address(address)
                    .map(|it| it.origin),
            ),
            (_, Provenance::Object(origin))
                if machine
                    .state
                    .process
                    .memory
                    .get(origin)
                    .is_some_and(Object::is_live) =>
            {
                only(Some(origin))
            }
            _ => 0..suspects.len(),
        };
        let (least, most) = word.bounds();
        for to in targets {
            let block = suspects[to];
            if block.address <= most && least <= block.address + block.capacity {
                budget = budget.checked_sub(word.is_symbolic().into())?;
                let condition = points_into(machine, &word, block);
                links.extend(
                    (condition != Value::ZERO && from != Some(to)).then_some(Link {
                        from,
                        to,
                        condition,
                    }),
                );
            }
        }
    }
    Some(links)
}

/// Gives for each suspect the condition that some chain of links leads to it.
fn reachability(machine: &Machine, count: usize, links: &[Link]) -> Option<Vec<Value>> {
    let (algebra, mut budget) = (machine.algebra(), MOST_TERMS + links.len());
    let mut reached = vec![Value::ZERO; count];
    // Each round allows one more link, and no chain needs more than there are blocks.
    for _ in 0..count {
        budget = budget.checked_sub(links.len())?;
        let mut next = vec![Value::ZERO; count];
        for Link {
            from,
            to,
            condition,
        } in links
        {
            let is_held = from.map_or(true.into(), |from| reached[from].clone());
            let leads_there = algebra.binary(BinaryOp::And, 1, &is_held, condition);
            next[*to] = algebra.binary(BinaryOp::Or, 1, &next[*to], &leads_there);
        }
        if std::mem::replace(&mut reached, next) == reached {
            break;
        }
    }
    Some(reached)
}

fn leak(machine: &Machine, block: &Object) -> Fault {
    let detail = Detail::Address {
        address: machine.terms().word(machine.pointer_width(), block.address),
        origin: Some(block.origin),
    };
    let message = "memory leak: the block allocated here is unreachable at exit";
    Fault {
        culprit: block.allocated_at,
        ..Fault::new(FaultKind::Leak, message).with_detail(detail)
    }
}

/// The suspects that are worth a finding. One that another always points to is lost only with
/// that other, so of a list only the head is, and of a ring its oldest block.
fn heads(count: usize, links: &[Link]) -> impl Iterator<Item = usize> {
    let (mut children, mut has_parent) = (vec![Vec::new(); count], vec![false; count]);
    for link in links.iter().filter(|link| link.condition == true.into()) {
        if let Some(parent) = link.from {
            children[parent].push(link.to);
            has_parent[link.to] = true;
        }
    }
    let mut order = Vec::from_iter(0..count);
    order.sort_by_key(|at| has_parent[*at]);
    let mut is_covered = vec![false; count];
    order.into_iter().filter(move |&candidate| {
        let (is_head, mut below) = (!is_covered[candidate], vec![candidate]);
        while let Some(at) = below.pop() {
            if !std::mem::replace(&mut is_covered[at], true) {
                below.extend(&children[at]);
            }
        }
        is_head
    })
}
