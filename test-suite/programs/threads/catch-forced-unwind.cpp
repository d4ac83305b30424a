// complete-runs: 0 of 1
// Natively this handler runs when the thread ends. The engine skips it, and counts that.
// RUN: %klee --cflag=-stdlib=libstdc++ %s 2>&1 | %check
// CHECK: the end of a thread passed noexcept, or a catch that takes it
#include <cxxabi.h>
#include <pthread.h>

static bool is_caught;

static void *work(void *) {
  try {
    pthread_exit(nullptr);
  } catch (abi::__forced_unwind &) {
    is_caught = true;
    throw;
  }
}

int main() {
  pthread_t thread;
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_join(thread, nullptr);
  return !is_caught;
}
