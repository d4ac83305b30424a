// The exception of the streams. libstdc++'s own version reaches into its language runtime, so that
// code for the old layout of std::string can catch it too.
#include <ios>

namespace {

struct stream_category final : std::error_category {
  const char *name() const noexcept override { return "iostream"; }

  std::string message(int code) const override {
    return std::io_errc(code) == std::io_errc::stream ? "iostream error" : "Unknown error";
  }
};

[[clang::no_destroy]] const stream_category category;

} // namespace

const std::error_category &std::iostream_category() noexcept { return category; }

std::ios_base::failure::failure(const string &text) : system_error(io_errc::stream, text) {}
std::ios_base::failure::failure(const string &text, const error_code &code)
    : system_error(code, text) {}
std::ios_base::failure::failure(const char *text, const error_code &code)
    : system_error(code, text) {}
std::ios_base::failure::~failure() noexcept = default;
const char *std::ios_base::failure::what() const noexcept { return runtime_error::what(); }

void std::__throw_ios_failure(const char *text) { throw ios_base::failure(text); }

void std::__throw_ios_failure(const char *text, int error) {
  throw ios_base::failure(text, error ? error_code(error, system_category()) : io_errc::stream);
}
