// status: 0
// A fork succeeds.
#include <assert.h>
#include <unistd.h>

int main(void) { assert(fork() >= 0); }
