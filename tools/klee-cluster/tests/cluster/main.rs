//! `klee-cluster` as its users run it. The oracle is one undisturbed `klee`.

mod by_hand;
mod private_slurm;
mod scene;
mod slurm;
