//! The text of printf's `%a`, `%e`, `%f` and `%g`, exactly as glibc writes it.
//!
//! Invariant: padding is kept as counts, so a huge width or precision costs no memory.

use klee_basic::BitVec;
use num_bigint::BigUint;

/// `struct klee_field` of the C library.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub conversion: u8,
    pub flags: u32,
    pub width: u32,
    pub precision: Option<u32>,
}

const LEFT: u32 = 1;
const PLUS: u32 = 2;
const SPACE: u32 = 4;
const ALTERNATE: u32 = 8;
const ZEROS: u32 = 16;

const DEFAULT_PRECISION: i64 = 6;

impl Field {
    /// Reads the format from the four ints of the runtime's struct.
    pub fn new([conversion, flags, width, precision]: [u32; 4]) -> Self {
        let precision = (precision.cast_signed() >= 0).then_some(precision);
        Self {
            conversion: conversion as u8,
            flags,
            width,
            precision,
        }
    }

    fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// Text as runs: each byte with how often it repeats.
#[derive(Debug, Default)]
pub(crate) struct Runs(pub Vec<(u8, u64)>);

impl Runs {
    pub fn length(&self) -> u64 {
        self.0.iter().map(|&(_, times)| times).sum()
    }

    /// The bytes from `offset` on.
    pub fn bytes_from(&self, mut offset: u64) -> impl Iterator<Item = u8> {
        self.0.iter().flat_map(move |&(byte, times)| {
            let skipped = offset.min(times);
            offset -= skipped;
            (skipped..times).map(move |_| byte)
        })
    }

    fn push(&mut self, text: impl AsRef<[u8]>) {
        self.0.extend(text.as_ref().iter().map(|&byte| (byte, 1)));
    }

    fn repeat(&mut self, byte: u8, times: i64) {
        self.0.push((byte, times.max(0) as u64));
    }
}

/// The magnitude `significand * 2^exponent`.
struct Binary {
    significand: u64,
    exponent: i64,
    /// How many hexadecimal digits `%a` has after the point.
    fraction_digits: u32,
}

/// The magnitude `0.digits * 10^point`. Zero has no digits, and nothing else has zeros at either end.
struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

/// `bits` is a double or an x87 long double.
pub(crate) fn format_float(field: Field, bits: &BitVec) -> Runs {
    let mut text = Runs::default();
    if bits.bit(bits.width() - 1) {
        text.push("-");
    } else if field.has(PLUS) {
        text.push("+");
    } else if field.has(SPACE) {
        text.push(" ");
    }
    let magnitude = decode(bits);
    let style = field.conversion.to_ascii_lowercase();
    if magnitude.is_ok() && style == b'a' {
        text.push("0x");
    }
    let prefix_length = text.0.len();
    match &magnitude {
        Err(name) => text.push(name),
        Ok(magnitude) if style == b'a' => write_hexadecimal(&mut text, field, magnitude),
        Ok(magnitude) => write_decimal(&mut text, field, Decimal::of(magnitude)),
    }
    if field.conversion != style {
        text.0
            .iter_mut()
            .for_each(|(byte, _)| byte.make_ascii_uppercase());
    }

    let padding = u64::from(field.width).saturating_sub(text.length());
    let (position, byte) = if field.has(LEFT) {
        (text.0.len(), b' ')
    } else if field.has(ZEROS) && magnitude.is_ok() {
        (prefix_length, b'0')
    } else {
        (0, b' ')
    };
    text.0.insert(position, (byte, padding));
    text
}

/// The magnitude, or the name of a value that has none.
fn decode(bits: &BitVec) -> Result<Binary, &'static str> {
    let is_double = bits.width() == 64;
    let (fraction_bits, exponent_bits) = if is_double { (52, 11) } else { (63, 15) };
    let fraction = bits.extract(0, fraction_bits).low_u64();
    let biased = bits
        .extract(bits.width() - 1 - exponent_bits, exponent_bits)
        .low_u64() as i64;
    let has_integer_bit = if is_double {
        biased != 0
    } else {
        bits.bit(fraction_bits)
    };
    let largest = (1 << exponent_bits) - 1;
    if biased == largest || (biased != 0 && !has_integer_bit) {
        return Err(if fraction == 0 && has_integer_bit {
            "inf"
        } else {
            "nan"
        });
    }
    Ok(Binary {
        significand: u64::from(has_integer_bit) << fraction_bits | fraction,
        exponent: biased.max(1) - largest / 2 - i64::from(fraction_bits),
        fraction_digits: fraction_bits / 4,
    })
}

