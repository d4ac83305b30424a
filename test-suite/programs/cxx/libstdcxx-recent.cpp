// cflags: -stdlib=libstdc++ -std=c++20 -Wno-deprecated
// klee: --posix-runtime
// paths: 1
// complete: yes
// C++20's string streams, <charconv> on floats and <strstream> have bitcode.
#include <cassert>
#include <charconv>
#include <sstream>
#include <strstream>

int main() {
  std::ostringstream out;
  out << 12;
  assert(out.str() == "12" && out.view() == "12" && std::move(out).str() == "12");

  char text[32];
  char *end = std::to_chars(text, std::end(text), 0.1).ptr;
  assert(std::string_view(text, end) == "0.1");
  double tenth = 0;
  assert(std::from_chars(text, end, tenth).ptr == end && tenth == 0.1);

  int number = 0;
  std::istrstream("34") >> number;
  assert(number == 34);
}
