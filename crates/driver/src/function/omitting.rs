//! Leaves out the checks that do not compile, so that one odd type does not cost a library its run.

use std::collections::BTreeSet;
use std::path::Path;

/// The lines around the text of one check, which nothing else depends on.
pub(super) const OPENING: &str = "/* The next check starts here. */";
pub(super) const CLOSING: &str = "/* That check ends here. */";

/// The `text` of `file` without the checks that the compiler's `diagnostics` blame, if they blame any.
pub(super) fn without_faulty_checks(text: &str, file: &Path, diagnostics: &str) -> Option<String> {
    let start = format!("{}:", file.display());
    let is_blame = |line: &&str| line.contains("error: ") || line.ends_with(" here");
    let blamed = diagnostics.lines().filter(is_blame).filter_map(|line| {
        let (number, _) = line.strip_prefix(&start)?.split_once(':')?;
        number.parse::<usize>().ok()?.checked_sub(1)
    });
    let (blamed, lines) = (BTreeSet::from_iter(blamed), Vec::from_iter(text.lines()));
    let (mut kept, mut opening) = (Vec::new(), None);
    for (number, line) in lines.iter().enumerate() {
        kept.push(*line);
        if *line == OPENING {
            opening = Some((number, kept.len() - 1));
        } else if *line == CLOSING
            && let Some((first, length)) = opening.take()
            && blamed.range(first..number).next().is_some()
        {
            kept.truncate(length);
        }
    }
    (kept.len() < lines.len()).then(|| kept.join("\n"))
}
