// What libstdc++ takes from its own language runtime, and from glibc under names that musl lacks.
#define _GLIBCXX_USE_CXX11_ABI 0
#include <bits/cxxabi_forced.h>
#include <clocale>
#include <cstring>
#include <ctime>
#include <cwchar>
#include <cwctype>
#include <langinfo.h>
#include <new>
#include <string>

// Streams name this type in their handlers. Nothing throws it here.
__cxxabiv1::__forced_unwind::~__forced_unwind() noexcept {}

// The constructor of std::__cow_string, which is a string of the old layout.
void construct_old_string(void *place, const char *text,
                          size_t size) __asm__("_ZNSt12__cow_stringC1EPKcm");
void construct_old_string(void *place, const char *text, size_t size) {
  new (place) std::string(text, size);
}

extern "C" {
locale_t __newlocale(int mask, const char *name, locale_t base) {
  return newlocale(mask, name, base);
}
locale_t __duplocale(locale_t locale) { return duplocale(locale); }
void __freelocale(locale_t locale) { freelocale(locale); }
char *__nl_langinfo_l(nl_item item, locale_t locale) { return nl_langinfo_l(item, locale); }
wctype_t __wctype_l(const char *name, locale_t locale) { return wctype_l(name, locale); }
int __iswctype_l(wint_t code, wctype_t kind, locale_t locale) {
  return iswctype_l(code, kind, locale);
}
wint_t __towlower_l(wint_t code, locale_t locale) { return towlower_l(code, locale); }
wint_t __towupper_l(wint_t code, locale_t locale) { return towupper_l(code, locale); }

int __strcoll_l(const char *left, const char *right, locale_t locale) {
  return strcoll_l(left, right, locale);
}

size_t __strftime_l(char *text, size_t size, const char *format, const tm *time, locale_t locale) {
  return strftime_l(text, size, format, time, locale);
}

size_t __wcsftime_l(wchar_t *text, size_t size, const wchar_t *format, const tm *time,
                    locale_t locale) {
  return wcsftime_l(text, size, format, time, locale);
}
}
