/* Locales, messages, limits, the environment, options, and sets of signals and processors. */
#include "case.h"
#include <getopt.h>
#include <langinfo.h>
#include <libintl.h>
#include <netdb.h>
#include <sched.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

int __xpg_strerror_r(int, char *, size_t);
locale_t __uselocale(locale_t);
int __posix_getopt(int, char *const *, const char *);

static void messages(void) {
  for (int number = -15; number < 140; number++) {
    char *text = strcpy(room(), "unchanged");
    size_t size = below(2) ? 100 : below(12);
    CASE("strerror", NUMBER(number), TEXT(strerror(number)), TEXT(strerror_l(number, locale)),
         TEXT(strerror_r(number, text, 100)), NUMBER(__xpg_strerror_r(number, text, size)),
         TEXT(text), TEXT(strerrorname_np(number)), TEXT(strsignal(number)),
         TEXT(gai_strerror(-number)), TEXT(hstrerror(number)));
  }
  CASE("gettext", TEXT(textdomain(NULL)), TEXT(textdomain("driver")), TEXT(textdomain("")),
       TEXT(bindtextdomain("other", NULL)), TEXT(bindtextdomain("driver", "/nowhere")),
       TEXT(bindtextdomain("driver", NULL)), TEXT(bindtextdomain("", "/nowhere")),
       TEXT(bind_textdomain_codeset("other", NULL)),
       TEXT(bind_textdomain_codeset("driver", "UTF-8")),
       TEXT(bind_textdomain_codeset("driver", NULL)));
  for (int count = 0; count < 3; count++)
    CASE("gettext", TEXT(gettext("a")), TEXT(dgettext("driver", "b")),
         TEXT(dcgettext(NULL, "c", LC_TIME)), TEXT(ngettext("d", "e", count)),
         TEXT(dngettext("driver", "f", "g", count)),
         TEXT(dcngettext("driver", "h", "i", count, LC_MESSAGES)));
}

/* An item that is a number has no terminator. */
static void say_item(const char *item) { say_bytes(item, *item == -1 ? 1 : strlen(item)); }

static void locale_items(void) {
  static const nl_item ranges[][2] = {{CODESET, CODESET},
                                      {ABDAY_1, ERA_T_FMT},
                                      {_DATE_FMT, _DATE_FMT},
                                      {ALTMON_1, ALTMON_12},
                                      {_NL_ABALTMON_1, _NL_ABALTMON_12},
                                      {INT_CURR_SYMBOL, INT_N_SIGN_POSN},
                                      {RADIXCHAR, GROUPING},
                                      {YESEXPR, NOSTR},
                                      {_NL_LOCALE_NAME(LC_TIME), _NL_LOCALE_NAME(LC_TIME)},
                                      {-1, -1}};
  for (size_t range = 0; range < COUNT(ranges); range++)
    for (nl_item item = ranges[range][0]; item <= ranges[range][1]; item++)
      CASE("nl_langinfo", SAY("%x", item), say_item(nl_langinfo(item)),
           say_item(nl_langinfo_l(item, locale)));
  struct lconv *numbers = localeconv();
  begin("localeconv");
  for (char **text = &numbers->decimal_point; text <= &numbers->negative_sign; text++)
    TEXT(*text);
  say_bytes(&numbers->int_frac_digits, &numbers->int_n_sign_posn + 1 - &numbers->int_frac_digits);
  end();
}

static void locales(void) {
  static const char *const names[] = {"C",       "POSIX", "C.UTF-8", "C.utf8", "C.UTF8",
                                      "C.utf-8", "",      NULL,      "xx_YY"};
  static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LC_TIME", "LANG"};
  const char *name = PICK(names), *variable = PICK(variables), *value = names[below(7)];
  int category = between(-1, 13),
      mask = ONE_OF(LC_ALL_MASK, LC_CTYPE_MASK, LC_TIME_MASK, 0, 1 << 20);
  setenv(variable, value, 1);
  CASE("setlocale", say_text(name), SAY("%d %s=%s", category, variable, value),
       TEXT(setlocale(category, name)), errno = 0,
       TEXT(setlocale(LC_ALL, strcpy(room(), setlocale(LC_ALL, NULL)))), NUMBER(MB_CUR_MAX),
       errno = 0);
  begin("newlocale");
  say_text(name), NUMBER(mask);
  locale_t made = newlocale(mask, name, NULL);
  if (made) {
    locale_t copy = duplocale(made);
    NUMBER(uselocale(copy) == LC_GLOBAL_LOCALE), NUMBER(MB_CUR_MAX), TEXT(nl_langinfo(CODESET));
    NUMBER(__uselocale(LC_GLOBAL_LOCALE) == copy), freelocale(copy), freelocale(made);
    errno = 0;
  }
  end();
  unsetenv(variable);
}

static void environment(void) {
  static char *definitions[] = {"A=1", "B=", "AB=x=y", "A", "B"};
  clearenv();
  begin("getenv");
  for (int steps = 0; steps < 8; steps++) {
    const char *name = joined("A|A|B|=", 2);
    int action = below(4);
    errno = 0;
    say_text(name), NUMBER(action);
    NUMBER(action < 2    ? setenv(name, joined("1|=", 2), action)
           : action == 2 ? unsetenv(name)
                         : putenv(PICK(definitions)));
    NUMBER(errno), TEXT(strchr(name, '=') ? "" : getenv(name)), TEXT(secure_getenv("A"));
  }
  for (char **entry = environ; entry && *entry; entry++)
    TEXT(*entry);
  clearenv();
  end();
}

