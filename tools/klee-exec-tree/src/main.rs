//! Summarises or draws the execution tree that `klee --write-exec-tree` recorded.
//!
//! Invariant: misuse and a corrupt tree both exit with status 1, before any report is printed.

use std::env;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use klee_statistics::tree;
use klee_support::records::execution_tree::{FILE_NAME, Tree};
use klee_support::text;

type Report = fn(&Tree, &mut dyn Write) -> io::Result<()>;

const COMMANDS: [(&str, Report, &str); 6] = [
    ("branches", tree::branches, "forks by cause, as CSV"),
    ("depths", tree::depths, "paths by depth, as CSV"),
    (
        "instructions",
        tree::instructions,
        "forks and ends by line of assembly.ll, as CSV",
    ),
    (
        "terminations",
        tree::terminations,
        "paths by how they ended, as CSV",
    ),
    ("tree-dot", tree::draw, "the tree, for Graphviz"),
    ("tree-info", tree::size, "the tree's size and depth"),
];

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let request = match words.as_slice() {
        [command, path] => COMMANDS
            .iter()
            .find(|(name, ..)| command == name)
            .map(|(_, report, _)| (*report, PathBuf::from(path))),
        _ => None,
    };
    let Some((report, path)) = request else {
        _ = print_usage();
        let is_asked = matches!(words.as_slice(), [word] if word == "--help" || word == "-h");
        return ExitCode::from(u8::from(!is_asked));
    };
    match run(report, path) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn print_usage() -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "Usage: klee-exec-tree COMMAND DIRECTORY[/{FILE_NAME}]\n\nCommands:"
    )?;
    COMMANDS
        .iter()
        .try_for_each(|(name, _, meaning)| writeln!(out, "  {name:14}{meaning}"))
}

fn run(report: Report, mut path: PathBuf) -> Result<(), String> {
    if path.is_dir() {
        path.push(FILE_NAME);
    }
    if !path.is_file() {
        return Err(format!("Cannot open \"{}\"", path.display()));
    }
    let tree = Tree::read(&path).map_err(|error| error.to_string())?;
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match tree.nodes.is_empty() {
        true => writeln!(out, "Empty tree."),
        false => report(&tree, &mut out),
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("Cannot write the report: {}", text::reason(&error)))
        }
        _ => Ok(()),
    }
}
