/* What the model needs from the engine, besides klee.h. These functions are its only way to the
 * host, and none of them changes anything there. Paths and sizes must be concrete unless said;
 * failures are -errno. */
#ifndef KLEE_POSIX_ENGINE_H
#define KLEE_POSIX_ENGINE_H

#include <stddef.h>

#include "syscalls.h"
#include "verdict.h"

/* All processes share these blocks. */
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void free(void *block);
void *memcpy(void *to, const void *from, size_t count);
void *memmove(void *to, const void *from, size_t count);
void *memset(void *to, int byte, size_t count);
_Noreturn void _exit(int status);
/* Ends the path, whatever processes are left. */
_Noreturn void __klee_end_path(int status);

/* Blocks of one process, which a fork copies. */
void *__klee_calloc(size_t count, size_t size);
void __klee_free(void *block);

/* A heap block that is zeroed, at no cost, and starts on a page. */
void *__klee_allocate_pages(size_t size);
/* Zeroed pages at this address, which cannot be freed; or NULL if any of them is taken. */
void *__klee_place_pages(void *address, size_t size);
/* Whether some input of this path makes the condition true. Neither forks nor constrains. */
int __klee_possible(int condition);
/* How many bytes from `start`, at most `limit`, are certain to be readable. */
size_t __klee_readable_bytes(const void *start, size_t limit);
/* Ends the inputs for which any of the `count` bytes cannot be read, as AddressSanitizer does for
 * a function that may read them all. */
void __klee_require_readable(const void *start, size_t count);
/* Makes a symbolic string end after its first zero, as it does natively. */
void __klee_end_at_terminator(const char *text);
/* What the program may do with pages. */
enum PageAccess { PAGE_WRITABLE, PAGE_READ_ONLY, PAGE_INACCESSIBLE, PAGE_UNMAPPED, PAGE_PAST_END };
/* `size` may be symbolic if `start` is in a mapping. */
void __klee_protect(const void *start, size_t size, enum PageAccess access);
/* While this is on, the model can read and write pages whatever their protection. */
void __klee_override_protection(int is_on);
/* Of the running thread. */
void __klee_set_stack_size(size_t size);
/* Says that this signal could natively end a loop that is otherwise endless, or mend a page fault. */
void __klee_expect_signal(int number);
/* Fix the value to its example and, if it had others, count the loss; each names its own reason. */
long __klee_fix_value(long value);
long __klee_fix_path(long value);
/* The option --realistic-files. */
int __klee_has_realistic_files(void);
/* Tells sigsetjmp and siglongjmp, which are the engine's, where the blocked signals are kept.
 * The pending ones follow them. */
void __klee_locate_signal_mask(SignalSet *mask);
/* Has `abort` call `hook`, which must not return. */
void __klee_on_abort(void (*hook)(void));

/* host.h has these layouts. */
struct HostStatus;
struct HostFileSystem;

long __klee_host_status(const char *path, struct HostStatus *status);
long __klee_host_file_system(const char *path, struct HostFileSystem *status);
/* Reads regular files only. */
long __klee_host_read(const char *path, void *buffer, size_t count, long offset);

/* These return the size of the whole answer, and store it only if it fits. */
long __klee_host_link(const char *path, char *target, size_t size);
/* The names in a directory, sorted, each ended by NUL. */
long __klee_host_list(const char *path, char *names, size_t size);
long __klee_host_directory(char *path, size_t size);
/* The user, the group, then the supplementary groups. */
long __klee_host_ids(unsigned *ids, size_t size);

long __klee_host_system(struct utsname *names);
/* Describes standard stream 0, 1 or 2; returns 1 for a terminal. */
long __klee_host_stream(int stream, struct HostStatus *status);
/* Standard input is read once; every path sees the same bytes at the same offsets. */
long __klee_host_input(void *buffer, size_t count, long offset);
/* Symbolic bytes and counts are shown by example, without a fork or a constraint. */
void __klee_host_output(int stream, const void *buffer, size_t count);

struct Ending {
  /* Why the program could not be started, or 0; and what waitpid gave. */
  unsigned error, status;
  unsigned seconds, has_left_jobs, bytes_read, output_size, error_size;
  char outputs[];
};
/* What a process keeps across exec. A set has a bit for each stream or signal, from the lowest. */
struct Inherited {
  unsigned long long joins_outputs, closed_streams, creation_mask;
  unsigned long long ignored_signals, blocked_signals, descriptor_limit, stack_limit;
};
/* Runs a program to its end, confined. `texts` has its path, its directory, `argc` arguments and
 * the environment, each ended by NUL. Symbolic bytes are fixed. NULL if the options forbid it. */
struct Ending *__klee_host_run(int argc, const char *texts, size_t size, const char *input,
                               size_t input_size, const struct Inherited *inherited);

/* Whether --check=uninit is on, and its check of the bytes that a system call is given. */
int __klee_checks_initialisation(void);
void __klee_require_initialised(const void *bytes, size_t count);

#endif
