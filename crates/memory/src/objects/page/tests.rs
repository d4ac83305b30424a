//! Random writes to a page, checked against a list of what each byte is.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Byte {
    Uninitialised,
    Plain(u8),
    Pointer(Origin, u8),
}

fn bytes_of(page: &Page) -> Vec<Byte> {
    let mut all = Vec::new();
    while all.len() < PAGE_SIZE {
        let Piece::Plain {
            bytes,
            uninitialised,
            origin,
        } = page.piece(all.len(), PAGE_SIZE)
        else {
            unreachable!("only words and pointers are written")
        };
        assert!(!bytes.is_empty());
        all.extend(bytes.iter().enumerate().map(|(at, &bits)| match origin {
            _ if uninitialised >> at & 1 == 1 => Byte::Uninitialised,
            Some(origin) => Byte::Pointer(origin, bits),
            None => Byte::Plain(bits),
        }));
    }
    all
}

fn parts(origin: Option<Origin>, bits: u64) -> [Byte; 8] {
    (bits.to_le_bytes()).map(|bits| origin.map_or(Byte::Plain(bits), |it| Byte::Pointer(it, bits)))
}

#[test]
fn each_byte_keeps_its_bits_and_marks() {
    let mut random = SmallRng::seed_from_u64(1);
    let blank = Page::filled(0, true);
    let (mut page, mut expected) = (blank.clone(), [Byte::Uninitialised; PAGE_SIZE]);
    for step in 1..4000 {
        let start = random.random_range(0..=PAGE_SIZE - 8);
        let (origin, bits) = (Origin::from_code(step).unwrap(), random.random());
        let size = random.random_range(1..=8);
        let written = match random.random_range(0..7) {
            0 => {
                page.store(start, size, &Value::Word(bits));
                parts(None, bits)[..size].to_vec()
            }
            1 | 2 => {
                page.store(start, size, &Value::Pointer(origin, bits));
                parts(Some(origin), bits)[..size].to_vec()
            }
            3 => {
                let is_stored = page.store_word::<4>(start, bits).is_some();
                let is_pointer = |byte: &Byte| matches!(byte, Byte::Pointer(..));
                assert_eq!(is_stored, !expected[start..][..4].iter().any(is_pointer));
                parts(None, bits)[..4 * usize::from(is_stored)].to_vec()
            }
            4 => {
                let is_stored = page.replace_pointer::<4>(start, origin, bits).is_some();
                parts(Some(origin), bits)[..4 * usize::from(is_stored)].to_vec()
            }
            5 => {
                page.copy_from(start, &blank, 3, size);
                vec![Byte::Uninitialised; size]
            }
            _ => {
                let length = random.random_range(1..=PAGE_SIZE - start);
                let from = random.random_range(0..=PAGE_SIZE - length);
                page.copy_from(start, &page.clone(), from, length);
                expected[from..][..length].to_vec()
            }
        };
        expected[start..][..written.len()].copy_from_slice(&written);
        assert_eq!(bytes_of(&page), expected, "step {step}");
        assert_eq!(page.runs.len(), page.starts.count_ones() as usize);
        for (start, bytes) in expected.windows(4).enumerate() {
            let word = page.load_word::<4>(start);
            let is_plain = bytes.iter().all(|byte| matches!(byte, Byte::Plain(_)));
            assert_eq!(word.is_some(), is_plain);
            assert!(word.is_none_or(|bits| parts(None, bits)[..4] == *bytes));
            let pointer = page.load_pointer::<4>(start);
            assert!(pointer.is_none_or(|(origin, bits)| parts(Some(origin), bits)[..4] == *bytes));
        }
    }
}

#[test]
fn a_whole_pointer_is_read_and_replaced_in_place_at_any_offset() {
    let origin = |code: usize| Origin::from_code(code as u32 + 1).unwrap();
    for first in 0..4 {
        let mut page = Page::filled(0, false);
        let starts = || (first..=PAGE_SIZE - 4).step_by(4);
        for start in starts() {
            page.store(start, 4, &Value::Pointer(origin(start), 1));
        }
        for start in starts() {
            assert_eq!(page.load_pointer::<4>(start), Some((origin(start), 1)));
            assert_eq!(page.replace_pointer::<2>(start, origin(99), 2), None);
            assert_eq!(page.replace_pointer::<4>(start, origin(99), 2), Some(()));
            let pointer = Value::Pointer(origin(99), 2);
            assert_eq!(page.load_whole(start, 4), Some(pointer));
        }
    }
}
