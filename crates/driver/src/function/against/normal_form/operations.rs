//! Knows the instructions that cannot fault, and their other spellings.

use klee_module::combine::UNSET;

use super::inlining::COPY;

/// They cannot fault unless they have a flag such as `nsw`.
const PURE: &str = "add sub mul and or xor icmp fcmp fadd fsub fmul fdiv fneg zext sext trunc sitofp uitofp fpext \
    fptrunc extractvalue";
const COMMUTATIVE: &str = "add mul and or xor fadd fmul";
const SYMMETRIC_PREDICATES: &str = "eq ne oeq one ueq une";
/// The intrinsics whose first two arguments commute. A branch on its result is the check of an overflow.
const COMMUTATIVE_CALLS: [&str; 3] = [
    " @llvm.fmuladd.",
    " @llvm.sadd.with.overflow.",
    " @llvm.smul.with.overflow.",
];
const OTHER_PURE_CALLS: [&str; 2] = [" @llvm.fabs.", " @llvm.ssub.with.overflow."];

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

fn calls(text: &str, names: &[&str]) -> bool {
    text.starts_with("call ") && names.iter().any(|it| text.contains(it))
}

pub(super) fn is_pure(text: &str) -> bool {
    let mut words = text.split(' ');
    let (operation, flag) = (words.next().unwrap_or_default(), words.next());
    has(PURE, operation) && !matches!(flag, Some("nsw" | "nuw" | "nneg" | "disjoint"))
        || operation == "load" && text.contains(&format!(" @{UNSET},"))
        || text.starts_with(COPY)
        || calls(text, &COMMUTATIVE_CALLS)
        || calls(text, &OTHER_PURE_CALLS)
}

/// The same operation with its first two operands exchanged, if it has such a form.
pub(super) fn mirrored(text: &str) -> Option<String> {
    if calls(text, &COMMUTATIVE_CALLS) {
        let (head, list) = text.split_once('(')?;
        let (first, rest) = list.split_once(", ")?;
        let (second, rest) = rest.split_at(rest.find([',', ')'])?);
        return (!list.contains(['(', '<'])).then(|| format!("{head}({second}, {first}{rest}"));
    }
    let (text, rest) = text.split_at(text.find(", !").unwrap_or(text.len()));
    Some(match Vec::from_iter(text.split(' '))[..] {
        [operation, ty, left, right] if has(COMMUTATIVE, operation) => {
            format!(
                "{operation} {ty} {right}, {}{rest}",
                left.strip_suffix(',')?
            )
        }
        [operation @ ("icmp" | "fcmp"), predicate, ty, left, right] => {
            let predicate = match predicate.split_at_checked(1)? {
                _ if has(SYMMETRIC_PREDICATES, predicate) => predicate.to_owned(),
                (kind, "lt") => format!("{kind}gt"),
                (kind, "gt") => format!("{kind}lt"),
                (kind, "le") => format!("{kind}ge"),
                (kind, "ge") => format!("{kind}le"),
                _ => return None,
            };
            format!(
                "{operation} {predicate} {ty} {right}, {}{rest}",
                left.strip_suffix(',')?
            )
        }
        _ => return None,
    })
}

/// The strict or equal form of the opposite of a comparison of integers, unless it has that form itself.
pub(super) fn negated(text: &str) -> Option<String> {
    let (predicate, rest) = text.strip_prefix("icmp ")?.split_once(' ')?;
    let opposite = match predicate {
        "ne" => "eq",
        "ule" => "ugt",
        "uge" => "ult",
        "sle" => "sgt",
        "sge" => "slt",
        _ => return None,
    };
    Some(format!("icmp {opposite} {rest}"))
}

#[cfg(test)]
mod tests {
    use super::mirrored;

    #[test]
    fn only_operations_that_commute_have_a_mirror() {
        let cases = [
            ("fmul double %a, 2.0", Some("fmul double 2.0, %a")),
            ("icmp ule i8 %a, %b", Some("icmp uge i8 %b, %a")),
            (
                "call f @llvm.fmuladd.f(f %a, f %b, f %c)",
                Some("call f @llvm.fmuladd.f(f %b, f %a, f %c)"),
            ),
            ("sub i8 %a, %b", None),
            ("fdiv float %a, %b", None),
        ];
        for (text, expected) in cases {
            assert_eq!(mirrored(text).as_deref(), expected, "{text}");
        }
    }
}
