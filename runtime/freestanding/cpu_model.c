/* What __builtin_cpu_supports and __builtin_cpu_is read: the processor that the engine's cpuid
   describes, in the numbering of the compiler's support library. */

enum { VENDOR_INTEL = 1, TYPE_CORE_I7 = 3, SUBTYPE_NEHALEM = 1 };

/* CMOV, MMX, POPCNT, and SSE to SSE4.2. */
enum { FIRST_FEATURES = 0x1FF };

struct {
  unsigned vendor, type, subtype, features;
} __cpu_model = {VENDOR_INTEL, TYPE_CORE_I7, SUBTYPE_NEHALEM, FIRST_FEATURES};

/* The levels x86-64 and x86-64-v2. */
unsigned __cpu_features2[3] = {0, 1u << 31, 1};

int __cpu_indicator_init(void) { return 0; }
