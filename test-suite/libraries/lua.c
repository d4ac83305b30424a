#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "lauxlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_State *state = luaL_newstate();
  luaL_loadbufferx(state, (const char *)data, size, "input", "t");
  lua_close(state);
  return 0;
}
