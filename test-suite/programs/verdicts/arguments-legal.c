// klee: --sym-args 1 2 3 --sym-env MODE 2
// status: 0
// The library reads symbolic strings ahead, and the program only up to their ends.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int main(int argc, char **argv) {
  char copy[8];
  if (!strcmp(argv[1], "ab") || !strncasecmp(argv[1], "long name", 9)) return 1;
  printf("%s %s\n", argv[1], getenv("MODE"));
  snprintf(copy, sizeof copy, "%s", argv[argc - 1]);
  if (argv[1][0] == '-' && argv[1][1] && argv[1][2] == '=') return argv[1][3];
  return strlen(argv[1]) == 2 ? argv[1][2] : 0;
}
