//! Runs `programs/` under `cargo test`.

fn main() -> anyhow::Result<std::process::ExitCode> {
    klee_test_suite::harness::main()
}
