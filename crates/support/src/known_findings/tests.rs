use super::*;

const FIRST: &str = "00000000000a-000001";
const TWIN: &str = "00000000000a-000002";
const SECOND: &str = "00000000000b-000001";

fn bug(fingerprint: &str) -> Finding {
    Finding {
        is_bug: true,
        position: "/home/src/a.c:3".into(),
        message: "rule #2\nbroken".into(),
        fingerprint: fingerprint.parse().ok(),
        ..Finding::default()
    }
}

fn parse(text: &[u8]) -> Result<KnownFindings, String> {
    KnownFindings::parse(text, Path::new("known")).map_err(|error| error.to_string())
}

#[test]
fn untidy_files_read_like_clean_ones() {
    for text in [
        format!("{FIRST} a.c:3 # see #12\n"),
        format!("\u{feff}# A comment\r\n\r\n  {FIRST}\ta.c:3\t#see #12 "),
        format!("{}#see #12", FIRST.to_uppercase()),
    ] {
        let known = parse(text.as_bytes()).unwrap();
        assert_eq!(known.reason_for(&bug(FIRST)), Some("see #12"), "{text}");
        assert_eq!(known.reason_for(&bug(SECOND)), None);
    }
}

#[test]
fn a_bad_line_is_named() {
    let refusal = |text: &[u8]| parse(text).unwrap_err();
    assert!(refusal(b"\n<<<<<<< HEAD\n").starts_with("known:2: \"<<<<<<<\" is not a fingerprint"));
    assert!(refusal(b"00000000000a # cut\n").contains("is not a fingerprint"));
    assert!(refusal(b"\xff\xfe#\0 \0").contains("UTF-16"));
    assert!(refusal(b"# one\r# two\r").contains("carriage return"));
}

#[test]
fn the_context_counts_only_among_twins() {
    let (known, mut found) = (parse(FIRST.as_bytes()).unwrap(), bug(TWIN));
    assert_eq!(known.reason_for(&found), Some(NO_REASON));
    found.has_twin = true;
    assert_eq!(known.reason_for(&found), None);
    assert_eq!(known.unmatched(&[found]).len(), 1);
}

#[test]
fn an_update_only_adds() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("known");
    let before = format!("# Ours\r\n{FIRST} # harmless\r\n00000000000c-000000 # stale");
    fs::write(&path, &before).unwrap();
    let no_bug = Finding {
        is_bug: false,
        ..bug("00000000000d-000000")
    };
    let findings = [bug(FIRST), bug(SECOND), bug(SECOND), no_bug];
    let after = format!("{before}\r\n{SECOND} a.c:3: rule \\x232\\nbroken # later\r\n");
    for count in [1, 0] {
        let (_, added) = KnownFindings::update(&path, &findings, "later").unwrap();
        assert_eq!(added.len(), count);
        assert_eq!(fs::read_to_string(&path).unwrap(), after);
    }
}

#[test]
fn another_kind_of_file_is_left_alone() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.c");
    fs::write(&path, "int x;").unwrap();
    assert!(KnownFindings::update(&path, &[bug(FIRST)], "").is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "int x;");
}
