// cflags: -stdlib=libstdc++
// klee: --posix-runtime
// paths: 1
// complete: yes
// libstdc++'s std::filesystem works on the model's files, and its named locale has wide texts.
#include <cassert>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace fs = std::filesystem;

int main() {
  assert(fs::create_directories("tree/branch"));
  std::ofstream("tree/branch/leaf.c") << "text";
  fs::copy_file("tree/branch/leaf.c", "tree/copy.c");
  int bytes = 0;
  for (const auto &entry : fs::recursive_directory_iterator("tree"))
    bytes += entry.path().extension() == ".c" ? entry.file_size() : 0;
  assert(bytes == 8 && fs::remove_all("tree") == 4);
  try {
    bytes = fs::file_size("tree");
  } catch (const fs::filesystem_error &error) {
    bytes = error.code().value();
  }
  assert(bytes == ENOENT);

  std::wostringstream text;
  text.imbue(std::locale("C.UTF-8"));
  std::tm time = {};
  text << 1234.5 << std::put_time(&time, L" %A");
  assert(text.str() == L"1234.5 Sunday");
  std::wistringstream month(L"March");
  month.imbue(text.getloc());
  month >> std::get_time(&time, L"%B");
  assert(time.tm_mon == 2);
}
