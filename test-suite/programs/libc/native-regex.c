// paths: 1
// partial: 0
// complete: no
// stderr-not: calling external
// Seeded patterns get glibc's errors and matches, and common ones its groups too.
#define _GNU_SOURCE
#include <fnmatch.h>
#include <locale.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ROUNDS
#define ROUNDS 1500
#endif
#define COUNT(array) (sizeof array / sizeof *array)

static const char *const parts[] = {
    "a",   "b",   "a",   "B",   ".",   "*",    "*",    "+",     "?",     "\\+",       "^",
    "$",   "(",   ")",   "\\(", "\\)", "|",    "\\|",  "[ab]",  "[^a]",  "[",         "]",
    "-",   "{",   "\\{", "}",   "{2}", "{1,}", "\\w",  "\\<",   "\\",    "\\{1,2\\}", "[[:upper:]]",
    "[b-a]", "\\1", ",", "\n"};
static const char *const texts[] = {"", "ab", "baab", "a+b*", "Ab\nab", "(a) {b}|"};
static const reg_syntax_t syntaxes[] = {RE_SYNTAX_POSIX_BASIC, RE_SYNTAX_POSIX_EXTENDED,
                                        RE_SYNTAX_EMACS, RE_SYNTAX_GREP | RE_ICASE};

static void seeded(void) {
  for (int round = 0; round < ROUNDS; round++) {
    char pattern[80] = "";
    for (int count = 1 + rand() % 5; count; count--)
      strcat(pattern, parts[rand() % COUNT(parts)]);
    regex_t regex = {0};
    re_set_syntax(syntaxes[round % COUNT(syntaxes)]);
    const char *error = re_compile_pattern(pattern, strlen(pattern), &regex);
    printf("%zu %s %s", round % COUNT(syntaxes), pattern, error ? error : "");
    for (size_t index = 0; !error && index < COUNT(texts); index++) {
      int length = strlen(texts[index]);
      int start = re_search(&regex, texts[index], length, 0, length, NULL);
      printf(" %d+%d", start, start < 0 ? 0 : re_match(&regex, texts[index], length, start, NULL));
    }
    putchar('\n');
    regfree(&regex);
  }
}

static void show(const char *pattern, int flags, const char *text) {
  regex_t regex;
  regmatch_t groups[4];
  if (regcomp(&regex, pattern, flags))
    abort();
  if (!regexec(&regex, text, COUNT(groups), groups, 0))
    for (size_t group = 0; group < COUNT(groups); group++)
      printf("%d-%d ", groups[group].rm_so, groups[group].rm_eo);
  puts(pattern);
  regfree(&regex);
}

static void registers(void) {
  regex_t regex = {0};
  struct re_registers found;
  re_set_syntax(RE_SYNTAX_POSIX_BASIC);
  re_compile_pattern("b\\([^x]\\)", 9, &regex);
  printf("%d ", re_search(&regex, "abcb\0d", 6, 6, -6, &found));
  printf("%u %d %d %d\n", found.num_regs, found.start[1], found.end[1], found.start[2]);
}

int main(void) {
  seeded();
  show("([a-z]+)@([a-z]+)(\\.org)?", REG_EXTENDED, "to: me@example.com");
  show("(a|ab)(c|bcd)", REG_EXTENDED, "abcd");
  show("(a*)*b(x)?", REG_EXTENDED, "b");
  show("(a*)*c", REG_EXTENDED, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
  show("\\(.\\)\\(o*\\)\\2\\1", REG_ICASE, "a NOon");
  show("^b.*$", REG_NEWLINE, "a\nbc\nd");
  show("a.c", 0, "a\xe9" "c");
  printf("%d\n", fnmatch("a?c", "a\xe9" "c", 0));
  registers();
  setlocale(LC_ALL, "C.UTF-8");
  show("a([[:alpha:]])é", REG_EXTENDED | REG_ICASE, "xAñÉ");
}

// RUN: ./native | diff - stdout
