# Fetches libstdc++ and compiles it, once per user, into $(LIBSTDCXX)/objects. Its headers are the
# installed ones, which programs are compiled against too. The language runtime is libc++abi's.

LIBSTDCXX_VERSION := 12.2.0
LIBSTDCXX_SHA256 := b8298be16aeeb96a889c6afed0a8e2241b47452e89cc81fe65ea849d5c740fcb
LIBSTDCXX_TARBALL := $(CACHE)/downloads/gcc-12_$(LIBSTDCXX_VERSION).orig.tar.gz
LIBSTDCXX := $(CACHE)/libstdcxx-$(LIBSTDCXX_VERSION)-$(call cache_key,libstdcxx/stock.mk)

# Every locale has its facets for both layouts of std::string, so the old one is compiled too. The
# exception classes that are left out are in libcxx/libstdcxx.
LIBSTDCXX_FACETS := collate messages monetary numeric
LIBSTDCXX_FILES := $(addprefix src/c++11/,cxx11-wlocale-inst cxx11-locale-inst wlocale-inst \
  locale-inst chrono codecvt condition_variable cow-locale_init cow-shim_facets cow-string-inst \
  cow-wstring-inst ctype cxx11-shim_facets ext11-inst fstream-inst futex future hash_c++0x \
  hashtable_c++0x ios ios-inst iostream-inst istream-inst limits mutex ostream-inst placeholders \
  regex shared_ptr sstream-inst streambuf-inst string-inst string-io-inst system_error thread \
  wstring-inst wstring-io-inst)
LIBSTDCXX_FILES += $(addprefix src/c++98/,allocator-inst codecvt compatibility complex_io globals_io \
  ios_init ios_locale istream istream-string list locale locale_facets locale_init localename \
  misc-inst streambuf tree valarray)
LIBSTDCXX_FILES += $(addprefix src/c++17/,memory_resource ostream-inst string-inst)
LIBSTDCXX_FILES += $(addprefix config/locale/gnu/,c_locale $(addsuffix _members,codecvt ctype time \
  $(LIBSTDCXX_FACETS)) $(LIBSTDCXX_FACETS:%=%_members_cow))
LIBSTDCXX_FILES += config/io/basic_file_stdio config/os/gnu-linux/ctype_configure_char libsupc++/hash_bytes
LIBSTDCXX_OBJECTS := $(LIBSTDCXX_FILES:%=$(LIBSTDCXX)/objects/%.bc)

$(LIBSTDCXX)/objects/%: DIALECT := -std=gnu++11
$(LIBSTDCXX)/objects/src/c++98/%: DIALECT := -std=gnu++98
$(LIBSTDCXX)/objects/config/locale/gnu/c_locale.bc: DIALECT := -std=gnu++98
$(LIBSTDCXX)/objects/src/c++17/%: DIALECT := -std=gnu++17
$(LIBSTDCXX)/objects/%_cow.bc: DIALECT := -std=gnu++11 -D_GLIBCXX_USE_CXX11_ABI=0
$(addprefix $(LIBSTDCXX)/objects/src/,c++98/locale_init.bc c++98/localename.bc c++11/codecvt.bc \
  c++11/limits.bc): DIALECT := -std=gnu++11 -fchar8_t

$(LIBSTDCXX_TARBALL):
	@sh fetch-source $@ $(LIBSTDCXX_SHA256) gcc-12 https://deb.debian.org/debian/pool/main/g/gcc-12/$(@F)

$(LIBSTDCXX)/unpacked: | $(LIBSTDCXX_TARBALL)
	@echo "Unpacking libstdc++"
	@rm -rf $(LIBSTDCXX) && mkdir -p $(LIBSTDCXX)/bits
	@tar -xOf $(LIBSTDCXX_TARBALL) --occurrence gcc-12-$(LIBSTDCXX_VERSION)/gcc-$(LIBSTDCXX_VERSION)-dfsg.tar.xz | \
	  tar -xJ -C $(LIBSTDCXX) --strip-components=2 \
	  $(addprefix gcc-$(LIBSTDCXX_VERSION)/libstdc++-v3/,src config libsupc++)
	@cd $(LIBSTDCXX)/config/locale/gnu && cp c++locale_internal.h $(LIBSTDCXX)/bits && \
	  for facet in $(LIBSTDCXX_FACETS); do cp $${facet}_members.cc $${facet}_members_cow.cc; done
	@touch $@

$(LIBSTDCXX)/objects/%.bc: $(LIBSTDCXX)/unpacked
	@mkdir -p $(@D)
	@echo "Compiling libstdc++: $(*F)"
	@$(CLANG) $(CXX_FLAGS) -stdlib=libstdc++ $(DIALECT) -isystem $(LIBSTDCXX) \
	  -idirafter $(LIBSTDCXX)/libsupc++ -ffile-prefix-map=$(LIBSTDCXX)/= -g0 -w -c $(LIBSTDCXX)/$*.cc -o $@

$(LIBSTDCXX)/complete: $(LIBSTDCXX_OBJECTS)
	@touch $@
