//! Coverage as an lcov tracefile.
//!
//! Invariant: no name can start a record of its own. The format has no quoting, so a control
//! character in a name is written as an escape.

use klee_support::records::coverage::{Share, SourceFile};
use klee_support::text::printable;

use crate::Results;

impl Results {
    pub fn to_lcov(&self) -> String {
        let mut text = String::new();
        for file in &self.coverage.files {
            let path = self.locate(&file.directory, &file.name);
            text += &format!("TN:\nSF:{}\n", printable(&path.to_string_lossy()));
            write_counts(&mut text, file);
            text += "end_of_record\n";
        }
        text
    }
}

fn write_counts(text: &mut String, file: &SourceFile) {
    let totals = file.totals();
    let found_and_hit =
        |key: &str, share: Share| format!("{key}F:{}\n{key}H:{}\n", share.total, share.covered);
    let name = |name: &str| printable(name).replace(',', "_");
    for function in &file.functions {
        *text += &format!("FN:{},{}\n", function.line, name(&function.name));
    }
    for function in &file.functions {
        *text += &format!("FNDA:{},{}\n", function.calls, name(&function.name));
    }
    *text += &found_and_hit("FN", totals.functions);
    for line in &file.lines {
        for (block, sides) in line.branches.iter().enumerate() {
            let has_run = sides.iter().any(|taken| *taken != 0);
            for (side, taken) in sides.iter().enumerate() {
                let taken = if has_run {
                    taken.to_string()
                } else {
                    "-".to_owned()
                };
                *text += &format!("BRDA:{},{block},{side},{taken}\n", line.line);
            }
        }
    }
    *text += &found_and_hit("BR", totals.branches);
    for line in &file.lines {
        *text += &format!("DA:{},{}\n", line.line, line.hits);
    }
    *text += &found_and_hit("L", totals.lines);
}
