//! Source types, as far as they tell how to show a value's bytes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceType {
    pub bits: u64,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Integer {
        is_signed: bool,
    },
    Character {
        is_signed: bool,
    },
    /// An integer without debug information, so that its signedness is unknown.
    Word,
    Boolean,
    Float,
    Pointer,
    Enumeration(Vec<(String, i128)>),
    Array(Box<SourceType>),
    Record(Vec<Member>),
    /// A union, or anything else without one reading.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Empty for a base class or an anonymous member.
    pub name: String,
    pub bit_offset: u64,
    pub ty: SourceType,
}

impl SourceType {
    /// The type of `size` bytes that start with this type: itself, or an array of it.
    pub(crate) fn filling(&self, size: u64) -> Option<Self> {
        let bits = size.checked_mul(8)?;
        match &self.form {
            _ if self.bits == bits => Some(self.clone()),
            Form::Word => None,
            Form::Array(element) => element.clone().array_of(bits),
            _ => self.clone().array_of(bits),
        }
    }

    /// An array of this type that has `bits` bits, if whole elements fill them.
    pub fn array_of(self, bits: u64) -> Option<Self> {
        (bits.checked_rem(self.bits) == Some(0)).then(|| Self {
            bits,
            form: Form::Array(Box::new(self)),
        })
    }
}
