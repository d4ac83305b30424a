/* Runs on the host and prints what its C.UTF-8 locale says of each wide character, as C. */
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

enum { CODE_POINTS = 0x110000 };

static bool is_in_class(wint_t c, unsigned long class) { return iswctype(c, class); }
static bool has_width(wint_t c, unsigned long width) { return wcwidth(c) == (int)width; }

/* A set is the start and the end of each of its ranges, in ascending order. */
static void print_set(const char *name, bool (*includes)(wint_t, unsigned long),
                      unsigned long argument) {
  printf("#define SET_%s", name);
  bool is_inside = false;
  for (wint_t c = 0; c <= CODE_POINTS; c++)
    if (includes(c, argument) != is_inside) {
      printf(" %u,", c);
      is_inside = !is_inside;
    }
  printf("\n");
}

/* A map is runs of characters, one or two apart, that move by the same distance. */
static void print_map(const char *name, wint_t (*map)(wint_t)) {
  printf("#define MAP_%s", name);
  for (wint_t first = 0; first < CODE_POINTS; first++) {
    int distance = map(first) - first;
    if (!distance)
      continue;
    wint_t last = first, step = map(first + 1) == first + 1 ? 2 : 1;
    while (map(last + step) == last + step + distance && (step == 1 || map(last + 1) == last + 1))
      last += step;
    printf(" {%u, %u, %u, %d},", first, last - first, step - 1, distance);
    first = last;
  }
  printf("\n");
}

int main(void) {
  if (!setlocale(LC_CTYPE, "C.UTF-8")) {
    fputs("host_wide: the host has no locale C.UTF-8\n", stderr);
    return 1;
  }
  static const char *const classes[] = {"alnum", "alpha", "blank", "cntrl", "digit", "graph",
                                        "lower", "print", "punct", "space", "upper", "xdigit"};
  for (size_t index = 0; index < sizeof classes / sizeof *classes; index++)
    print_set(classes[index], is_in_class, wctype(classes[index]));
  print_set("single_width", has_width, 1);
  print_set("zero_width", has_width, 0);
  print_set("double_width", has_width, 2);
  print_map("lower", towlower);
  print_map("upper", towupper);
  return fflush(stdout) != 0;
}
