/* Starts a native program at the function KLEE_ENTRY, as --entry-point does. */
void KLEE_ENTRY(int argc, char **argv, char **envp);

int main(int argc, char **argv, char **envp) {
  KLEE_ENTRY(argc, argv, envp);
  return 0;
}
