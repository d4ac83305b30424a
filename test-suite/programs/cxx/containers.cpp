// cflags: -stdlib=libc++ -std=c++20
// each-cflags: -O0 | -O2
// klee: --libcxx
// complete: yes
// stderr-not: undefined reference
// Containers and algorithms work on symbolic keys.
#include <algorithm>
#include <cassert>
#include <deque>
#include <klee/klee.h>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
  int key = klee_range(0, 10, "key");
  std::vector<int> numbers{7, key, 3};
  std::sort(numbers.begin(), numbers.end());
  if (numbers[0] > numbers[1] || numbers[1] > numbers[2])
    klee_abort();
  std::map<int, std::string> names{{3, "three"}, {7, "seven"}};
  std::unordered_map<std::string, int> values{{"three", 3}, {"seven", 7}};
  std::deque<std::string> found;
  if (names.contains(key))
    found.push_front(names[key]);
  if (!found.empty() && values.at(found.back()) != key)
    klee_abort();
  assert(std::to_string(key) + "!" != "5!"); //~ assert
}
