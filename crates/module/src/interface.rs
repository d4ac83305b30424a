//! What a harness has to know of a program: its functions and variables, with their source types.
//!
//! Invariant: this is plain data, read from debug information. Where that is missing, as for a
//! function that is only referred to, the types are those of the IR.

mod functions;
mod types;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use index_vec::IndexVec;

use crate::error::LoadError;
use crate::input::{self, InputFile};

index_vec::define_index_type! { pub struct TypeId = u32; }

/// The files of one program. They share a table of types, in which each file has its own entries.
#[derive(Debug, Default)]
pub struct Interface {
    pub types: IndexVec<TypeId, Type>,
    /// Both definitions and declarations.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Pointer(TypeId),
    Reference {
        to: TypeId,
        is_rvalue: bool,
    },
    /// `None` is the length of a flexible array.
    Array(TypeId, Option<u64>),
    Record(Record),
    Function(Signature),
    /// A typedef, with its name if that can be written at the end of the file.
    Alias(Option<String>, TypeId),
    Const(TypeId),
    Volatile(TypeId),
    /// A vector, a complex number, a pointer to a member or the like.
    Other,
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub kind: ScalarKind,
    /// The name of the basic type, or of the one under an enumeration.
    pub name: String,
    pub bytes: u64,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    Boolean,
    Integer,
    Float,
    Enumeration {
        name: Option<String>,
        values: Vec<i128>,
        /// The name of the last enumerator.
        last: Option<String>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// With its namespaces. `None` if it has no name that can be written at the end of the file.
    pub name: Option<String>,
    pub is_union: bool,
    pub is_complete: bool,
    /// Whether a system header defines it.
    pub is_system: bool,
    pub has_virtual_functions: bool,
    pub bytes: u64,
    pub members: Vec<Member>,
    /// Whether some members with pointers are left out of `members`, and so stay zero in a harness.
    pub is_abridged: bool,
    /// The types among its template's arguments.
    pub arguments: Vec<TypeId>,
    /// The public constructors that the source declares, without `this`.
    pub constructors: Vec<Signature>,
    /// Whether the source declares any constructor.
    pub has_constructor: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a base class or an anonymous member.
    pub name: String,
    pub ty: TypeId,
    pub is_bit_field: bool,
    /// In bytes, from the start of the record.
    pub offset: u64,
}

/// A member as compiled code knows it. Those of two structures of one size may be taken for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberPlace {
    pub record_bytes: u64,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Empty if it is not known.
    pub name: String,
    pub ty: TypeId,
    /// Whether the function itself indexes or advances this pointer.
    pub is_indexed: bool,
    /// The type of a local variable that the function sets to this parameter, cast or not.
    pub copied_to: Option<TypeId>,
    /// Whether the function itself compares this pointer with null.
    pub is_tested: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// With its namespaces and classes.
    pub name: String,
    pub symbol: String,
    /// The number that [`Interface::add`] was given with its file.
    pub unit: usize,
    /// Where it is defined or declared, if debug information says.
    pub file: Option<PathBuf>,
    pub line: u32,
    pub is_system: bool,
    pub is_defined: bool,
    pub is_static: bool,
    /// Whether another library could call it: it is neither static, inline, hidden nor private.
    pub is_public: bool,
    /// Whether its first parameter is `this`.
    pub is_method: bool,
    pub never_returns: bool,
    /// Whether its body has assembly, or a volatile access to anything but a local variable.
    pub touches_hardware: bool,
    pub signature: Signature,
    /// The symbols that its body refers to.
    pub references: BTreeSet<String>,
    /// The members of structures that its body refers to.
    pub members: BTreeSet<MemberPlace>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub symbol: String,
    pub unit: usize,
    pub is_defined: bool,
    pub is_constant: bool,
    /// Whether its file does anything with it but read it.
    pub may_be_written: bool,
    pub is_static: bool,
    /// Its type, if it is defined in the program's own text and outside any function.
    pub ty: Option<TypeId>,
    /// Whether it is a static variable inside one of the program's own functions.
    pub is_in_function: bool,
    /// Its size, if that is known and it holds no pointer.
    pub plain_bytes: Option<u64>,
    /// The symbols that its initialiser refers to.
    pub references: BTreeSet<String>,
}

impl Interface {
    /// Adds a file that a compiler has just made.
    pub fn add(&mut self, bitcode: &Path, unit: usize) -> Result<(), LoadError> {
        let (context, file) = (input::context_for(&[bitcode]), InputFile::open(bitcode)?);
        for member in file.members()? {
            let module = input::read_untrusted(&context, &member, false)?;
            functions::read(&module, unit, self);
        }
        Ok(())
    }

    /// The type itself, and then each that it is a typedef or a qualified form of.
    pub fn layers(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&ty| match self.types[ty] {
            Type::Alias(_, inner) | Type::Const(inner) | Type::Volatile(inner) => Some(inner),
            _ => None,
        })
    }

    pub fn bare_id(&self, ty: TypeId) -> TypeId {
        self.layers(ty).last().unwrap_or(ty)
    }

    /// The type without its typedefs and qualifiers.
    pub fn bare(&self, ty: TypeId) -> &Type {
        &self.types[self.bare_id(ty)]
    }

    pub fn is_const(&self, ty: TypeId) -> bool {
        (self.layers(ty)).any(|layer| matches!(self.types[layer], Type::Const(_)))
    }

    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self.bare(ty) {
            Type::Pointer(to) => Some(*to),
            _ => None,
        }
    }

    pub fn record(&self, ty: TypeId) -> Option<&Record> {
        match self.bare(ty) {
            Type::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn scalar(&self, ty: TypeId) -> Option<&Scalar> {
        match self.bare(ty) {
            Type::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The names of its typedefs and then its own.
    pub fn names(&self, ty: TypeId) -> impl Iterator<Item = &str> {
        self.layers(ty).filter_map(|ty| match &self.types[ty] {
            Type::Alias(name, _) | Type::Record(Record { name, .. }) => name.as_deref(),
            Type::Scalar(scalar) => Some(&scalar.name),
            _ => None,
        })
    }
}
