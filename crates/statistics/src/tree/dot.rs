//! Draws the tree in Graphviz's language.
//!
//! Invariant: only numbers and the fixed names of kinds are printed, so nothing needs quoting.

use std::io::{self, Write};

use klee_support::records::TerminationClass;
use klee_support::records::execution_tree::{Event, Tree};

pub fn draw(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "strict digraph ExecutionTree {{")?;
    writeln!(out, "node[shape=point,width=0.15,color=darkgrey];")?;
    writeln!(out, "edge[color=darkgrey];\n")?;
    for (node, _) in &tree.nodes {
        let (id, line) = (node.id, node.assembly_line);
        let (kind, state) = match node.event {
            Event::Fork { kind, .. } => (kind.name(), 0),
            Event::End { kind, state } => (kind.name(), state),
        };
        write!(
            out,
            r#"N{id}[tooltip="{kind}\nnode: {id}\nstate: {state}\nasm: {line}""#
        )?;
        if let Event::End { kind, .. } = node.event {
            write!(out, ",color={}", colour(kind.class()))?;
        }
        writeln!(out, "];")?;
    }
    for (node, _) in &tree.nodes {
        match node.event {
            Event::Fork {
                children: [only, 0] | [0, only],
                ..
            } => writeln!(out, "N{}->{{N{only}}};", node.id)?,
            Event::Fork {
                children: [left, right],
                ..
            } => writeln!(out, "N{}->{{N{left} N{right}}};", node.id)?,
            Event::End { .. } => {}
        }
    }
    writeln!(out, "}}")
}

fn colour(class: TerminationClass) -> &'static str {
    match class {
        TerminationClass::Exit => "green",
        TerminationClass::Early
        | TerminationClass::EarlyAlgorithm
        | TerminationClass::EarlyUser => "orange",
        TerminationClass::ProgramError => "red",
        TerminationClass::UserError => "blue",
        TerminationClass::SolverError | TerminationClass::ExecutionError => "darkblue",
    }
}
