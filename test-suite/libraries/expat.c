#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "expat.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  XML_Parser parser = XML_ParserCreateNS(NULL, '!');
  XML_SetHashSalt(parser, 1);
  XML_Parse(parser, (const char *)data, size, XML_TRUE);
  XML_ParserFree(parser);
  return 0;
}
