// libstdc++'s exception_ptr, which like libc++'s is one counted pointer to the thrown object.
#include <exception>

extern "C" {
void __cxa_increment_exception_refcount(void *object) noexcept;
void __cxa_decrement_exception_refcount(void *object) noexcept;
void __cxa_rethrow_primary_exception(void *object);
const std::type_info *__klee_thrown_type(void *object) noexcept;
}

std::exception_ptr::exception_ptr(void *object) noexcept : _M_exception_object(object) {
  _M_addref();
}

void std::exception_ptr::_M_addref() noexcept {
  __cxa_increment_exception_refcount(_M_exception_object);
}

void std::exception_ptr::_M_release() noexcept {
  __cxa_decrement_exception_refcount(_M_exception_object);
  _M_exception_object = nullptr;
}

const std::type_info *std::exception_ptr::__cxa_exception_type() const noexcept {
  return __klee_thrown_type(_M_exception_object);
}

void std::rethrow_exception(exception_ptr exception) {
  __cxa_rethrow_primary_exception(exception._M_exception_object);
  std::terminate();
}
