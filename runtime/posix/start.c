/* Reads the --sym-* arguments and replaces them with what they ask for.
 *
 * crates/support/src/posix has the same grammar, for the replay tools. */
#include "inputs.h"

enum { MOST_ARGUMENTS = 1024, MOST_PEERS = 1024, MOST_READINGS = 1024, MOST_CUTS = 1024 };
enum { LARGEST_SIZE = 1 << 30 };

static const char usage[] =
    "klee_init_env\n"
    "\n"
    "usage: (klee_init_env) [options] [program arguments]\n"
    "  --sym-arg N             one argument of up to N characters\n"
    "  --sym-args MIN MAX N    MIN to MAX arguments of up to N characters\n"
    "  --sym-files K N         K files, named A, B and so on, of N bytes\n"
    "  --sym-stdin N           N bytes of standard input\n"
    "  --sym-stdout            standard output is a symbolic file\n"
    "  --sym-env NAME N        the variable NAME has up to N characters\n"
    "  --sym-sockets K N       K connections or datagrams of N bytes arrive\n"
    "  --sym-files-up-to K N, --sym-stdin-up-to N, --sym-sockets-up-to K N\n"
    "                          the same, of every length from 0 to N\n"
    "  --sym-short-reads N     standard input and each connection arrive in up to N + 1 pieces\n"
    "  --sym-clock N           the first N readings of the clock\n"
    "  --sym-random N          the first N random bytes\n"
    "  --sym-file-errors       symbolic files may be unreadable or directories when used\n"
    "  --max-fail N            up to N system calls fail on each path\n"
    "  --fd-fail               the same as --max-fail 1\n";

/* A growing, NULL-terminated array of strings. */
struct Words {
  char **items;
  int count;
};

struct Variable {
  const char *name;
  size_t length;
};

struct Request {
  char **next, **end;
  /* The option being read, as it was written. */
  const char *option;
  struct Words arguments;
  int symbolic_argument_count;
  int file_count, peer_count, failure_budget, variable_count, clock_readings, cut_count;
  size_t file_size, stdin_size, peer_size, random_size;
  bool has_symbolic_stdout, has_shorter_files, has_shorter_stdin, has_shorter_peers;
  struct Variable *variables;
};

static void add_word(struct Words *words, char *word) {
  words->items = realloc(words->items, (words->count + 2) * sizeof *words->items);
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
}

static _Noreturn void fail(struct Name message) {
  klee_report_error(__FILE__, __LINE__, message.text, "user.err");
}

static _Noreturn void refuse(const struct Request *request, const char *complaint) {
  fail(join_names(name_of(request->option), ' ', name_of(complaint)));
}

static bool is_option(const struct Request *request, const char *name) {
  const char *word = request->option;
  return word[0] == '-' && same_name(name_of(word + (word[1] == '-' ? 2 : 1)), name_of(name));
}

/* Whether the option is `name` in either form. `is_up_to` then says which. */
static bool is_sized_option(const struct Request *request, const char *name, bool *is_up_to) {
  bool is_longer_form =
      is_option(request, join_names(name_of(name), '-', LITERAL_NAME("up-to")).text);
  if (!is_longer_form && !is_option(request, name))
    return false;
  *is_up_to = is_longer_form;
  return true;
}

/* `expectation` completes a sentence that starts with the option. */
static char *take_word(struct Request *request, const char *expectation) {
  if (request->next == request->end)
    refuse(request, expectation);
  return *request->next++;
}

static int take_number(struct Request *request, long lowest, long highest,
                       const char *expectation) {
  const char *word = take_word(request, expectation), *digit = word;
  long long value = 0;
  for (; *digit >= '0' && *digit <= '9' && value <= highest; digit++)
    value = 10 * value + *digit - '0';
  if (*digit || digit == word || value < lowest || value > highest) {
    struct Name found =
        join_names(join_names(LITERAL_NAME("but got "), '"', name_of(word)), '"', LITERAL_NAME(""));
    refuse(request, join_names(name_of(expectation), ' ', found).text);
  }
  return value;
}

