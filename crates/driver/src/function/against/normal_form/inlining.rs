//! Puts the bodies of simple helpers in the place of their calls.
//!
//! Invariant: no fault is lost. So a helper stays a call if it has a frame of its own, other attributes
//! than its caller, or a value that may be unset, which to pass or to return is a fault.

use std::collections::BTreeMap;

use klee_module::combine::UNSET;

use super::lines::{self, Globals, definition, is_local, label, pieces};

/// The operation that gives a helper's result its caller's name.
pub(super) const COPY: &str = "copy ";
/// A function gets no further helpers once it has so many lines.
const MOST_LINES: usize = 5000;
/// What a function that depends on its own frame has in its text.
const FRAME: [&str; 7] = [
    "alloca ",
    "personality ",
    "...)",
    "byval(",
    "setjmp",
    "address.p0(",
    "@llvm.returnaddress",
];

struct Call<'l> {
    result: Option<&'l str>,
    callee: &'l str,
    /// Each is a type, attributes and a value.
    arguments: Vec<&'l str>,
}

impl<'l> Call<'l> {
    fn read(line: &'l str) -> Option<Self> {
        let (result, text) = definition(line).map_or((None, line), |it| (Some(it.0), it.1));
        let (before, after) = text.strip_prefix("call ")?.split_once('(')?;
        let (list, _) = after.split_once(')')?;
        (!list.contains(['(', '[', '{', '<', '"'])).then_some(Self {
            result,
            callee: before.rsplit(' ').next()?,
            arguments: list.split(", ").filter(|it| !it.is_empty()).collect(),
        })
    }
}

fn uses_unset_value(body: &[String]) -> bool {
    let defined = body.iter().filter_map(|line| definition(line));
    let unset = Vec::from_iter(defined.filter(|it| it.1.contains(UNSET)).map(|it| it.0));
    (body.iter()).any(|line| pieces(line).iter().skip(1).any(|it| unset.contains(it)))
}

fn attributes(head: &str) -> Option<&str> {
    pieces(head).into_iter().find(|it| it.starts_with('#'))
}

/// The [body](lines::body) of the last function of `callers`, with its helpers in it.
pub(super) fn body(globals: &Globals, callers: &[&str]) -> Vec<String> {
    let own = lines::body(&globals[callers[callers.len() - 1]], globals);
    if uses_unset_value(&own) {
        return own;
    }
    let (mut found, mut block) = (Vec::new(), "");
    // A block with a helper in it ends in another, which is what a phi must name.
    let (mut ends, mut own_phis) = (BTreeMap::new(), Vec::new());
    for line in &own {
        block = label(line).unwrap_or(block);
        let prefix = format!("%call.{}-", found.len());
        let call = Call::read(line).filter(|_| found.len() < MOST_LINES);
        if let Some(helper) = call.and_then(|call| expand(&call, &prefix, globals, callers)) {
            found.extend(helper);
            ends.insert(block, prefix);
        } else {
            own_phis.extend(line.contains(" = phi ").then_some(found.len()));
            found.push(line.clone());
        }
    }
    for at in own_phis {
        let pieces = pieces(&found[at]).into_iter();
        found[at] = String::from_iter(pieces.map(|it| ends.get(it).map_or(it, String::as_str)));
    }
    found
}

/// The lines in the place of the call. Their names start with `prefix`, which labels the block after them.
fn expand(call: &Call, prefix: &str, globals: &Globals, callers: &[&str]) -> Option<Vec<String>> {
    let text = globals.get(call.callee)?;
    let (head, parameters) = (text[0], lines::parameters(text[0], globals));
    let is_simple = head.starts_with("define ")
        && !callers.contains(&call.callee)
        && attributes(head) == attributes(globals[callers[0]][0])
        && parameters.len() == call.arguments.len()
        && !text
            .iter()
            .any(|line| line.contains("%\"") || FRAME.iter().any(|it| line.contains(it)));
    let helper = is_simple.then(|| body(globals, &[callers, &[call.callee]].concat()))?;
    let returns = helper.iter().filter(|it| it.starts_with("ret "));
    if returns.count() != 1 || uses_unset_value(&helper) {
        return None;
    }
    let mut values = BTreeMap::new();
    for (parameter, argument) in parameters.into_iter().zip(&call.arguments) {
        // A call without a prototype may pass other types.
        let (ty, value) = argument.rsplit_once(' ')?;
        head.contains(&format!("{ty} {parameter}")).then_some(())?;
        values.insert(parameter, value);
    }
    let renamed = |text: &str| {
        String::from_iter(pieces(text).into_iter().map(|it| match values.get(it) {
            Some(value) => (*value).to_owned(),
            None if is_local(it, globals) => format!("{prefix}{}", &it[1..]),
            None => it.to_owned(),
        }))
    };
    let mut found = vec![format!("br label {}", renamed(label(&helper[0])?))];
    for line in &helper {
        let Some(returned) = line.strip_prefix("ret ") else {
            found.push(renamed(line));
            continue;
        };
        if let Some(result) = call.result {
            let (_, value) = returned.split_once(' ').filter(|it| !it.1.contains(' '))?;
            found.push(format!("{result} = {COPY}{}", renamed(value)));
        }
        found.push(format!("br label {prefix}"));
    }
    found.push(format!("{prefix}:"));
    Some(found)
}
