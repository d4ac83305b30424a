//! The inputs of a Rust harness, as Rust values.
//!
//! `runtime/rust/kani` describes a value in the names of the test's objects, most of them empty:
//!
//! | Name | Meaning |
//! |---|---|
//! | `rust:u8`, `rust:[u8]` | A primitive, or an array of them |
//! | `rust:_` | The choice of a variant or a length, which is not shown |
//! | `rust=Some($)` | A template, with one of the following values for each `$` |
//! | `rust[`, `rust<` | An array, or the parts of a type's own `Arbitrary`, up to `rust>` |
//! | `rust{NAME`, `rust(NAME` | A struct, a variant or a call, with its parts up to `rust>` |
//! | `rust:str`, `rust:CStr` | The bytes of a string |
//! | `rust@NAME` | The name of the following value |
//! | `rust!TEXT` | A fuzz target's typed input |

use klee_support::ktest::KTestObject;
use klee_support::records::finding::Input;
use klee_support::text::printable;

/// A value is cut after about this many characters.
const LONGEST_VALUE: usize = 1000;
/// Deeper values are left out, so that no test can exhaust the stack.
const DEEPEST: usize = 64;

pub(super) fn is_rust(object: &KTestObject) -> bool {
    let rest = object.name.strip_prefix(b"rust");
    rest.and_then(<[u8]>::first)
        .is_some_and(|mark| b":=[<>!{(@".contains(mark))
}

pub(super) fn rust_inputs(objects: &[KTestObject]) -> Vec<Input> {
    let own = objects.iter().filter(|it| is_rust(it));
    let mut reader = Reader {
        objects: own.collect::<Vec<_>>().into_iter(),
        size: 0,
    };
    let mut inputs = Vec::new();
    while let Some(first) = reader.objects.as_slice().first() {
        let name = match first.name.strip_prefix(b"rust@") {
            Some(name) => printable(&String::from_utf8_lossy(name)),
            None if first.name.starts_with(b"rust!") => "input".to_owned(),
            None => format!("any #{}", inputs.len() + 1),
        };
        let Some(mut value) = reader.value(0) else {
            continue;
        };
        if value.len() > LONGEST_VALUE {
            value.truncate(value.floor_char_boundary(LONGEST_VALUE));
            value += "...";
        }
        let (size, value) = (std::mem::take(&mut reader.size), printable(&value));
        inputs.push(Input { name, size, value });
    }
    inputs
}

struct Reader<'t> {
    objects: std::vec::IntoIter<&'t KTestObject>,
    /// The bytes that have been read.
    size: u64,
}

impl Reader<'_> {
    /// Gives `None` at the end of a list or of the test.
    fn value(&mut self, depth: usize) -> Option<String> {
        let object = self.objects.find(|object| {
            self.size += object.bytes.len() as u64;
            object.name != b"rust:_"
        })?;
        let text = String::from_utf8_lossy(&object.name["rust:".len()..]);
        let mut part = || self.value(depth + 1);
        Some(match object.name["rust".len()] {
            b'>' => return None,
            _ if depth > DEEPEST => "..".into(),
            b':' => primitives(&text, &object.bytes),
            b'@' => return part(),
            mark @ (b'{' | b'(') => match Vec::from_iter(std::iter::from_fn(part)).join(", ") {
                parts if parts.is_empty() && !is_function(&text) => text.into_owned(),
                parts if mark == b'{' => format!("{text} {{ {parts} }}"),
                parts => format!("{text}({parts})"),
            },
            b'=' => {
                let mut pieces = text.split('$');
                let start = pieces.next().unwrap_or_default().to_owned();
                let filled = pieces.fold(start, |all, piece| {
                    all + part().as_deref().unwrap_or("_") + piece
                });
                // A string literal is a reference already.
                match filled.strip_prefix('&') {
                    Some(text) if text.starts_with('"') || text.starts_with("c\"") => text.into(),
                    _ => filled,
                }
            }
            b'[' => format!("[{}]", Vec::from_iter(std::iter::from_fn(part)).join(", ")),
            b'<' => format!(
                "from({})",
                Vec::from_iter(std::iter::from_fn(part)).join(", ")
            ),
            _ => text.into_owned(),
        })
    }
}

/// A function's name starts with a small letter, and a variant's does not.
fn is_function(path: &str) -> bool {
    (path.rsplit("::").next()).is_some_and(|name| name.starts_with(char::is_lowercase))
}

fn primitives(ty: &str, bytes: &[u8]) -> String {
    match ty {
        "str" => return format!("{:?}", String::from_utf8_lossy(bytes)),
        "CStr" => return format!("c\"{}\"", bytes.escape_ascii()),
        _ => {}
    }
    let Some(element) = ty.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
        return primitive(ty, bytes);
    };
    let bits = element
        .get(1..)
        .and_then(|it| it.parse().ok())
        .unwrap_or(64usize);
    let elements = bytes.chunks((bits / 8).max(1)).take(LONGEST_VALUE);
    format!(
        "[{}]",
        Vec::from_iter(elements.map(|it| primitive(element, it))).join(", ")
    )
}

fn primitive(ty: &str, bytes: &[u8]) -> String {
    let bytes = &bytes[..bytes.len().min(16)];
    let bits = (bytes.iter().rev()).fold(0u128, |all, byte| all << 8 | u128::from(*byte));
    let unused = (128 - 8 * bytes.len() as u32).min(127);
    match ty {
        "bool" => (bits != 0).to_string(),
        "char" => char::from_u32(bits as u32).map_or(bits.to_string(), |it| format!("{it:?}")),
        "f32" => format!("{:?}", f32::from_bits(bits as u32)),
        "f64" => format!("{:?}", f64::from_bits(bits as u64)),
        _ if ty.starts_with('i') => ((bits << unused) as i128 >> unused).to_string(),
        _ => bits.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_become_values() {
        type Objects = &'static [(&'static str, &'static [u8])];
        #[rustfmt::skip]
        let cases: [(Objects, &str); 7] = [
            (&[("rust@s", &[]), ("rust=&$", &[]), ("rust:str", b"a\n"), ("rust(T::new", &[]), ("rust>", &[])], r#""a\n"; T::new()"#),
            (&[("rust{P", &[]), ("rust=a: $", &[]), ("rust(None", &[]), ("rust>", &[]), ("rust>", &[])], "P { a: None }"),
            (&[("rust:i16", &[254, 255]), ("other", &[1]), ("rust:char", &[97, 0, 0, 0])], "-2; 'a'"),
            (&[("rust:_", &[1]), ("rust=Some($)", &[]), ("rust:[u16]", &[1, 0, 0, 1])], "Some([1, 256])"),
            (&[("rust=P { a: $, b: $ }", &[]), ("rust<", &[]), ("rust:bool", &[1]), ("rust>", &[])], "P { a: from(true), b: _ }"),
            (&[("rust=vec!$", &[]), ("rust[", &[]), ("rust>", &[]), ("rust:u8", &[7])], "vec![]; 7"),
            (&[("rust>", &[]), ("rust:_", &[0])], ""),
        ];
        for (objects, expected) in cases {
            let objects = Vec::from_iter(objects.iter().map(|(name, bytes)| KTestObject {
                name: name.as_bytes().to_vec(),
                bytes: bytes.to_vec(),
            }));
            let values = rust_inputs(&objects).into_iter().map(|input| input.value);
            assert_eq!(Vec::from_iter(values).join("; "), expected);
        }
    }
}
