// Where exceptions are kept. The engine's heap does not run out, so there is no reserve.
#include "engine.h"
#include <fallback_malloc.h>
#include <new>
#include <stdlib.h>

void __klee_fail_new() {
  while (std::new_handler handler = std::get_new_handler())
    handler();
  throw std::bad_alloc();
}

namespace __cxxabiv1 {

__cxa_eh_globals *__cxa_get_globals() {
  static thread_local struct {
    __cxa_eh_globals globals = {};
    // Nothing calls it by name; this links it into every program that can catch.
    void (*fail_new)() = __klee_fail_new;
  } own;
  return &own.globals;
}

__cxa_eh_globals *__cxa_get_globals_fast() { return __cxa_get_globals(); }

void *__aligned_malloc_with_fallback(size_t size) { return malloc(size); }

void __aligned_free_with_fallback(void *block) { free(block); }

} // namespace __cxxabiv1
