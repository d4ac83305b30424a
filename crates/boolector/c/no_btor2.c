/* Stands in for the BTOR2 parser, which needs another library. We never have Boolector parse. */
#include <stdlib.h>

#include "parser/btorbtor2.h"

const BtorParserAPI *btor_parsebtor2_parser_api(void) { abort(); }
