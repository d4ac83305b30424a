# Fetches twelve libraries and builds them for the benchmark, once per user; see docs/testing.md.
#
#   make NAME        in DIRECTORY/NAME: `words`, which are the engine's sources and flags, `libfuzzer`,
#                    `afl`, `replay` with clang's source-based
#                    coverage, and `seeds`
#   make NAME-words  only the first of those
#   make list        prints each name, and whether the search was tuned on it
#   make directory   prints DIRECTORY

TUNED := inflate lcms lua yaml cjson expat gif pugixml
HELD_OUT := bzip2 exif sqlite tinyxml2
NAMES := $(TUNED) $(HELD_OUT)

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klee
DIRECTORY := $(CACHE)/libraries

# NAME_TARBALL is the file in Debian's pool and its SHA-256. The rest is relative to what it unpacks to.
inflate_TARBALL := zlib_1.2.13.dfsg.orig.tar.bz2 71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1
inflate_SEEDS := README FAQ INDEX zlib.3 adler32.c
inflate_SEED_FILTER := head -c 4096 | gzip -n
inflate_SOURCES := inflate.c inffast.c inftrees.c adler32.c crc32.c zutil.c

lcms_TARBALL := lcms2_2.14.orig.tar.gz 28474ea6f6591c4d4cee972123587001a4e6e353412a41b3e9e82219818d5740
lcms_SEEDS := testbed/*.icc plugins/test_profiles/*.icc
lcms_SOURCES := src/*.c
lcms_FLAGS := -Iinclude -DCMS_NO_PTHREADS

lua_TARBALL := lua5.4_5.4.4.orig.tar.gz 164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61
lua_PREPARE := rm src/lua.c src/luac.c
lua_SEEDS := doc/manual.html
lua_SEED_FILTER := awk '/^<.pre>/ { if (text ~ /end\n/ && text !~ /&|::=|;\n|}\n|<[bi]>|<em>/) print "do\n" text "end"; text = "" } \
  /<pre>/ { text = ""; next } { text = text $$0 "\n" }'
lua_SOURCES := src/l*.c
lua_FLAGS := -Isrc

yaml_TARBALL := libyaml_0.2.5.orig.tar.gz fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
yaml_PREPARE := printf '\#define YAML_VERSION_%s\n' 'MAJOR 0' 'MINOR 2' 'PATCH 5' 'STRING "0"' >config.h
yaml_SEEDS := examples/*.yaml
yaml_SOURCES := $(patsubst %,src/%.c,api reader scanner parser loader)
yaml_FLAGS := -Iinclude -DHAVE_CONFIG_H

cjson_TARBALL := cjson_1.7.15.orig.tar.gz 5308fd4bd90cef7aa060558514de6a1a4a0819974a26e6ed13973c5f624c24b2
cjson_SEEDS := tests/inputs/test? tests/json-patch-tests/*.json
cjson_SOURCES := cJSON.c

expat_TARBALL := expat_2.5.0.orig.tar.gz ab00ee05c7067fd10a35c5d2a4922ebba746ddd50ff83b79c828da17bbdf1757
expat_PREPARE := touch expat/lib/expat_config.h
expat_SEEDS := expat/doc/*.xml testdata/largefiles/*.xml
expat_SOURCES := $(patsubst %,expat/lib/%.c,xmlparse xmlrole xmltok)
expat_FLAGS := -Iexpat/lib -DBYTEORDER=1234 -DXML_DTD -DXML_NS -DXML_CONTEXT_BYTES=1024 -DXML_POOR_ENTROPY

gif_TARBALL := giflib_5.2.1.orig.tar.gz 31da5562f44c5f15d63340a09a4fd62b48c45620cd302f77a6d9acf0077879bd
gif_SEEDS := pic/*.gif doc/whatsinagif/sample*.gif
gif_SOURCES := dgif_lib.c gifalloc.c gif_err.c openbsd-reallocarray.c

pugixml_TARBALL := pugixml_1.13.orig.tar.gz 5c5ad5d7caeb791420408042a7d88c2c6180781bf218feca259fd9d840a888e1
pugixml_SEEDS := tests/data/*.xml
pugixml_SOURCES := src/pugixml.cpp
pugixml_FLAGS := -Isrc -DPUGIXML_NO_XPATH -DPUGIXML_NO_STL

bzip2_TARBALL := bzip2_1.0.8.orig.tar.gz ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
bzip2_SEEDS := sample*.bz2
bzip2_SOURCES := blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c

exif_TARBALL := libexif_0.6.24.orig.tar.gz d3fb7c47829ec4d2def39aa38f4c35a0891763448a05dbf216a329a12bf198f9
exif_PREPARE := echo '\#define GETTEXT_PACKAGE "libexif"' >config.h && echo '\#include <stdint.h>' >libexif/_stdint.h
exif_SEEDS := test/testdata/*.jpg
exif_SOURCES := libexif/*.c libexif/*/*.c

