use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, Write};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{mpsc, Arc, Mutex};
use std::{fs, io, panic, thread};

#[kani::proof]
fn btree_map() {
    let keys: [u8; 4] = kani::any();
    let map = BTreeMap::from_iter(keys.into_iter().zip(0..));
    assert!(map.keys().is_sorted() && map[&keys[3]] == 3);
}

#[kani::proof]
fn hash_map() {
    let keys: [u8; 4] = kani::any();
    let mut counts = HashMap::new();
    keys.iter()
        .for_each(|key| *counts.entry(*key).or_insert(0) += 1);
    assert_eq!(counts.values().sum::<usize>(), keys.len());
}

#[kani::proof]
fn string() {
    if let Ok(text) = String::from_utf8(kani::any::<[u8; 4]>().to_vec()) {
        assert_eq!(text.chars().collect::<String>(), text);
    }
}

#[kani::proof]
fn vector() {
    let mut bytes = kani::any::<[u8; 5]>().to_vec();
    bytes.sort();
    bytes.dedup();
    assert!(bytes.windows(2).all(|pair| pair[0] < pair[1]));
}

#[kani::proof]
fn formatting() {
    let number: i8 = kani::any();
    assert_eq!(format!("{number}").parse(), Ok(number));
}

#[kani::proof]
fn unwinding() {
    static DROPS: AtomicU8 = AtomicU8::new(0);
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }
    let fails: bool = kani::any();
    let outcome = panic::catch_unwind(|| {
        let _counted = (Counted, Box::new(Counted));
        assert!(!fails);
    });
    assert_eq!((outcome.is_err(), DROPS.load(SeqCst)), (fails, 2));
}

#[kani::proof]
fn threads() {
    let (byte, total): (u8, _) = (kani::any(), Arc::new(Mutex::new(1)));
    let ((sender, receiver), shared) = (mpsc::channel(), total.clone());
    let worker = thread::spawn(move || {
        *shared.lock().unwrap() += u32::from(byte);
        sender.send(byte).unwrap();
        assert!(byte != 7);
    });
    assert_eq!(receiver.recv(), Ok(byte));
    assert_eq!(worker.join().is_err(), byte == 7);
    assert_eq!(*total.lock().unwrap(), 1 + u32::from(byte));
}

#[kani::proof]
fn processor() {
    assert!(is_x86_feature_detected!("sse4.2"));
}

#[kani::proof]
fn files() {
    let bytes: [u8; 2] = kani::any();
    fs::File::create("made").unwrap().write_all(&bytes).unwrap();
    assert_eq!(fs::read("made").unwrap(), bytes);
    assert_eq!(fs::metadata("made").unwrap().len(), 2);
    let lines = io::BufReader::new(fs::File::open("made").unwrap()).split(b'\n');
    assert!(lines.count() <= 2);
    fs::remove_file("made").unwrap();
    assert_eq!(
        fs::read("made").unwrap_err().kind(),
        io::ErrorKind::NotFound
    );
}

#[kani::proof]
fn comparing_without_debug(byte: u8) {
    #[derive(PartialEq)]
    struct Opaque(u8);
    assert_ne!(Opaque(byte), Opaque(!byte));
}

#[kani::proof]
fn pruning_a_branch(byte: u8) {
    if byte > 3 {
        kani::assume(false);
    }
    assert!(byte <= 3);
}
