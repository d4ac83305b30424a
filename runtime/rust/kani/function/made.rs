//! Every value of a parameter's type, within the bounds.
//!
//! Invariant: [`make`] compiles for any type. One that it knows nothing of ends the path with its name.

use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CStr, CString};
use std::hash::{BuildHasher, Hash};
use std::ops::{Range, RangeInclusive};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use super::versions::{agree_on, lend, SEPARATE_VALUES};
use super::{drop_input, refuse, state_input, with_c_text, MAX_LENGTH, MAX_LINKS, PARAMETER};
use crate::{rt, Arbitrary};

/// A harness implements this for the types of the crate that it checks.
pub trait Made: Sized {
    fn made() -> Self;

    /// A vector of each length, with no spare capacity.
    #[doc(hidden)]
    fn several() -> Vec<Self> {
        several_by_links()
    }
}

/// Gives every value of `T`: by [`Made`], or else by [`Arbitrary`].
pub fn make<T>() -> T {
    T::one()
}

trait Any: Sized {
    fn one() -> Self;
    fn vector() -> Vec<Self>;
}

impl<T> Any for T {
    default fn one() -> Self {
        T::arbitrary()
    }

    default fn vector() -> Vec<Self> {
        several_by_links()
    }
}

impl<T: Made> Any for T {
    fn one() -> Self {
        T::made()
    }

    fn vector() -> Vec<Self> {
        T::several()
    }
}

trait MaybeArbitrary {
    fn arbitrary() -> Self;
}

impl<T> MaybeArbitrary for T {
    default fn arbitrary() -> Self {
        cannot_make(type_name::<T>())
    }
}

impl<T: Arbitrary> MaybeArbitrary for T {
    fn arbitrary() -> Self {
        // Its assumptions must not drop inputs of another type that the old version took.
        agree_on(type_name::<T>().split('<').next().unwrap_or_default().as_bytes());
        crate::any()
    }
}

fn cannot_make(ty: &str) -> ! {
    // SAFETY: see the parent module.
    let parameter = unsafe { PARAMETER };
    refuse(&["no ", ty, " can be made for ", parameter])
}

/// What a reference or a box can point to.
trait Pointee {
    fn boxed() -> Box<Self>;
}

impl<T: ?Sized> Pointee for T {
    default fn boxed() -> Box<Self> {
        cannot_make(type_name::<T>())
    }
}

impl<T> Pointee for T {
    fn boxed() -> Box<Self> {
        Box::new(make())
    }
}

impl<T> Pointee for [T] {
    fn boxed() -> Box<Self> {
        T::vector().into()
    }
}

impl Pointee for str {
    fn boxed() -> Box<Self> {
        make::<String>().into()
    }
}

impl Pointee for CStr {
    fn boxed() -> Box<Self> {
        make::<CString>().into()
    }
}

/// Gives each path one number below `count`, as a constant.
pub fn pick(count: usize) -> usize {
    agree_on(&count.to_le_bytes());
    let (choice, mut least, mut most) = (rt::choose(count), 0, count - 1);
    while least < most {
        let middle = least + (most - least) / 2;
        match choice <= middle {
            true => most = middle,
            false => least = middle + 1,
        }
    }
    least
}

fn several_by_links<T>() -> Vec<T> {
    // SAFETY: see the parent module.
    let most = unsafe { MAX_LINKS.min(MAX_LENGTH) };
    state_input(&format!(
        "up to {most} of anything but numbers in a collection (--max-links)"
    ));
    let length = pick(most + 1);
    let mut vector = Vec::with_capacity(length);
    rt::describe(c"rust[");
    while vector.len() < length {
        vector.push(make());
    }
    rt::describe(c"rust>");
    vector
}

/// `T` must be valid whatever its bytes are.
unsafe fn several_numbers<T>(name: &CStr) -> Vec<T> {
    let most = MAX_LENGTH;
    state_input(&format!(
        "up to {most} bytes in a string, or numbers in a collection (--max-len)"
    ));
    agree_on(name.to_bytes());
    let length = pick(most + 1);
    let mut vector = Vec::<T>::with_capacity(length);
    rt::fill(vector.as_mut_ptr().cast(), length * size_of::<T>(), name);
    vector.set_len(length);
    vector
}

