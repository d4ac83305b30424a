//! Checkpoints, written and read back.

use std::fs;

use super::*;

fn numbered(number: u32) -> SavedPath {
    let mut path = SavedPath {
        kind: [PathKind::Live, PathKind::Held][number as usize % 2],
        log: [&[7; 70][..number as usize % 71], &number.to_be_bytes()].concat(),
        model: Vec::new(),
    };
    path.add_input(b"x", &number.to_le_bytes());
    path
}

fn save(store: &Store, paths: impl Iterator<Item = SavedPath>) -> Checkpoint {
    let mut writer = FrontierWriter::new(store);
    paths.for_each(|path| writer.push(&path).unwrap());
    let checkpoint = Checkpoint {
        frontier: writer.finish().unwrap(),
        ..Checkpoint::default()
    };
    store.write(&checkpoint).unwrap();
    checkpoint
}

#[test]
fn paths_come_back_in_order_across_segments() {
    let run = tempfile::tempdir().unwrap();
    let store = Store::of_run(run.path());
    save(&store, (0..10_000).map(numbered));
    let mut checkpoint = store.read().unwrap();
    assert_eq!((checkpoint.frontier.len(), checkpoint.paths()), (3, 10_000));
    checkpoint.frontier[0].start = 5;
    let paths = store.paths(&checkpoint.frontier).map(Result::unwrap);
    assert!(paths.eq((5..10_000).map(numbered)));
    assert_eq!(numbered(258).inputs()[0].bytes, [2, 1, 0, 0]);
}

#[test]
fn a_new_checkpoint_removes_the_segments_of_the_old() {
    let run = tempfile::tempdir().unwrap();
    let store = Store::of_run(run.path());
    let old = save(&store, (0..3).map(numbered));
    let new = save(&store, (3..6).map(numbered));
    assert!(store.verify(&old.frontier).is_err());
    store.verify(&new.frontier).unwrap();
}

#[test]
fn any_changed_byte_or_missing_end_is_noticed() {
    let run = tempfile::tempdir().unwrap();
    let store = Store::of_run(run.path());
    let checkpoint = save(&store, (0..3).map(numbered));
    let is_refused = || (store.read().and_then(|it| store.verify(&it.frontier))).is_err();
    for name in ["manifest".to_owned(), checkpoint.frontier[0].file_name()] {
        let path = run.path().join("checkpoint").join(name);
        let intact = fs::read(&path).unwrap();
        for position in 0..intact.len() {
            let mut changed = intact.clone();
            changed[position] ^= 4;
            for content in [&changed, &intact[..position]] {
                fs::write(&path, content).unwrap();
                assert!(is_refused(), "{path:?} at {position}");
            }
        }
        fs::write(&path, intact).unwrap();
    }
    assert!(!is_refused());
}

#[test]
fn a_manifest_that_cannot_be_true_is_refused_despite_its_checksum() {
    type Change = fn(&mut Checkpoint);
    let cases: [(Change, &str); 5] = [
        (|it| it.frontier[0].start = 4, "no segment can hold"),
        (|it| it.frontier[0].end = u64::MAX, "no segment can hold"),
        (|it| it.frontier[0].end = 4, "does not hold its paths"),
        (|it| it.accounts.states = u64::MAX, "a count is greater"),
        (
            |it| it.accounts.statistics = serde_json::json!({"edges": [u64::MAX]}),
            "a count is greater",
        ),
    ];
    for (change, expected) in cases {
        let run = tempfile::tempdir().unwrap();
        let store = Store::of_run(run.path());
        let mut checkpoint = save(&store, (0..3).map(numbered));
        change(&mut checkpoint);
        store.write(&checkpoint).unwrap();
        let error = store.read().and_then(|it| store.verify(&it.frontier));
        let message = error.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_small_segment_cannot_stand_for_gigabytes_of_logs() {
    let mut records = vec![0, 0];
    wire::put_bytes(&mut records, &[0; 1 << 20]);
    records.push(0);
    for _ in 1..4096 {
        records.push(0);
        wire::put_number(&mut records, 1 << 20);
        records.extend([0, 0]);
    }
    let (run, content) = (
        tempfile::tempdir().unwrap(),
        lz4_flex::compress_prepend_size(&records),
    );
    let store = Store::of_run(run.path());
    let first = |end| Segment {
        checksum: digest(&content),
        start: 0,
        end,
    };
    store.write_file(&first(0).file_name(), &content).unwrap();
    store.verify(&[first(4)]).unwrap();
    assert!(store.verify(&[first(4096)]).is_err());
}
