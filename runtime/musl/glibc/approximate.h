/* Owning up to a result that may not be glibc's. */
#ifndef KLEE_MUSL_APPROXIMATE_H
#define KLEE_MUSL_APPROXIMATE_H

/* Counts a loss at the program's line, under the name `what`. The path goes on. */
void __klee_approximate(const char *what);

#endif
