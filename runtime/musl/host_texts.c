/* Runs on the host and prints its C library's messages and limits as C, so that a program prints
 * under the engine what it will print when its tests are replayed. */
#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <netdb.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *error_text(int number) { return strerror(number); }
static const char *signal_text(int number) { return strsignal(number); }

static const char *address_error_text(int number) { return gai_strerror(-number); }

static const char *regex_error_text(int number) {
  static char text[128];
  regerror(number, NULL, text, sizeof text);
  return text;
}

static const char *host_error_text(int number) { return hstrerror(number); }
static const char *error_name(int number) { return strerrorname_np(number) ?: ""; }

static const char *time_text(int number) { return nl_langinfo(ABDAY_1 + number); }
static const char *money_text(int number) { return nl_langinfo(__INT_CURR_SYMBOL + number); }
static const char *number_text(int number) { return nl_langinfo(RADIXCHAR + number); }
static const char *answer_text(int number) { return nl_langinfo(YESEXPR + number); }

/* One string of all the texts, and where each starts: far less to load than an array of strings. */
static void print_table(const char *name, int count, const char *(*text_of)(int)) {
  printf("#define %s_TEXTS", name);
  for (int number = 0; number < count; number++) {
    printf(" \"");
    for (const char *text = text_of(number); *text; text++)
      printf(isprint(*text) && !strchr("\\\"", *text) ? "%c" : "\\%03o", *text & 0xff);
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

/* What sysconf gives for each name, or -2 for a number that is none. */
static void print_limits(void) {
  printf("#define SYSTEM_LIMITS");
  for (int name = 0; name <= _SC_THREAD_ROBUST_PRIO_PROTECT; name++) {
    errno = 0;
    long limit = sysconf(name);
    /* The amount of free memory would make each build another. */
    printf(" %ld,", name == _SC_AVPHYS_PAGES ? 0 : limit == -1 && errno ? -2 : limit);
  }
  printf("\n");
}

int main(void) {
  print_table("ERROR", EHWPOISON + 1, error_text);
  print_table("SIGNAL", NSIG, signal_text);
  print_table("ADDRESS_ERROR", -EAI_IDN_ENCODE + 1, address_error_text);
  print_table("REGEX_ERROR", REG_ERPAREN + 1, regex_error_text);
  print_table("HOST_ERROR", NO_DATA + 2, host_error_text);
  print_table("ERROR_NAME", EHWPOISON + 1, error_name);
  print_table("TIME", ERA_T_FMT - ABDAY_1 + 1, time_text);
  print_table("MONEY", __INT_N_SIGN_POSN - __INT_CURR_SYMBOL + 1, money_text);
  print_table("NUMBER", __GROUPING - RADIXCHAR + 1, number_text);
  print_table("ANSWER", __NOSTR - YESEXPR + 1, answer_text);
  print_limits();
  return fflush(stdout) != 0;
}