static void add_symbolic_argument(struct Request *request, size_t length) {
  add_word(&request->arguments,
           new_symbolic_string("arg", request->symbolic_argument_count++, length));
}

static void read_argument_range(struct Request *request) {
  const char *expectation = "expects three integers <min-count> <max-count> <max-length> "
                            "(at most 1024 arguments)";
  int least = take_number(request, 0, MOST_ARGUMENTS, expectation);
  int most = take_number(request, 0, MOST_ARGUMENTS, expectation);
  size_t length = take_number(request, 0, LARGEST_SIZE, expectation);
  if (least > most || most == 0)
    fail(LITERAL_NAME("Invalid range to --sym-args"));
  int count = least == most ? least : klee_range(least, most + 1, "n_args");
  for (count = each_value(count); count > 0; count--)
    add_symbolic_argument(request, length);
}

static void read_files(struct Request *request) {
  const char *expectation = "expects two positive integers <count> <size> (at most 26 files)";
  if (request->file_count)
    refuse(request, "can be given only once");
  request->file_count = take_number(request, 1, MOST_FILES, expectation);
  request->file_size = take_number(request, 1, LARGEST_SIZE, expectation);
}

static void read_peers(struct Request *request) {
  const char *expectation = "expects two positive integers <count> <size> (at most 1024 peers)";
  if (request->peer_count)
    refuse(request, "can be given only once");
  request->peer_count = take_number(request, 1, MOST_PEERS, expectation);
  request->peer_size = take_number(request, 1, LARGEST_SIZE, expectation);
}

static void read_variable(struct Request *request) {
  const char *expectation = "expects a variable's name and an integer <max-length>";
  const char *name = take_word(request, expectation);
  for (const char *letter = name; letter == name || *letter; letter++)
    if (*letter == '=' || *letter == 0)
      refuse(request, "expects a name that is not empty and has no '='");
  request->variables[request->variable_count++] =
      (struct Variable){name, take_number(request, 0, LARGEST_SIZE, expectation)};
}

static void read_word(struct Request *request) {
  char *word = *request->next++;
  request->option = word;
  /* A second pass, by klee_init_env, meets the symbolic arguments of the first. */
  if (name_of(word).is_symbolic || word[0] != '-')
    add_word(&request->arguments, word);
  else if (is_option(request, "sym-arg"))
    add_symbolic_argument(request,
                          take_number(request, 0, LARGEST_SIZE, "expects an integer <max-length>"));
  else if (is_option(request, "sym-args"))
    read_argument_range(request);
  else if (is_sized_option(request, "sym-files", &request->has_shorter_files))
    read_files(request);
  else if (is_sized_option(request, "sym-stdin", &request->has_shorter_stdin))
    request->stdin_size = take_number(request, 0, LARGEST_SIZE, "expects an integer <size>");
  else if (is_option(request, "sym-stdout"))
    request->has_symbolic_stdout = true;
  else if (is_option(request, "sym-env"))
    read_variable(request);
  else if (is_sized_option(request, "sym-sockets", &request->has_shorter_peers))
    read_peers(request);
  else if (is_option(request, "sym-clock"))
    request->clock_readings =
        take_number(request, 0, MOST_READINGS, "expects an integer <readings> (at most 1024)");
  else if (is_option(request, "sym-short-reads"))
    request->cut_count =
        take_number(request, 0, MOST_CUTS, "expects an integer <count> (at most 1024)");
  else if (is_option(request, "sym-random"))
    request->random_size = take_number(request, 0, LARGEST_SIZE, "expects an integer <size>");
  else if (is_option(request, "sym-file-errors"))
    explores_file_errors = true;
  else if (is_option(request, "max-fail"))
    request->failure_budget = take_number(request, 0, LARGEST_SIZE, "expects an integer <count>");
  else if (is_option(request, "fd-fail"))
    request->failure_budget = 1;
  else if (is_option(request, "bout-file"))
    take_word(request, "expects a file name");
  else if (!is_option(request, "save-all-writes")) /* Files grow, so every write is saved. */
    add_word(&request->arguments, word);
}

