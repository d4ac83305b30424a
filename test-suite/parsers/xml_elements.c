/* Parse N symbolic bytes as an XML document with Expat, and receive its elements and text. */
#include <expat.h>
#include <klee/klee.h>
#include <stdlib.h>

static void on_start(void *events, const XML_Char *name, const XML_Char **attributes) { ++*(int *)events; }
static void on_end(void *events, const XML_Char *name) { ++*(int *)events; }
static void on_text(void *events, const XML_Char *text, int length) { ++*(int *)events; }

int main(void) {
  char *in = malloc(N);
  klee_make_symbolic(in, N, "in");
  int events = 0;
  XML_Parser parser = XML_ParserCreate(NULL);
  /* The default salt is random, and a test must take the same path when it is replayed. */
  XML_SetHashSalt(parser, 1);
  XML_SetUserData(parser, &events);
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, on_text);
  XML_Parse(parser, in, N, XML_TRUE);
  XML_ParserFree(parser);
  free(in);
  return 0;
}
