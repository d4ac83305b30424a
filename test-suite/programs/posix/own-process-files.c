// paths: 1
// complete: no
// stderr: the files of /proc/self, which describe the engine
// The command line that the host has is the engine's, and not the program's.
#include <fcntl.h>

int main(void) { return open("/proc/self/cmdline", O_RDONLY) < 0; }