static void options(void) {
  static char *const words[] = {"-a",   "-b",        "-bx",      "-ab",    "-c",      "-cx",
                                "-z",   "-",         "--",       "x",      "y",       "--all",
                                "--al", "--alpha=1", "--alpha",  "--beta", "--beta=", "-all",
                                "-be",  "--flag",    "--flag=1", "--none", "-W"};
  static const char *const letters[] = {"ab:c::", "+ab:", "-ab:c::", ":ab:", "aW;"};
  int flag = 0, count = between(1, 6), form = below(4), position = -1, result;
  const struct option names[] = {{"all", 0, NULL, 'A'},
                                 {"alpha", 1, NULL, 'L'},
                                 {"beta", 2, NULL, 'B'},
                                 {"flag", 0, &flag, 5},
                                 {0}};
  const char *accepted = letters[below(form < 2 ? 4 : 5)];
  char *arguments[7] = {"driver"};
  begin("getopt");
  SAY("%d %s", form, accepted);
  for (int index = 1; index < count; index++)
    TEXT(arguments[index] = PICK(words));
  FILE *errors = stderr;
  char *messages;
  size_t size;
  stderr = open_memstream(&messages, &size);
  optind = 0;
  do {
    result = form == 0   ? getopt(count, arguments, accepted)
             : form == 1 ? __posix_getopt(count, arguments, accepted)
             : form == 2 ? getopt_long(count, arguments, accepted, names, &position)
                         : getopt_long_only(count, arguments, accepted, names, &position);
    SAY("%d,%d,%d,%d,%d", result, optind, position, flag,
        result == '?' || result == ':' ? optopt : 0),
        TEXT(optarg);
  } while (result != -1);
  fclose(stderr), stderr = errors;
  for (int index = 1; index < count; index++)
    TEXT(arguments[index]);
  TEXT(messages), free(messages);
  end();
}

static void sets(void) {
  sigset_t left = {0}, right = {0}, both = {0};
  int number = between(-1, 66);
  CASE("sigaddset", NUMBER(number), NUMBER(sigemptyset(&left)), NUMBER(sigfillset(&right)),
       NUMBER(sigaddset(&left, number)), NUMBER(sigdelset(&right, number)),
       NUMBER(sigismember(&left, number)), NUMBER(sigisemptyset(&left)), say_bytes(&right, 8),
       NUMBER(sigandset(&both, &left, &right)), say_bytes(&both, 8),
       NUMBER(sigorset(&both, &left, &right)), say_bytes(&both, 8),
       SAY("%d %d", SIGRTMIN, SIGRTMAX));
  cpu_set_t *processors = CPU_ALLOC(64);
  memcpy(processors, &(uint64_t){random_bits()}, 8);
  CASE("CPU_COUNT", NUMBER(CPU_COUNT_S(8, processors)), CPU_FREE(processors));
  struct termios terminal;
  memset(&terminal, random_bits(), sizeof terminal);
  speed_t speed = ONE_OF(B0, B50, B9600, B38400, B115200, B4000000, 9600, 12345);
  int way = below(4);
  CASE("cfsetspeed", NUMBER(speed), NUMBER(way),
       NUMBER(way == 3 ? (cfmakeraw(&terminal), 0)
                       : (way == 0   ? cfsetispeed
                          : way == 1 ? cfsetospeed
                                     : cfsetspeed)(&terminal, speed)),
       NUMBER(cfgetispeed(&terminal)), NUMBER(cfgetospeed(&terminal)),
       say_bytes(&terminal, sizeof terminal));
}

static void limits(void) {
  /* These come from the state of the system, which is the POSIX model's. */
  static const int varying[] = {_SC_ARG_MAX,      _SC_CHILD_MAX,        _SC_OPEN_MAX,
                                _SC_SIGQUEUE_MAX, _SC_NPROCESSORS_CONF, _SC_NPROCESSORS_ONLN,
                                _SC_PHYS_PAGES,   _SC_AVPHYS_PAGES};
  for (int name = -1; name < 260; name++)
    if (!wmemchr((const wchar_t *)varying, name, COUNT(varying)))
      CASE("sysconf", NUMBER(name), NUMBER(sysconf(name)));
  for (int name = -1; name < 23; name++)
    CASE("pathconf", NUMBER(name), NUMBER(pathconf(".", name)), NUMBER(pathconf("", name)),
         NUMBER(fpathconf(-1, name)));
  char *text = room();
  CASE("confstr", NUMBER(confstr(_CS_PATH, NULL, 0)), NUMBER(confstr(_CS_PATH, text, 7)),
       TEXT(text), NUMBER(getpagesize()));
}

static void run_in_locale(void) { messages(), locale_items(); }

static void run(void) {
  in_each_locale(run_in_locale);
  limits();
  REPEAT(60) locales();
  setlocale(LC_ALL, "C");
  REPEAT(60) environment(), options(), options(), sets();
}