/// Makes a struct or an enum, unless it is inside too many others of its type.
pub fn nested<T>(make: impl FnOnce() -> T) -> T {
    static mut UNFINISHED: Vec<&str> = Vec::new();
    let (name, unfinished) = (type_name::<T>(), &raw mut UNFINISHED);
    // SAFETY: see the parent module.
    unsafe {
        let most = MAX_LINKS.max(1);
        if (*unfinished).iter().filter(|it| **it == name).count() >= most {
            state_input(&format!("{name} to a depth of {most} (--max-links)"));
            drop_input();
        }
        (*unfinished).push(name);
        let value = make();
        (*unfinished).pop();
        value
    }
}

fn listed<T>(opening: &str, name: &str, make: impl FnOnce() -> T) -> T {
    // A type may have been renamed, but a variant must mean the same in both versions.
    agree_on(name.rsplit_once("::").map_or("", |it| it.1).as_bytes());
    with_c_text(&[opening, name], rt::describe);
    let value = make();
    rt::describe(c"rust>");
    value
}

/// A finding shows the value as `name { .. }`, with the fields that `make` asks for.
pub fn named<T>(name: &str, make: impl FnOnce() -> T) -> T {
    listed("rust{", name, make)
}

/// The same as `name(..)`.
pub fn positional<T>(name: &str, make: impl FnOnce() -> T) -> T {
    listed("rust(", name, make)
}

pub fn field<T>(name: &str) -> T {
    agree_on(name.as_bytes());
    with_c_text(&["rust=", name, ": $"], rt::describe);
    make()
}

/// Whether the bytes are UTF-8. None of its operators forks.
fn is_utf8(bytes: &[u8]) -> bool {
    let (mut is_valid, mut last, mut second_last, mut third_last) = (true, 0u8, 0u8, 0u8);
    // The zero at the end finds a character that is cut off.
    for &byte in bytes.iter().chain(&[0]) {
        let must_continue = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0);
        is_valid &= must_continue == (byte & 0xC0 == 0x80);
        is_valid &= (byte & 0xFE != 0xC0) & (byte < 0xF5);
        is_valid &= ((last != 0xE0) | (byte >= 0xA0)) & ((last != 0xED) | (byte < 0xA0));
        is_valid &= ((last != 0xF0) | (byte >= 0x90)) & ((last != 0xF4) | (byte < 0x90));
        (third_last, second_last, last) = (second_last, last, byte);
    }
    is_valid
}

macro_rules! numbers {
    ($($ty:ident)*) => {$(
        impl Made for $ty {
            fn made() -> Self {
                crate::any()
            }

            fn several() -> Vec<Self> {
                let name = concat!("rust:[", stringify!($ty), "]");
                // SAFETY: any bytes are numbers.
                with_c_text(&[name], |name| unsafe { several_numbers(name) })
            }
        }
    )*};
}
numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// A counted pointer that is the only one, or whose caller keeps another and sees writes through it.
fn maybe_shared<P: Clone>(make: fn() -> Box<P>) -> P {
    state_input(SEPARATE_VALUES);
    match pick(2) {
        0 => *make(),
        _ => lend(make, false).clone(),
    }
}

fn without_spare_capacity<T>(collection: T) -> T {
    state_input("no spare capacity in a collection");
    collection
}

/// The elements in a ring whose end lies before any one of them.
fn wrapped_anywhere<T>(mut front: Vec<T>) -> VecDeque<T> {
    let mut ring = without_spare_capacity(VecDeque::with_capacity(front.len()));
    ring.extend(front.split_off(pick(front.len().max(1))));
    front.into_iter().rev().for_each(|it| ring.push_front(it));
    ring
}

/// Each row has the type's parameters, the type, how a finding shows it, and the value.
macro_rules! made {
    ($([$($parameters:tt)*] $ty:ty, $template:literal => $value:expr;)*) => {$(
        impl<$($parameters)*> Made for $ty {
            fn made() -> Self {
                with_c_text(&["rust=", $template], rt::describe);
                $value
            }
        }
    )*};
}

