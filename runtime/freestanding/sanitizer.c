/* The parts of the sanitizers' interface that the engine does not provide itself. */
#include <klee/klee.h>
#include <stdint.h>

int __asan_address_is_poisoned(const volatile void *address);

void *__asan_region_is_poisoned(void *start, size_t size) {
  for (char *byte = start; size > 0; size--, byte++)
    if (__asan_address_is_poisoned(byte))
      return byte;
  return NULL;
}

int __sanitizer_verify_contiguous_container(const char *start, const char *middle,
                                            const char *end) {
  int is_right = 1;
  for (const char *byte = start; byte < end; byte++)
    is_right &= __asan_address_is_poisoned(byte) == (byte >= middle);
  return is_right;
}

void __sanitizer_print_stack_trace(void) { klee_stack_trace(); }

/* These concern the sanitizers' own reports and bookkeeping, which the program cannot see. */
void __asan_handle_no_return(void) {}
void __sanitizer_set_death_callback(void (*callback)(void)) { (void)callback; }
void __asan_set_error_report_callback(void (*callback)(const char *)) { (void)callback; }
void __sanitizer_purge_allocator(void) {}

/* The engine takes every mapping and variable for a root already. */
void __lsan_register_root_region(const void *start, size_t size) { (void)start, (void)size; }
void __lsan_unregister_root_region(const void *start, size_t size) { (void)start, (void)size; }

#define UNALIGNED(bits)                                                                            \
  typedef uint##bits##_t __attribute__((__aligned__(1))) unaligned##bits;                          \
  uint##bits##_t __sanitizer_unaligned_load##bits(const unaligned##bits *from) { return *from; }   \
  void __sanitizer_unaligned_store##bits(unaligned##bits *to, uint##bits##_t value) { *to = value; }

UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)
