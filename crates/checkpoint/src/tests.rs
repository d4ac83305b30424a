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
    paths.for_each(|path| writer.push(&path, 0).unwrap());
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
    let paths = store.read_paths(&checkpoint.frontier).unwrap();
    assert!(paths.into_iter().eq((5..10_000).map(numbered)));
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

/// The paths that leave a loop after each of its rounds, with logs that do not compress.
fn leave_loop(rounds: u64, mut visit: impl FnMut(&SavedPath, usize)) {
    let mut path = SavedPath::default();
    for round in 0..rounds {
        path.log.pop();
        let shared = path.log.len();
        path.log.push(1);
        path.log.extend(digest(&round.to_le_bytes()).to_le_bytes());
        path.log.push(0);
        visit(&path, shared);
    }
}

#[test]
fn the_files_and_the_tree_of_a_loop_grow_with_its_rounds() {
    const MOST_BYTES_PER_ROUND: u64 = 32;
    for rounds in [20_000, 200_000] {
        let run = tempfile::tempdir().unwrap();
        let store = Store::of_run(run.path());
        let mut writer = FrontierWriter::new(&store);
        leave_loop(rounds, |path, shared| writer.push(path, shared).unwrap());
        let frontier = writer.finish().unwrap();
        let files = fs::read_dir(run.path().join("checkpoint")).unwrap();
        let bytes: u64 = files.map(|it| it.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes < MOST_BYTES_PER_ROUND * rounds, "{rounds}: {bytes}");

        let (mut builder, mut new_bytes) = (TreeBuilder::default(), 0);
        let read = store.visit(&frontier, |path, shared| {
            new_bytes += (path.log.len() - shared) as u64;
            builder.insert(path, shared);
            Ok(())
        });
        read.unwrap();
        assert!(new_bytes < MOST_BYTES_PER_ROUND * rounds, "{new_bytes}");
        let tree = builder.finish();
        assert_eq!(tree.paths(tree.trunk()), 0..rounds as usize);
    }
}

#[test]
fn a_tree_gives_its_paths_back_in_the_order_of_their_logs() {
    // Short logs of three letters, so that many are equal, empty or prefixes of others.
    let path = |number: u64| {
        let bytes = digest(&number.to_le_bytes()).to_le_bytes();
        let log = bytes.map(|byte| byte % 3)[..usize::from(bytes[7] % 7)].to_vec();
        SavedPath {
            model: log.repeat(2),
            log,
            kind: PathKind::Held,
        }
    };
    let (mut paths, mut builder) = (Vec::from_iter((0..2000).map(path)), TreeBuilder::default());
    let mut previous = &[][..];
    for (number, path) in paths.iter().enumerate() {
        builder.insert(path, shared_length(previous, &path.log) >> (number % 2));
        previous = &path.log;
    }
    paths.sort_by(|left, right| left.log.cmp(&right.log));
    let mut given = vec![SavedPath::default()];
    let Ok(()) = builder.finish().visit(
        |number| number % 3 == 0,
        |path, shared| {
            assert_eq!(path.log[..shared], given[given.len() - 1].log[..shared]);
            given.push(path.clone());
            Ok::<_, std::convert::Infallible>(())
        },
    );
    assert!(given[1..].iter().eq(paths.iter().step_by(3)));
}