made! {
    [T: ?Sized] &T, "&$" => lend(T::boxed, false);
    [T: ?Sized] &mut T, "&mut $" => lend(T::boxed, true);
    [T: ?Sized] Box<T>, "Box::new($)" => T::boxed();
    [T: ?Sized] Rc<T>, "Rc::new($)" => maybe_shared(|| Box::new(T::boxed().into()));
    [T: ?Sized] Arc<T>, "Arc::new($)" => maybe_shared(|| Box::new(T::boxed().into()));
    [T: ?Sized] Pin<Box<T>>, "Box::pin($)" => T::boxed().into();
    [T] Cell<T>, "Cell::new($)" => Cell::new(make());
    [T] RefCell<T>, "RefCell::new($)" => RefCell::new(make());
    [T] Mutex<T>, "Mutex::new($)" => Mutex::new(make());
    [T] RwLock<T>, "RwLock::new($)" => RwLock::new(make());
    [T] Reverse<T>, "Reverse($)" => Reverse(make());
    [T] Range<T>, "$..$" => make()..make();
    [T] RangeInclusive<T>, "$..=$" => make()..=make();
    [T] Vec<T>, "vec!$" => without_spare_capacity(T::vector());
    [T] std::vec::IntoIter<T>, "vec!$.into_iter()" => T::vector().into_iter();
    [T] std::io::Cursor<T>, "Cursor::new($)" => std::io::Cursor::new(make());
    [T] VecDeque<T>, "VecDeque::from($)" => wrapped_anywhere(T::vector());
    [T] LinkedList<T>, "LinkedList::from($)" => T::vector().into_iter().collect();
    [T: Ord] BinaryHeap<T>, "BinaryHeap::from($)" => several_by_links().into();
    [T: Ord] BTreeSet<T>, "BTreeSet::from($)" => several_by_links::<T>().into_iter().collect();
    [K: Ord, V] BTreeMap<K, V>, "BTreeMap::from($)" => several_by_links().into_iter().collect();
    [T: Hash + Eq, S: BuildHasher + Default] HashSet<T, S>, "HashSet::from($)" =>
        several_by_links::<T>().into_iter().collect();
    [K: Hash + Eq, V, S: BuildHasher + Default] HashMap<K, V, S>, "HashMap::from($)" =>
        several_by_links().into_iter().collect();
    [A] (A,), "($,)" => (make(),);
    [A, B] (A, B), "($, $)" => (make(), make());
    [A, B, C] (A, B, C), "($, $, $)" => (make(), make(), make());
    [A, B, C, D] (A, B, C, D), "($, $, $, $)" => (make(), make(), make(), make());
    [A, B, C, D, E] (A, B, C, D, E), "($, $, $, $, $)" => (make(), make(), make(), make(), make());
    [A, B, C, D, E, F] (A, B, C, D, E, F), "($, $, $, $, $, $)" =>
        (make(), make(), make(), make(), make(), make());
}

impl Made for String {
    fn made() -> Self {
        // SAFETY: any byte is a `u8`, and the bytes are assumed to be UTF-8.
        unsafe {
            let bytes = several_numbers(c"rust:str");
            rt::assume(is_utf8(&bytes));
            without_spare_capacity(String::from_utf8_unchecked(bytes))
        }
    }
}

impl Made for CString {
    fn made() -> Self {
        // SAFETY: any byte is a `u8`, and none is assumed to be zero.
        unsafe {
            let bytes: Vec<u8> = several_numbers(c"rust:CStr");
            rt::assume(bytes.iter().fold(true, |all, byte| all & (*byte != 0)));
            CString::from_vec_unchecked(bytes)
        }
    }
}

impl<T, const LENGTH: usize> Made for [T; LENGTH] {
    default fn made() -> Self {
        rt::describe(c"rust[");
        let array = [(); LENGTH].map(|()| make());
        rt::describe(c"rust>");
        array
    }
}

/// A buffer is one input, and not one for each byte.
impl<const LENGTH: usize> Made for [u8; LENGTH] {
    fn made() -> Self {
        crate::any()
    }
}

impl<T> Made for Option<T> {
    fn made() -> Self {
        match pick(2) {
            0 => positional("None", || None),
            _ => positional("Some", || Some(make())),
        }
    }
}

impl<T, E> Made for Result<T, E> {
    fn made() -> Self {
        match pick(2) {
            0 => positional("Ok", || Ok(make())),
            _ => positional("Err", || Err(make())),
        }
    }
}

impl<T: ?Sized + ToOwned> Made for Cow<'_, T> {
    fn made() -> Self {
        match pick(2) {
            0 => positional("Cow::Borrowed", || Cow::Borrowed(make())),
            _ => positional("Cow::Owned", || Cow::Owned(make())),
        }
    }
}

impl Made for Ordering {
    fn made() -> Self {
        match pick(3) {
            0 => positional("Less", || Self::Less),
            1 => positional("Equal", || Self::Equal),
            _ => positional("Greater", || Self::Greater),
        }
    }
}
