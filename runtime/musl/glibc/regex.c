/* The POSIX and GNU interfaces to regular expressions. */
#include "regex_program.h"
#include "texts.h"
#include <stdlib.h>

size_t strlcpy(char *to, const char *from, size_t size);

TEXT_TABLE(error_text, REGEX_ERROR)

enum { NO_MATCH = -1, INTERNAL_ERROR = -2 };

int regcomp(regex_t *regex, const char *pattern, int flags) {
  reg_syntax_t syntax = flags & REG_EXTENDED ? RE_SYNTAX_POSIX_EXTENDED : RE_SYNTAX_POSIX_BASIC;
  if (flags & REG_ICASE)
    syntax |= RE_ICASE;
  if (flags & REG_NEWLINE)
    syntax = (syntax & ~RE_DOT_NEWLINE) | RE_HAT_LISTS_NOT_NEWLINE;
  *regex = (regex_t){.newline_anchor = !!(flags & REG_NEWLINE), .no_sub = !!(flags & REG_NOSUB)};
  reg_errcode_t error = __klee_regex_compile(regex, pattern, strlen(pattern), syntax);
  return error == REG_ERPAREN ? REG_EPAREN : error;
}

int regexec(const regex_t *regex, const char *text, size_t count, regmatch_t groups[count],
            int flags) {
  if (flags & ~(REG_NOTBOL | REG_NOTEOL | REG_STARTEND))
    return REG_BADPAT;
  regmatch_t range = flags & REG_STARTEND ? groups[0] : (regmatch_t){0, strlen(text)};
  struct search search = {.text = text,
                          .length = range.rm_eo,
                          .first_start = range.rm_so,
                          .last_start = range.rm_eo,
                          .starts_line = !(flags & REG_NOTBOL),
                          .ends_line = !(flags & REG_NOTEOL),
                          .groups = groups,
                          .group_count = regex->no_sub ? 0 : count};
  return __klee_regex_search(regex, &search) == NO_MATCH ? REG_NOMATCH : REG_NOERROR;
}

size_t regerror(int error, const regex_t *, char *buffer, size_t size) {
  const char *text = error_text(error);
  if (!text)
    abort();
  return strlcpy(buffer, text, size) + 1;
}

reg_syntax_t re_syntax_options;

reg_syntax_t re_set_syntax(reg_syntax_t syntax) {
  reg_syntax_t previous = re_syntax_options;
  re_syntax_options = syntax;
  return previous;
}

const char *re_compile_pattern(const char *pattern, size_t length, regex_t *regex) {
  *regex = (regex_t){.fastmap = regex->fastmap,
                     .translate = regex->translate,
                     .newline_anchor = true,
                     .no_sub = !!(re_syntax_options & RE_NO_SUB)};
  reg_errcode_t error = __klee_regex_compile(regex, pattern, length, re_syntax_options);
  return error ? error_text(error) : NULL;
}

/* The map says which bytes can start a match; claiming all is always safe. */
int re_compile_fastmap(regex_t *regex) {
  memset(regex->fastmap, true, 256);
  regex->fastmap_accurate = true;
  return 0;
}

void re_set_registers(regex_t *regex, struct re_registers *registers, unsigned count,
                      regoff_t *starts, regoff_t *ends) {
  regex->regs_allocated = count ? REGS_REALLOCATE : REGS_UNALLOCATED;
  *registers = count ? (struct re_registers){count, starts, ends} : (struct re_registers){0};
}

static bool fill_registers(regex_t *regex, struct re_registers *registers,
                           const regmatch_t *groups) {
  unsigned count = regex->re_nsub + 1;
  if (regex->regs_allocated == REGS_UNALLOCATED) {
    *registers = (struct re_registers){0};
    regex->regs_allocated = REGS_REALLOCATE;
  }
  if (regex->regs_allocated == REGS_REALLOCATE && registers->num_regs <= count) {
    registers->num_regs = count + 1;
    registers->start = reallocarray(registers->start, count + 1, sizeof(regoff_t));
    registers->end = reallocarray(registers->end, count + 1, sizeof(regoff_t));
    if (!registers->start || !registers->end)
      return false;
  }
  for (unsigned group = 0; group < registers->num_regs; group++) {
    registers->start[group] = group < count ? groups[group].rm_so : NO_MATCH;
    registers->end[group] = group < count ? groups[group].rm_eo : NO_MATCH;
  }
  return true;
}

/* Gives where the match starts, and its length in `*matched`. */
static regoff_t find(regex_t *regex, const char *text, regoff_t length, regoff_t start,
                     regoff_t range, struct re_registers *registers, regoff_t *matched) {
  if (start < 0 || start > length)
    return NO_MATCH;
  long last = (long)start + range;
  regmatch_t groups[regex->re_nsub + 1];
  struct search search = {.text = text,
                          .length = length,
                          .first_start = start,
                          .last_start = last < 0        ? 0
                                        : last > length ? length
                                                        : last,
                          .starts_line = !regex->not_bol,
                          .ends_line = !regex->not_eol,
                          .groups = groups,
                          .group_count = regex->re_nsub + 1};
  if (__klee_regex_search(regex, &search) == NO_MATCH)
    return NO_MATCH;
  if (registers && !regex->no_sub && !fill_registers(regex, registers, groups))
    return INTERNAL_ERROR;
  *matched = groups[0].rm_eo - groups[0].rm_so;
  return groups[0].rm_so;
}

regoff_t re_search(regex_t *regex, const char *text, regoff_t length, regoff_t start,
                   regoff_t range, struct re_registers *registers) {
  return find(regex, text, length, start, range, registers, &(regoff_t){0});
}

regoff_t re_match(regex_t *regex, const char *text, regoff_t length, regoff_t start,
                  struct re_registers *registers) {
  regoff_t matched, found = find(regex, text, length, start, 0, registers, &matched);
  return found < 0 ? found : matched;
}
