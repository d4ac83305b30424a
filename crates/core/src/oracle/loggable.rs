//! How each kind of answer is written in a log.

use klee_checkpoint::wire::{Reader, put_bytes, put_number};
use klee_expr::{Array, Model, Terms};
use rustix::io::Errno;

use super::PathCondition;

/// An answer. The default one should be written as no bytes, which takes no room at all.
pub(crate) trait Loggable: Sized {
    fn write(&self, path: &PathCondition, out: &mut Vec<u8>);

    /// `path` is as `write` saw it.
    fn read(bytes: &[u8], path: &PathCondition, terms: &Terms) -> Option<Self>;
}

impl Loggable for bool {
    fn write(&self, _: &PathCondition, out: &mut Vec<u8>) {
        out.extend(self.then_some(1));
    }

    fn read(bytes: &[u8], _: &PathCondition, _: &Terms) -> Option<Self> {
        Some(!bytes.is_empty())
    }
}

impl Loggable for (u64, u64) {
    fn write(&self, _: &PathCondition, out: &mut Vec<u8>) {
        put_number(out, self.0);
        put_number(out, self.1);
    }

    fn read(bytes: &[u8], _: &PathCondition, _: &Terms) -> Option<Self> {
        let mut reader = Reader(bytes);
        Some((reader.number()?, reader.number()?))
    }
}

impl Loggable for Vec<u8> {
    fn write(&self, _: &PathCondition, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    fn read(bytes: &[u8], _: &PathCondition, _: &Terms) -> Option<Self> {
        Some(bytes.to_vec())
    }
}

impl<T: Loggable> Loggable for Option<T> {
    fn write(&self, path: &PathCondition, out: &mut Vec<u8>) {
        if let Some(answer) = self {
            out.push(1);
            answer.write(path, out);
        }
    }

    fn read(bytes: &[u8], path: &PathCondition, terms: &Terms) -> Option<Self> {
        match bytes.split_first() {
            None => Some(None),
            Some((_, rest)) => T::read(rest, path, terms).map(Some),
        }
    }
}

/// Linux has no error numbers above this.
const LAST_ERROR: u64 = 4095;

/// Starts with the error's number, or 0.
impl<T: Loggable> Loggable for rustix::io::Result<T> {
    fn write(&self, path: &PathCondition, out: &mut Vec<u8>) {
        match self {
            Ok(answer) => {
                out.push(0);
                answer.write(path, out);
            }
            Err(error) => put_number(out, error.raw_os_error() as u64),
        }
    }

    fn read(bytes: &[u8], path: &PathCondition, terms: &Terms) -> Option<Self> {
        let mut reader = Reader(bytes);
        match reader.number()? {
            0 => T::read(reader.0, path, terms).map(Ok),
            number @ ..=LAST_ERROR => Some(Err(Errno::from_raw_os_error(number as i32))),
            _ => None,
        }
    }
}

/// The codes that name an array in the log: the one named last, one whose name follows, or an input
/// counted from the latest.
const SAME_ARRAY: u64 = 0;
const NAMED_ARRAY: u64 = 1;
const LATEST_INPUT: u64 = 2;

/// The bytes that differ from the path's own model, each as its array, index and value. One that
/// is not on the path is refused.
impl Loggable for Model {
    fn write(&self, path: &PathCondition, out: &mut Vec<u8>) {
        let mut previous: Option<Array> = None;
        self.for_each_change(&path.model, &mut |array, index, value| {
            if previous.as_ref() == Some(array) {
                put_number(out, SAME_ARRAY);
            } else {
                write_array(previous.insert(array.clone()), path, out);
            }
            put_number(out, index.into());
            out.push(value);
        });
    }

    fn read(bytes: &[u8], path: &PathCondition, terms: &Terms) -> Option<Self> {
        let (mut reader, mut model) = (Reader(bytes), path.model.clone());
        let (inputs, mut previous) = (path.inputs.objects(), None);
        while !reader.0.is_empty() {
            let array = match reader.number()? {
                SAME_ARRAY => previous?,
                NAMED_ARRAY => {
                    let name = str::from_utf8(reader.bytes()?).ok()?;
                    terms.input(name, reader.number()? as u32)
                }
                age => {
                    let position = inputs
                        .len()
                        .checked_sub((age - LATEST_INPUT + 1) as usize)?;
                    inputs[position].array.clone()
                }
            };
            model.set_byte(&array, reader.number()? as u32, reader.byte()?);
            previous = Some(array);
        }

        (path.constraints.still_hold(&path.model, &model)).then_some(model)
    }
}

fn write_array(array: &Array, path: &PathCondition, out: &mut Vec<u8>) {
    /// Only this many of the latest inputs are searched. For an older one, writing the name is cheaper.
    const SEARCHED_INPUTS: usize = 32;
    let inputs = path.inputs.objects();
    let mut latest = (0..inputs.len()).rev().take(SEARCHED_INPUTS);
    match latest.position(|position| inputs[position].array == *array) {
        Some(age) => put_number(out, LATEST_INPUT + age as u64),
        None => {
            put_number(out, NAMED_ARRAY);
            put_bytes(out, array.name().unwrap_or_default().as_bytes());
            put_number(out, array.size().into());
        }
    }
}
