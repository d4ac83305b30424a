// cflags: -stdlib=libstdc++
// klee: --libc=none
// paths: 1
// complete: no
// stdout: total 3
// With the host's C library comes its libstdc++, called natively on concrete data.
#include <iostream>
#include <list>
#include <set>

int main() {
  std::set<int> keys{2, 1};
  std::list<int> values(keys.begin(), keys.end());
  std::cout << "total " << values.front() + values.back() << std::endl;
}
