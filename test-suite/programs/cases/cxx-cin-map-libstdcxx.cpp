// klee: --posix-runtime
// args: --sym-stdin 3
// errors: assert
// complete: no
// A word from std::cin is looked up in a std::map, with the default library's headers.
#include <cassert>
#include <iostream>
#include <klee/klee.h>
#include <map>
#include <string>

int main() {
  std::map<std::string, int> legs{{"ant", 6}, {"cat", 4}, {"emu", 2}};
  std::string animal;
  if (!(std::cin >> animal))
    return 0;
  auto found = legs.find(animal);
  if (found != legs.end() && found->second == 2)
    assert(0 && "goal");
  return 0;
}