sqlite_TARBALL := sqlite3_3.40.1.orig.tar.xz aaa776260ab4dc976db34aa7891819484c8676b5b2783123ebc6301e2ca5d655
sqlite_PREPARE := ./configure >/dev/null && $(MAKE) sqlite3.c >/dev/null 2>&1
sqlite_SEEDS := ext/wasm/sql/*.sql
sqlite_SOURCES := sqlite3.c
sqlite_FLAGS := -DSQLITE_OS_OTHER -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION

tinyxml2_TARBALL := tinyxml2_9.0.0+dfsg.orig.tar.xz 96510f47a5db537f70dff3e83dd71fd2180cbba4aa76c589a549467e7f34bc9b
tinyxml2_SEEDS := resources/*.xml
tinyxml2_SOURCES := tinyxml2.cpp

.PHONY: all $(NAMES) list directory
.SECONDARY:
.SECONDEXPANSION:
all: $(NAMES)
$(NAMES): %: $(addprefix $(DIRECTORY)/%/,words libfuzzer afl replay seeds)
$(NAMES:=-words): %-words: $(DIRECTORY)/%/words
list:
	@$(foreach name,$(TUNED),echo $(name) tuned;) $(foreach name,$(HELD_OUT),echo $(name) held-out;)
directory:
	@echo $(DIRECTORY)

TARBALL = $(firstword $($*_TARBALL))
PACKAGE = $(firstword $(subst _, ,$(TARBALL)))
POOL = https://deb.debian.org/debian/pool/main/$(shell echo $(PACKAGE) | grep -Eo '^(lib)?.')/$(PACKAGE)

$(DIRECTORY)/%/source/ready:
	@[ -f $(CACHE)/downloads/$(TARBALL) ] || ../../runtime/fetch-source $(CACHE)/downloads/$(TARBALL) \
	  $(lastword $($*_TARBALL)) $(PACKAGE) $(POOL)/$(TARBALL)
	@rm -rf $(@D) && mkdir -p $(@D) && tar -xf $(CACHE)/downloads/$(TARBALL) -C $(@D) --strip-components=1
	@cd $(@D) && $(or $($*_PREPARE),true)
	@touch $@

# Each seed is the start of one of the library's own sample files.
$(DIRECTORY)/%/seeds: $(DIRECTORY)/%/source/ready
	@rm -rf $@ $@.partial && mkdir $@.partial && cd $(@D)/source && number=0 && for file in $($*_SEEDS); do \
	  number=$$((number + 1)); cat $$file | $(or $($*_SEED_FILTER),cat) | head -c 4096 >$@.partial/$$number; done
	@find $@.partial -type f -empty -delete && mv $@.partial $@

HARNESS = $(abspath $(wildcard $*.c $*.cpp))
INPUTS = $$(wildcard $$*.c $$*.cpp) $(DIRECTORY)/%/source/ready
WORDS = -I. $($*_FLAGS) $($*_SOURCES)
# The suffix of the compiler's name.
PLUS = $(if $(filter %.cpp,$(HARNESS)),++)

$(DIRECTORY)/%/words: $(INPUTS)
	@cd $(@D)/source && printf '%s\n' $(HARNESS) $(WORDS) >$@

$(DIRECTORY)/%/libfuzzer: $(INPUTS)
	@echo "Building $*: libFuzzer"
	@cd $(@D)/source && clang$(PLUS)-19 -w -O2 -fsanitize=fuzzer,address $(HARNESS) $(WORDS) -lm -o $@

# AFL++ 4.04 solves no comparison unless its main binary has CmpLog too.
$(DIRECTORY)/%/afl: $(INPUTS)
	@echo "Building $*: AFL++"
	@cd $(@D)/source && AFL_QUIET=1 AFL_LLVM_CMPLOG=1 afl-clang-fast$(PLUS) -w -O2 -fsanitize=fuzzer \
	  $(HARNESS) $(WORDS) -lm -o $@

# The harness is compiled apart, so that its own branches do not count.
$(DIRECTORY)/%/replay: replay.c $(INPUTS)
	@echo "Building $*: coverage"
	@clang-19 -w -c $< -o $@.o
	@cd $(@D)/source && clang$(PLUS)-19 -w -c -I. $($*_FLAGS) $(HARNESS) -o $@-harness.o && \
	  clang$(PLUS)-19 -w -fprofile-instr-generate -fcoverage-mapping $@.o $@-harness.o $(WORDS) -lm -o $@
