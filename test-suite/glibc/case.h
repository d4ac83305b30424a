/* What the drivers share. A driver prints one line for each case: its inputs, then its results.
 * `compare` requires the same lines from glibc and from the engine's library, except for those on
 * which the library counted a loss. So no input may depend on an earlier result. */
#ifndef CASE_H
#define CASE_H

#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define PICK(array) (array)[below(COUNT(array))]
#define ONE_OF(...) PICK(((const long long[]){__VA_ARGS__}))
#define REPEAT(times) for (long round = 0; round < (times) * scale; round++)

static uint64_t seed;
static long scale;
static const char *loss;

/* The library calls this where it counts a loss. */
void __klee_approximate(const char *what) { loss = what; }

static uint64_t random_bits(void) {
  uint64_t bits = seed += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static unsigned below(unsigned bound) { return random_bits() % bound; }
static int between(int least, int most) { return least + below(most - least + 1); }

/* A number of any magnitude, and often next to a power of two. */
static int64_t any_integer(void) {
  int64_t number = (int64_t)random_bits() >> below(64);
  return below(3) ? number : (int64_t)(((1ULL << below(64)) + between(-1, 1)) * ONE_OF(1, -1));
}

/* Room that lasts for the next few dozen calls, filled with a pattern. */
enum { ROOM = 512 };
static void *room(void) {
  static _Alignas(16) char rooms[48][ROOM];
  static unsigned next;
  return memset(rooms[next++ % COUNT(rooms)], '~', ROOM);
}

/* Joins up to `most` random parts of a list, in which '|' separates them. */
static char *joined(const char *list, int most) {
  char *text = room(), *end = text;
  size_t length = strlen(list);
  for (int count = below(most + 1); count; count--) {
    const char *part = list + below(length);
    part += *part != '|' ? strcspn(part, "|") : 0;
    for (part = *part ? part + 1 : list; *part && *part != '|'; part++)
      *end++ = *part == '\1' ? '|' : *part;
  }
  *end = '\0';
  return text;
}

/* Each byte as a wide character, except that 0xe9 and above become far ones. */
static wchar_t *widened(const char *text) {
  static const wchar_t far[] = {0xe9, 0xc9, 0x20ac, 0x2003, 0x1f600, 0xd800, -5, 0xe0041};
  wchar_t *wide = room();
  for (int index = 0; index < ROOM / 4 - 1 && (wide[index] = text[index] & 0xff); index++) {
    wide[index] = wide[index] < 0xe9 ? wide[index] : far[(wide[index] - 0xe9) % COUNT(far)];
    wide[index + 1] = L'\0';
  }
  return wide;
}

/* A case prints its inputs and results with these. */
#define SAY(...) (printf(__VA_ARGS__), (void)putchar(' '))

static void say_bytes(const void *bytes, size_t count) {
  static char line[3 * 1024 + 2];
  char *end = line;
  for (const unsigned char *byte = bytes; count-- && end < line + 3 * 1023; byte++)
    if (*byte >= ' ' && *byte <= '~') {
      *end++ = *byte;
    } else {
      *end++ = '\\';
      *end++ = "0123456789abcdef"[*byte / 16];
      *end++ = "0123456789abcdef"[*byte % 16];
    }
  *end = '\0';
  printf("<%s> ", line);
}

static void say_text(const char *text) { say_bytes(text ?: "NULL", strlen(text ?: "NULL")); }

static void say_wide(const wchar_t *text, size_t limit) {
  for (putchar('<'); limit-- && *text; text++)
    printf(*text >= ' ' && *text <= '~' ? "%c" : "\\%x;", *text);
  printf("> ");
}

static void say_offset(const void *pointer, const void *base) {
  SAY("@%td", pointer ? (const char *)pointer - (const char *)base : -1);
}

static void begin(const char *name) {
  printf("%s: ", name);
  errno = 0;
}

static void end(void) {
  printf("errno=%d%s%s\n", errno, loss ? " LOSS: " : "", loss ?: "");
  loss = NULL;
}

#define CASE(name, ...)                                                                            \
  do {                                                                                             \
    begin(name);                                                                                   \
    __VA_ARGS__;                                                                                   \
    end();                                                                                         \
  } while (0)

/* These show a call's result: a number, a text, or a pointer as an offset. */
#define NUMBER(call) SAY("%lld", (long long)(call))
#define TEXT(call) say_text(call)
#define OFFSET(call, base) say_offset(call, base)

/* The current locale, for the functions that take one. */
static locale_t locale;

static void in_each_locale(void (*run)(void)) {
  static const char *const names[] = {"C.UTF-8", "C"};
  for (size_t index = 0; index < COUNT(names); index++) {
    if (!setlocale(LC_ALL, names[index]) || !(locale = newlocale(LC_ALL_MASK, names[index], 0)))
      abort();
    run();
    freelocale(locale);
  }
}

static void run(void);

int main(int count, char **arguments) {
  if (count != 3)
    abort();
  seed = atol(arguments[1]);
  scale = atol(arguments[2]);
  run();
  puts("end");
}

#endif
