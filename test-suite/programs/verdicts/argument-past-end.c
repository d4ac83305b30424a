// klee: --sym-arg 4
// status: 2
// no-replay: natively the next string follows, so no sanitizer sees it
// The argument "-" has no third byte. The engine reports it when that argument is concrete.

int main(int argc, char **argv) { return argv[1][0] == '-' && argv[1][2] == '='; } //~ ptr
