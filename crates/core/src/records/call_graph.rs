//! Divides what each function costs among its callers, by their share of the calls.
//!
//! This is gprof's estimate. It needs only the counts of edges, so it costs a run nothing.
//!
//! Invariant: a call that closes a cycle gets nothing, so every cost reaches a root exactly once.

#[derive(Clone, Copy)]
pub(super) struct Calls {
    pub caller: usize,
    pub callee: usize,
    pub count: u64,
}

/// The inclusive cost of each of `calls`, given each function's `own` cost.
pub(super) fn apportion(calls: &[Calls], own: &[u64], entry: usize) -> Vec<u64> {
    let mut outgoing = vec![Vec::new(); own.len()];
    for (index, call) in calls.iter().enumerate() {
        outgoing[call.caller].push(index);
    }
    let mut incoming = vec![Vec::new(); own.len()];
    let mut is_seen = vec![false; own.len()];
    let mut is_open = vec![false; own.len()];
    let mut callees_first = Vec::new();
    for root in std::iter::once(entry).chain(calls.iter().map(|call| call.caller)) {
        let mut stack = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(function) = next.take().filter(|function| !is_seen[*function]) {
                (is_seen[function], is_open[function]) = (true, true);
                stack.push((function, outgoing[function].iter()));
            }
            let Some((function, rest)) = stack.last_mut() else {
                break;
            };
            match rest.next() {
                Some(&index) if !is_open[calls[index].callee] => {
                    incoming[calls[index].callee].push(index);
                    next = Some(calls[index].callee);
                }
                Some(_) => {}
                None => {
                    is_open[*function] = false;
                    callees_first.push(*function);
                    stack.pop();
                }
            }
        }
    }

    let mut totals = own.to_vec();
    let mut inclusive = vec![0; calls.len()];
    for function in callees_first {
        let mut cost_left = totals[function];
        let counts = incoming[function].iter().map(|index| calls[*index].count);
        let mut calls_left: u64 = counts.sum();
        for &index in &incoming[function] {
            let Calls { caller, count, .. } = calls[index];
            let share = u128::from(cost_left) * u128::from(count) / u128::from(calls_left.max(1));
            inclusive[index] = share as u64;
            totals[caller] += inclusive[index];
            cost_left -= inclusive[index];
            calls_left -= count;
        }
    }
    inclusive
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_flow_to_the_root_once() {
        type Case = (&'static str, &'static [(usize, usize, u64)], &'static [u64]);
        let cases: [Case; 4] = [
            ("chain", &[(0, 1, 1), (1, 2, 5)], &[110, 100]),
            ("shared", &[(0, 1, 1), (0, 2, 1), (1, 2, 2)], &[76, 34, 66]),
            ("recursive", &[(0, 1, 1), (1, 1, 9)], &[10, 0]),
            ("mutual", &[(0, 1, 1), (1, 2, 3), (2, 1, 3)], &[110, 100, 0]),
        ];
        for (name, calls, expected) in cases {
            let calls = calls.iter().map(|&(caller, callee, count)| Calls {
                caller,
                callee,
                count,
            });
            let calls: Vec<_> = calls.collect();
            assert_eq!(apportion(&calls, &[1, 10, 100], 0), expected, "{name}");
        }
    }
}
