/* Conversions between multibyte and wide text, and between character sets. */
#include "case.h"
#include <iconv.h>
#include <uchar.h>

#define BYTES                                                                                      \
  "a|b|z|\x7f|\xc3\xa9|\xc3\xa9|\xe2\x82\xac|\xd0\x96|\xf0\x9f\x98\x80|\xf3\xa0\x81\x81|\xc3|"     \
  "\x80|"                                                                                          \
  "\xbf|\xc0\x80|\xe0\x80|\xe0\x9f\xbf|\xed\xa0\x80|\xef\xbb\xbf|\xf4\x90\x80\x80|"                \
  "\xf8\x88\x80\x80\x80|"                                                                          \
  "\xfd\xbf\xbf\xbf\xbf\xbf|\xfe|\xff"
#define VALID "a|b|z|\x7f|\xc3\xa9|\xe2\x82\xac|\xd0\x96|\xf0\x9f\x98\x80|\xc2\xa4|\xc5\x81"

static wchar_t any_character(void) {
  return below(3) ? (wchar_t)(random_bits() >> between(32, 63))
                  : ONE_OF(0, 0x80, 0xd7ff, 0xd800, 0xdc00, 0xdfff, 0xffff, 0x110000, 0xe0001, -1);
}

/* Decodes the text in pieces of random sizes, until it is illegal. */
#define IN_PIECES(name, type, call)                                                                \
  CASE(name, {                                                                                     \
    mbstate_t state = {0};                                                                         \
    say_text(text);                                                                                \
    const char *next = text;                                                                       \
    for (int step = 0; step < 8 && next <= strchr(text, '\0'); step++) {                           \
      type c = 7;                                                                                  \
      size_t limit = sizes[step];                                                                  \
      long length = call;                                                                          \
      SAY("%zu:%ld,%x", limit, length, c);                                                         \
      if (length == -1 || !length)                                                                 \
        break;                                                                                     \
      NUMBER(!!mbsinit(&state));                                                                   \
      next += length == -2 ? limit : length == -3 ? 0 : length;                                    \
    }                                                                                              \
  })

static void characters(void) {
  const char *text = joined(BYTES, 3);
  size_t sizes[8];
  for (size_t step = 0; step < COUNT(sizes); step++)
    sizes[step] = ONE_OF(1, 1, 2, 3, 6);
  IN_PIECES("mbrtowc", wchar_t, mbrtowc(&c, next, limit, &state));
  IN_PIECES("mbrlen", wchar_t, mbrlen(next, limit, &state));
  IN_PIECES("__mbrlen", wchar_t, __mbrlen(next, limit, &state));
  IN_PIECES("mbrtoc16", char16_t, mbrtoc16(&c, next, limit, &state));
  IN_PIECES("mbrtoc32", char32_t, mbrtoc32(&c, next, limit, &state));
  wchar_t c = 7;
  size_t limit = below(7);
  CASE("mbtowc", say_text(text), NUMBER(limit), NUMBER(mbtowc(&c, text, limit)), NUMBER(c),
       NUMBER(mbtowc(NULL, NULL, 0)), NUMBER(mblen(text, limit)), NUMBER(mblen(NULL, 0)));

  char *bytes = room();
  mbstate_t state = {0};
  c = any_character();
  CASE("wcrtomb", SAY("%x", c), NUMBER((long)wcrtomb(bytes, c, &state)), say_bytes(bytes, 7),
       NUMBER(wctomb(bytes, c)), NUMBER((long)c32rtomb(bytes, c, &state)), NUMBER(wctob(c)),
       NUMBER(wcrtomb(NULL, c, &state)), NUMBER(wctomb(NULL, c)));
  char16_t units[] = {ONE_OF(0xd83d, 0xdbff, c), ONE_OF(0xde00, 0xdfff, any_character())};
  CASE("c16rtomb", SAY("%x %x", units[0], units[1]),
       NUMBER((long)c16rtomb(bytes, units[0], &state)),
       NUMBER((long)c16rtomb(bytes, units[1], &state)), say_bytes(bytes, 7));
  int byte = between(-1, 255);
  CASE("btowc", NUMBER(byte), NUMBER(btowc(byte)), NUMBER(MB_CUR_MAX));
}

#define STRING(name, show, from, result_size, call)                                                \
  CASE(name, {                                                                                     \
    __typeof__(from) rest = from;                                                                  \
    mbstate_t state = {0};                                                                         \
    void *to = has_target ? room() : NULL;                                                         \
    show;                                                                                          \
    SAY("%zu %zu %d", size, limit, has_target);                                                    \
    NUMBER((long)call), OFFSET(rest, from), say_bytes(to, to ? result_size : 0);                   \
  })

