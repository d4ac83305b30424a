//! Cuts the types of arguments down to what some functions use, so that a harness can make them in depth.
//!
//! A parser or an interpreter's state has more pointers than a harness can fill, even one link deep.
//! Invariant: the result serves to cover code and never to judge it, since the other pointers stay null.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use klee_module::interface::{Function, Interface, Member, MemberPlace, Record, Type, TypeId};

/// The arguments of one function get about this many objects.
const MOST_OBJECTS: u64 = 80;
/// Only so many of the nearest callees are asked which members they use.
const MOST_CALLEES: usize = 200;

/// `functions` are positions in `api`, and `depth` is the most pointers in a row from an argument.
pub(super) fn abridge(api: &mut Interface, functions: &[usize], depth: u32) {
    functions.iter().for_each(|at| retype_handles(api, *at));
    let mut choice = Choice {
        api,
        kept: BTreeSet::new(),
    };
    let roots = Vec::from_iter(functions.iter().map(|at| &choice.api.functions[*at]));
    for member in members_by_nearness(choice.api, &roots) {
        choice.kept.insert(member);
        if (roots.iter()).any(|it| choice.objects_for(it, depth) > MOST_OBJECTS) {
            choice.kept.remove(&member);
        }
    }
    let shortened = Vec::from_iter(choice.api.types.iter_enumerated().filter_map(|(id, ty)| {
        let Type::Record(record) = ty else {
            return None;
        };
        let members = Vec::from_iter(choice.members(record).cloned());
        (members.len() < record.members.len()).then_some((id, members))
    }));
    for (id, members) in shortened {
        if let Type::Record(record) = &mut api.types[id] {
            (record.members, record.is_abridged) = (members, true);
        }
    }
}

/// Gives a `void *` the type of the pointer to a structure that the function casts it to.
fn retype_handles(api: &mut Interface, function: usize) {
    let mut parameters = api.functions[function].signature.parameters.clone();
    for parameter in &mut parameters {
        let pointee = |ty| api.pointee(ty).map(|to| api.bare(to));
        if let Some(cast) = parameter.copied_to
            && matches!(pointee(parameter.ty), Some(Type::Void))
            && matches!(pointee(cast), Some(Type::Record(_)))
            && (api.pointee(cast)).is_some_and(|to| api.names(to).next().is_some())
        {
            parameter.ty = cast;
        }
    }
    api.functions[function].signature.parameters = parameters;
}

/// The members that `roots` use, then those of their callees, and so on.
fn members_by_nearness<'a>(api: &'a Interface, roots: &[&'a Function]) -> Vec<MemberPlace> {
    let defined = api.functions.iter().filter(|it| it.is_defined);
    let by_symbol = BTreeMap::from_iter(defined.map(|it| (&it.symbol, it)));
    let mut seen = BTreeSet::from_iter(roots.iter().map(|it| &it.symbol));
    let mut pending = VecDeque::from_iter(roots.iter().copied());
    let (mut members, mut listed) = (Vec::new(), BTreeSet::new());
    while let Some(function) = pending.pop_front() {
        members.extend(function.members.iter().filter(|it| listed.insert(**it)));
        for callee in function
            .references
            .iter()
            .filter_map(|it| by_symbol.get(it))
        {
            if seen.len() < roots.len() + MOST_CALLEES && seen.insert(&callee.symbol) {
                pending.push_back(callee);
            }
        }
    }
    members
}

struct Choice<'a> {
    api: &'a Interface,
    kept: BTreeSet<MemberPlace>,
}

impl Choice<'_> {
    /// The members that the harness is to fill. Code takes no address of a union's, or of a base class.
    fn members<'r>(&'r self, record: &'r Record) -> impl Iterator<Item = &'r Member> {
        let is_whole = record.is_union || record.is_system || record.has_constructor;
        record.members.iter().filter(move |member| {
            let place = MemberPlace {
                record_bytes: record.bytes,
                offset: member.offset,
            };
            is_whole
                || member.name.is_empty()
                || self.kept.contains(&place)
                || !self.holds_pointer(member.ty)
        })
    }

    fn holds_pointer(&self, ty: TypeId) -> bool {
        match self.api.bare(ty) {
            Type::Array(element, _) => self.holds_pointer(*element),
            Type::Record(record) => record.members.iter().any(|it| self.holds_pointer(it.ty)),
            other => !matches!(other, Type::Scalar(_)),
        }
    }

    fn objects_for(&self, function: &Function, depth: u32) -> u64 {
        let parameters = function.signature.parameters.iter();
        let counts = parameters.map(|it| self.objects_behind(it.ty, depth + 1));
        counts.fold(0, u64::saturating_add)
    }

    /// About how many objects a harness makes for the pointers in a value.
    fn objects_behind(&self, ty: TypeId, depth: u32) -> u64 {
        match self.api.bare(ty) {
            Type::Pointer(to) | Type::Reference { to, .. } => match depth.checked_sub(1) {
                Some(depth) => self.objects_behind(*to, depth).saturating_add(1),
                None => (!matches!(self.api.bare(*to), Type::Record(_) | Type::Pointer(_))).into(),
            },
            Type::Array(element, count) => {
                (self.objects_behind(*element, depth)).saturating_mul(count.unwrap_or(1))
            }
            Type::Record(it) if it.is_union || it.is_system || it.has_constructor => 0,
            Type::Record(record) => {
                let mut sum = 0_u64;
                for member in self.members(record) {
                    sum = sum.saturating_add(self.objects_behind(member.ty, depth));
                    if sum > MOST_OBJECTS {
                        break;
                    }
                }
                sum
            }
            _ => 0,
        }
    }
}