static bool defines(const char *definition, struct Name name) {
  size_t length = 0;
  while (length < name.extent && definition[length] == name.text[length])
    length++;
  return length == name.extent && definition[length] == '=';
}

/* A copy in an object of its own, which ends at the terminator. */
static char *new_string(const char *text, size_t extent) {
  char *copy = memcpy(malloc(extent + 1), text, extent + 1);
  klee_mark_global(copy);
  __klee_end_at_terminator(copy);
  return copy;
}

static void add_variables(const struct Request *request, char ***environment) {
  if (!environment)
    fail(LITERAL_NAME("--sym-env needs --posix-runtime; klee_init_env cannot set variables"));
  struct Words variables = {0};
  for (char **definition = *environment; definition && *definition; definition++)
    add_word(&variables, *definition);
  for (int number = 0; number < request->variable_count; number++) {
    struct Variable variable = request->variables[number];
    struct Name name = name_of(variable.name);
    struct Name value = {new_symbolic_string("env", number, variable.length), variable.length,
                         true};
    char *definition = (char *)join_names(name, '=', value).text;
    definition = new_string(definition, name.extent + 1 + value.extent);
    int index = 0;
    while (index < variables.count && !defines(variables.items[index], name))
      index++;
    if (index < variables.count)
      variables.items[index] = definition;
    else
      add_word(&variables, definition);
  }
  klee_mark_global(variables.items);
  *environment = variables.items;
}

void __klee_posix_start(int *argc, char ***argv, char ***envp) {
  if (*argc < 1 || !is_first_program)
    return;
  struct Name first = name_of(*argc == 2 ? (*argv)[1] : "");
  if (!first.is_symbolic && same_name(first, LITERAL_NAME("--help")))
    fail(LITERAL_NAME(usage));

  struct Request request = {.next = *argv + 1, .end = *argv + *argc};
  request.variables = keep(*argc * sizeof *request.variables);
  add_word(&request.arguments, (*argv)[0]);
  while (request.next < request.end)
    read_word(&request);
  promises_file_errors = request.has_symbolic_stdout ||
                         (request.file_count && !request.has_shorter_files) ||
                         (request.stdin_size && !request.has_shorter_stdin);
  klee_mark_global(request.arguments.items);
  *argc = request.arguments.count;
  *argv = request.arguments.items;

  if (request.file_count)
    add_symbolic_files(request.file_count, request.file_size);
  if (request.stdin_size)
    make_stdin_symbolic(request.stdin_size);
  if (request.failure_budget)
    make_failures_symbolic(request.failure_budget);
  if (request.has_symbolic_stdout)
    make_stdout_symbolic();
  /* KLEE has no objects for the rest, so they come last, where its tools do not look. */
  if (request.variable_count)
    add_variables(&request, envp);
  if (request.peer_count)
    add_symbolic_peers(request.peer_count, request.peer_size);
  if (request.clock_readings)
    make_clock_symbolic(request.clock_readings);
  if (request.random_size)
    make_random_bytes_symbolic(request.random_size);
  request.has_shorter_stdin &= request.stdin_size > 0;
  if (request.has_shorter_files || request.has_shorter_stdin || request.has_shorter_peers)
    make_lengths_symbolic(request.has_shorter_files, request.has_shorter_stdin,
                          request.has_shorter_peers);
  if (request.cut_count && (request.stdin_size || request.peer_count))
    make_cuts_symbolic(request.cut_count, request.stdin_size);
}

void klee_init_env(int *argc, char ***argv) { __klee_posix_start(argc, argv, NULL); }
