/* What the runtime tells the engine, so that a run's verdict is true.
 *
 * Wherever the runtime differs from a native system, it either counts a loss, which makes the run
 * incomplete, or states a bound, which the verdict lists. */
#ifndef KLEE_VERDICT_H
#define KLEE_VERDICT_H

/* Counts a loss for an answer that a native run might not get. A later fault may then be no bug. */
void __klee_unmodelled(const char *what);
/* Counts a loss for behaviour that goes unexplored, on a path that is still a native one. */
void __klee_leave_out(const char *what);

/* These state a bound, and take only literals. The first is for a value that the program reads and
 * that is the same on every path, and the second for something that could happen and never does. */
void __klee_hold_fixed(const char *what);
void __klee_leave_unchecked(const char *what);
/* States, in a literal, which inputs a generated harness makes. */
void __klee_limit_input(const char *what);
/* States that the program asked for this environment variable. The name must be concrete. */
void __klee_hold_variable(const char *name);

/* Shows with a finding's input that an option has made the running call fail. */
void __klee_note_failure(const char *call);
/* Whether the running function was called by the user's code, and not by a library. */
int __klee_is_called_by_program(void);
/* Whether the function of a library that the user's code has called is among `names`, which spaces
 * separate. Underscores at the start of its name are ignored. */
int __klee_is_called_as(const char *names);

#endif
