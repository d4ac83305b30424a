#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "lcms2.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cmsHPROFILE profile = cmsOpenProfileFromMem(data, size);
  if (!profile) return 0;
  for (int i = 0; i < cmsGetTagCount(profile); i++) cmsReadTag(profile, cmsGetTagSignature(profile, i));
  cmsCloseProfile(profile);
  return 0;
}
