/* Reading numbers, the digits of floats, arithmetic on integers, and random numbers. */
#include "case.h"
#include <arpa/inet.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <sys/sysmacros.h>

/* libstdc++ uses these names. */
typeof(strtof_l) __strtof_l;
typeof(strtod_l) __strtod_l;
typeof(strtold_l) __strtold_l;

#define INTEGER(name, from, ...)                                                                   \
  CASE(#name, __typeof__(*from) *stop = NULL;                                                      \
       say_text(text), NUMBER(base), NUMBER(name(from, (void *)&stop, base, ##__VA_ARGS__)),       \
       OFFSET(stop, from))

static void integers(void) {
  const char *text =
      joined(" |\t|-|+|0|0|0x|0X|1|7|8|9|f|z|_|\xec|\xe9|2147483647|2147483648|4294967296|"
             "9223372036854775807|9223372036854775808|18446744073709551615",
             4);
  const wchar_t *wide = widened(text);
  int base = ONE_OF(0, 0, 10, 10, 16, 8, 2, 36, 1, 37, -1);
  INTEGER(strtol, text);
  INTEGER(strtoul, text);
  INTEGER(strtoll, text);
  INTEGER(strtoull, text);
  INTEGER(strtoq, text);
  INTEGER(strtouq, text);
  INTEGER(strtoimax, text);
  INTEGER(strtoumax, text);
  INTEGER(strtol_l, text, locale);
  INTEGER(strtoul_l, text, locale);
  INTEGER(strtoll_l, text, locale);
  INTEGER(strtoull_l, text, locale);
  INTEGER(wcstol, wide);
  INTEGER(wcstoul, wide);
  INTEGER(wcstoll, wide);
  INTEGER(wcstoull, wide);
  INTEGER(wcstoimax, wide);
  INTEGER(wcstoumax, wide);
  INTEGER(wcstol_l, wide, locale);
  INTEGER(wcstoul_l, wide, locale);
  INTEGER(wcstoll_l, wide, locale);
  INTEGER(wcstoull_l, wide, locale);
  CASE("atoi", say_text(text), NUMBER(atoi(text)), NUMBER(atol(text)), NUMBER(atoll(text)));
}

#define REAL(name, from, ...)                                                                      \
  CASE(#name, __typeof__(*from) *stop = NULL;                                                      \
       __auto_type value = name(from, (void *)&stop, ##__VA_ARGS__);                               \
       say_text(text), say_bytes(&value, sizeof value > 8 ? 10 : sizeof value),                    \
       OFFSET(stop, from))

static void reals(const char *text) {
  REAL(strtof, text);
  REAL(strtod, text);
  REAL(strtold, text);
}

static void odd_reals(void) {
  const char *text =
      joined(" |-|+|0|0|0x|1|5|9|.|.|e|E|p|e-|p-|a|f|inf|INFINITY|infin|nan|NAN(|(|)|"
             "nan(0x5)|nan(077)|nan(9z)|38|45|308|324|1074|4932|99999999999|\xec",
             6);
  const wchar_t *wide = widened(text);
  reals(text);
  REAL(strtof_l, text, locale);
  REAL(strtod_l, text, locale);
  REAL(strtold_l, text, locale);
  REAL(__strtof_l, text, locale);
  REAL(__strtod_l, text, locale);
  REAL(__strtold_l, text, locale);
  REAL(wcstof, wide);
  REAL(wcstod, wide);
  REAL(wcstold, wide);
  CASE("atof", SAY("%a", atof(text)));
}

/* Numbers at and next to the middle between two floats or doubles, and at the ends of the ranges.
 */
static void hard_reals(void) {
  bool is_float = below(2);
  int bits = (is_float ? FLT_MANT_DIG : DBL_MANT_DIG) + 1;
  int exponent =
      below(2) ? between(-40, 70) : ONE_OF(-149, -126, 128, -1074, -1022, 1024) + between(-2, 1);
  uint64_t significand = (below(3) ? random_bits() : ONE_OF(-1, 0)) | 1ULL << 63;
  long double value = ldexpl(significand >> (64 - bits), exponent - bits);
  char text[1000];
  snprintf(text, sizeof text, below(4) ? "%.*Le" : "%.*La",
           (int)ONE_OF(8, 15, 16, 18, 30, 120, 800), value);
  reals(text);
  if (!below(10)) {
    snprintf(text, sizeof text, "0x%llx.%llxp%d", (long long)significand, (long long)any_integer(),
             (int)ONE_OF(-16509, -16446, 16320) + between(-2, 2));
    reals(text);
    snprintf(text, sizeof text, "%llue%d", (long long)significand, (int)ONE_OF(-4969, -4951, 4913));
    reals(text);
  }
}

static void digits(void) {
  double value = below(8) ? (double)any_integer() / ONE_OF(1, 8, 10, 1000, 1e18)
                          : PICK(((double[]){0, -0.0, INFINITY, -NAN, 1e300, 1e-300, 9.9999, 0.5}));
  int count = between(-1, 20), point, is_negative;
#define DIGITS(name)                                                                               \
  CASE(#name, SAY("%a %d", value, count), TEXT(name(value, count, &point, &is_negative)),          \
       SAY("%d %d", point, is_negative))
  DIGITS(ecvt);
  DIGITS(fcvt);
  CASE("gcvt", SAY("%a %d", value, count), TEXT(gcvt(value, count, room())));
  static const char *const formats[] = {"%f", "%.3e", "%G", "%a", "%.0f", "%.20g"};
  const char *format = PICK(formats);
  char *text = room();
  CASE("strfromd", NUMBER(strfromd(text, 30, format, value)), TEXT(text),
       NUMBER(strfromf(text, 9, format, value)), TEXT(text),
       NUMBER(strfroml(text, 30, format, value)), TEXT(text));
}

static void arithmetic(void) {
  long long left = any_integer(), right = any_integer() | 1;
  right += 2 * ((int)right == -1);
  CASE("abs", NUMBER(abs(left | 1)), NUMBER(labs(left | 1)), NUMBER(llabs(left | 1)),
       NUMBER(imaxabs(left | 1)));
#define DIVISION(name) CASE(#name, NUMBER(name(left, right).quot), NUMBER(name(left, right).rem))
  DIVISION(div);
  DIVISION(ldiv);
  DIVISION(lldiv);
  DIVISION(imaxdiv);
  CASE("ffs", NUMBER(ffs(left)), NUMBER(ffsl(left)), NUMBER(ffsll(left)));
  CASE("htonl", NUMBER(htonl(left)), NUMBER(htons(left)), NUMBER(ntohl(left)), NUMBER(ntohs(left)));
  CASE("makedev", NUMBER(makedev(left, right)), NUMBER(major(left)), NUMBER(minor(left)));
  const char *text = joined(".|/|0|9|A|Z|a|z|z|!", 8);
  CASE("a64l", NUMBER(left), TEXT(l64a(left)), say_text(text), NUMBER(a64l(text)));
}

static void generators(void) {
  unsigned start = any_integer();
  static int32_t tables[2][70];
  size_t size = ONE_OF(8, 31, 32, 64, 128, 256, 280);
  CASE("rand", NUMBER(rand()), srand(start), NUMBER(rand()), NUMBER(rand_r(&start)), NUMBER(start));
  CASE("random", srandom(start), NUMBER(random());
       char *old = initstate(start, (char *)tables[0], size);
       NUMBER(random()), OFFSET(setstate(old), tables), NUMBER(random()));
  struct random_data data = {0};
  int32_t value;
  CASE("random_r", NUMBER(initstate_r(start, (char *)tables[1], size, &data)),
       NUMBER(srandom_r(start + 1, &data)), NUMBER(setstate_r((char *)tables[1], &data)),
       NUMBER(random_r(&data, &value)), NUMBER(value));
  unsigned short state[7];
  for (size_t index = 0; index < COUNT(state); index++)
    state[index] = random_bits();
  CASE("drand48", SAY("%a", drand48()), NUMBER(lrand48()), NUMBER(mrand48()),
       SAY("%a", erand48(state)), NUMBER(nrand48(state)), NUMBER(jrand48(state)));
  int way = below(3);
  CASE("seed48", NUMBER(way),
       way == 0   ? srand48(any_integer())
       : way == 1 ? lcong48(state)
                  : say_bytes(seed48(state), 6));
}

static void run_in_locale(void) {
  REPEAT(40) integers(), odd_reals(), odd_reals(), hard_reals(), digits();
  REPEAT(8) arithmetic(), generators();
}

static void run(void) { in_each_locale(run_in_locale); }
