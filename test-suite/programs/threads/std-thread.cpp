// cflags: -stdlib=libc++
// klee: --libcxx
// complete: no
// The threads of C++, with a mutex, a condition variable and a thread_local object.
#include <cassert>
#include <condition_variable>
#include <klee/klee.h>
#include <mutex>
#include <thread>

static int destroyed;

struct Witness {
  ~Witness() { destroyed++; }
};

int main() {
  int input = klee_range(0, 100, "input"), result = 0;
  std::mutex mutex;
  std::condition_variable ready;
  std::thread worker([&] {
    thread_local Witness witness;
    std::lock_guard<std::mutex> guard(mutex);
    result = input + 1;
    ready.notify_one();
  });
  std::unique_lock<std::mutex> lock(mutex);
  ready.wait(lock, [&] { return result != 0; });
  lock.unlock();
  worker.join();
  if (destroyed != 1)
    klee_abort();
  assert(result != 50); //~ assert
}
