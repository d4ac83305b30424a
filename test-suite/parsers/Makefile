# Fetches three parsers and builds them for the benchmark, once per user; see docs/testing.md.
#
#   make NAME        in DIRECTORY/NAME: program.bc for the engines, fuzzer for libFuzzer, and
#                    gcov/replay with gcov's counters in the scored file
#   make list        prints each name, its input's size and its scored file
#   make directory   prints DIRECTORY

NAMES := yaml xml png

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klee
DIRECTORY := $(CACHE)/parsers
LIBYAML := $(DIRECTORY)/libyaml-0.2.5
EXPAT := $(DIRECTORY)/expat-2.5.0
LIBPNG := $(DIRECTORY)/libpng-1.6.39
ZLIB := $(DIRECTORY)/zlib-1.2.13

yaml_HARNESS := yaml_events.c
yaml_SIZE := 6
yaml_PACKAGES := $(LIBYAML)
yaml_SCORED := $(LIBYAML)/src/scanner.c
yaml_OTHERS := $(patsubst %,$(LIBYAML)/src/%.c,api reader parser)
yaml_FLAGS := -I$(LIBYAML)/include -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 \
  -DYAML_VERSION_STRING='"0.2.5"'

# Room for a document type that declares an entity, and an element that uses it.
xml_HARNESS := xml_elements.c
xml_SIZE := 48
xml_PACKAGES := $(EXPAT)
xml_SCORED := $(EXPAT)/expat/lib/xmlparse.c
xml_OTHERS := $(patsubst %,$(EXPAT)/expat/lib/%.c,xmlrole xmltok)
xml_FLAGS := -I$(EXPAT)/expat/lib -DBYTEORDER=1234 -DXML_DTD -DXML_NS -DXML_CONTEXT_BYTES=1024 -DXML_POOR_ENTROPY

# Room for the smallest image, of 67 bytes, and one more chunk.
png_HARNESS := png_rows.c
png_SIZE := 128
png_PACKAGES := $(LIBPNG) $(ZLIB)
png_SCORED := $(LIBPNG)/pngrutil.c
png_OTHERS := $(patsubst %,$(LIBPNG)/png%.c,error get mem read rio rtran set trans) $(LIBPNG)/png.c \
  $(patsubst %,$(ZLIB)/%.c,adler32 crc32 inffast inflate inftrees zutil)
png_FLAGS := -I$(LIBPNG) -I$(ZLIB)

.PHONY: all $(NAMES) list directory
.SECONDARY:
.SECONDEXPANSION:
all: $(NAMES)
$(NAMES): %: $(DIRECTORY)/%/program.bc $(DIRECTORY)/%/gcov/replay $(DIRECTORY)/%/fuzzer
list:
	@$(foreach name,$(NAMES),echo $(name) $($(name)_SIZE) $(notdir $($(name)_SCORED));)
directory:
	@echo $(DIRECTORY)

# $(call unpack,SUFFIX,SHA256,DEBIAN-PACKAGE,URL) fills the target's directory.
define unpack
@tarball=$(CACHE)/downloads/$(notdir $(@D)).$1 && \
  { [ -f $$tarball ] || ../../runtime/fetch-source $$tarball $2 $3 $4; } && \
  rm -rf $(@D) && mkdir -p $(@D) && tar -xf $$tarball -C $(@D) --strip-components=1
endef

$(LIBYAML)/ready:
	$(call unpack,tar.gz,fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e,libyaml,\
	  https://github.com/yaml/libyaml/archive/0.2.5.tar.gz)
	@touch $@

$(EXPAT)/ready:
	$(call unpack,tar.gz,ab00ee05c7067fd10a35c5d2a4922ebba746ddd50ff83b79c828da17bbdf1757,expat,\
	  https://github.com/libexpat/libexpat/archive/R_2_5_0.tar.gz)
	@touch $(@D)/expat/lib/expat_config.h $@

# The standard configuration, less writing and what needs setjmp.
$(LIBPNG)/ready:
	$(call unpack,tar.gz,a00e9d2f2f664186e4202db9299397f851aea71b36a35e74910b8820e380d441,libpng1.6,\
	  https://github.com/glennrp/libpng/archive/v1.6.39.tar.gz)
	@grep -Ev 'PNG_(SETJMP|SIMPLIFIED|SAVE|WRITE)_' $(@D)/scripts/pnglibconf.h.prebuilt >$(@D)/pnglibconf.h
	@touch $@

$(ZLIB)/ready:
	$(call unpack,tar.bz2,71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1,zlib,\
	  https://deb.debian.org/debian/pool/main/z/zlib/zlib_1.2.13.dfsg.orig.tar.bz2)
	@touch $@

INPUTS = $$($$*_HARNESS) $$(addsuffix /ready,$$($$*_PACKAGES)) Makefile
FLAGS = -w -DN=$($*_SIZE) -I$(abspath ../../runtime/include) $($*_FLAGS)
HARNESS = $(abspath $($*_HARNESS))

$(DIRECTORY)/%/program.bc: $(INPUTS)
	@echo "Building $*: bitcode"
	@rm -rf $(@D)/bitcode && mkdir -p $(@D)/bitcode
	@cd $(@D)/bitcode && clang-16 -emit-llvm -c -g -O0 -Xclang -disable-O0-optnone $(FLAGS) \
	  $(HARNESS) $($*_SCORED) $($*_OTHERS)
	@llvm-link-16 $(@D)/bitcode/*.bc -o $@

$(DIRECTORY)/%/gcov/replay: replay.c $(INPUTS)
	@echo "Building $*: gcov"
	@rm -rf $(@D) && mkdir -p $(@D)
	@cd $(@D) && gcc -c -O0 $(FLAGS) --coverage $($*_SCORED) && \
	  gcc -c -O0 $(FLAGS) -Dmain=harness_main $(HARNESS) $($*_OTHERS)
	@gcc $(FLAGS) $< $(@D)/*.o -lgcov -lm -o $@

$(DIRECTORY)/%/fuzzer: fuzz.c $(INPUTS)
	@echo "Building $*: libFuzzer"
	@mkdir -p $(@D)
	@clang-16 -O2 -fsanitize=fuzzer $(FLAGS) -Dmain=harness_main -Dexit=harness_exit \
	  $< $(HARNESS) $($*_SCORED) $($*_OTHERS) -lm -o $@
