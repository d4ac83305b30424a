//! Windows onto the objects of several paths, checked against a map of words.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;
use crate::objects::ObjectKind;

const REGIONS: Regions = Regions {
    heap: 0x1000..1 << 30,
    stack: 1 << 30..1 << 31,
};

fn request(kind: ObjectKind, size: u64) -> Request {
    Request {
        kind,
        ..Request::fixed(size)
    }
}

fn read(windows: &mut Windows, origin: Origin, address: u64) -> Option<u64> {
    if windows.page(origin, address, 4).is_none() {
        windows.open(origin, address, 4)?;
    }
    let (page, start) = windows.page(origin, address, 4).unwrap();
    page.load_word::<4>(start)
}

fn write(windows: &mut Windows, origin: Origin, address: u64, bits: u64) -> Option<()> {
    let (page, start) = windows.own_page(origin, address, 4)?;
    page.store_word::<4>(start, bits)
}

#[test]
fn windows_show_each_path_its_own_bytes_and_no_others() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut memory = Memory::default();
    let objects = [4, 62, 64, 70, 512, 1500, 40_000].map(|size| {
        let kind = [ObjectKind::Static, ObjectKind::Local][size as usize / 4 % 2];
        let object = memory.allocate(&REGIONS, request(kind, size)).unwrap();
        (object.origin, object.address, size)
    });
    let mut paths = vec![(memory, rustc_hash::FxHashMap::<u64, u64>::default())];
    let mut table = WindowTable::default();
    for _ in 0..200 {
        let chosen = random.random_range(0..paths.len());
        if random.random_bool(0.3) {
            paths.push(paths[chosen].clone());
        }
        let (memory, expected) = &mut paths[chosen];
        let mut windows = Windows::new(memory, &mut table);
        for step in 1..300 {
            let (origin, start, size) = objects[random.random_range(0..objects.len())];
            let reach = [80, 600, size + 8][step as usize % 3];
            let offset = (random.random_range(0..reach) & !1).wrapping_sub(4);
            let is_valid = offset.is_multiple_of(4) && offset <= size - 4;
            let address = start.wrapping_add(offset);
            if random.random_bool(0.1) {
                assert_eq!(
                    write(&mut windows, origin, address, step).is_some(),
                    is_valid
                );
                expected.extend(is_valid.then_some((address, step)));
            }
            if is_valid && step % 16 == 0 {
                let length = random.random_range(4..400).min(size - offset) & !3;
                let (source, source_start, source_size) = objects[random.random_range(4..7)];
                let from = random.random_range(0..=source_size - length) & !3;
                let spot = |origin, start: u64, offset| Spot {
                    origin,
                    address: start + offset,
                    offset,
                };
                let words = || (0..length).step_by(4);
                let old = |at| {
                    expected
                        .get(&(source_start + from + at))
                        .copied()
                        .unwrap_or(0)
                };
                let mut written: Vec<_> = words().map(old).collect();
                if step % 32 == 0 {
                    windows.copy(
                        spot(origin, start, offset),
                        spot(source, source_start, from),
                        length,
                    );
                } else {
                    windows.fill(spot(origin, start, offset), length, 7);
                    written.fill(0x0707_0707);
                }
                expected.extend(words().map(|at| address + at).zip(written));
            }
            let bits = is_valid.then(|| expected.get(&address).copied().unwrap_or(0));
            assert_eq!(read(&mut windows, origin, address), bits);
        }
    }
}

#[test]
fn a_released_local_is_out_of_sight() {
    let mut memory = Memory::default();
    let mut table = WindowTable::default();
    let mut windows = Windows::new(&mut memory, &mut table);
    for size in [8, 600, 100_000] {
        let local = windows.allocate_local(&REGIONS, request(ObjectKind::Local, size));
        let (origin, start) = local.map(|local| (local.origin, local.address)).unwrap();
        let addresses = || (start..start + size).step_by(4);
        assert!(addresses().all(|address| write(&mut windows, origin, address, 1).is_some()));
        windows.release_local(origin);
        assert!(addresses().all(|address| read(&mut windows, origin, address).is_none()));
        assert!(addresses().all(|address| write(&mut windows, origin, address, 1).is_none()));
    }
}

