//! Checks that the manual is whole: its links lead somewhere, and it names what the tools have.
//!
//! Invariant: what must be named is found by asking the tools or reading their sources, never
//! from a list kept here.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use klee_test_suite::toolchain::{suite_directory, tool_directory};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

fn checkout() -> &'static Path {
    suite_directory().parent().unwrap()
}

fn read(path: impl AsRef<Path>) -> String {
    let path = checkout().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn entries(directory: impl AsRef<Path>) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(checkout().join(directory)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().to_owned()
}

fn matches(pattern: &str, text: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|groups| groups[1].to_owned()).collect()
}

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let mut page = Self::default();
        let mut heading = String::new();
        for event in Parser::new_ext(&read(path), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(text) | Event::Code(text) => heading += &text,
                Event::End(TagEnd::Heading(_)) => {
                    page.anchors.insert(anchor(&heading));
                }
                _ => {}
            }
        }
        page
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || "-_".contains(*character);
    let dashed = heading.to_lowercase().replace(' ', "-");
    dashed.chars().filter(is_kept).collect()
}

fn broken_links(page: &Path) -> Vec<String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = match file {
            "" => page.to_owned(),
            _ => page.with_file_name(file),
        };
        target.exists() && (anchor.is_empty() || Page::read(&target).anchors.contains(anchor))
    };
    let mut links = Page::read(page).links;
    links.retain(|link| !link.contains("://") && !resolves(link));
    links
}

/// Fails unless each name stands in the first cell of exactly one row of that part of the reference.
fn assert_one_row_each(heading: &str, names: &BTreeSet<String>) {
    let reference = read("docs/reference.md");
    let (_, rest) = reference.split_once(&format!("\n## {heading}\n")).unwrap();
    let lines = rest.split("\n## ").next().unwrap().lines();
    let cells: Vec<_> = lines.filter_map(|line| line.split('|').nth(1)).collect();
    let rows = |name: &String| {
        let code = format!("`{name}`");
        cells.iter().filter(|cell| cell.contains(&code)).count()
    };
    let wrong: Vec<_> = names.iter().filter(|name| rows(name) != 1).collect();
    assert!(!names.is_empty(), "found nothing for \"{heading}\"");
    assert!(
        wrong.is_empty(),
        "\"{heading}\" in docs/reference.md needs one row for each of {wrong:?}"
    );
}

/// The tools that users get.
fn tools() -> BTreeSet<String> {
    let listed = Command::new(checkout().join("packaging/tools")).output();
    let names = String::from_utf8(listed.unwrap().stdout).unwrap();
    names.lines().map(str::to_owned).collect()
}

