// klee: --cflag=-stdlib=libstdc++
// status: 2
// libstdc++ marks the spare capacity of a vector too.
#include <vector>

int main() {
  std::vector<int> numbers{1, 2, 3};
  numbers.pop_back();
  return numbers[2] == 0; //~ ptr
}
