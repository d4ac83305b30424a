//! Counts the nodes of a tree that has some.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use klee_support::records::Termination;
use klee_support::records::execution_tree::{Event, Tree};

pub fn branches(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    let kinds = tree.nodes.iter().filter_map(|(node, _)| match node.event {
        Event::Fork { kind, .. } => Some(kind),
        Event::End { .. } => None,
    });
    let mut counts = Vec::from_iter(count(kinds));
    counts.sort_by_key(|(_, count)| Reverse(*count));
    writeln!(out, "branch type,count")?;
    counts
        .into_iter()
        .try_for_each(|(kind, count)| writeln!(out, "{},{count}", kind.name()))
}

pub fn depths(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "depth,count")?;
    count(leaves(tree).map(|(_, depth)| depth))
        .into_iter()
        .try_for_each(|(depth, count)| writeln!(out, "{depth},{count}"))
}

pub fn terminations(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "termination type,count")?;
    count(leaves(tree).map(|(kind, _)| kind))
        .into_iter()
        .try_for_each(|(kind, count)| writeln!(out, "{},{count}", kind.name()))
}

pub fn instructions(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = BTreeMap::<_, (u64, Vec<_>)>::new();
    for (node, _) in &tree.nodes {
        let (forks, ends) = lines.entry(node.assembly_line).or_default();
        match node.event {
            Event::Fork { .. } => *forks += 1,
            Event::End { kind, .. } => ends.push(kind),
        }
    }
    writeln!(out, "asm line,branches,terminations,termination types")?;
    for (line, (forks, ends)) in lines {
        let kinds: Vec<_> = count(ends.iter())
            .into_iter()
            .map(|(kind, count)| format!("{}({count})", kind.name()))
            .collect();
        writeln!(out, "{line},{forks},{},{}", ends.len(), kinds.join(";"))?;
    }
    Ok(())
}

pub fn size(tree: &Tree, out: &mut dyn Write) -> io::Result<()> {
    let depths: Vec<_> = leaves(tree).map(|(_, depth)| depth).collect();
    let mean = depths.iter().sum::<u64>() as f64 / depths.len() as f64;
    writeln!(out, "nodes: {}", tree.nodes.len())?;
    writeln!(out, "leaf nodes: {}", depths.len())?;
    writeln!(out, "max. depth: {}", depths.iter().max().unwrap_or(&0))?;
    // Two significant digits, but never an exponent.
    let decimals = usize::from(mean < 10.0);
    let mean = format!("{mean:.decimals$}");
    writeln!(out, "avg. depth: {}", mean.trim_end_matches(".0"))
}

fn leaves(tree: &Tree) -> impl Iterator<Item = (Termination, u64)> {
    tree.nodes
        .iter()
        .filter_map(|(node, depth)| match node.event {
            Event::End { kind, .. } => Some((kind, *depth)),
            Event::Fork { .. } => None,
        })
}

fn count<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, u64> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
