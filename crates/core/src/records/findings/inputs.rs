//! A test's inputs as people would write them: numbers, strings, structures, arguments and files.
//!
//! Invariant: a value is printable ASCII of a bounded length. Bytes are read as a type only where
//! the debug information gives that type.

use klee_ir::{Form, SourceType};
use klee_support::ktest::{KTest, KTestObject};
use klee_support::posix::{CLOCK_READING_BYTES, Inputs, InputsError, Request};
use klee_support::records::finding::Input;

use super::rust_inputs::{is_rust, rust_inputs};
use crate::records::ended_path::{EndedPath, ktest};

/// A value is cut after about this many characters.
const LONGEST_VALUE: usize = 1000;
/// If a string ends with this many zeros or more, they are counted and not spelt out.
const COUNTED_ZEROS: usize = 8;

pub(super) fn readable_inputs(path: &EndedPath) -> Vec<Input> {
    let (test, program) = (ktest(path), &path.image.program);
    let has_posix_inputs = path.image.config.libraries.posix_runtime;
    let posix = has_posix_inputs.then(|| posix_inputs(&test)).flatten();
    let (posix, used) = posix.unwrap_or_default();
    // These come first, since a report may show only so many inputs.
    let failures = path.state.record.failed_calls.iter().map(|(name, at)| {
        let place = format!("the call at {}", path.image.own_position(*at));
        input(format!("failing {name}"), &[], place)
    });
    let mut inputs: Vec<_> = failures.chain(posix).collect();
    let made = &path.state.condition.inputs().objects();
    for (position, KTestObject { name, bytes }) in test.objects.iter().enumerate().skip(used) {
        if is_rust(&test.objects[position]) {
            continue;
        }
        let has_fixed_size = made
            .get(position)
            .is_some_and(|input| input.length.is_none());
        let ty = program.input_type(name, bytes.len() as u64);
        let value = match ty {
            Some(ty) => typed(&ty, bytes),
            None if has_fixed_size => untyped(bytes),
            None => string(bytes),
        };
        inputs.push(input(String::from_utf8_lossy(name), bytes, value));
    }
    inputs.extend(rust_inputs(&test.objects));
    super::arguments::without_absent_objects(inputs)
}

fn input(name: impl Into<String>, bytes: &[u8], value: String) -> Input {
    Input {
        name: name.into(),
        size: bytes.len() as u64,
        value,
    }
}

/// Gives the inputs of the POSIX model, and how many of the test's objects they are made of.
fn posix_inputs(test: &KTest) -> Option<(Vec<Input>, usize)> {
    let mut objects = test.objects.iter();
    let request = Request::parse(test.args.get(1..)?).ok()?;
    let posix: Inputs = request
        .collect(|slot| {
            let object = objects
                .next()
                .filter(|object| object.bytes.len() == slot.size);
            let (name, size) = (slot.name.clone(), slot.size);
            Ok(object
                .ok_or(InputsError::Missing { name, size })?
                .bytes
                .clone())
        })
        .ok()?;
    let mut inputs = Vec::new();
    let mut add = |name: String, bytes: &[u8]| inputs.push(input(name, bytes, string(bytes)));
    for (number, argument) in (1..).zip(&posix.arguments) {
        add(format!("argv[{number}]"), argument);
    }
    for (name, value) in &posix.variables {
        add(format!("${}", String::from_utf8_lossy(name)), value);
    }
    if let Some(stdin) = &posix.stdin {
        add("stdin".to_owned(), &stdin.bytes);
    }
    for (name, file) in &posix.files {
        add(format!("file {name}"), &file.bytes);
    }
    for (number, bytes) in (1..).zip(&posix.peers) {
        add(format!("peer {number}"), bytes);
    }
    if !posix.random.is_empty() {
        add("random bytes".to_owned(), &posix.random);
    }
    let of_peers = (1..).zip(&posix.peer_cuts);
    let cuts = of_peers.map(|(number, cuts)| (format!("peer {number}"), cuts));
    for (stream, cuts) in cuts.chain([("stdin".to_owned(), &posix.stdin_cuts)]) {
        if !cuts.is_empty() {
            inputs.push(input(format!("cuts of {stream}"), &[], format!("{cuts:?}")));
        }
    }
    for (number, reading) in (1..).zip(posix.clock.as_chunks::<CLOCK_READING_BYTES>().0) {
        let [seconds, nanoseconds] =
            [(0, 64), (64, 32)].map(|(offset, count)| bits_at(reading, offset, count).unwrap_or(0));
        let time = format!("{seconds}.{nanoseconds:09} s");
        inputs.push(input(format!("clock reading {number}"), reading, time));
    }
    Some((inputs, test.objects.len() - objects.len()))
}

/// Spells exactly these bytes as a C string literal.
fn string(bytes: &[u8]) -> String {
    let zeros = bytes.iter().rev().take_while(|byte| **byte == 0).count();
    let zeros = if zeros >= COUNTED_ZEROS { zeros } else { 0 };
    let (mut text, spelt) = (String::from('"'), &bytes[..bytes.len() - zeros]);
    for (position, &byte) in spelt.iter().enumerate() {
        if text.len() > LONGEST_VALUE {
            return format!("{text}\" and {} more bytes", bytes.len() - position);
        }
        let escaped = escape(byte, b'"');
        let next = spelt.get(position + 1).copied().unwrap_or(0);
        // In C the escape would swallow the digit after it.
        if escaped.starts_with("\\x") && next.is_ascii_hexdigit()
            || byte == 0 && next.is_ascii_digit()
        {
            text += &format!("\\{byte:03o}");
        } else {
            text += &escaped;
        }
    }
    match zeros {
        0 => text + "\"",
        _ if spelt.is_empty() => format!("{zeros} zero bytes"),
        _ => format!("{text}\" and {zeros} zero bytes"),
    }
}

