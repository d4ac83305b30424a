// libstdc++'s exception classes have the layout of libc++abi's. These are the members that only
// its headers declare.
#include <functional>
#include <memory>
#include <stdexcept>
#include <typeinfo>

#define BASE_ERROR(type)                                                                           \
  type::type(const string &text) : type(text.c_str()) {}                                           \
  type::type(type &&other) noexcept : type(other) {}                                               \
  type &type::operator=(type &&other) noexcept { return *this = other; }                           \
  void __throw_##type(const char *text) { throw type(text); }

#define DERIVED_ERROR(type, base)                                                                  \
  type::type(const string &text) : base(text) {}                                                   \
  type::type(const char *text) : base(text) {}                                                     \
  void __throw_##type(const char *text) { throw type(text); }

namespace std {

BASE_ERROR(logic_error)
BASE_ERROR(runtime_error)
DERIVED_ERROR(domain_error, logic_error)
DERIVED_ERROR(invalid_argument, logic_error)
DERIVED_ERROR(length_error, logic_error)
DERIVED_ERROR(out_of_range, logic_error)
DERIVED_ERROR(range_error, runtime_error)
DERIVED_ERROR(overflow_error, runtime_error)
DERIVED_ERROR(underflow_error, runtime_error)

bad_function_call::~bad_function_call() noexcept = default;
const char *bad_function_call::what() const noexcept { return "bad_function_call"; }
bad_weak_ptr::~bad_weak_ptr() noexcept = default;
const char *bad_weak_ptr::what() const noexcept { return "bad_weak_ptr"; }

void __throw_bad_array_new_length() { throw bad_array_new_length(); }
void __throw_bad_cast() { throw bad_cast(); }
void __throw_bad_exception() { throw bad_exception(); }
void __throw_bad_function_call() { throw bad_function_call(); }
void __throw_bad_typeid() { throw bad_typeid(); }

void __throw_out_of_range_fmt(const char *format, ...) {
  char text[512];
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  __builtin_va_end(arguments);
  throw out_of_range(text);
}

} // namespace std
