//! A checkpoint's manifest and its segments, each given the checksum that fits.

use std::fs;
use std::path::Path;

use klee_checkpoint::{FrontierWriter, SavedPath, Segment, Store, VERSION, digest};

use crate::{Target, in_bounded_memory, refused, sample_file, sample_run, scratch};

pub const MANIFEST: Target = Target {
    name: "manifest",
    check: check_manifest,
    seeds: || vec![manifest_body("checkpoint/manifest")],
};

/// An input is a byte that says whether the rest is compressed yet, a range of paths, and the rest.
pub const SEGMENT: Target = Target {
    name: "segment",
    check: check_segment,
    seeds: || {
        let segment = Store::of_run(&sample_run()).read().unwrap().frontier[0];
        let file = sample_file(&format!("checkpoint/{}", segment.file_name()));
        let records = lz4_flex::decompress_size_prepended(&file).unwrap();
        let seed = |form: u8, rest: &[u8]| [&[form, 0, segment.end as u8], rest].concat();
        vec![seed(0, &records), seed(1, &file)]
    },
};

/// The JSON of a manifest of the sample.
pub fn manifest_body(name: &str) -> Vec<u8> {
    let manifest = sample_file(name);
    let mut lines = manifest.splitn(2, |byte| *byte == b'\n');
    lines.nth(1).expect("a manifest has two lines").to_vec()
}

pub fn write_manifest(path: &Path, body: &[u8]) {
    let opening = format!("klee-checkpoint {VERSION} {:016x}\n", digest(body));
    scratch::write(path, &[opening.as_bytes(), body].concat());
}

fn check_manifest(input: &[u8]) -> bool {
    let run = scratch::directory();
    let (store, path) = (
        Store::of_run(run.path()),
        run.path().join("checkpoint/manifest"),
    );
    scratch::write(&path, input);
    _ = store.read().map_err(refused);
    write_manifest(&path, input);
    let checkpoint = match in_bounded_memory(input, 300, || store.read()) {
        Ok(checkpoint) => checkpoint,
        Err(error) => return refused(error),
    };
    store.write(&checkpoint).unwrap();
    let again = store.read().unwrap();
    assert_eq!(again.paths(), checkpoint.paths());
    assert_eq!(again.header, checkpoint.header);
    assert_eq!(again.accounts.findings, checkpoint.accounts.findings);
    true
}

fn check_segment(input: &[u8]) -> bool {
    let [form, start, count, rest @ ..] = input else {
        return false;
    };
    let content = match form % 2 {
        0 => lz4_flex::compress_prepend_size(rest),
        _ => rest.to_vec(),
    };
    let segment = Segment {
        checksum: digest(&content),
        start: u64::from(*start),
        end: u64::from(*start) + u64::from(*count),
    };
    let run = scratch::directory();
    let (store, directory) = (Store::of_run(run.path()), run.path().join("checkpoint"));
    scratch::write(&directory.join(segment.file_name()), &content);
    let verdict = in_bounded_memory(input, 1000, || store.verify(&[segment]));
    let paths = store.read_paths(&[segment]);
    assert_eq!(verdict.is_ok(), paths.is_ok());
    let paths = match paths {
        Ok(paths) => paths,
        Err(error) => return refused(error),
    };
    assert_eq!(paths.len() as u64, segment.paths());

    fs::remove_dir_all(directory).unwrap();
    let mut writer = FrontierWriter::new(&store);
    paths.iter().for_each(|path| writer.push(path, 0).unwrap());
    let frontier = writer.finish().unwrap();
    let again = store.read_paths(&frontier).unwrap();
    assert_eq!(again, paths);
    paths.iter().for_each(check_inputs);
    true
}

fn check_inputs(path: &SavedPath) {
    let (inputs, mut again) = (path.inputs(), SavedPath::default());
    for input in &inputs {
        again.add_input(&input.name, &input.bytes);
    }
    assert_eq!(again.inputs(), inputs);
}
