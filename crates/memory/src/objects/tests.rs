//! Where objects are put, and how they are found again.

use klee_expr::Terms;

use super::*;
use crate::value::Value;

const HEAP: ObjectKind = ObjectKind::Heap(Allocator::Malloc);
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

fn allocate(memory: &mut Memory, kind: ObjectKind, size: u64) -> (Origin, u64) {
    let object = memory.allocate(&REGIONS, request(kind, size)).unwrap();
    (object.origin, object.address)
}

fn place(memory: &mut Memory, address: u64, size: u64) -> Option<Origin> {
    Some(memory.place(address, Request::fixed(size))?.origin)
}

#[test]
fn an_address_finds_the_object_that_it_is_in_or_just_past() {
    let mut memory = Memory::default();
    // The globals of a module may lie above the heap.
    let global = memory.add_global(1 << 40, Request::fixed(5)).unwrap();
    let mut objects = vec![(global.origin, global.address, 5)];
    for size in 0..40 {
        for kind in [HEAP, ObjectKind::Local] {
            let (origin, address) = allocate(&mut memory, kind, size);
            objects.push((origin, address, size));
        }
        let address = (1 << 35) - 100 * size;
        objects.push((place(&mut memory, address, size).unwrap(), address, size));
    }
    assert_eq!(memory.live_objects().count(), objects.len());
    let found = |address| memory.at_address(address).map(|object| object.origin);
    for (origin, address, size) in objects {
        let object = memory.object(origin);
        assert_eq!(object.pointer(), Value::Pointer(origin, address));
        assert_eq!(object.size(), Value::Word(size));
        assert_eq!([address, address + size].map(found), [Some(origin); 2]);
        assert_eq!([address - 1, address + size + 1].map(found), [None; 2]);
        assert_eq!(found(address + size + GAP - 1), None);
        let below = memory.nearest_below(address + size + 1).unwrap();
        assert_eq!(below.origin, origin);
    }
    assert!(memory.nearest_below(REGIONS.heap.start - 1).is_none());
}

#[test]
fn a_placed_object_may_touch_another_but_not_overlap_it() {
    let mut memory = Memory::default();
    place(&mut memory, 100, 10).unwrap();
    place(&mut memory, 200, 0).unwrap();
    let cases = [
        (90, 10, true),
        (91, 10, false),
        (99, 0, true),
        (100, 0, false),
        (109, 1, false),
        (110, 1, true),
        (50, 100, false),
        (200, 0, false),
        (201, 0, true),
        (u64::MAX, 2, false),
    ];
    for (address, size, fits) in cases {
        let placed = place(&mut memory.clone(), address, size);
        assert_eq!(placed.is_some(), fits, "{size} bytes at {address}");
    }
}

#[test]
fn a_change_to_an_object_does_not_reach_a_fork() {
    let mut memory = Memory::default();
    let origins = [
        allocate(&mut memory, HEAP, 8).0,
        allocate(&mut memory, ObjectKind::Local, 8).0,
        place(&mut memory, 1 << 40, 8).unwrap(),
    ];
    for origin in origins {
        let fork = memory.clone();
        memory.object_mut(origin).is_read_only = true;
        assert!(memory.object(origin).is_read_only);
        assert!(!fork.object(origin).is_read_only);
    }
}

#[test]
fn a_freed_block_is_remembered_for_a_while() {
    let mut memory = Memory::default();
    let [live, freed] = [(); 2].map(|()| allocate(&mut memory, HEAP, 8).0);
    memory.object_mut(freed).contents.store_bytes(0, &[1]);
    let (at, moved_to) = (Pc::new(7), Some(live));
    memory.free(freed, at, moved_to);
    assert_eq!(memory.live_objects().count(), 1);
    assert_eq!(memory.object(freed).contents.written_ranges().count(), 0);
    for _ in 1..1 << 16 {
        allocate(&mut memory, HEAP, 1);
    }
    let status = memory.object(freed).status();
    assert_eq!(status, Status::Freed { at, moved_to });
    allocate(&mut memory, HEAP, 1);
    assert!(memory.get(freed).is_none());
    assert!(memory.object(live).is_live());
}

#[test]
fn a_later_local_does_not_answer_to_the_name_of_a_released_one() {
    let mut memory = Memory::default();
    let [lower, upper] = [(); 2].map(|()| allocate(&mut memory, ObjectKind::Local, 8));
    memory.release_local(lower.0);
    assert!(memory.get(lower.0).is_none() && memory.get(upper.0).is_some());
    memory.release_local(upper.0);
    assert!(memory.layout.locals.is_empty());
    let (_, address) = allocate(&mut memory, ObjectKind::Local, 8);
    assert!(address > upper.1);
    assert!(memory.get(lower.0).is_none());
}

#[test]
fn a_full_heap_refuses_and_a_full_stack_starts_again_above_its_live_locals() {
    let regions = Regions {
        heap: 1024..1024 + 48 + GAP,
        stack: 4096..4096 + 2 * (48 + GAP),
    };
    let mut memory = Memory::default();
    let take = |memory: &mut Memory, kind, size| {
        let object = memory.allocate(&regions, request(kind, size))?;
        Some((object.origin, object.address))
    };
    assert!(take(&mut memory, HEAP, 49).is_none());
    assert!(take(&mut memory, HEAP, 48).is_some());
    assert!(take(&mut memory, HEAP, 0).is_none());
    take(&mut memory, ObjectKind::Local, 48).unwrap();
    for _ in 0..3 {
        let (origin, address) = take(&mut memory, ObjectKind::Local, 48).unwrap();
        assert_eq!(address, 4096 + 48 + GAP);
        assert!(take(&mut memory, ObjectKind::Local, 1).is_none());
        memory.release_local(origin);
    }
}

#[test]
fn a_merged_path_takes_no_name_or_address_of_the_other() {
    let (mut ours, mut theirs) = (Memory::default(), Memory::default());
    let used = [HEAP, ObjectKind::Local].map(|kind| allocate(&mut theirs, kind, 100));
    ours.skip_allocations_of(&theirs);
    let taken = [HEAP, ObjectKind::Local].map(|kind| allocate(&mut ours, kind, 100));
    assert_ne!(taken[0].0, used[0].0);
    assert!(taken[0].1 > used[0].1 && taken[1].1 > used[1].1);
}

#[test]
fn only_a_live_object_of_fixed_size_needs_no_further_check() {
    let (mut memory, terms) = (Memory::default(), Terms::new());
    let object = memory.allocate(&REGIONS, request(HEAP, 10)).unwrap();
    let start = object.address;
    let offsets = |object: &Object| {
        [(0, 10), (6, 4), (7, 4), (10, 0), (u64::MAX, 1)]
            .map(|(offset, size)| object.unchecked_offset(start.wrapping_add(offset), size))
    };
    assert_eq!(offsets(object), [Some(0), Some(6), None, None, None]);
    object.set_status(Status::OutOfScope);
    assert_eq!(offsets(object), [None; 5]);
    object.set_status(Status::Live);
    assert_eq!(offsets(object)[0], Some(0));

    let size = terms.resize(&terms.read_at(&terms.input("size", 1), 0), 64, false);
    let symbolic = Request {
        symbolic_size: Some(size.clone()),
        ..request(HEAP, 255)
    };
    let object = memory.allocate(&REGIONS, symbolic).unwrap();
    object.set_status(Status::Live);
    assert_eq!(object.size(), Value::Term(size));
    assert_eq!(object.unchecked_offset(object.address, 1), None);
}
