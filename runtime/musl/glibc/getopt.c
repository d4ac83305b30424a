/* Option parsing with glibc's messages, and its moving of operands to the end of argv. */
#include "libc/engine.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

static struct {
  bool has_started;
  enum { MOVE_OPERANDS, STOP_AT_OPERAND, RETURN_OPERANDS } order;
  /* What is left of a group such as -abc. */
  char *group;
  /* The operands passed over so far. */
  int first_operand, end_of_operands;
  /* optopt is 0 once parsing has started, until an option is rejected. */
  int rejected;
} scan;

struct request {
  int argc;
  char **argv;
  const char *letters;
  const struct option *options;
  int *option_index;
  bool allows_single_dash, reports_errors;
};

enum { END_OF_OPTIONS = -1, NOT_A_LONG_OPTION = -2 };

#define COMPLAIN(request, format, ...)                                                             \
  ((request)->reports_errors ? fprintf(stderr, "%s: " format, (request)->argv[0], __VA_ARGS__) : 0)

static int missing_argument(const struct request *request, int option) {
  scan.rejected = option;
  return request->letters[0] == ':' ? ':' : '?';
}

static bool have_same_effect(const struct option *one, const struct option *other) {
  return one->has_arg == other->has_arg && one->flag == other->flag && one->val == other->val;
}

static bool rivals(const struct request *request, const struct option *first,
                   const struct option *later, const char *name, size_t length) {
  return (request->allows_single_dash || !have_same_effect(first, later)) &&
         !strncmp(later->name, name, length);
}

/* The option with this name, else the first that starts with it. */
static const struct option *find_long(const struct request *request, const char *name,
                                      size_t length, bool *is_ambiguous) {
  const struct option *option, *first;
  for (option = request->options; option->name; option++)
    if (strlen(option->name) == length && !strncmp(option->name, name, length))
      return option;
  for (first = request->options; first->name; first++)
    if (!strncmp(first->name, name, length)) {
      for (option = first + 1; option->name && !*is_ambiguous; option++)
        *is_ambiguous = fork_on(rivals(request, first, option, name, length));
      return first;
    }
  return NULL;
}

static void list_rivals(const struct request *request, const struct option *first,
                        const char *dashes, const char *name, size_t length) {
  COMPLAIN(request, "option '%s%s' is ambiguous; possibilities:", dashes, name);
  for (const struct option *option = first; option->name; option++)
    if (option == first || rivals(request, first, option, name, length))
      fprintf(stderr, " '%s%s'", dashes, option->name);
  fputs("\n", stderr);
}

static int take_long(const struct request *request, const char *dashes, bool may_be_letters) {
  char *name = scan.group;
  size_t length = strcspn(name, "=");
  bool is_ambiguous = false;
  const struct option *option = find_long(request, name, length, &is_ambiguous);
  if (!option && may_be_letters && strchr(request->letters, *name))
    return NOT_A_LONG_OPTION;

  optind++;
  scan.group = NULL;
  if (!option || is_ambiguous) {
    if (!option)
      COMPLAIN(request, "unrecognized option '%s%s'\n", dashes, name);
    else if (request->reports_errors)
      list_rivals(request, option, dashes, name, length);
    scan.rejected = 0;
    return '?';
  }

  if (name[length]) {
    if (option->has_arg == no_argument) {
      COMPLAIN(request, "option '%s%s' doesn't allow an argument\n", dashes, option->name);
      scan.rejected = option->val;
      return '?';
    }
    optarg = name + length + 1;
  } else if (option->has_arg == required_argument) {
    if (optind >= request->argc) {
      COMPLAIN(request, "option '%s%s' requires an argument\n", dashes, option->name);
      return missing_argument(request, option->val);
    }
    optarg = request->argv[optind++];
  }
  if (request->option_index)
    *request->option_index = option - request->options;
  if (!option->flag)
    return option->val;
  *option->flag = option->val;
  return 0;
}

