// cflags: -stdlib=libstdc++
// paths: 1
// complete: yes
// An exception_ptr knows the type of its exception, whether that was thrown or not.
#include <cassert>
#include <exception>
#include <stdexcept>
#include <typeinfo>

int main() {
  assert(*std::make_exception_ptr(1.5).__cxa_exception_type() == typeid(double));
  try {
    std::rethrow_exception(std::make_exception_ptr(std::range_error("far")));
  } catch (const std::exception &) {
    assert(*std::current_exception().__cxa_exception_type() == typeid(std::range_error));
  }
}
