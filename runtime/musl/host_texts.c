/* Runs on the host and prints its C library's messages as C, so that a program prints under the
 * engine what it will print when its tests are replayed. */
#include <errno.h>
#include <netdb.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const char *error_text(int number) { return strerror(number); }
static const char *signal_text(int number) { return strsignal(number); }

static const char *address_error_text(int number) { return gai_strerror(-number); }

static const char *regex_error_text(int number) {
  static char text[128];
  regerror(number, NULL, text, sizeof text);
  return text;
}

/* One string of all the texts, and where each starts: far less to load than an array of strings. */
static void print_table(const char *name, int count, const char *(*text_of)(int)) {
  printf("#define %s_TEXTS", name);
  for (int number = 0; number < count; number++) {
    printf(" \"");
    for (const char *text = text_of(number); *text; text++)
      printf(strchr("\\\"", *text) ? "\\%c" : "%c", *text);
    printf("\\0\"");
  }
  printf("\n#define %s_OFFSETS", name);
  size_t offset = 0;
  for (int number = 0; number < count; number++) {
    printf(" %zu,", offset);
    offset += strlen(text_of(number)) + 1;
  }
  printf("\n");
}

int main(void) {
  print_table("ERROR", EHWPOISON + 1, error_text);
  print_table("SIGNAL", NSIG, signal_text);
  print_table("ADDRESS_ERROR", -EAI_OVERFLOW + 1, address_error_text);
  print_table("REGEX_ERROR", REG_ERPAREN + 1, regex_error_text);
  return fflush(stdout) != 0;
}