static void strings(void) {
  const char *text = joined(below(2) ? BYTES : VALID, 4);
  const wchar_t *wide = widened(joined("a|b|c|\xe9|\xeb|\xed|\xee|\xef|\xf0", 4));
  size_t size = below(10), limit = below(10);
  bool has_target = below(4);
  STRING("mbsrtowcs", say_text(text), text, 24, mbsrtowcs(to, &rest, limit, &state));
  STRING("mbsnrtowcs", say_text(text), text, 24, mbsnrtowcs(to, &rest, size, limit, &state));
  STRING("mbstowcs", say_text(text), text, 24, mbstowcs(to, rest, limit));
  STRING("wcsrtombs", say_wide(wide, 9), wide, 11, wcsrtombs(to, &rest, limit, &state));
  STRING("wcsnrtombs", say_wide(wide, 9), wide, 11, wcsnrtombs(to, &rest, size, limit, &state));
  STRING("wcstombs", say_wide(wide, 9), wide, 11, wcstombs(to, rest, limit));
}

static const char *const charsets[] = {
    "UTF-8",         "utf8",       "UTF-8",      "UTF-16",     "UTF-16LE", "utf-16be",
    "UTF-32",        "UTF-32LE",   "UTF-32BE",   "UCS-2",      "UCS-2BE",  "UCS-2LE",
    "UCS-4",         "UCS-4LE",    "WCHAR_T",    "ASCII",      "US-ASCII", "",
    "latin1",        "ISO-8859-1", "ISO-8859-2", "ISO8859-15", "CP1252",   "windows-1251",
    "KOI8-R",        "CP437",      "MACINTOSH",  "UTF16",      "UTF16LE",  "UTF16BE",
    "UTF32",         "UTF32LE",    "UTF32BE",    "UCS2",       "UCS4",     "UCS-4BE",
    "UNICODELITTLE", "UNICODEBIG", "GBK",        "no-such-set"};

static void convert(iconv_t converter, char *text, size_t size, size_t space) {
  char *bytes = room(), *in = text, *out = bytes;
  say_bytes(text, size), NUMBER(space);
  errno = 0;
  NUMBER((long)iconv(converter, &in, &size, &out, &space)), NUMBER(errno);
  OFFSET(in, text), NUMBER(size), NUMBER(space), say_bytes(bytes, out - bytes);
}

static void between_charsets(void) {
  static const char *const options[] = {"", "", "", "", "//", "//IGNORE", "//TRANSLIT"};
  char *to = strcat(strcpy(room(), PICK(charsets)), PICK(options)), *texts[2];
  const char *from = below(3) ? PICK(charsets) : "UTF-8";
  size_t sizes[2], spaces[2];
  for (int call = 0; call < 2; call++) {
    /* A '0' stands for a zero byte. */
    texts[call] = joined(strcasestr(from, "16") || strcasestr(from, "CS-2")
                             ? "a0|0a|\xff\xfe|\xfe\xff|\x3d\xd8"
                               "0\xde|\xd8\x3d\xde"
                               "0|\xe9"
                               "0|x"
                         : strpbrk(from, "4W") || strstr(from, "32") ? "a000|000a|\xff\xfe"
                                                                       "00|00\xfe\xff|0\xd8"
                                                                       "00|00\xd8"
                                                                       "0|\xe9"
                                                                       "000|0\xf6\x02"
                                                                       "0|\x80"
                                                                       "00\x80|x"
                         : below(2)                                  ? BYTES
                                                                     : VALID,
                         4);
    sizes[call] = strlen(texts[call]);
    for (size_t index = 0; index < sizes[call]; index++)
      texts[call][index] *= texts[call][index] != '0';
    spaces[call] = below(3) ? 100 : below(10);
  }
  bool resets = !below(4);
  begin("iconv");
  say_text(to), say_text(from);
  iconv_t converter = iconv_open(to, from);
  if (converter != (iconv_t)-1) {
    convert(converter, texts[0], sizes[0], spaces[0]);
    if (resets)
      SAY("reset %zu", iconv(converter, NULL, NULL, NULL, NULL));
    convert(converter, texts[1], sizes[1], spaces[1]);
    NUMBER(iconv_close(converter));
  }
  end();
}

static void run_in_locale(void) {
  REPEAT(100) characters(), strings();
  REPEAT(300) between_charsets();
}

static void run(void) { in_each_locale(run_in_locale); }
