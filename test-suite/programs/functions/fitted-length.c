// klee: --function=count_kinds
// status: 0
// stderr: --max-len chooses
// Strings of the default length have too many paths, so the bound is lowered and stated.

unsigned count_kinds(const char *text) {
  unsigned hash = 0;
  for (; *text; text++)
    switch (*text) {
    case 'a': hash = hash * 3 + 1; break;
    case 'b': hash = hash * 5 + 2; break;
    case 'c': hash = hash * 7 + 3; break;
    }
  return hash;
}