fn write_hexadecimal(text: &mut Runs, field: Field, magnitude: &Binary) {
    let Binary {
        significand,
        exponent,
        fraction_digits,
    } = *magnitude;
    let mut exponent = if significand == 0 {
        0
    } else {
        exponent + 4 * i64::from(fraction_digits)
    };
    let precision = field
        .precision
        .unwrap_or(fraction_digits.saturating_sub(significand.trailing_zeros() / 4));
    let kept_digits = precision.min(fraction_digits);

    let unit = 1u128 << (4 * (fraction_digits - kept_digits));
    let (mut kept, dropped) = (
        u128::from(significand) / unit,
        u128::from(significand) % unit,
    );
    kept += u128::from(2 * dropped > unit || (2 * dropped == unit && kept % 2 == 1));
    if kept >> (4 * kept_digits) > 0xf {
        kept >>= 4;
        exponent += 4;
    }

    let digits = format!("{kept:0width$x}", width = kept_digits as usize + 1);
    text.push(&digits[..1]);
    if precision > 0 || field.has(ALTERNATE) {
        text.push(".");
    }
    text.push(&digits[1..]);
    text.repeat(b'0', (precision - kept_digits).into());
    text.push(format!("p{exponent:+}"));
}

fn write_decimal(text: &mut Runs, field: Field, mut number: Decimal) {
    let precision = field.precision.map_or(DEFAULT_PRECISION, i64::from);
    let style = field.conversion.to_ascii_lowercase();
    let significant = match style {
        b'f' => number.point + precision,
        b'e' => precision + 1,
        _ => precision.max(1),
    };
    number.round(significant);

    let exponent = number.point - 1;
    let is_scientific = style == b'e' || (style != b'f' && !(-4..significant).contains(&exponent));
    let point = if is_scientific { 1 } else { number.point };
    let fraction_digits = match style {
        b'e' | b'f' => precision,
        _ if field.has(ALTERNATE) => significant - point,
        _ => number.digits.len() as i64 - point,
    };
    number.write_digits(text, (point - 1).min(0), point);
    if fraction_digits > 0 || field.has(ALTERNATE) {
        text.push(".");
    }
    number.write_digits(text, point, point + fraction_digits.max(0));
    if is_scientific {
        text.push(format!("e{exponent:+03}"));
    }
}

impl Decimal {
    fn of(magnitude: &Binary) -> Self {
        let significand = BigUint::from(magnitude.significand);
        let scaled = match u32::try_from(-magnitude.exponent) {
            Ok(halvings) => significand * BigUint::from(5u8).pow(halvings),
            Err(_) => significand << magnitude.exponent,
        };
        let digits = scaled.to_string().into_bytes();
        let mut number = Self {
            point: digits.len() as i64 + magnitude.exponent.min(0),
            digits,
        };
        number.trim();
        number
    }

    fn trim(&mut self) {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        if self.digits.is_empty() {
            self.point = 1;
        }
    }

    /// Keeps `count` digits, rounding half to even.
    fn round(&mut self, count: i64) {
        let dropped = self
            .digits
            .split_off(count.clamp(0, self.digits.len() as i64) as usize);
        let is_odd = self.digits.last().is_some_and(|digit| digit % 2 == 1);
        let half: &[u8] = b"5";
        if count >= 0 && (*dropped > *half || (dropped == half && is_odd)) {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            }
        }
        self.trim();
    }

    /// Writes the digits at positions `start..end`, where all outside `digits` are zeros.
    fn write_digits(&self, text: &mut Runs, start: i64, end: i64) {
        let length = self.digits.len() as i64;
        text.repeat(b'0', end.min(0) - start);
        text.push(&self.digits[start.clamp(0, length) as usize..end.clamp(0, length) as usize]);
        text.repeat(b'0', end - start.max(length));
    }
}
