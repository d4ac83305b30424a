extern int calls;
int scale;

__attribute__((constructor)) static void load(void) { scale = 3; }
__attribute__((destructor)) static void unload(void) { calls = -1; }

int decode(int code) {
  calls++;
  return scale / (code - 7);
}
