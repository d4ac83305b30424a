#![no_main]
klee_fuzz::target!();
