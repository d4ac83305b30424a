// paths: 1
// complete: yes
// The events, the results and the messages of argp_parse are glibc's.
// RUN: KTEST_FILE=out/test000001.ktest ./native | diff - stdout
#include <argp.h>
#include <string.h>

const char *argp_program_version = "tool 1.0";

static error_t parse(int key, char *argument, struct argp_state *state) {
  printf(" %s:%x:%s:%u:%d", (char *)state->input, key, argument ?: "", state->arg_num, state->next);
  if (key == ARGP_KEY_INIT) {
    state->err_stream = stdout;
    state->out_stream = state->argv[1] && strchr(state->argv[1], '?') ? NULL : stdout;
    if (state->child_inputs)
      state->child_inputs[0] = "child";
  }
  if (key == 'n' && *argument == 'x')
    argp_error(state, "bad number %s", argument);
  if (key == 'n' && *argument == 'y')
    argp_failure(state, 2, EDOM, "too large");
  return key == ARGP_KEY_ARGS || (key == ARGP_KEY_ARG && state->arg_num == 1) ? ARGP_ERR_UNKNOWN : 0;
}

static const struct argp inner = {
    (struct argp_option[]){{"colour", 300, "WHEN", OPTION_ARG_OPTIONAL}, {"color", 0, 0, OPTION_ALIAS}, {0}},
    parse};
static const struct argp outer = {
    (struct argp_option[]){{"verbose", 'v'}, {"number", 'n', "N"}, {0}}, parse,
    .children = (struct argp_child[]){{&inner}, {0}}};

int main(void) {
  static const char *const lines[] = {"t", "t a -vn3 b", "t --col=no --num 4 -- -v", "t a b c -v",
                                      "t -z a", "t -nx -ny", "t --absent", "t -V", "t -v -n",
                                      "t -v?"};
  static const unsigned modes[] = {0, ARGP_IN_ORDER, ARGP_NO_ARGS, ARGP_SILENT, ARGP_LONG_ONLY};
  for (int line = 0; line < 10; line++)
    for (int mode = 0; mode < 5; mode++) {
      char text[40], *words[8] = {0};
      int count = 0, rest = -1;
      for (char *word = strtok(strcpy(text, lines[line]), " "); word; word = strtok(NULL, " "))
        words[count++] = word;
      int result = argp_parse(&outer, count, words, modes[mode] | ARGP_NO_EXIT, mode % 2 ? &rest : NULL, "top");
      printf(" = %d %d\n", result, rest);
    }
}
