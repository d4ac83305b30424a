//! The numbers that DWARF gives to the kinds of types and to the encodings of basic types.

pub const TAG_ARRAY_TYPE: u32 = 0x01;
pub const TAG_CLASS_TYPE: u32 = 0x02;
pub const TAG_ENUMERATION_TYPE: u32 = 0x04;
pub const TAG_LEXICAL_BLOCK: u32 = 0x0b;
pub const TAG_MEMBER: u32 = 0x0d;
pub const TAG_POINTER_TYPE: u32 = 0x0f;
pub const TAG_REFERENCE_TYPE: u32 = 0x10;
pub const TAG_STRUCTURE_TYPE: u32 = 0x13;
pub const TAG_SUBROUTINE_TYPE: u32 = 0x15;
pub const TAG_TYPEDEF: u32 = 0x16;
pub const TAG_UNION_TYPE: u32 = 0x17;
pub const TAG_INHERITANCE: u32 = 0x1c;
pub const TAG_CONST_TYPE: u32 = 0x26;
pub const TAG_SUBPROGRAM: u32 = 0x2e;
pub const TAG_VOLATILE_TYPE: u32 = 0x35;
pub const TAG_RESTRICT_TYPE: u32 = 0x37;
pub const TAG_NAMESPACE: u32 = 0x39;
pub const TAG_RVALUE_REFERENCE_TYPE: u32 = 0x42;
pub const TAG_ATOMIC_TYPE: u32 = 0x47;

pub const ATE_BOOLEAN: u32 = 0x02;
pub const ATE_FLOAT: u32 = 0x04;
pub const ATE_SIGNED: u32 = 0x05;
pub const ATE_SIGNED_CHAR: u32 = 0x06;
pub const ATE_UNSIGNED: u32 = 0x07;
pub const ATE_UNSIGNED_CHAR: u32 = 0x08;
pub const ATE_UTF: u32 = 0x10;
