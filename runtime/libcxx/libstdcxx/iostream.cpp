// Merely including <iostream> constructs one of these. There are no streams for it to set up.
#include <ios>

std::ios_base::Init::Init() {}
std::ios_base::Init::~Init() {}
