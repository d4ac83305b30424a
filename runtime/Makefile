# Builds the bitcode libraries that the engine links into a program; see docs/libraries.md.
#
#   make             our own libraries, and those of musl and libc++ if they have been compiled
#   make libraries   fetches and compiles musl and libc++ first
#   make install     copies the archives to PREFIX/lib/klee, or else to the user's data directory

OUT ?= ../target/lib/klee
OBJ ?= ../target/runtime
INSTALL_TO := $(if $(PREFIX),$(PREFIX)/lib/klee,$(or $(XDG_DATA_HOME),$(HOME)/.local/share)/klee/lib)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all libraries install
all:

include bitcode.mk
include musl/stock.mk
include libcxx/stock.mk

objects_of = $(patsubst %.c,$(OBJ)/%.bc,$(wildcard $(1:%=%/*.c)))

all: $(OUT)/freestanding.bca $(OUT)/libc.bca $(OUT)/ubsan.bca $(OUT)/posix.bca $(OUT)/threads.bca
all: $(if $(wildcard $(MUSL)/complete),$(OUT)/musl.bca)
all: $(if $(wildcard $(LIBCXX)/complete),$(OUT)/libcxx.bca)
libraries: all $(OUT)/musl.bca $(OUT)/libcxx.bca

install: all
	install -D -m 644 -t $(INSTALL_TO) $(OUT)/*.bca

# Compiling

# `&` and `|` on truth values are how this code avoids forks.
OWN_FLAGS := $(BITCODE_FLAGS) -std=gnu23 -Wall -Wextra -Werror \
  -Wno-bitwise-instead-of-logical -Wno-missing-field-initializers \
  -iquote . -Iinclude -MMD -MP -ffile-prefix-map=./=runtime/
HEADERS := -D_GNU_SOURCE= -U_FORTIFY_SOURCE -D__NO_INLINE__ -D__NO_CTYPE -iquote $(OBJ)
$(OBJ)/musl/overlay/%: HEADERS := $(MUSL_HEADERS) -idirafter $(MUSL)/musl/src -D_GNU_SOURCE=
# Most programs load this member, and its lines would tell nobody anything.
$(OBJ)/musl/overlay/syscall_entries.bc: OWN_FLAGS += -g0

$(OBJ)/%.bc: %.c Makefile bitcode.mk
	@mkdir -p $(@D)
	@$(CLANG) $(OWN_FLAGS) $(HEADERS) -c ./$< -o $@

LIBCXX_OWN := $(patsubst %.cpp,$(OBJ)/%.bc,$(wildcard libcxx/*/*.cpp))
$(OBJ)/libcxx/abi/%: HEADERS := $(LIBCXX_HEADERS) $(LIBCXXABI_HEADERS)
$(OBJ)/libcxx/libstdcxx/%: HEADERS := -std=c++17 -stdlib=libstdc++ -g0

$(LIBCXX_OWN): $(OBJ)/%.bc: %.cpp Makefile bitcode.mk $(LIBCXX)/unpacked
	@mkdir -p $(@D)
	@$(CLANG) $(CXX_FLAGS) -Wall -Wextra -Werror -MMD -MP -ffile-prefix-map=./=runtime/ $(HEADERS) \
	  -c ./$< -o $@

$(call objects_of,musl/overlay): $(MUSL)/unpacked
$(call objects_of,musl/glibc): | $(OBJ)/host_texts.h

$(OBJ)/host_texts.h: musl/host_texts.c
	@mkdir -p $(@D)
	@$(CLANG) -D_GNU_SOURCE -Wall -Wextra -Werror $< -o $(OBJ)/host_texts
	@$(OBJ)/host_texts >$@

-include $(wildcard $(OBJ)/*/*.d $(OBJ)/*/*/*.d)

# Archives

FREESTANDING := $(call objects_of,freestanding)
LIBC := $(FREESTANDING) $(call objects_of,libc)
REPLACED := $(patsubst %,$(MUSL)/objects/%.bc,$(shell grep -v '^\#' musl/replaced))

$(OUT)/freestanding.bca: $(FREESTANDING)
$(OUT)/libc.bca: $(LIBC)
$(OUT)/ubsan.bca: $(call objects_of,ubsan)
$(OUT)/posix.bca: $(call objects_of,posix)
$(OUT)/threads.bca: $(call objects_of,threads)
$(OUT)/musl.bca: $(LIBC) $(call objects_of,musl/overlay musl/glibc) $(MUSL)/complete musl/replaced
$(OUT)/musl.bca: STOCK = $(filter-out $(REPLACED),$(shell ls $(MUSL)/objects/*/*.bc))
$(OUT)/libcxx.bca: $(LIBCXX_OWN) $(LIBCXX_OBJECTS) $(LIBCXX)/complete

$(OUT)/%.bca:
	@mkdir -p $(@D)
	@echo "Archiving $(@F)"
	$(file >$(OBJ)/$*.members,$(filter %.bc,$^) $(STOCK))
	@rm -f $@.partial && $(LLVM_AR) qcsD $@.partial @$(OBJ)/$*.members && mv $@.partial $@
