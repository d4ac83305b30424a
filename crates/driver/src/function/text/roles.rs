//! Tells which pointers and lengths belong together, from their types and names.

use klee_module::interface::{Interface, Member, Parameter, ScalarKind, Type, TypeId};

const LENGTHS: &str = "n nb nr num number len length size sz count cnt bytes nbytes nmemb nelem nelems nitems argc used avail";
const CAPACITIES: &str = "cap capacity alloc allocated room max reserved";
/// The words that say no more than that a length is of some array.
const CONTENTS: &str = "of in out input output src dst source dest buf buffer data text str string array items elements";
const POSITIONS: &str =
    "i j k idx index pos position offset off start from at seed hash key value val flags mask";
/// Parts of the names of untyped pointers to plain bytes.
const MEMORY: [&str; 6] = ["void", "pointer", "ptr", "addr", "buf", "bytes"];
const ENDS: &str = "end last limit stop";
const DESTINATIONS: &str = "out output dst dest destination buf buffer result to";

/// The lower-case words of an identifier, in either of the usual styles.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        let is_hump = character.is_uppercase() && spaced.ends_with(char::is_lowercase);
        spaced.extend(is_hump.then_some(' '));
        spaced.push(if character.is_alphabetic() {
            character
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

pub(crate) fn has_word(name: &str, list: &str) -> bool {
    words(name)
        .iter()
        .any(|word| list.split(' ').any(|known| known == word))
}

pub(super) fn is_destination(name: &str) -> bool {
    has_word(name, DESTINATIONS)
}

pub(crate) fn is_length_name(name: &str) -> bool {
    let is_compound = |word: &String| {
        ["len", "size", "count", "length"]
            .iter()
            .any(|end| word.ends_with(end))
    };
    has_word(name, LENGTHS)
        || has_word(name, CAPACITIES)
        || words(name).last().is_some_and(is_compound)
}

pub(super) fn is_integer(api: &Interface, ty: TypeId) -> bool {
    api.scalar(ty)
        .is_some_and(|it| it.kind == ScalarKind::Integer)
}

pub(super) fn is_char(api: &Interface, ty: TypeId) -> bool {
    api.scalar(ty).is_some_and(|it| it.name == "char")
}

pub(crate) fn is_byte(api: &Interface, ty: TypeId) -> bool {
    is_integer(api, ty) && api.scalar(ty).is_some_and(|it| it.bytes == 1)
}

/// Whether it points to text or bytes that the function only reads.
pub(super) fn is_data(api: &Interface, parameter: &Parameter) -> bool {
    (api.pointee(parameter.ty)).is_some_and(|to| is_byte(api, to) && api.is_const(to))
}

pub(crate) fn is_length(api: &Interface, parameter: &Parameter) -> bool {
    let ty = match api.pointee(parameter.ty) {
        Some(_) if parameter.is_indexed || !is_length_name(&parameter.name) => return false,
        Some(to) if is_byte(api, to) => return false,
        to => to.unwrap_or(parameter.ty),
    };
    let is_size = api.names(ty).any(|name| name.ends_with("size_t"));
    is_integer(api, ty)
        && (is_length_name(&parameter.name) || is_size && !has_word(&parameter.name, POSITIONS))
}

/// Whether a pointer to `void`, or that `void`, has a name that says more than "some memory".
fn is_handle(api: &Interface, pointer: TypeId) -> bool {
    let mut names =
        (api.pointee(pointer).into_iter().chain([pointer])).flat_map(|it| api.names(it));
    names.any(|name| !MEMORY.iter().any(|part| name.to_lowercase().contains(part)))
}

/// Whether the pointer could be to the first of several elements.
fn may_be_array(api: &Interface, parameter: &Parameter) -> bool {
    let name = &parameter.name;
    let is_plural = name.ends_with('s') && name.len() > 2 && name != "this"
        || has_word(name, "array arr table argv");
    match api.pointee(parameter.ty).map(|to| api.bare(to)) {
        _ if is_length(api, parameter) => false,
        _ if ["err", "status"]
            .iter()
            .any(|it| name.to_lowercase().contains(it))
            && !parameter.is_indexed =>
        {
            false
        }
        Some(Type::Void) if is_handle(api, parameter.ty) => false,
        Some(Type::Void) => !has_word(name, "ctx context user userdata opaque handle cookie arg"),
        Some(Type::Scalar(_)) => true,
        Some(Type::Record(record)) if !record.is_complete => false,
        Some(Type::Record(_) | Type::Pointer(_) | Type::Array(..)) => {
            parameter.is_indexed || is_plural
        }
        _ => false,
    }
}

/// Whether a pointer may go with a length that does not follow it. One to a single number is more
/// likely a place for a result.
fn shares_length(api: &Interface, parameter: &Parameter) -> bool {
    let is_data = |to| api.is_const(to) || is_byte(api, to) || !is_integer(api, to);
    parameter.is_indexed || api.pointee(parameter.ty).is_some_and(is_data)
}

/// What says how far a pointer parameter reaches, by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Length(usize),
    /// The length counts elements whose size is the second, as for `fread`.
    Product(usize, usize),
    End(usize),
}

pub(super) fn extents(api: &Interface, parameters: &[Parameter]) -> Vec<Option<Extent>> {
    let is_length_at = |at: usize| parameters.get(at).is_some_and(|it| is_length(api, it));
    let is_array_at = |at: usize| parameters.get(at).is_some_and(|it| may_be_array(api, it));
    let mut found = vec![None; parameters.len()];
    for at in (0..parameters.len()).rev().filter(|at| is_array_at(*at)) {
        let (this, next) = (&parameters[at], parameters.get(at + 1));
        let element = |it: &Parameter| api.pointee(it.ty).map(|to| api.bare_id(to));
        let is_end = |next: &Parameter| {
            let is_const = |it: &Parameter| api.pointee(it.ty).map(|to| api.is_const(to));
            let is_last_word = words(&next.name)
                .pop()
                .is_some_and(|it| has_word(&it, ENDS));
            has_word(&next.name, ENDS)
                && element(next) == element(this)
                && (is_last_word || is_const(next) == is_const(this))
        };
        let is_untyped = element(this).is_some_and(|to| matches!(api.types[to], Type::Void));
        let own_words = words(&this.name).concat();
        let is_named_after = |other: &usize| {
            let name = words(&parameters[*other].name).concat();
            is_length_at(*other) && own_words.len() > 1 && name.contains(&own_words)
        };
        found[at] = if next.is_some_and(is_end) {
            found[at + 1] = None;
            Some(Extent::End(at + 1))
        } else if is_untyped && is_length_at(at + 1) && is_length_at(at + 2) {
            Some(Extent::Product(at + 1, at + 2))
        } else if is_length_at(at + 1) {
            Some(Extent::Length(at + 1))
        } else if let Some(named) = (0..parameters.len()).find(is_named_after) {
            Some(Extent::Length(named))
        } else {
            // As in memcpy, where two pointers share the length after them.
            if !shares_length(api, this) && next.is_some_and(|next| element(next) != element(this))
            {
                continue;
            }
            found
                .get(at + 1)
                .copied()
                .flatten()
                .filter(|it| matches!(it, Extent::Length(_)))
        };
    }
    // A length that follows no pointer serves those without one, unless they may be strings.
    let is_taken = |length| {
        found.iter().any(|it| matches!(*it, Some(Extent::Length(at) | Extent::Product(_, at) | Extent::Product(at, _)) if at == length))
    };
    let spare =
        Vec::from_iter((0..parameters.len()).filter(|at| is_length_at(*at) && !is_taken(*at)));
    if let [length] = spare[..] {
        for at in (0..parameters.len()).filter(|at| is_array_at(*at)) {
            let to = api
                .pointee(parameters[at].ty)
                .expect("an array is a pointer");
            let is_end = at > 0 && found[at - 1] == Some(Extent::End(at));
            if !is_end
                && shares_length(api, &parameters[at])
                && !(is_char(api, to) && api.is_const(to) && at != length + 1)
            {
                found[at].get_or_insert(Extent::Length(length));
            }
        }
    }
    found
}

/// Whether nothing but the number of elements at the pointer `at` can be meant by its extent.
pub(super) fn is_evident(
    api: &Interface,
    parameters: &[Parameter],
    extents: &[Option<Extent>],
    at: usize,
) -> bool {
    let Some(Extent::Length(position)) = extents[at] else {
        return true;
    };
    let (array, length) = (&parameters[at], &parameters[position]);
    let (own_name, length_words) = (words(&array.name).concat(), words(&length.name));
    let is_named_after = own_name.len() > 1 && length_words.concat().contains(&own_name);
    let is_plain = (length_words.iter()).all(|it| is_length_name(it) || has_word(it, CONTENTS));
    let is_input = api.pointee(array.ty).is_some_and(|to| api.is_const(to));
    let between = &parameters[at.min(position) + 1..at.max(position)];
    // Inputs may share a length, but output that shares one with them may well be longer.
    let is_beside =
        between.is_empty() || is_input && between.iter().all(|it| api.pointee(it.ty).is_some());
    let is_room = length.name.contains("max") || has_word(&length.name, CAPACITIES);
    // A length behind a pointer may be only a result.
    api.pointee(length.ty).is_none()
        && (is_named_after || is_plain && is_beside && !(is_input && is_room))
}

/// The members that count the elements behind the pointer member at `at`. The first is the size of
/// its block, and the others are no greater.
pub(super) fn member_lengths(api: &Interface, members: &[Member], at: usize) -> Vec<usize> {
    let is_array = |member: &Member| match (
        api.bare(member.ty),
        api.pointee(member.ty).map(|to| api.bare(to)),
    ) {
        (Type::Array(_, None), _) | (_, Some(Type::Scalar(_) | Type::Pointer(_))) => true,
        (_, Some(Type::Void)) => has_word(&member.name, "data buf buffer bytes payload base ptr"),
        (_, Some(Type::Record(record))) => {
            record.is_complete
                && (member.name.ends_with('s') || has_word(&member.name, "data array table"))
        }
        _ => false,
    };
    if !is_array(&members[at]) {
        return Vec::new();
    }
    let is_length = |other: &usize| {
        is_integer(api, members[*other].ty) && is_length_name(&members[*other].name)
    };
    let all = Vec::from_iter((0..members.len()).filter(is_length));
    let shares_word = |other: &usize| {
        let own = words(&members[at].name);
        let own = own.last().map_or("", |word| word.trim_end_matches('s'));
        own.len() > 1 && words(&members[*other].name).concat().contains(own)
    };
    let mut found = Vec::from_iter(all.iter().copied().filter(shares_word));
    if found.is_empty() && members.iter().filter(|it| is_array(it)).count() == 1 {
        found = all;
    } else if found.is_empty() {
        found.extend((at + 1..members.len()).take_while(is_length));
    }
    let rank = |other: &usize| match &members[*other].name {
        name if has_word(name, CAPACITIES) => 0,
        name if has_word(name, "size sz") => 1,
        _ => 2,
    };
    found.sort_by_key(rank);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_known_by_their_words() {
        let cases = [
            ("n", true),
            ("destLen", true),
            ("buflen", true),
            ("xLength2", true),
            ("line", false),
            ("lens_id", false),
        ];
        for (name, expected) in cases {
            assert_eq!(is_length_name(name), expected, "{name}");
        }
    }
}