/// With that of each subcommand.
fn help(tool: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let ask = |words: &[&str]| {
        let mut command = Command::new(tool_directory().join(tool));
        let output = command
            .args(words)
            .current_dir(&scratch)
            .output()
            .expect(tool);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    // To ktest-gen, `--help` is an argument to put into a test.
    let overview = ask(if tool == "ktest-gen" {
        &[]
    } else {
        &["--help"]
    });
    assert!(
        overview.contains("--") || overview.contains("Commands:"),
        "{tool} gave no help"
    );
    let listing = String::from_iter(matches(r"\nCommands:((?:\n .*)+)", &overview));
    let subcommands = matches(r"\n  ([a-z-]+)", &listing);
    overview + &String::from_iter(subcommands.iter().map(|name| ask(&[name, "--help"])))
}

/// The text of the Rust and C files that become part of the product.
fn sources(path: &Path) -> String {
    let name = name_of(path);
    if ["tests", "tests.rs", "build.rs", "klee-dev"].contains(&name.as_str()) {
        String::new()
    } else if path.is_dir() {
        entries(path).iter().map(|path| sources(path)).collect()
    } else if name.ends_with(".rs") || name.ends_with(".c") {
        read(path)
    } else {
        String::new()
    }
}

#[test]
fn every_link_resolves() {
    let readmes = ["README.md", "test-suite/README.md"].map(|page| checkout().join(page));
    let mut broken = Vec::new();
    for page in entries("docs").into_iter().chain(readmes) {
        let links = broken_links(&page).into_iter();
        broken.extend(links.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_missing_file_or_heading_is_a_broken_link() {
    let scratch = tempfile::tempdir().unwrap();
    let page = scratch.path().join("a.md");
    let text = "# The `--x` flag's use\n[1](#the---x-flags-use) [2](a.md) [3](b.md) [4](a.md#use)";
    fs::write(&page, text).unwrap();
    assert_eq!(broken_links(&page), ["b.md", "a.md#use"]);
}

#[test]
fn the_index_lists_every_page() {
    let listed = Page::read(Path::new("docs/README.md")).links;
    let mut pages: Vec<_> = entries("docs").iter().map(|path| name_of(path)).collect();
    pages.retain(|page| page != "README.md" && !listed.contains(page));
    assert!(pages.is_empty(), "docs/README.md leaves out {pages:?}");
}

#[test]
fn the_reference_has_every_tool() {
    assert_one_row_each("Tools", &tools());
    assert_one_row_each("Exit statuses", &tools());
}

#[test]
fn the_manual_names_every_option() {
    const OPTION: &str = r"[\s`](--[a-z][a-z0-9-]*[a-z0-9])";
    let manual: String = entries("docs").iter().map(read).collect();
    let named = matches(OPTION, &manual);
    let mut missing = Vec::new();
    for tool in tools() {
        let options = matches(OPTION, &help(&tool));
        let unnamed = options.difference(&named);
        missing.extend(unnamed.map(|option| format!("{tool} {option}")));
    }
    assert!(missing.is_empty(), "no page names {missing:#?}");
}

#[test]
fn the_reference_has_every_variable() {
    let places = ["crates", "tools", "runtime/runtest", "runtime/harness"];
    let text = places
        .map(|place| sources(&checkout().join(place)))
        .concat();
    let mut names = matches(r#"(?:getenv|env::var|var_os|_variable)\("(\w+)""#, &text);
    names.extend(matches(r#"VARIABLE: &str = "(\w+)""#, &text));
    names.extend(matches(r#"variable\(environment, "(\w+)""#, &text));
    assert_one_row_each("Environment variables", &names);
}

#[test]
fn the_reference_has_every_file_of_a_run() {
    let scratch = tempfile::tempdir().unwrap();
    let harness = "#include <stdio.h>
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
          puts(\"out\"), fputs(\"err\\n\", stderr);
          while (size == 2) {}
          return size && 1 / data[0];
        }";
    fs::write(scratch.path().join("harness.c"), harness).unwrap();
    let mut writers = matches(r"(?m)^  (--(?:write|output)-[a-z0-9-]+) ", &help("klee"));
    writers.remove("--write-no-tests");
    let output = Command::new(tool_directory().join("klee"))
        .args(["harness.c", "--max-len=2", "--max-instructions=100000"])
        .args(["--search=bfs", "--confirm"])
        .arg("--debug-print-instructions=compact:file")
        .arg("--use-query-log=all:kquery,all:smt2,solver:kquery,solver:smt2")
        .args([
            "--xml-metadata-programfile=a",
            "--xml-metadata-programhash=b",
        ])
        .args(writers)
        .current_dir(&scratch)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");

    let number = Regex::new(r"^test\d+").unwrap();
    let general = |path: &PathBuf| {
        let name = name_of(path).replace(".div.err", ".KIND.err");
        number.replace(&name, "testN").into_owned() + if path.is_dir() { "/" } else { "" }
    };
    let run = entries(scratch.path().join("klee-last"));
    assert_one_row_each("A run's directory", &run.iter().map(general).collect());
}

#[test]
fn a_plain_cargo_build_makes_just_the_users_tools() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(checkout())
        .output()
        .unwrap();
    let metadata = String::from_utf8(output.stdout).unwrap();
    let members = matches(r#""workspace_default_members":\[(.*?)\]"#, &metadata);
    let members = String::from_iter(members);
    let mut expected = tools();
    expected.insert("runtest".into());
    assert_eq!(matches(r"([\w-]+)#", &members), expected);
}
