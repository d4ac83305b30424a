// cflags: -stdlib=libc++
// klee: --libcxx
// complete: yes
// stdout: 0x2a  1.50 true
// stderr: to cerr
// stderr-not: undefined reference
// Streams format and parse, symbolic text too.
#include <cassert>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <klee/klee.h>
#include <sstream>

int main() {
  std::cout << std::showbase << std::hex << 42 << std::setw(6) << std::fixed << std::setprecision(2)
            << 1.5 << ' ' << std::boolalpha << true << std::endl;
  std::cerr << "to cerr\n";
  std::ofstream("note.txt") << "kept " << 2.5;
  std::string word;
  double fraction;
  if (!(std::ifstream("note.txt") >> word >> fraction) || word != "kept" || fraction != 2.5)
    klee_abort();

  char digit = klee_range('0', '9' + 1, "digit");
  int number = 0;
  std::istringstream(std::string{'4', digit}) >> number;
  if (number != 40 + digit - '0')
    klee_abort();
  assert(number != 47); //~ assert
}
