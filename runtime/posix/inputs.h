/* The symbolic inputs that the --sym-* arguments ask for. */
#ifndef KLEE_POSIX_INPUTS_H
#define KLEE_POSIX_INPUTS_H

#include "name.h"

enum { MOST_FILES = 26 };

/* A string of up to `length` symbolic bytes, in an object named by the prefix and the number. */
char *new_symbolic_string(const char *prefix, int number, size_t length)
    SHARED(new_symbolic_string);

void add_symbolic_files(int count, size_t size) SHARED(add_symbolic_files);
void make_stdin_symbolic(size_t size) SHARED(make_stdin_symbolic);
void make_failures_symbolic(int budget) SHARED(make_failures_symbolic);
void make_stdout_symbolic(void) SHARED(make_stdout_symbolic);
void add_symbolic_peers(int count, size_t size) SHARED(add_symbolic_peers);
void make_clock_symbolic(int readings) SHARED(make_clock_symbolic);
void make_random_bytes_symbolic(size_t size) SHARED(make_random_bytes_symbolic);

/* These make inputs that already exist shorter, and cut them into pieces. */
void make_lengths_symbolic(bool of_files, bool of_stdin, bool of_peers)
    SHARED(make_lengths_symbolic);
void make_cuts_symbolic(int count, bool of_stdin) SHARED(make_cuts_symbolic);

struct SymbolicRandom {
  const char *bytes;
  size_t size, used;
};
extern struct SymbolicRandom symbolic_random KERNEL(symbolic_random);

#endif