static int take_letter(const struct request *request) {
  char letter = *scan.group++;
  const char *entry = strchr(request->letters, letter);
  char *attached = fork_on(*scan.group) ? scan.group : NULL;
  if (!attached) {
    scan.group = NULL;
    optind++;
  }
  if (!entry || (letter == ':') | (letter == ';')) {
    COMPLAIN(request, "invalid option -- '%c'\n", letter);
    scan.rejected = letter;
    return '?';
  }

  bool names_long_option = request->options && fork_on((letter == 'W') & (entry[1] == ';'));
  if (!names_long_option && entry[1] != ':')
    return letter;
  scan.group = NULL;
  if (!attached && !names_long_option && entry[2] == ':')
    return letter;
  if (!attached && optind >= request->argc) {
    COMPLAIN(request, "option requires an argument -- '%c'\n", letter);
    return missing_argument(request, letter);
  }
  char *argument = attached ? attached : request->argv[optind];
  if (names_long_option) {
    scan.group = argument;
    return take_long(request, "-W ", false);
  }
  optarg = argument;
  optind++;
  return letter;
}

/* Moves the options met since the last operand in front of the operands. */
static void gather_operands(char **argv) {
  if (scan.first_operand == scan.end_of_operands)
    scan.first_operand = scan.end_of_operands = optind;
  for (; scan.end_of_operands < optind; scan.end_of_operands++, scan.first_operand++) {
    char *option = argv[scan.end_of_operands];
    for (int index = scan.end_of_operands; index > scan.first_operand; index--)
      argv[index] = argv[index - 1];
    argv[scan.first_operand] = option;
  }
}

static bool is_operand(const char *word) { return word[0] != '-' || fork_on(word[1] == '\0'); }

static int take_word(const struct request *request) {
  char **argv = request->argv;
  /* The program may have moved optind back. */
  if (scan.end_of_operands > optind)
    scan.end_of_operands = optind;
  if (scan.first_operand > optind)
    scan.first_operand = optind;
  if (scan.order == MOVE_OPERANDS) {
    gather_operands(argv);
    while (optind < request->argc && is_operand(argv[optind]))
      optind++;
    scan.end_of_operands = optind;
  }
  if (optind < request->argc && !strcmp(argv[optind], "--")) {
    optind++;
    gather_operands(argv);
    optind = scan.end_of_operands = request->argc;
  }
  if (optind >= request->argc) {
    if (scan.first_operand != scan.end_of_operands)
      optind = scan.first_operand;
    return END_OF_OPTIONS;
  }

  char *word = argv[optind];
  if (is_operand(word)) {
    if (scan.order == STOP_AT_OPERAND)
      return END_OF_OPTIONS;
    optarg = argv[optind++];
    return 1;
  }
  if (request->options && word[1] == '-') {
    scan.group = word + 2;
    return take_long(request, "--", false);
  }
  scan.group = word + 1;
  if (request->allows_single_dash && (word[2] || !strchr(request->letters, word[1]))) {
    int result = take_long(request, "-", true);
    if (result != NOT_A_LONG_OPTION)
      return result;
  }
  return take_letter(request);
}

static int next_option(struct request request, bool is_posix) {
  if (request.argc < 1)
    return END_OF_OPTIONS;
  optarg = NULL;
  char mode = request.letters[0];
  if (!scan.has_started || optind == 0) {
    if (optind == 0)
      optind = 1;
    scan.has_started = true;
    scan.group = NULL;
    scan.first_operand = scan.end_of_operands = optind;
    if (mode == '-')
      scan.order = RETURN_OPERANDS;
    else if (mode == '+' || is_posix || getenv("POSIXLY_CORRECT"))
      scan.order = STOP_AT_OPERAND;
    else
      scan.order = MOVE_OPERANDS;
  }
  if (mode == '-' || mode == '+')
    request.letters++;
  request.reports_errors = opterr && request.letters[0] != ':';
  int result = scan.group ? take_letter(&request) : take_word(&request);
  optopt = scan.rejected;
  return result;
}

int getopt(int argc, char *const *argv, const char *letters) {
  return next_option((struct request){.argc = argc, (char **)argv, letters}, false);
}

int __posix_getopt(int argc, char *const *argv, const char *letters) {
  return next_option((struct request){.argc = argc, (char **)argv, letters}, true);
}

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
                int *index) {
  return next_option((struct request){.argc = argc, (char **)argv, letters, options, index}, false);
}

int getopt_long_only(int argc, char *const *argv, const char *letters, const struct option *options,
                     int *index) {
  return next_option(
      (struct request){.argc = argc, (char **)argv, letters, options, index, options}, false);
}

/* For argp, which has to tell the option -? from a mistake. */
void __klee_forget_rejected_option(void) { scan.rejected = 0; }
