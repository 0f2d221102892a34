// What lookup() is made of. It includes nothing, so that NVRTC and hiprtc can read it too.
#ifndef WARPFIT_TUNED_SUPPORT_1
#define WARPFIT_TUNED_SUPPORT_1

#if defined(__CUDACC__)
#define WARPFIT_TUNED_FUNCTION __host__ __device__ constexpr
#else
#define WARPFIT_TUNED_FUNCTION constexpr
#endif

namespace warpfit::tuned {

enum class Match { exact, nearest_size, same_architecture, portable, defaults };

namespace support {

// A C string, a std::string or a std::string_view.
struct Word {
  const char* text;
  unsigned long length = 0;

  WARPFIT_TUNED_FUNCTION Word(const char* characters) : text(characters) {
    while (text[length] != '\0') ++length;
  }
  template <class String, class = decltype(static_cast<const String*>(nullptr)->data())>
  constexpr Word(const String& string) : text(string.data()), length(string.size()) {}

  WARPFIT_TUNED_FUNCTION bool operator==(const char* other) const {
    for (unsigned long i = 0; i < length; ++i) {
      if (other[i] == '\0' || other[i] != text[i]) return false;
    }
    return other[length] == '\0';
  }
};

WARPFIT_TUNED_FUNCTION double smaller(double a, double b) { return a < b ? a : b; }
WARPFIT_TUNED_FUNCTION double larger(double a, double b) { return a < b ? b : a; }

WARPFIT_TUNED_FUNCTION double floor(double x) {
  if (larger(x, -x) >= 1e18) return x;
  const double whole = static_cast<double>(static_cast<long long>(x));
  return whole > x ? whole - 1 : whole;
}

WARPFIT_TUNED_FUNCTION double modulo(double a, double b) { return a - b * support::floor(a / b); }

// The rest of this block serves headers from warpfit 0.1, which share its guard and may be included after this one.
WARPFIT_TUNED_FUNCTION double gap(double a, double b) {
  if (a * b <= 0) {  // No ratio, so measure by way of zero.
    a = 1 + 2 * larger(a - b, b - a);
    b = 1;
  }
  double ratio = larger(a / b, b / a);
  double logarithm = 0;
  for (; ratio > 2 && logarithm < 700; ratio /= 2) logarithm += 0.6931471805599453;
  const double u = (ratio - 1) / (ratio + 1);
  double power = u;
  for (int n = 1; n < 32; n += 2, power *= u * u) logarithm += 2 * power / n;
  return logarithm * logarithm;
}

template <class Configuration>
struct Row {
  const char* device;  // Null for a portable configuration,
  const char* arch;    // whose architecture is "cpu" or "gpu".
  bool stale;
  bool fits;  // The size's words are equal, and the constraints hold at its numbers.
  double distance;
  Configuration configuration;
};

template <class Configuration>
WARPFIT_TUNED_FUNCTION Match match_of(const Row<Configuration>& row, Word arch, bool is_cpu) {
  if (!row.fits) return Match::defaults;
  if (row.device == nullptr) return Word(is_cpu ? "cpu" : "gpu") == row.arch ? Match::portable : Match::defaults;
  if (arch.length == 0) return Match::defaults;
  if (arch == row.device) return row.distance > 0 ? Match::nearest_size : Match::exact;
  return arch == row.arch ? Match::same_architecture : Match::defaults;
}

// The last row holds the defaults. Of equal rows the first wins.
template <class Configuration, int Count>
WARPFIT_TUNED_FUNCTION Configuration choose(const Row<Configuration> (&rows)[Count], Word arch, bool is_cpu) {
  int best = Count - 1;
  Match best_match = Match::defaults;
  for (int i = 0; i < Count - 1; ++i) {
    const Match match = match_of(rows[i], arch, is_cpu);
    const bool nearer = rows[i].stale == rows[best].stale ? rows[i].distance < rows[best].distance : rows[best].stale;
    if (match < best_match || (match == best_match && match < Match::portable && nearer)) {
      best = i;
      best_match = match;
    }
  }
  Configuration chosen = rows[best].configuration;
  chosen.match = best_match;
  return chosen;
}

}  // namespace support
}  // namespace warpfit::tuned
#endif