#[test]
fn no_window_outlives_a_change_of_its_object() {
    for (before, size) in [(8, 8), (400, 200), (8, 1100), (460, 1100), (8, 50_000)] {
        let mut memory = Memory::default();
        memory.allocate(&REGIONS, Request::fixed(before)).unwrap();
        let object = memory.allocate(&REGIONS, Request::fixed(size)).unwrap();
        let (origin, start) = (object.origin, object.address);
        let mut table = WindowTable::default();
        let mut windows = Windows::new(&mut memory, &mut table);
        for address in (start..start + size).step_by(4) {
            write(&mut windows, origin, address, 1).unwrap();
            windows.object_mut(origin);
            assert!(windows.page(origin, address, 4).is_none());
            assert!(windows.page_mut(origin, address, 4).is_none());
        }
        // A window ends with its object, also in a later row.
        read(&mut windows, origin, start + size - 4).unwrap();
        assert!(windows.page(origin, start + size, 4).is_none());
        assert_eq!(windows.get(origin).unwrap().capacity, size);
    }
}

#[test]
fn a_copy_within_one_object_reads_the_bytes_from_before() {
    let mut memory = Memory::default();
    let object = memory.allocate(&REGIONS, Request::fixed(512)).unwrap();
    let (origin, start) = (object.origin, object.address);
    let mut table = WindowTable::default();
    let mut windows = Windows::new(&mut memory, &mut table);
    let offsets = || (0..200).step_by(4);
    offsets().for_each(|at| write(&mut windows, origin, start + at, at).unwrap());
    let spot = |offset| Spot {
        origin,
        address: start + offset,
        offset,
    };
    windows.copy(spot(8), spot(0), 200);
    assert!(offsets().all(|at| read(&mut windows, origin, start + 8 + at) == Some(at)));
}

#[test]
fn a_write_after_a_long_copy_changes_only_its_own_object() {
    let (mut memory, mut table) = (Memory::default(), WindowTable::default());
    let [source, target] = [(); 2].map(|()| {
        let object = memory.allocate(&REGIONS, Request::fixed(512)).unwrap();
        Spot {
            origin: object.origin,
            address: object.address,
            offset: 0,
        }
    });
    let mut windows = Windows::new(&mut memory, &mut table);
    write(&mut windows, source.origin, source.address, 1).unwrap();
    windows.copy(target, source, 512);
    write(&mut windows, source.origin, source.address, 2).unwrap();
    assert_eq!(read(&mut windows, target.origin, target.address), Some(1));
}

#[test]
fn more_objects_and_pages_than_the_table_holds_keep_their_words() {
    let mut random = SmallRng::seed_from_u64(3);
    let (mut memory, mut table) = (Memory::default(), WindowTable::default());
    let sizes = std::iter::repeat_n(40 << 20, 4).chain(std::iter::repeat_n(8, 9000));
    let objects = Vec::from_iter(sizes.map(|size| {
        let object = memory.allocate(&REGIONS, Request::fixed(size)).unwrap();
        (object.origin, object.address, size)
    }));
    let mut expected = rustc_hash::FxHashMap::default();
    let mut windows = Windows::new(&mut memory, &mut table);
    for step in 1..100_000 {
        let among = [4, objects.len()][step as usize / 30_000 % 2];
        let (origin, start, size) = objects[random.random_range(0..among)];
        let address = start + (random.random_range(0..size) & !0x3ffb);
        let old = expected.insert(address, step).unwrap_or(0);
        assert_eq!(read(&mut windows, origin, address), Some(old));
        write(&mut windows, origin, address, step).unwrap();
    }
}
