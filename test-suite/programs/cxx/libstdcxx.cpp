// cflags: -stdlib=libstdc++
// complete: yes
// stdout: total 0x2a  1.50
// Streams, locales and containers of libstdc++ run, on symbolic data too.
#include <cassert>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <klee/klee.h>
#include <list>
#include <locale>
#include <set>
#include <sstream>
#include <unordered_map>

int main() {
  std::cout << "total " << std::showbase << std::hex << 42 << std::setw(6) << std::fixed
            << std::setprecision(2) << 1.5 << std::endl;
  std::unordered_map<std::string, std::list<int>> lists{{"odd", {1, 3}}};
  std::ifstream absent;
  absent.exceptions(std::ios::failbit);
  try {
    absent.open("/absent");
    klee_abort();
  } catch (const std::ios::failure &failure) {
    if (failure.code() != std::io_errc::stream || std::toupper('a', std::locale()) != 'A')
      klee_abort();
  }
  std::istringstream text(std::string("x 1") + char('0' + klee_range(0, 10, "digit")));
  int number;
  text.ignore(2) >> number;
  assert(!std::set<int>({14, 20}).count(number + lists["odd"].back())); //~ assert
}
