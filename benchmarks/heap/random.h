// The same numbers on every machine, at a cost that hides nothing.
static unsigned long random_state = 1;

static inline unsigned below(unsigned bound) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (random_state >> 32) * bound >> 32;
}

static inline double fraction(void) { return below(1 << 30) / (double)(1 << 30); }
