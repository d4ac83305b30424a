/* What the C library sees of the POSIX model.
 *
 * System calls take x86-64 Linux numbers and kernel structures and return a result or -errno. On
 * i386 the numbers are the same, and the structures have glibc's default layouts there.
 * The model runs inside the analysed program, so all of its state belongs to one path. */
#ifndef KLEE_POSIX_MODEL_H
#define KLEE_POSIX_MODEL_H

/* Any system call. Naming this links the whole model; see dispatch.h for constant numbers. */
long __klee_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Names the call in the run's summary and returns -ENOSYS. */
long __klee_unmodelled_syscall(long number);

/* Expands the --sym-* arguments and creates their objects. Start-up calls it only under
 * --posix-runtime; without it the same model runs with no symbolic inputs. */
void __klee_posix_start(int *argc, char ***argv, char ***envp);

/* The same for the arguments alone, for programs that ask for it themselves. */
void klee_init_env(int *argc, char ***argv);

/* Moves the path's clock on, for a wait that the engine's scheduler has timed. */
void __klee_pass_time(long long nanoseconds);

/* Precedes a wait until an absolute time, which no replay of a symbolic clock can repeat. */
void __klee_await_date(void);

/* Where bytes written to a descriptor go. */
enum {
  KLEE_OUTPUT_DISCARDED = -1, /* nothing can read them back: --sym-stdout, /dev/null */
  KLEE_OUTPUT_STORED = 0,     /* a file, pipe or socket, or no writable descriptor at all */
  KLEE_OUTPUT_STDOUT = 1,     /* the engine's own standard output */
  KLEE_OUTPUT_STDERR = 2,
};
int __klee_output_of(int descriptor);

/* The C library's. Naming it links the buffering of stdout, for a call that lets a program see it. */
void __klee_watch_stdout(void);

#endif
