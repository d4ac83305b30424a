//! The share of one source file's lines that native runs executed, by gcov.
//!
//! Invariant: the counts go beside a run's output, so the shared build stays as it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use klee_test_suite::process;

pub struct Counts {
    objects: PathBuf,
    pub directory: PathBuf,
}

impl Counts {
    /// Empty counts, under `run`, for the objects that were compiled into the directory `objects`.
    pub fn new(objects: &Path, run: &Path) -> Result<Self> {
        let directory = run.join("counts");
        fs::create_dir(&directory)?;
        Ok(Self {
            objects: objects.canonicalize()?,
            directory,
        })
    }

    /// Makes the programs that `command` runs add to these counts.
    pub fn collect_from(&self, command: &mut Command) {
        let depth = self.objects.components().count() - 1;
        command.env("GCOV_PREFIX", &self.directory);
        command.env("GCOV_PREFIX_STRIP", depth.to_string());
    }

    /// The coverage of the file called `source`, as compiled into `object`. Leaves gcov's annotated
    /// copy in the run's directory.
    pub fn percent_covered(&self, source: &str, object: &str) -> Result<f64> {
        let notes = Path::new(object).with_extension("gcno");
        fs::copy(self.objects.join(&notes), self.directory.join(&notes))?;
        let mut gcov = Command::new("gcov");
        gcov.arg("--stdout").arg(self.directory.join(notes));
        // Coreutils names its sources from there.
        gcov.current_dir(self.objects.join(".."));
        let annotated = process::succeed(&gcov, Duration::from_secs(60))?;
        fs::write(self.directory.with_file_name("gcov"), &annotated.stdout)?;
        let (covered, lines) = count_lines(&annotated.stdout, &format!("/{source}"));
        ensure!(lines > 0, "gcov shows no line of {source}\n{annotated}");
        Ok(100.0 * f64::from(covered) / f64::from(lines))
    }
}

/// The covered and the executable lines of the file whose name ends with `source`.
fn count_lines(annotated: &str, source: &str) -> (u32, u32) {
    let (mut is_in_source, mut covered, mut lines) = (false, 0, 0);
    for line in annotated.lines() {
        let fields: Vec<_> = line.splitn(4, ':').map(str::trim).collect();
        match fields[..] {
            ["-", "0", "Source", file] => is_in_source = file.ends_with(source),
            [count, _, _, ..] if is_in_source && count != "-" => {
                lines += 1;
                covered += u32::from(count.starts_with(|first: char| first.is_ascii_digit()));
            }
            _ => {}
        }
    }
    (covered, lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_s_own_lines_count() {
        let annotated = "  -:  0:Source:../source/src/tr.c\n  -:  1:/* a: b */\n  3:  2:f ();\n\
            2*:  3:a ? b : c;\n  #####:  4:g ();\n  -:  0:Source:../source/src/system.h\n  1:  9:h ();\n";
        assert_eq!(count_lines(annotated, "/src/tr.c"), (2, 3));
    }
}
