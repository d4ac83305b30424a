/* The memory functions of klee.h. Only AddressSanitizer knows where native objects begin and end,
 * so they use it when the program is built with it. */
#include "runtest.h"

#include <klee/klee.h>

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((weak)) void __asan_loadN(const void *address, size_t size);
__attribute__((weak)) const char *__asan_locate_address(void *address, char *name, size_t name_size,
                                                        void **start, size_t *size);

size_t klee_get_obj_size(void *address) {
  char name[1];
  void *start = NULL;
  size_t size = 0;
  if (!__asan_locate_address) {
    replay_error("klee_get_obj_size needs a build with -fsanitize=address");
    return 0;
  }
  __asan_locate_address(address, name, sizeof name, &start, &size);
  if (start != address) replay_error("klee_get_obj_size: no object starts at %p", address);
  return size;
}

void klee_check_memory_access(const void *address, size_t size) {
  const volatile char *bytes = address;
  if (size == 0) return;
  if (__asan_loadN) __asan_loadN(address, size);
  (void)bytes[0];
  (void)bytes[size - 1];
}

void klee_define_fixed_object(void *address, size_t size) {
  int saved_errno = errno;
  uintptr_t page_size = sysconf(_SC_PAGESIZE);
  uintptr_t start = (uintptr_t)address;
  /* Page by page, since an earlier fixed object may share the first or the last one. */
  for (uintptr_t page = start - start % page_size; page < start + size; page += page_size) {
    void *mapped = mmap((void *)page, page_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (mapped == MAP_FAILED && errno != EEXIST) {
      replay_error("cannot place a fixed object at %p: %s", address, strerror(errno));
      break;
    }
  }
  errno = saved_errno;
}

void klee_mark_global(void *address) { (void)address; }
