// Constructs static and thread-local objects once, and destroys them at exit.
#include "engine.h"
#include <sched.h>

namespace {

// Compiled code reads `is_done` itself.
struct guard {
  bool is_done;
  // The thread that is running the constructor, or zero.
  unsigned builder;
};

unsigned this_thread() {
  static unsigned count;
  static thread_local unsigned number;
  if (!number)
    number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
  return number;
}

guard &guard_at(uint64_t *word) { return *reinterpret_cast<guard *>(word); }

} // namespace

extern "C" {

int __cxa_guard_acquire(uint64_t *word) {
  guard &state = guard_at(word);
  for (;;) {
    unsigned builder = 0;
    if (__atomic_compare_exchange_n(&state.builder, &builder, this_thread(), false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
      return true;
    if (__atomic_load_n(&state.is_done, __ATOMIC_ACQUIRE))
      return false;
    if (builder == this_thread())
      __klee_terminate("recursive initialisation of a static object", nullptr, nullptr);
    sched_yield();
  }
}

void __cxa_guard_release(uint64_t *word) {
  __atomic_store_n(&guard_at(word).is_done, true, __ATOMIC_RELEASE);
}

void __cxa_guard_abort(uint64_t *word) {
  __atomic_store_n(&guard_at(word).builder, 0, __ATOMIC_RELEASE);
}

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *shared_object);

int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *shared_object) noexcept {
  return __cxa_thread_atexit_impl(destructor, object, shared_object);
}
}
