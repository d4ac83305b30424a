// errors: assert
// complete: yes
// A table of commands in a section has weak bounds, the usual way to let it be empty.
#include <assert.h>
#include <klee/klee.h>

struct command { long key; int (*run)(void); };
static int help(void) { return 1; }
static int quit(void) { return 2; }
__attribute__((used, section("commands"))) static struct command help_entry = {'h', help};
__attribute__((used, section("commands"))) static struct command quit_entry = {'q', quit};
extern struct command __start_commands[] __attribute__((weak)), __stop_commands[] __attribute__((weak));

int main(void) {
  char key;
  klee_make_symbolic(&key, sizeof key, "key");
  for (struct command *c = __start_commands; c < __stop_commands; c++)
    if (c->key == key && c->run() == 2)
      assert(0 && "goal");
  return 0;
}
