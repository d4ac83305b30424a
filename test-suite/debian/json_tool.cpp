// Reads JSON from standard input, and writes it again.
#include <iostream>
#include <json/json.h>

int main() {
  Json::Value root;
  std::string errors;
  if (!Json::parseFromStream(Json::CharReaderBuilder(), std::cin, &root, &errors)) {
    std::cout << errors;
    return 1;
  }
  std::cout << root << '\n';
}