fn escape(byte: u8, quote: u8) -> String {
    match byte {
        0 => "\\0".to_owned(),
        b'"' | b'\'' if byte != quote => char::from(byte).to_string(),
        _ => byte.escape_ascii().to_string(),
    }
}

/// Spells bytes of no known type as a string, and as a number too if the size allows one.
fn untyped(bytes: &[u8]) -> String {
    match (bytes.len(), bits_at(bytes, 0, bytes.len() as u64 * 8)) {
        (size @ (1 | 2 | 4 | 8), Some(bits)) => {
            format!(
                "{} (bytes {})",
                signed(bits, size as u64 * 8),
                string(bytes)
            )
        }
        _ => string(bytes),
    }
}

fn typed(ty: &SourceType, bytes: &[u8]) -> String {
    let mut text = String::new();
    match write_value(&mut text, ty, bytes, 0) {
        Some(()) if text.is_ascii() && !text.contains(char::is_control) => text,
        _ => string(bytes),
    }
}

fn bits_at(bytes: &[u8], offset: u64, count: u64) -> Option<u128> {
    if !(1..=128).contains(&count) {
        return None;
    }
    (0..count).try_fold(0, |bits, position| {
        let source = offset.checked_add(position)?;
        let byte = bytes.get(usize::try_from(source / 8).ok()?)?;
        Some(bits | u128::from(byte >> (source % 8) & 1) << position)
    })
}

fn signed(bits: u128, count: u64) -> i128 {
    (bits << (128 - count)) as i128 >> (128 - count)
}

fn write_value(text: &mut String, ty: &SourceType, bytes: &[u8], offset: u64) -> Option<()> {
    let raw = || bytes.get((offset / 8) as usize..(offset.checked_add(ty.bits)? / 8) as usize);
    let bits = || bits_at(bytes, offset, ty.bits);
    let number = |is_signed| match is_signed {
        true => Some(signed(bits()?, ty.bits).to_string()),
        false => Some(bits()?.to_string()),
    };
    let value = match &ty.form {
        Form::Integer { is_signed } => number(*is_signed)?,
        Form::Character { is_signed } => match bits()? as u8 {
            byte @ (b' '..=b'~' | b'\n' | b'\t' | b'\r') if ty.bits == 8 => {
                format!("{} '{}'", number(*is_signed)?, escape(byte, b'\''))
            }
            _ => number(*is_signed)?,
        },
        Form::Word if signed(bits()?, ty.bits) < 0 => {
            format!("{} or {}", number(true)?, number(false)?)
        }
        Form::Word => number(false)?,
        Form::Boolean if bits()? <= 1 => (bits()? == 1).to_string(),
        Form::Boolean => number(false)?,
        Form::Float if ty.bits == 32 => format!("{:?}", f32::from_bits(bits()? as u32)),
        Form::Float if ty.bits == 64 => format!("{:?}", f64::from_bits(bits()? as u64)),
        Form::Pointer => format!("{:#x}", bits()?),
        Form::Enumeration(names) => {
            let readings = [bits()? as i128, signed(bits()?, ty.bits)];
            let named = names.iter().find(|(_, value)| readings.contains(value));
            let has_negatives = names.iter().any(|(_, value)| *value < 0);
            named
                .map(|(name, _)| name.clone())
                .or_else(|| number(has_negatives))?
        }
        Form::Array(element) if matches!(element.form, Form::Character { .. }) => string(raw()?),
        Form::Array(element) => {
            let offsets = (0..ty.bits.checked_div(element.bits)?).map(|index| index * element.bits);
            return write_list(text, bytes, offsets.map(|at| ("", offset + at, &**element)));
        }
        Form::Record(members) => {
            let parts = members.iter();
            let parts = parts.map(|part| {
                (
                    part.name.as_str(),
                    offset.saturating_add(part.bit_offset),
                    &part.ty,
                )
            });
            return write_list(text, bytes, parts);
        }
        Form::Float | Form::Opaque => string(raw()?),
    };
    *text += &value;
    Some(())
}

fn write_list<'a>(
    text: &mut String,
    bytes: &[u8],
    parts: impl Iterator<Item = (&'a str, u64, &'a SourceType)>,
) -> Option<()> {
    text.push('{');
    for (position, (name, offset, ty)) in parts.enumerate() {
        if position > 0 {
            *text += ", ";
        }
        if text.len() > LONGEST_VALUE {
            *text += "...";
            break;
        }
        if !name.is_empty() {
            *text += &format!(".{name} = ");
        }
        write_value(text, ty, bytes, offset)?;
    }
    text.push('}');
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_read_as_in_c() {
        let cases: [(&[u8], &str); 7] = [
            (b"", r#""""#),
            (b"it's \"a\"\\\n", r#""it's \"a\"\\\n""#),
            (b"\x1b[2J\xff", r#""\x1b[2J\xff""#),
            (b"\x01a\x001", r#""\001a\0001""#),
            (b"a\0\0", r#""a\0\0""#),
            (b"a\0\0\0\0\0\0\0\0", r#""a" and 8 zero bytes"#),
            (&[0; 9], "9 zero bytes"),
        ];
        for (bytes, expected) in cases {
            assert_eq!(string(bytes), expected);
        }
        assert!(string(&[b'a'; 3000]).ends_with("a\" and 2000 more bytes"));
    }
}
