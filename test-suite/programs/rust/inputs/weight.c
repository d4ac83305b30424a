int weight(unsigned char letter) {
  static const int WEIGHTS[3] = {3, 7, 9};
  return letter >= 'a' && letter <= 'd' ? WEIGHTS[letter - 'a'] : 0;
}
