// cflags: -m32 -stdlib=libc++
// paths: 1
// complete: no
// stdout: 4 4294967296 thread
// no-replay: Debian has no 32-bit libc++ beside the 64-bit one
// The C++ library's streams, containers and threads run in 32 bits.
#include <chrono>
#include <future>
#include <iostream>
#include <map>

int main() {
  std::map<long long, std::string> names;
  auto task = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(std::chrono::seconds(5));
    names[1LL << 32] = "thread";
  });
  if (task.wait_for(std::chrono::seconds(9)) != std::future_status::ready)
    return 1;
  std::cout << sizeof(long) << ' ' << names.begin()->first << ' ' << names.begin()->second << '\n';
}
