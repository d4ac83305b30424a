/* Linked into each native build of --confirm, so that what a sanitizer says of it can be trusted. */
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "character_tables.c"
#include "messages.c"

#define UNCHECKED __attribute__((no_sanitize("address", "memory", "thread")))

/* The stack that the engine models, whatever this shell's limit is. */
enum { STACK_SIZE = 8 << 20 };

/* Runs after the sanitizer has started and before the program's constructors. It says so by making
 * the file that KLEE_STARTED names. */
__attribute__((constructor(2))) static void start(void) {
  struct rlimit stack;
  if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_max >= STACK_SIZE) {
    stack.rlim_cur = STACK_SIZE;
    setrlimit(RLIMIT_STACK, &stack);
  }
  if (getenv("KLEE_STARTED")) close(creat(getenv("KLEE_STARTED"), 0600));
}

/* Called by the stub of a function that no file defines. It leaves the name in the same file. */
void __klee_call_undefined(const char *name) {
  dprintf(STDERR_FILENO, "KLEE-RUNTIME: %s was called, but no file defines it\n", name);
  if (getenv("KLEE_STARTED")) dprintf(creat(getenv("KLEE_STARTED"), 0600), "%s", name);
  _exit(127);
}

/* LeakSanitizer takes a stale pointer in a finished call's frame for a live one. */
UNCHECKED static void wipe_stack(void) {
  volatile char unused[1 << 16];
  for (size_t index = 0; index < sizeof unused; index++) unused[index] = 0;
}

/* The strings that a process starts with lie side by side, where no sanitizer sees their ends. */
static void move_to_heap(char **strings) {
#if __has_feature(address_sanitizer)
  void __lsan_ignore_object(const void *block);
  for (; *strings; strings++) __lsan_ignore_object(*strings = strdup(*strings));
#else
  (void)strings;
#endif
}

int __real_main(int argc, char **argv, char **envp);

UNCHECKED int __wrap_main(int argc, char **argv, char **envp) {
  move_to_heap(argv);
  move_to_heap(envp);
  int status = __real_main(argc, argv, envp);
  wipe_stack();
  return status;
}

#if __has_feature(address_sanitizer)
/* libFuzzer's rules for a harness. A breach goes into the sanitizer's log. */
__attribute__((weak)) int __real_LLVMFuzzerTestOneInput(const void *data, size_t size);
void __sanitizer_report_error_summary(const char *text);
static int is_in_harness;

static void check_exit(void) {
  if (is_in_harness) __sanitizer_report_error_summary("ERROR: libFuzzer's rules: the harness calls exit");
}

int __wrap_LLVMFuzzerTestOneInput(const void *data, size_t size) {
  /* Mapped, since the program may have an allocator of its own. */
  void *copy = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, data, size);
  atexit(check_exit);
  is_in_harness++;
  int result = __real_LLVMFuzzerTestOneInput(data, size);
  is_in_harness--;
  if (memcmp(copy, data, size) != 0)
    __sanitizer_report_error_summary("ERROR: libFuzzer's rules: the harness has changed its input");
  munmap(copy, size + 1);
  return result;
}

#else
/* The program is preprocessed as for AddressSanitizer in every build, so it may call these. */
#define ABSENT(type, name, body) \
  __attribute__((weak)) type name(void) { body; }
ABSENT(void, __asan_poison_memory_region, )
ABSENT(void, __asan_unpoison_memory_region, )
ABSENT(void, __asan_handle_no_return, )
ABSENT(int, __asan_address_is_poisoned, return 0)
ABSENT(void *, __asan_region_is_poisoned, return NULL)
ABSENT(void, __sanitizer_annotate_contiguous_container, )
ABSENT(void, __sanitizer_annotate_double_ended_contiguous_container, )
ABSENT(int, __sanitizer_verify_contiguous_container, return 1)
ABSENT(int, __sanitizer_verify_double_ended_contiguous_container, return 1)
ABSENT(void, __sanitizer_start_switch_fiber, )
ABSENT(void, __sanitizer_finish_switch_fiber, )
ABSENT(void, __lsan_disable, )
ABSENT(void, __lsan_enable, )
ABSENT(void, __lsan_ignore_object, )
ABSENT(void, __lsan_register_root_region, )
ABSENT(void, __lsan_unregister_root_region, )
ABSENT(void, __lsan_do_leak_check, )
ABSENT(int, __lsan_do_recoverable_leak_check, return 0)
#endif
