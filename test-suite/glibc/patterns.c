/* Shell patterns and regular expressions. */
#include "case.h"
#include <fnmatch.h>
#include <regex.h>

static void shell_pattern(void) {
  int flags = random_bits() & random_bits() & 63;
  const char *pattern = joined(
      flags & FNM_EXTMATCH
          ? "a|b|*|?|/|@(a\1b)|+(a\1ab)|*(b)|?(a\1)|!(a)|!(*b\1+(a))|@(|)"
          : "a|a|B|.|/"
            "|*|*|?|\\|[|]|-|!|[a-c]|[!a]|[^.]|[]a]|[[:upper:]]|[[:foo:]]|[a-]|\xc3\xa9|[\xc3\xa9]",
      4);
  for (int count = 0; count < 4; count++) {
    const char *text = joined("a|a|a|b|b|B|.|/|[|]|-|\\|\xc3\xa9|\xc3\x89|\xff", 3);
    CASE("fnmatch", say_text(pattern), say_text(text), NUMBER(flags),
         NUMBER(fnmatch(pattern, text, flags)), errno = 0);
  }
}

static const char *any_expression(bool is_extended) {
  if (!below(9))
    return joined("^|$|^|$|.|.|a|\n|*|\1", 4);
  if (!below(9))
    return joined("[|[|[a-|[_-~]|[Z-a]|a|-|]|[.|[..]|[[..]|[.a.]|[.ab.]|[=a=]|[==]|[:alpha:]|[:x:]", 5);
  if (!below(3))
    return joined("a|b|B|.|*|+|?|\\+|^|$|(|)|\\(|\\)|\1|\\\1|[ab]|[^a]|[|]|-|{|\\{|}|{2}|{1,}|{,2}|"
                  "\\w|\\<|\\b|"
                  "\\|\\{1,2\\}|[[:upper:]]|[b-a]|\\1|,|\n|\xc3\xa9",
                  5);
  return joined(is_extended ? "a|b|.|*|?|+|\1|(a)|(a*)|(.*)|(a\1ab)|(b\1)|(a\1b)|((a)\1b)|(a(b)?)|("
                              "ab\1a)|(b+)|{2}|{0,2}|\\1|$|^"
                            : "a|b|.|*|\\?|\\\1|\\(a\\)|\\(a*\\)|\\(.*\\)|\\(a\\\1ab\\)|\\(\\(a\\)*"
                              "b\\)|\\{2\\}|\\1|$|^",
                4);
}

static const char *any_text(void) { return joined("a|a|a|b|b|ab|ab|B|\n|\n| |*|\xc3\xa9", 5); }

static void posix_expression(void) {
  int flags = below(2) * REG_EXTENDED |
              (random_bits() & random_bits() & (REG_ICASE | REG_NEWLINE | REG_NOSUB));
  const char *pattern = any_expression(flags & REG_EXTENDED),
             *texts[] = {any_text(), any_text(), any_text()};
  int options = random_bits() & random_bits() & (REG_NOTBOL | REG_NOTEOL), error;
  regex_t regex;
  char *message = room();
  CASE("regcomp", say_text(pattern), NUMBER(flags), NUMBER(error = regcomp(&regex, pattern, flags)),
       NUMBER(regerror(error, &regex, message, 20)), TEXT(message),
       NUMBER(error ? 0 : regex.re_nsub), errno = 0);
  for (size_t index = 0; index < COUNT(texts); index++) {
    regmatch_t groups[4] = {0};
    begin("regexec");
    say_text(pattern), say_text(texts[index]), SAY("%d %d", flags, options);
    if (!error && !regexec(&regex, texts[index], index ? COUNT(groups) : 1, groups, options))
      for (size_t group = 0; group < COUNT(groups); group++)
        SAY("%d-%d", groups[group].rm_so, groups[group].rm_eo);
    errno = 0;
    end();
  }
  if (!error)
    regfree(&regex);
}

static void gnu_expression(void) {
  reg_syntax_t syntax = ONE_OF(RE_SYNTAX_POSIX_BASIC, RE_SYNTAX_POSIX_EXTENDED, RE_SYNTAX_EMACS,
                               RE_SYNTAX_GREP | RE_ICASE, RE_SYNTAX_EGREP, RE_SYNTAX_AWK);
  const char *pattern = any_expression(syntax & RE_NO_BK_PARENS), *text = any_text();
  int length = strlen(text), start = below(length + 1), range = between(-3, 9);
  regex_t regex = {.fastmap = malloc(256)};
  struct re_registers registers;
  begin("re_search");
  say_text(pattern), say_text(text), SAY("%lx %d %d", syntax, start, range);
  re_set_syntax(syntax);
  const char *error = re_compile_pattern(pattern, strlen(pattern), &regex);
  TEXT(error);
  re_set_registers(&regex, &registers, 0, NULL, NULL);
  if (!error && !(text[start] & 0x80)) {
    NUMBER(re_compile_fastmap(&regex)), NUMBER(re_match(&regex, text, length, start, NULL));
    if (re_search(&regex, text, length, start, range, &registers) >= 0)
      for (size_t group = 0; group <= regex.re_nsub; group++)
        SAY("%d-%d", registers.start[group], registers.end[group]);
  }
  free(registers.start), free(registers.end), regfree(&regex);
  errno = 0;
  end();
}

static void run_in_locale(void) {
  REPEAT(150) shell_pattern(), posix_expression();
  REPEAT(80) gnu_expression();
}

static void run(void) { in_each_locale(run_in_locale); }
