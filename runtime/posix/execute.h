/* What the two kinds of exec share. */
#ifndef KLEE_POSIX_EXECUTE_H
#define KLEE_POSIX_EXECUTE_H

#include "family.h"
#include "name.h"

/* A null list is an empty one. */
int count_words(char *const *words) SHARED(count_words);
/* What exec does once it cannot fail any more. */
void leave_program(void) SHARED(leave_program);
/* Runs a program of the host's in place of the process. Returns only if that cannot be started. */
long run_natively(struct Name path, char *const *argv, char *const *envp) SHARED(run_natively);

#endif
