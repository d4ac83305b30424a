//! A value as a list of tokens, so that two versions can be compared although they share no type.
//!
//! Invariant: what cannot be compared leaves the run incomplete. It is never taken to be equal.

use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, LinkedList, VecDeque};
use std::error::Error;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::{state_unchecked, with_c_text};
use crate::rt;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Signed,
    Unsigned,
    Bool,
    Char,
    Single,
    Double,
}

enum Token {
    /// An integer is extended to 128 bits, so that those of different types compare by value.
    Number(Form, u64, u64),
    Text(Vec<u8>),
    /// It is compared, and not shown.
    Length(usize),
    Variant(&'static str),
    /// The versions can be compared only if both have this token.
    Layout(&'static str),
    /// It is shown, and not compared.
    Decoration(&'static str),
}

#[derive(Default)]
pub struct Log(Vec<Token>);

/// A harness implements this for the types of the crate that it checks.
pub trait Observed {
    fn observe(&self, log: &mut Log);
}

trait Any {
    fn add_to(&self, log: &mut Log);
}

impl<T: ?Sized> Any for T {
    default fn add_to(&self, log: &mut Log) {
        self.add_error_to(log)
    }
}

impl<T: ?Sized + Observed> Any for T {
    fn add_to(&self, log: &mut Log) {
        self.observe(log)
    }
}

trait MaybeError {
    fn add_error_to(&self, log: &mut Log);
}

impl<T: ?Sized> MaybeError for T {
    default fn add_error_to(&self, log: &mut Log) {
        with_c_text(&["comparing a ", type_name::<T>()], rt::leave_out);
        log.layout("_");
    }
}

impl<T: ?Sized + Error> MaybeError for T {
    fn add_error_to(&self, log: &mut Log) {
        state_unchecked(&["what Debug does not show of a ", type_name::<T>()].concat());
        log.value(&format!("{self:?}"));
    }
}

pub(super) fn cannot_compare() {
    rt::leave_out(c"comparing values that the versions lay out differently");
}

impl Log {
    pub fn value<T: ?Sized>(&mut self, value: &T) -> &mut Self {
        value.add_to(self);
        self
    }

    pub fn variant(&mut self, name: &'static str) -> &mut Self {
        self.0.push(Token::Variant(name));
        self
    }

    pub fn layout(&mut self, text: &'static str) -> &mut Self {
        self.0.push(Token::Layout(text));
        self
    }

    pub fn decoration(&mut self, text: &'static str) -> &mut Self {
        self.0.push(Token::Decoration(text));
        self
    }

    fn number(&mut self, form: Form, low: u64, high: u64) -> &mut Self {
        self.0.push(Token::Number(form, low, high));
        self
    }

    fn text(&mut self, bytes: &[u8]) -> &mut Self {
        // A copy of all at once would need a block of symbolic size.
        let mut copy = Vec::new();
        bytes.iter().for_each(|byte| copy.push(*byte));
        self.0.push(Token::Text(copy));
        self
    }

    fn list<T>(&mut self, elements: impl ExactSizeIterator<Item = T>) -> &mut Self {
        self.0.push(Token::Length(elements.len()));
        self.decoration("[");
        for (index, element) in elements.enumerate() {
            self.decoration(if index == 0 { "" } else { ", " });
            self.value(&element);
        }
        self.decoration("]")
    }

    /// It does not fork on numbers.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        use Token::*;
        let is_compared = |token: &&Token| !matches!(token, Decoration(_));
        let mut ours = self.0.iter().filter(is_compared);
        let mut theirs = other.0.iter().filter(is_compared);
        let mut differs = false;
        loop {
            match (ours.next(), theirs.next()) {
                (None, None) => return differs,
                (Some(&Number(form, low, high)), Some(&Number(other, other_low, other_high)))
                    if form == other || !form.is_float() && !other.is_float() =>
                {
                    let are_nans = form.is_nan(low) & other.is_nan(other_low);
                    differs |= ((low != other_low) | (high != other_high)) & !are_nans;
                }
                (Some(Text(one)), Some(Text(other))) if one.len() != other.len() => return true,
                (Some(Text(one)), Some(Text(other))) => {
                    one.iter().zip(other).for_each(|(a, b)| differs |= *a != *b)
                }
                (Some(Length(one)), Some(Length(other))) if one != other => return true,
                (Some(Variant(one)), Some(Variant(other))) if one != other => return true,
                (Some(Length(_)), Some(Length(_))) | (Some(Variant(_)), Some(Variant(_))) => {}
                (Some(Layout(one)), Some(Layout(other))) if one == other => {}
                _ => {
                    cannot_compare();
                    return differs;
                }
            }
        }
    }

    pub(super) fn show(&self) -> String {
        String::from_iter(self.0.iter().map(|token| match *token {
            Token::Number(form, low, high) => form.show(low, high),
            Token::Text(ref bytes) => match std::str::from_utf8(bytes) {
                Ok(text) => format!("{text:?}"),
                Err(_) => format!("b\"{}\"", bytes.escape_ascii()),
            },
            Token::Length(_) => String::new(),
            Token::Variant(text) | Token::Layout(text) | Token::Decoration(text) => text.into(),
        }))
    }
}

impl Form {
    fn is_float(self) -> bool {
        matches!(self, Self::Single | Self::Double)
    }

    fn is_nan(self, bits: u64) -> bool {
        match self {
            Self::Single => bits & 0x7FFF_FFFF > 0x7F80_0000,
            Self::Double => bits & (u64::MAX >> 1) > 0x7FF0 << 48,
            _ => false,
        }
    }

    fn show(self, low: u64, high: u64) -> String {
        let bits = u128::from(high) << 64 | u128::from(low);
        match self {
            Self::Signed => (bits as i128).to_string(),
            Self::Unsigned => bits.to_string(),
            Self::Bool => (low != 0).to_string(),
            Self::Char => format!("{:?}", char::from_u32(low as u32).unwrap_or_default()),
            Self::Single => format!("{:?}", f32::from_bits(low as u32)),
            Self::Double => format!("{:?}", f64::from_bits(low)),
        }
    }
}

/// Each row has the type's parameters, the type, and what is logged of a value.
macro_rules! observed {
    ($it:ident, $log:ident: $([$($parameters:tt)*] $($ty:ty),* => $logged:expr;)*) => {$(
        observed!(@each $it, $log, [$($parameters)*], $logged, $($ty),*);
    )*};
    (@each $it:ident, $log:ident, $parameters:tt, $logged:expr, $($ty:ty),*) => {$(
        observed!(@one $it, $log, $parameters, $logged, $ty);
    )*};
    (@one $it:ident, $log:ident, [$($parameters:tt)*], $logged:expr, $ty:ty) => {
        impl<$($parameters)*> Observed for $ty {
            fn observe(&self, $log: &mut Log) {
                let $it = self;
                $logged;
            }
        }
    };
}

observed! { it, log:
    [] u8, u16, u32, u64, usize => log.number(Form::Unsigned, *it as u64, 0);
    [] i8, i16, i32, i64, isize => log.number(Form::Signed, *it as u64, (*it as i64 >> 63) as u64);
    [] u128 => log.number(Form::Unsigned, *it as u64, (*it >> 64) as u64);
    [] i128 => log.number(Form::Signed, *it as u64, (*it >> 64) as u64);
    [] bool => log.number(Form::Bool, *it as u64, 0);
    [] char => log.number(Form::Char, *it as u64, 0);
    [] f32 => log.number(Form::Single, it.to_bits().into(), 0);
    [] f64 => log.number(Form::Double, it.to_bits(), 0);
    [] () => log.layout("()");
    [] str, String => log.text(it.as_bytes());
    [] CStr, CString => log.text(it.to_bytes());
    [] Duration => log.value(&(it.as_secs(), it.subsec_nanos()));
    [] Ordering => log.variant(["Less", "Equal", "Greater"][(*it as i8 + 1) as usize]);
    [T: ?Sized] PhantomData<T> => log.decoration("PhantomData");
    [T: ?Sized] &T, &mut T, Box<T>, Rc<T>, Arc<T> => log.value::<T>(it);
    [T: ?Sized + ToOwned] Cow<'_, T> => log.value::<T>(it);
    // SAFETY: the version has returned, so nothing writes to the cell.
    [T: ?Sized] Cell<T>, RefCell<T> => log.value(unsafe { &*it.as_ptr() });
    [T] Wrapping<T>, Reverse<T> => log.value(&it.0);
    [T] [T], Vec<T>, VecDeque<T>, LinkedList<T>, BTreeSet<T> => log.list(it.iter());
    [T, const LENGTH: usize] [T; LENGTH] => log.list(it.iter());
    [K, V] BTreeMap<K, V> => log.list(it.iter());
    [T] Range<T> => log.value(&it.start).layout("..").value(&it.end);
    [T] RangeInclusive<T> => log.value(it.start()).layout("..=").value(it.end());
    [T] Option<T> => match it {
        None => log.variant("None"),
        Some(value) => log.variant("Some").decoration("(").value(value).decoration(")"),
    };
    [T, E] Result<T, E> => match it {
        Ok(value) => log.variant("Ok").decoration("(").value(value).decoration(")"),
        Err(error) => log.variant("Err").decoration("(").value(error).decoration(")"),
    };
}

macro_rules! tuples {
    ($($($ty:ident $index:tt)*;)*) => {
        observed! { it, log: $(
            [A, $($ty),*] (A, $($ty),*) =>
                log.layout("(").value(&it.0)$(.layout(", ").value(&it.$index))*.layout(")");
        )*}
    };
}
tuples! {
    ;
    B 1;
    B 1 C 2;
    B 1 C 2 D 3;
    B 1 C 2 D 3 E 4;
    B 1 C 2 D 3 E 4 F 5;
}
