//! A tool's manual page and shell completions, from the definition of its options.
//!
//! Invariant: a variable asks for them and not an option, so that a package's build can ask every
//! tool without knowing how it reads its arguments.

use std::path::Path;
use std::{env, fs, io, process};

use clap::{ArgAction, Command};
use clap_complete::Shell;

use super::{help, no_effect, values};

const VARIABLE: &str = "KLEE_WRITE_MANUAL";

/// If `KLEE_WRITE_MANUAL` names a directory, writes the files there and exits.
pub fn write_manual_if_asked(command: impl FnOnce() -> Command) {
    let Some(directory) = env::var_os(VARIABLE).filter(|directory| !directory.is_empty()) else {
        return;
    };
    let Err(error) = write(command(), directory.as_ref()) else {
        process::exit(0);
    };
    let (directory, reason) = (directory.display(), klee_support::text::reason(&error));
    eprintln!("{VARIABLE}: cannot write to {directory}: {reason}");
    process::exit(1)
}

/// The command of a tool with LLVM's conventions, showing every option that has an effect.
pub(super) fn in_full(command: Command) -> Command {
    let command = command
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true);
    command.after_help(help::CONVENTIONS).mut_args(|option| {
        let is_idle = option.get_help_heading() == Some(no_effect::TOPIC);
        let option = option.hide(is_idle);
        if !values::is_boolean(&option) {
            return option;
        }
        // A plain switch, so that no shell takes the next word for its value.
        let description = help::description(&values::follow_llvm(option.clone()));
        option.action(ArgAction::SetTrue).help(description)
    })
}

/// Writes `NAME.1`, `NAME.bash`, `_NAME` and `NAME.fish`.
fn write(mut command: Command, directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    clap_mangen::generate_to(command.clone(), directory)?;
    let name = command.get_name().to_owned();
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut command, &name, directory)?;
    }
    Ok(())
}
