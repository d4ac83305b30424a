// The default handlers. They leave the report to the engine, and so link no printf or demangler.
#include "engine.h"
#include <cxa_handlers.h>
#include <new>
#include <utility>

namespace {

void report_exception() {
  __cxxabiv1::__cxa_exception *header = __cxxabiv1::__cxa_get_globals()->caughtExceptions;
  if (!header)
    __klee_terminate("terminating", nullptr, nullptr);
  void *object;
  bool has_text = catches(&typeid(std::exception), header, object);
  __klee_terminate("terminating due to uncaught exception", header->exceptionType->name(),
                   has_text ? static_cast<std::exception *>(object)->what() : nullptr);
}

} // namespace

std::terminate_handler __cxa_terminate_handler = report_exception;
std::unexpected_handler __cxa_unexpected_handler = std::terminate;
std::new_handler __cxa_new_handler;

std::terminate_handler std::set_terminate(terminate_handler handler) noexcept {
  return std::exchange(__cxa_terminate_handler, handler ? handler : report_exception);
}

std::unexpected_handler std::set_unexpected(unexpected_handler handler) noexcept {
  return std::exchange(__cxa_unexpected_handler, handler ? handler : std::terminate);
}

std::new_handler std::set_new_handler(new_handler handler) noexcept {
  return std::exchange(__cxa_new_handler, handler);
}

// For libstdc++'s exception_ptr, which is compiled without the headers of libc++abi.
extern "C" const std::type_info *__klee_thrown_type(void *object) noexcept {
  return (static_cast<__cxxabiv1::__cxa_exception *>(object) - 1)->exceptionType;
}
