// cflags: -stdlib=libstdc++ -D_GLIBCXX_DEBUG
// klee: --posix-runtime
// errors: abort
// paths: 1
// complete: yes
// The containers of libstdc++'s debug mode catch an iterator that is no longer valid.
#include <klee/klee.h>
#include <vector>

int main() {
  std::vector<int> numbers{0};
  auto first = numbers.begin();
  if (klee_range(0, 2, "grows"))
    numbers.push_back(1);
  return *first;
}
