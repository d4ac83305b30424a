// status: 0 3
// What follows from a call that the engine does not model is not the program's bug.
#include <assert.h>
#include <unistd.h>

int main(void) { assert(fork() >= 0); }
