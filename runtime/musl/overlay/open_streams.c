/* One member, so that exactly the programs that open a stream flush streams at exit. */
#include <stdio/__stdio_exit.c>
#include <stdio/ofl_add.c>
