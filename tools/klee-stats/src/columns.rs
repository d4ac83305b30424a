//! The options that choose the table's columns.

use klee_statistics::Selection;

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// All of KLEE's columns
    #[arg(long)]
    print_all: bool,
    /// Times, as shares of the wall time
    #[arg(long)]
    print_rel_times: bool,
    /// Times, in seconds
    #[arg(long)]
    print_abs_times: bool,
    /// Live paths and memory too
    #[arg(long)]
    print_more: bool,
    /// These headings, in this order, as in 'Path,Time(s),ICov(%)'
    #[arg(long, value_name = "COLUMNS")]
    print_columns: Option<String>,
    /// The coverage of your own code, apart from the libraries'
    #[arg(long)]
    user_coverage: bool,
    /// The coverage of each of your source files
    #[arg(long)]
    file_coverage: bool,
}

impl Columns {
    pub fn selection(&self) -> Selection {
        match &self.print_columns {
            Some(list) => Selection::Listed(list.clone()),
            None if self.print_all => Selection::All,
            None if self.user_coverage => Selection::UserCoverage,
            None if self.file_coverage => Selection::FileCoverage,
            None if self.print_rel_times => Selection::RelativeTimes,
            None if self.print_abs_times => Selection::AbsoluteTimes,
            None if self.print_more => Selection::More,
            None => Selection::Usual,
        }
    }
}
