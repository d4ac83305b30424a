/* This is a member of its own so that the programs of test-suite/glibc can replace it, and learn
 * which of their calls are losses. */
#include "approximate.h"
#include "posix/engine.h"

void __klee_approximate(const char *what) { __klee_unmodelled(what); }
