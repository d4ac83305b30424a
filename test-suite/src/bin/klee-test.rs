//! Runs `programs/` against the tools as they are built now, without going through cargo.

fn main() -> anyhow::Result<std::process::ExitCode> {
    klee_test_suite::harness::main()
}
