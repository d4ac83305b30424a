// cflags: -stdlib=libstdc++
// paths: 1
// complete: no
// An initialiser that throws, or whose thread ends, leaves the work to the next caller.
#include <klee/klee.h>
#include <mutex>
#include <pthread.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int finished;

static void *give_up(void *) {
  pthread_once(&once, [] { pthread_exit(nullptr); });
  return nullptr;
}

int main() {
  std::once_flag flag;
  try {
    std::call_once(flag, [] { throw 1; });
  } catch (int) {
  }
  std::call_once(flag, [] { finished++; });

  pthread_t thread;
  pthread_create(&thread, nullptr, give_up, nullptr);
  pthread_join(thread, nullptr);
  pthread_once(&once, [] { finished++; });
  if (finished != 2)
    klee_abort();
}
