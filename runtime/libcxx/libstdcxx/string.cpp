// The headers define all of std::string, but tell the compiler to expect it from the library.
#include <string>

template class std::allocator<char>;
template class std::basic_string<char>;
template std::string std::operator+(const char *, const std::string &);
template std::string std::operator+(char, const std::string &);
template std::string std::operator+(const std::string &, const std::string &);
