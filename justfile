set positional-arguments

[private]
default:
    @just --list

# Build every tool and libkleeRuntest into target/release, and the bitcode libraries
build: runtime
    cargo build --release

# Fetch and compile musl and libc++, once for each user, then build the bitcode libraries
libraries: (runtime "libraries")

# Check formatting and lints, then run all tests
test: lint build-for-tests
    cargo test --workspace --no-fail-fast

# Check formatting and clippy's lints
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --features klee-fuzz/targets -- -D warnings

# Run the tests in test-suite/programs whose names contain a text
programs *filter: build-for-tests
    target/debug/klee-test "$@"

# Measure: just bench [coreutils|parsers] PATH-TO-KLEE [NAME...], or just bench test-comp DIRECTORY, or just bench libraries|functions|patches|scaling|coreutils-alone|coreutils-sweep
bench first *arguments: build-dev
    target/release/klee-dev bench "$@"

# Compare with native builds on random programs: just csmith [COUNT] [--seed N] [--full-size]
csmith *arguments: build-dev
    target/release/klee-dev csmith "$@"

# Compare the verdicts on Kani's plain tests with their headers: just kani DIRECTORY [FILTER...]
kani *arguments: build-dev
    target/release/klee-dev kani "$@"

# Compare cargo klee's coverage with cargo-fuzz's: just cargo-fuzz PACKAGE [SECONDS [TARGET...]]
cargo-fuzz *arguments: build
    PATH="$PWD/target/release:$PATH" test-suite/cargo-fuzz/compare "$@"

# Explore dash, mini_httpd and a tool on JsonCpp, and replay their tests: just debian [SECONDS [NAME...]]
debian *arguments: build
    PATH="$PWD/target/release:$PATH" test-suite/debian/explore "$@"

# Check that no outcome of small random programs is missed: just complete [COUNT] [--seed N] [--reduce | --faults | --proofs]
complete *arguments: build-dev
    target/release/klee-dev complete "$@"

# Compare the C library with the host's glibc: just glibc [--scale N] [--seed N] [--i386] [DRIVER...]
glibc *arguments: build
    PATH="$PWD/target/release:$PATH" test-suite/glibc/compare --scale 100 "$@"

# Check each solver stage against Boolector, and Boolector against Z3: just solvers [NAME...]
solvers *arguments: build-dev
    target/release/klee-dev bench solvers "$@"

# Fuzz our parsers, each for so many seconds: just fuzz [SECONDS] [TARGET...]
fuzz seconds="60" *targets:
    #!/usr/bin/env bash
    set -euo pipefail
    command -v cargo-fuzz >/dev/null || cargo install --locked --debug cargo-fuzz
    failed=()
    for target in {{ if targets == "" { "$(cargo fuzz list)" } else { targets } }}; do
        cargo fuzz run --dev --sanitizer none --features libfuzzer "$target" -- \
            -max_total_time="$1" -timeout=30 -verbosity=0 -print_final_stats=1 || failed+=("$target")
    done
    [ ${#failed[@]} = 0 ] || { echo "failed: ${failed[*]}" >&2; exit 1; }

# Run the engine on damaged inputs: just corrupt modules|checkpoints [COUNT] [--seed N]
corrupt *arguments: build-dev
    target/release/klee-dev corrupt "$@"

# List the small changes to expr, solver and the memory model that no test notices: just mutants [--re REGEX]
mutants *arguments:
    command -v cargo-mutants >/dev/null || cargo install --locked --debug cargo-mutants
    cargo mutants --workspace "$@"

# Build a Debian package into target/package
package: build
    packaging/build-deb release

# Try the package and `cargo install`, each with the checkout hidden
check-install: package
    packaging/check deb target/package/klee_*_amd64.deb
    packaging/check cargo

# Explore get_sign.c, show a test, and replay each test natively
demo:
    ./bootstrap demo

# Rewrite the generated part of docs/options.md
docs:
    KLEE_UPDATE_DOCS=1 cargo test -p klee the_reference_is_current

# With all targets, cargo picks the features that `cargo test` will, and compiles nothing twice.
[private]
build-for-tests: libraries
    cargo build --workspace --all-targets

[private]
build-dev: build
    cargo build --release --package klee-dev

[private]
runtime target="all":
    make --no-print-directory -C runtime -j {{ num_cpus() }} {{ target }}
