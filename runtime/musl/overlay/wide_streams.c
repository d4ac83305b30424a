/* Wide characters on streams. Each is converted on its own, in the stream's locale. */
#include "libc/engine.h"
#include "locale_impl.h"
#include "musl/glibc/approximate.h"
#include "stdio_impl.h"
#include <wchar.h>

#pragma clang diagnostic ignored "-Wsign-compare"
#define fgetwc __musl_fgetwc
#define __fgetwc_unlocked __musl_fgetwc_unlocked
#undef weak_alias
#define weak_alias(target, name)
#include <stdio/fgetwc.c>
#undef fgetwc
#undef __fgetwc_unlocked

static bool is_wide(FILE *stream) {
  if (fwide(stream, 1) < 0)
    __klee_approximate("wide characters on a stream of bytes");
  return stream->mode > 0;
}

wint_t fgetwc(FILE *stream) {
  if (!is_wide(stream))
    return WEOF;
  int error = errno;
  errno = 0;
  wint_t c = __musl_fgetwc(stream);
  if (errno == EILSEQ && c == WEOF)
    __klee_approximate("reading what is no character of the locale");
  errno = c == WEOF && errno ? errno : error;
  return c;
}

wchar_t *fgetws(wchar_t *text, int size, FILE *stream) {
  int length = 0;
  for (wint_t c = 0; length < size - 1 && c != '\n' && (c = fgetwc(stream)) != WEOF;)
    text[length++] = c;
  if (!length && size != 1)
    return NULL;
  text[length] = L'\0';
  return text;
}

static int encode(char *bytes, wchar_t c, FILE *stream) {
  locale_t current = CURRENT_LOCALE;
  CURRENT_LOCALE = stream->locale;
  int length = wctomb(bytes, c);
  CURRENT_LOCALE = current;
  if (length > 0)
    return length;
  __klee_approximate("transliteration");
  *bytes = '?';
  return 1;
}

wint_t ungetwc(wint_t c, FILE *stream) {
  if (!is_wide(stream) || c == WEOF)
    return WEOF;
  char bytes[8];
  for (int length = encode(bytes, c, stream); length;)
    if (ungetc(bytes[--length] & 0xff, stream) == EOF)
      return WEOF;
  return c;
}

wint_t fputwc(wchar_t c, FILE *stream) {
  if (!is_wide(stream))
    return WEOF;
  char bytes[8];
  int length = encode(bytes, c, stream);
  FLOCK(stream);
  bool is_written = __fwritex((unsigned char *)bytes, length, stream) == (size_t)length;
  FUNLOCK(stream);
  return is_written ? (wint_t)c : WEOF;
}

int fputws(const wchar_t *text, FILE *stream) {
  if (fwide(stream, 1) < 0)
    return -1;
  for (; *text; text++)
    if (fputwc(*text, stream) == WEOF)
      return -1;
  return 1;
}

ALIAS(__fgetwc_unlocked, fgetwc);
ALIAS(fgetwc_unlocked, fgetwc);
ALIAS(getwc_unlocked, fgetwc);
ALIAS(fgetws_unlocked, fgetws);
ALIAS(fputwc_unlocked, fputwc);
ALIAS(putwc_unlocked, fputwc);
ALIAS(fputws_unlocked, fputws);
