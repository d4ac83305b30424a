//! Reads a unified diff.

#[derive(Debug, Default, PartialEq)]
pub(super) struct Change<'t> {
    /// The new name, as the diff has it.
    pub file: String,
    /// The new lines, with their numbers from 1.
    pub added: Vec<(u32, &'t str)>,
    /// The lines before which others were removed and none added.
    pub after_removals: Vec<u32>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Change<'_>>, String> {
    let (mut changes, mut lines) = (Vec::<Change>::new(), (1..).zip(text.lines()));
    while let Some((number, line)) = lines.next() {
        if let Some(name) = line.strip_prefix("+++ ") {
            let file = name
                .split('\t')
                .next()
                .unwrap_or_default()
                .trim_matches('"')
                .to_owned();
            changes.push(Change {
                file,
                ..Change::default()
            });
        } else if line.starts_with("@@") {
            let broken = || format!("the hunk at line {number} is damaged");
            let (mut old_left, mut next, mut new_left) = header(line).ok_or_else(broken)?;
            let (change, mut has_removed) = (changes.last_mut().ok_or_else(broken)?, false);
            while old_left > 0 || new_left > 0 {
                let (_, line) = lines.next().ok_or_else(broken)?;
                let (old, new) = match line.chars().next() {
                    Some('+') => (0, 1),
                    Some('-') => (1, 0),
                    // Editors strip the space of an empty line.
                    Some(' ') | None => (1, 1),
                    Some('\\') => continue,
                    Some(_) => return Err(broken()),
                };
                match (old, new) {
                    (0, _) => change.added.push((next, &line[1..])),
                    (_, 1) if has_removed => change.after_removals.push(next),
                    _ => {}
                }
                (has_removed, next) = (new == 0, next.saturating_add(new));
                old_left = old_left.checked_sub(old).ok_or_else(broken)?;
                new_left = new_left.checked_sub(new).ok_or_else(broken)?;
            }
            change.after_removals.extend(has_removed.then_some(next));
        }
    }
    match changes.is_empty() && !text.trim().is_empty() && !text.contains("diff --git ") {
        true => Err("it is not a unified diff".into()),
        false => Ok(changes),
    }
}

/// The count of old lines, the number of the first new one, and their count.
fn header(line: &str) -> Option<(u32, u32, u32)> {
    let mut words = line.strip_prefix("@@ ")?.split(' ');
    let mut range = |sign| -> Option<(u32, u32)> {
        let word = words.next()?.strip_prefix(sign)?;
        let (start, count) = word.split_once(',').unwrap_or((word, "1"));
        start.parse().ok().zip(count.parse().ok())
    };
    let ((_, old_count), (start, count)) = (range('-')?, range('+')?);
    // An empty range is given by the line before it.
    let first = start
        .checked_add((count == 0).into())
        .filter(|first| *first > 0)?;
    Some((old_count, first, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_and_removed_lines_are_told_apart_from_headers() {
        let text =
            "--- a/a.c\n+++ b/a.c\t2026\n@@ -1,4 +1,3 @@\n-x\n+++ y\n\n-z\n w\n@@ -9 +7,0 @@\n-v\n";
        let expected = Change {
            file: "b/a.c".into(),
            added: vec![(1, "++ y")],
            after_removals: vec![3, 8],
        };
        assert_eq!(parse(text), Ok(vec![expected]));
        for bad in [
            "int main;",
            "+++ a.c\n@@ -1,2 +1,2 @@\n x\n",
            "+++ a.c\n@@ -0,0 +0 @@\n+x\n",
        ] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
