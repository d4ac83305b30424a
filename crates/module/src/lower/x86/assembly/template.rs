//! Puts the operands into the text of an `asm` statement, as a compiler does before assembling it.

use super::AsmResult;
use super::constraints::{Binding, Bindings};
use super::syntax::Register;

/// Followed by its number, this names a label of an `asm goto`.
pub const EXIT_PREFIX: &str = ".Lexit.";

pub fn substitute(template: &str, bindings: &Bindings) -> AsmResult<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let digits = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let unclosed = || "the text has a stray $".to_owned();
        rest = match after.chars().next() {
            Some('$') => {
                text.push('$');
                &after[1..]
            }
            // Of `$(att$|intel$)`, only the first counts.
            Some('(' | ')') => &after[1..],
            Some('|') => after.split_once("$)").ok_or_else(unclosed)?.1,
            Some('{') => {
                let (reference, rest) = after[1..].split_once('}').ok_or_else(unclosed)?;
                text += &match reference.split_once(':').unwrap_or((reference, "")) {
                    ("", "uid") => "0".to_owned(),
                    (number, modifier) => operand(bindings, number, modifier)?,
                };
                rest
            }
            _ => {
                text += &operand(bindings, &after[..digits], "")?;
                &after[digits..]
            }
        };
    }
    Ok(text + rest)
}

fn operand(bindings: &Bindings, number: &str, modifier: &str) -> AsmResult<String> {
    let binding = number
        .parse()
        .ok()
        .and_then(|index: usize| bindings.operands.get(index));
    let binding = binding.ok_or_else(|| format!("there is no operand ${number}"))?;
    let address = |index| format!("({})", Register::low(index, 64));
    let is_size = matches!(modifier, "" | "b" | "h" | "w" | "k" | "q");
    Ok(match (binding, modifier) {
        (Binding::Register(register), _) if is_size => match modifier {
            "b" => Register::low(register.index, 8),
            "h" => Register::high_byte(register.index),
            "w" => Register::low(register.index, 16),
            "k" => Register::low(register.index, 32),
            "q" => Register::low(register.index, 64),
            _ => *register,
        }
        .to_string(),
        (Binding::Register(register), "a") => address(register.index),
        (&Binding::Memory(index), _) if is_size || modifier == "P" => address(index),
        (&Binding::Memory(index), "H") => format!("8{}", address(index)),
        (Binding::Immediate(number), _) if is_size => format!("${number}"),
        (Binding::Immediate(number), "c" | "P") => number.to_string(),
        (Binding::Immediate(number), "n") => number.wrapping_neg().to_string(),
        (Binding::Label(index), _) => format!("{EXIT_PREFIX}{index}"),
        // No instruction takes this, but a comment may hold it.
        _ => format!("<operand {number}>"),
    })
}
