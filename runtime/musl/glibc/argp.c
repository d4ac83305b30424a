/* argp_parse, over getopt_long. argp_messages.c has what it prints. */
#include "verdict.h"
#include <argp.h>
#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The program may define these. */
#pragma weak argp_program_version
#pragma weak argp_program_version_hook

void __klee_forget_rejected_option(void);

/* getopt_long gives the first of these plus the position of a long option, and 1 for an argument.
 */
enum { FIRST_LONG_OPTION = 256, ARGUMENT = 1 };
enum { KEY_PROGRAM_NAME = -2, KEY_USAGE = -3, KEY_HANG = -4 };

/* One struct argp of the tree, in preorder. */
struct group {
  const struct argp *argp;
  /* Where its parent keeps its input. */
  void **source;
  void *input, **child_inputs, *hook;
  unsigned arguments_taken;
};

struct meaning {
  struct group *group;
  int key;
};

struct parser {
  struct argp_state state;
  struct group *groups;
  int group_count, long_count;
  char *letters;
  struct option *long_options;
  /* Of each letter, and then of each long option. */
  struct meaning *meanings;
  bool has_options_left;
};

static error_t parse_common(int key, char *argument, struct argp_state *state) {
  if (key == '?' || key == KEY_USAGE) {
    argp_state_help(state, state->out_stream,
                    key == '?' ? ARGP_HELP_STD_HELP : ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK);
  } else if (key == KEY_PROGRAM_NAME) {
    program_invocation_name = argument;
    state->name = program_invocation_short_name = basename(argument);
    if ((state->flags & (ARGP_PARSE_ARGV0 | ARGP_NO_ERRS)) == ARGP_PARSE_ARGV0)
      state->argv[0] = argument;
  } else if (key == KEY_HANG) {
    __klee_unmodelled("the time that argp's --HANG takes");
  } else if (key == 'V') {
    if (&argp_program_version_hook && argp_program_version_hook)
      argp_program_version_hook(state->out_stream, state);
    else
      fprintf(state->out_stream, "%s\n", argp_program_version);
    if (!(state->flags & ARGP_NO_EXIT))
      exit(0);
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp help = {
    (const struct argp_option[]){{"help", '?', .doc = "Give this help list", .group = -1},
                                 {"usage", KEY_USAGE, .doc = "Give a short usage message"},
                                 {"program-name", KEY_PROGRAM_NAME, "NAME", OPTION_HIDDEN},
                                 {"HANG", KEY_HANG, "SECS", OPTION_ARG_OPTIONAL | OPTION_HIDDEN},
                                 {0}},
    parse_common};
static const struct argp version = {
    (const struct argp_option[]){{"version", 'V', .doc = "Print program version", .group = -1}, {0}},
    parse_common};

static bool is_end(const struct argp_option *option) {
  return !option || (!option->key && !option->name && !option->doc && !option->group);
}

static size_t count_children(const struct argp *argp) {
  size_t count = 0;
  while (argp->children && argp->children[count].argp)
    count++;
  return count;
}

/* How many parsers and options the tree has together. */
static size_t size_of_tree(const struct argp *argp) {
  size_t size = 1;
  for (const struct argp_option *option = argp->options; !is_end(option); option++)
    size++;
  for (size_t child = 0; child < count_children(argp); child++)
    size += size_of_tree(argp->children[child].argp);
  return size;
}

/* `real` is the option that this one is, or is an alias of. */
static void add_option(struct parser *parser, struct group *group, const struct argp_option *option,
                       const struct argp_option *real) {
  int colons = !real->arg ? 0 : real->flags & OPTION_ARG_OPTIONAL ? 2 : 1, key = option->key;
  if (!(option->flags & OPTION_DOC) && key > 0 && key < FIRST_LONG_OPTION && isprint(key)) {
    strncat(parser->letters, (char[]){key, ':', ':'}, 1 + colons);
    if (!parser->meanings[key].group)
      parser->meanings[key] = (struct meaning){group, key};
  }
  for (int index = 0; option->name && index < parser->long_count; index++)
    if (strcmp(parser->long_options[index].name, option->name) == 0)
      return;
  if (!option->name)
    return;
  /* Names of one meaning get one code, so that a prefix of several of them is not ambiguous. */
  int code = FIRST_LONG_OPTION;
  key = key ?: real->key;
  while (parser->meanings[code].group &&
         (parser->meanings[code].group != group || parser->meanings[code].key != key))
    code++;
  parser->meanings[code] = (struct meaning){group, key};
  parser->long_options[parser->long_count++] = (struct option){option->name, colons, NULL, code};
}

static void add_tree(struct parser *parser, const struct argp *argp, void **source) {
  struct group *group = &parser->groups[parser->group_count++];
  size_t child_count = count_children(argp);
  *group = (struct group){argp, source,
                          .child_inputs = child_count ? calloc(child_count, sizeof(void *)) : NULL};
  for (const struct argp_option *option = argp->options, *real = option; !is_end(option);
       option++) {
    real = option->flags & OPTION_ALIAS ? real : option;
    if (!(real->flags & OPTION_DOC))
      add_option(parser, group, option, real);
  }
  for (size_t child = 0; child < child_count; child++)
    add_tree(parser, argp->children[child].argp, &group->child_inputs[child]);
}

static error_t tell(struct parser *parser, struct group *group, int key, char *argument) {
  if (!group->argp->parser)
    return ARGP_ERR_UNKNOWN;
  struct argp_state *state = &parser->state;
  state->hook = group->hook;
  state->input = group->input;
  state->child_inputs = group->child_inputs;
  state->arg_num = group->arguments_taken;
  error_t error = group->argp->parser(key, argument, state);
  group->hook = state->hook;
  return error;
}

/* Tells the groups of an event that they need not know, until one fails at any but the last two. */
static error_t tell_all(struct parser *parser, int key) {
  bool is_backward = key == ARGP_KEY_END || key == ARGP_KEY_SUCCESS || key == ARGP_KEY_FINI;
  for (int step = 0; step < parser->group_count; step++) {
    struct group *group = &parser->groups[is_backward ? parser->group_count - 1 - step : step];
    if (key == ARGP_KEY_INIT) {
      group->input = *group->source;
      if (!group->argp->parser && group->child_inputs)
        group->child_inputs[0] = group->input;
    }
    error_t error =
        key == ARGP_KEY_NO_ARGS && group->arguments_taken ? 0 : tell(parser, group, key, NULL);
    if (error && error != ARGP_ERR_UNKNOWN && key != ARGP_KEY_ERROR && key != ARGP_KEY_FINI)
      return error;
  }
  return 0;
}

/* Offers the next word to each group: alone, and then with all that follow. */
static error_t take_argument(struct parser *parser) {
  struct argp_state *state = &parser->state;
  int position = state->next;
  for (struct group *group = parser->groups; group < parser->groups + parser->group_count;
       group++) {
    error_t error = tell(parser, group, ARGP_KEY_ARG, state->argv[state->next++]);
    if (error == ARGP_ERR_UNKNOWN) {
      state->next--;
      if ((error = tell(parser, group, ARGP_KEY_ARGS, NULL)) == 0)
        state->next = state->argc;
    }
    if (!error && state->next > position)
      group->arguments_taken += state->next - position;
    else if (!error)
      parser->has_options_left = true;
    if (error != ARGP_ERR_UNKNOWN)
      return error;
  }
  return ARGP_ERR_UNKNOWN;
}

static error_t take_option(struct parser *parser, int code) {
  struct meaning meaning = parser->meanings[code];
  error_t error = tell(parser, meaning.group, meaning.key, optarg);
  if (error == ARGP_ERR_UNKNOWN) {
    __klee_leave_out("the option that argp names when its parser does not know it");
    argp_error(&parser->state, "(PROGRAM ERROR) Option should have been recognized!?");
  }
  return error;
}

/* Gives what getopt_long does, but 0 for a mistake. */
static int next_option(struct parser *parser) {
  struct argp_state *state = &parser->state;
  __typeof(&getopt_long) next = state->flags & ARGP_LONG_ONLY ? getopt_long_only : getopt_long;
  int before = state->next ?: 1;
  optind = state->next;
  __klee_forget_rejected_option();
  int code = next(state->argc, state->argv, parser->letters, parser->long_options, NULL);
  state->next = optind;
  if (code == -1) {
    parser->has_options_left = false;
    if (state->next > 1 && strcmp(state->argv[state->next - 1], "--") == 0)
      state->quoted = state->next;
  }
  if (code != '?')
    return code;
  /* Both -? and an unknown long option leave optopt at 0. */
  const char *word = optind > before ? state->argv[optind - 1] : "";
  bool is_long = word[0] == '-' && (word[1] == '-' || word[strlen(word) - 1] != '?');
  return optopt || is_long || !parser->meanings['?'].group ? 0 : code;
}

/* Goes on until an error, or to the first argument that no group takes. */
static error_t take_words(struct parser *parser) {
  struct argp_state *state = &parser->state;
  for (;;) {
    if (state->next < state->quoted)
      state->quoted = 0;
    int code = parser->has_options_left && !state->quoted ? next_option(parser) : -1;
    if (code == 0)
      return ARGP_ERR_UNKNOWN;
    if (code == -1 && (state->next >= state->argc || state->flags & ARGP_NO_ARGS))
      return 0;
    state->next -= code == ARGUMENT;
    error_t error = code > ARGUMENT ? take_option(parser, code) : take_argument(parser);
    if (error)
      return error == ARGP_ERR_UNKNOWN && code <= ARGUMENT ? 0 : error;
  }
}

static error_t finish(struct parser *parser, error_t error, int *rest) {
  struct argp_state *state = &parser->state;
  if (!error && state->next != state->argc && !rest) {
    if (!(state->flags & ARGP_NO_ERRS) && state->err_stream)
      fprintf(state->err_stream, "%s: Too many arguments\n", state->name);
    error = ARGP_ERR_UNKNOWN;
  } else if (!error) {
    if (state->next == state->argc)
      error = tell_all(parser, ARGP_KEY_NO_ARGS) ?: tell_all(parser, ARGP_KEY_END);
    if (rest)
      *rest = state->next;
  }
  if (error == ARGP_ERR_UNKNOWN)
    argp_state_help(state, state->err_stream, ARGP_HELP_STD_ERR);
  error_t outcome = tell_all(parser, error ? ARGP_KEY_ERROR : ARGP_KEY_SUCCESS);
  tell_all(parser, ARGP_KEY_FINI);
  return error == ARGP_ERR_UNKNOWN ? EINVAL : error ?: outcome;
}

error_t argp_parse(const struct argp *argp, int argc, char **argv, unsigned flags, int *rest,
                   void *input) {
  struct argp_child children[4] = {0}, *child = children;
  if (argp)
    child++->argp = argp;
  if (!(flags & ARGP_NO_HELP)) {
    child++->argp = &help;
    if ((&argp_program_version && argp_program_version) ||
        (&argp_program_version_hook && argp_program_version_hook))
      child++->argp = &version;
  }
  const struct argp root = {.children = children};
  size_t size = size_of_tree(&root);
  struct parser parser = {.state = {.root_argp = flags & ARGP_NO_HELP ? argp : &root,
                                    .argc = argc,
                                    .argv = argv,
                                    .flags = flags,
                                    .err_stream = stderr,
                                    .out_stream = stdout,
                                    .pstate = &parser},
                          .groups = calloc(size, sizeof(struct group)),
                          .letters = calloc(3 * size + 2, 1),
                          .long_options = calloc(size, sizeof(struct option)),
                          .meanings = calloc(FIRST_LONG_OPTION + size, sizeof(struct meaning)),
                          .has_options_left = true};
  parser.letters[0] = flags & ARGP_IN_ORDER ? '-' : flags & ARGP_NO_ARGS ? '+' : 0;
  add_tree(&parser, &root, &input);

  error_t error = tell_all(&parser, ARGP_KEY_INIT);
  if (!error) {
    struct argp_state *state = &parser.state;
    int old_index = optind, prints_errors = opterr;
    opterr = !(state->flags & ARGP_NO_ERRS);
    if (!opterr && state->flags & ARGP_PARSE_ARGV0)
      state->argv--, state->argc++;
    state->name =
        state->argv == argv && argv[0] ? basename(argv[0]) : program_invocation_short_name;
    error = finish(&parser, take_words(&parser), rest);
    optind = old_index, opterr = prints_errors;
  }
  for (int index = 0; index < parser.group_count; index++)
    free(parser.groups[index].child_inputs);
  free(parser.groups), free(parser.letters), free(parser.long_options), free(parser.meanings);
  return error;
}
