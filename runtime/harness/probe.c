/* Records what a native run covers, for a program built with -fsanitize-coverage=trace-pc and
 * -finstrument-functions: each edge that it takes, and each call that returns.
 *
 * The record is a file in KLEE_PROBE_DIRECTORY with the name of KTEST_FILE. It holds 32-bit words:
 * a count, then that many offsets into the executable. It is mapped, so no way of ending loses it. */
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char __executable_start[], etext[];

static uint32_t *record;
static unsigned char *seen;

static size_t code_size(void) { return (uintptr_t)etext - (uintptr_t)__executable_start; }

/* Runs before every constructor. The C library has not set `environ` yet. */
static void open_record(int argc, char **argv, char **envp) {
  static const char DIRECTORY[] = "KLEE_PROBE_DIRECTORY=", TEST[] = "KTEST_FILE=";
  const char *directory = "", *test = "/";
  char path[PATH_MAX];
  (void)argc, (void)argv;
  for (; *envp; envp++) {
    if (strncmp(*envp, DIRECTORY, strlen(DIRECTORY)) == 0) directory = *envp + strlen(DIRECTORY);
    if (strncmp(*envp, TEST, strlen(TEST)) == 0) test = strrchr(*envp, '/');
  }
  snprintf(path, sizeof path, "%s%s", directory, test);
  /* A call takes at least two bytes of code. */
  size_t size = sizeof *record * (code_size() / 2 + 1);
  int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (file < 0 || ftruncate(file, size) != 0) _exit(125);
  record = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  seen = mmap(NULL, code_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (record == MAP_FAILED || seen == MAP_FAILED) _exit(125);
  close(file);
}

__attribute__((used, section(".preinit_array"))) static void (*const start)(int, char **,
                                                                            char **) = open_record;

static void note(const void *address) {
  size_t offset = (uintptr_t)address - (uintptr_t)__executable_start;
  if (!seen || offset >= code_size() || seen[offset]) return;
  if (!__atomic_exchange_n(&seen[offset], 1, __ATOMIC_RELAXED))
    record[__atomic_add_fetch(record, 1, __ATOMIC_RELAXED)] = offset;
}

void __sanitizer_cov_trace_pc(void) { note(__builtin_return_address(0)); }

void __cyg_profile_func_exit(void *function, void *caller) {
  (void)function;
  note(caller);
}
