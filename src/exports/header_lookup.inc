// The lookup rule, over tables that hold each row's priority as warpfit ranked it. It includes nothing, so that NVRTC
// and hiprtc can read it too.
#ifndef WARPFIT_TUNED_LOOKUP_3
#define WARPFIT_TUNED_LOOKUP_3

#if defined(__CUDACC__)
#define WARPFIT_TUNED_FUNCTION __host__ __device__ constexpr
#else
#define WARPFIT_TUNED_FUNCTION constexpr
#endif

// Device code cannot read the host's constants at run time, so there lookup() keeps its tables in a local variable.
// Host code does not, because GCC takes many seconds to optimise a large one.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define WARPFIT_TUNED_DEVICE_CODE
#endif

namespace warpfit::tuned {

// lookup() gives `failed` where nothing fits and the default configuration is known to fail. Do not use its values.
enum class Match { exact, nearest_size, same_architecture, portable, defaults, failed };
constexpr Match match_failed = Match::failed;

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

namespace naming {
/*device_names.inc*/
}  // namespace naming

// It is not constexpr, so that a constant expression which reaches it does not compile.
#if defined(__CUDACC__)
__host__ __device__
#elif defined(__HIP__)
__attribute__((host)) __attribute__((device))
#endif
inline void the_default_configuration_failed_on_this_device_at_this_size() {}

WARPFIT_TUNED_FUNCTION double magnitude(double x) { return x < 0 ? -x : x; }

// Of a number above zero.
WARPFIT_TUNED_FUNCTION double logarithm(double x) {
  int doublings = 0;
  for (; x > 1.5 && doublings < 1100; x /= 2) ++doublings;
  for (; x < 0.75 && doublings > -1100; x *= 2) --doublings;
  const double u = (x - 1) / (x + 1);
  double sum = 0;
  double term = u;
  for (int n = 1; n < 26; n += 2, term *= u * u) sum += term / n;
  return 2 * sum + doublings * 0.6931471805599453;
}

// These serve constraints. A number too large for any size stands in for an overflow.
WARPFIT_TUNED_FUNCTION long long whole(double x) { return static_cast<long long>(larger(-9e18, smaller(x, 9e18))); }

WARPFIT_TUNED_FUNCTION double power(double base, double exponent) {
  double result = 1;
  for (double i = 0; i < smaller(magnitude(exponent), 1024) && magnitude(result) < 1e150; ++i) result *= base;
  return exponent < 0 && result != 0 ? 1 / result : result;
}

WARPFIT_TUNED_FUNCTION double common_divisor(double a, double b) {
  return b == 0 ? magnitude(a) : support::common_divisor(b, static_cast<double>(whole(a) % whole(b)));
}

WARPFIT_TUNED_FUNCTION double square_root(double x) {
  double root = larger(x, 1);
  while (x > 0 && (root + x / root) / 2 < root) root = (root + x / root) / 2;
  return x > 0 ? root : 0;
}

WARPFIT_TUNED_FUNCTION double binary_logarithm(double x) {
  const double estimate = support::logarithm(x) / 0.6931471805599453;
  const double nearest = support::floor(estimate + 0.5);
  return support::power(2, nearest) == x ? nearest : estimate;
}

WARPFIT_TUNED_FUNCTION double nearest_even(double x) {
  const double nearest = support::floor(x + 0.5);
  return nearest - x == 0.5 && support::modulo(nearest, 2) != 0 ? nearest - 1 : nearest;
}

// A target is what a lookup asks for: a stored device, an architecture, any GPU or any CPU.
struct Target {
  bool is_cpu;
  int first_group, end_group;
};
constexpr int any_gpu = 0;
constexpr int any_cpu = 1;
constexpr int other_architecture = 2;
constexpr int other_cpu = 3;

struct StoredDevice {
  const char* name;
  const char* architecture;
  const char* backend;
  bool is_cpu;
  bool is_tuned;  // For this problem.
  int units;
  int name_id;              // Equal for names that differ only in spelling.
  int target;               // For this device alone,
  int architecture_target;  // and for its architecture. That is -1 where it is unknown.
};

// The rows that one device, the portable configurations or the default offer to a target.
struct Group {
  Match match;  // `exact` stands for the target's own hardware at any size.
  int device_priority;
  int first_row, end_row;
};

struct Candidate {
  int configuration;
  int size;  // Of a portable configuration or a default, only the words.
  int trust_priority;
  int last_priority;
  int constraint_form;  // -1 where no constraint depends on the size.
  int first_constant;
  int first_failure, end_failure;  // The spots where it failed.
  int first_allowed, end_allowed;  // The only spots where it may answer. Both are -1 if it may answer anywhere.
};

// A target at a size. A target of -1 is any.
struct Spot {
  int target;
  int size;
};

// One dimension of a size. A word's value is its position among the stored words.
enum class Kind { absent, number, word };
struct Extent {
  Kind kind;
  double value;
  double logarithm;
};

struct Tables {
  const StoredDevice* devices;
  int device_count;
  const Target* targets;
  const Group* groups;
  const Candidate* rows;
  const Spot* spots;
  const double* constants;
  // Each size is `dimensions` extents and one more, whose value counts its names that lookup() has no argument for.
  // The first two are the problem's default sizes on a GPU and on a CPU.
  const Extent* extents;
  int dimensions;
};

struct Named {
  int target;
  bool by_label;  // The word was an architecture or a back end, and not the device's name.
};

WARPFIT_TUNED_FUNCTION Named find_target(const Tables& tables, Word name) {
  using namespace naming;
  const Text word = trimmed({name.text, name.text + name.length});
  for (int way = 0; way < naming_count && !word.empty(); ++way) {
    const StoredDevice* largest = nullptr;
    bool one_name = true, one_architecture = true, all_cpus = true;
    int count = 0;
    for (int i = 0; i < tables.device_count; ++i) {
      const StoredDevice& device = tables.devices[i];
      // The tuned devices come first, and the others count only where the word means none of those.
      if (largest != nullptr && largest->is_tuned && !device.is_tuned) break;
      if (!names_device(static_cast<Naming>(way), word, text_of(device.name), text_of(device.architecture),
                        text_of(device.backend))) {
        continue;
      }
      if (count++ == 0) largest = &device;
      one_name = one_name && device.name_id == largest->name_id;
      one_architecture = one_architecture && device.architecture_target == largest->architecture_target;
      all_cpus = all_cpus && device.is_cpu;
      if (device.units > largest->units) largest = &device;
    }
    if (count == 0) continue;
    if (one_name) return {largest->target, static_cast<Naming>(way) == Naming::label && !is(word, largest->name)};
    if (one_architecture && largest->architecture_target >= 0) return {largest->architecture_target, true};
    return {all_cpus ? any_cpu : any_gpu, true};
  }
  return {is(backend_of(word), "cpu") ? other_cpu : is_architecture(word) ? other_architecture : any_gpu, true};
}

WARPFIT_TUNED_FUNCTION Extent number_extent(double value) {
  return {Kind::number, value, value == 0 ? 0 : support::logarithm(magnitude(value))};
}

struct Distance {
  bool same_words;
  bool other_size;
  long long squared;  // In log space, in units of 1e-9, so that rounding errors decide no tie.
};

WARPFIT_TUNED_FUNCTION Distance distance_to(const Tables& tables, int size, const Extent* asked, bool is_cpu) {
  const Extent* stored = tables.extents + size * (tables.dimensions + 1);
  const Extent* usual = tables.extents + (is_cpu ? tables.dimensions + 1 : 0);
  double sum = stored[tables.dimensions].value;
  bool other_size = sum > 0;
  for (int i = 0; i < tables.dimensions; ++i) {
    const double a = asked[i].value, b = stored[i].value;
    if (stored[i].kind == Kind::absent) {
      sum += 1;
      other_size = other_size || a != usual[i].value;
    } else if (a != b || asked[i].kind != stored[i].kind) {
      if (asked[i].kind == Kind::word || stored[i].kind == Kind::word) return {false, true, 0};
      const double step =
          a * b > 0 ? asked[i].logarithm - stored[i].logarithm : support::logarithm(1 + 2 * magnitude(a - b));
      sum += step * step;
      other_size = true;
    }
  }
  return {true, other_size, static_cast<long long>(sum / 1e-9 + 0.5)};
}

// The keys of warpfit's Rank, in its order. Lower answers first.
struct Rank {
  long long keys[6];

  WARPFIT_TUNED_FUNCTION bool operator<(const Rank& other) const {
    for (int i = 0; i < 6; ++i) {
      if (keys[i] != other.keys[i]) return keys[i] < other.keys[i];
    }
    return false;
  }
};

struct Choice {
  int configuration;
  Match match;
};

WARPFIT_TUNED_FUNCTION bool is_among(const Tables& tables, int first_spot, int end_spot, int target, const Extent* asked) {
  for (int i = first_spot; i < end_spot; ++i) {
    const Spot& spot = tables.spots[i];
    if (spot.target >= 0 && spot.target != target) continue;
    if (!distance_to(tables, spot.size, asked, tables.targets[target].is_cpu).other_size) return true;
  }
  return false;
}

template <class Constraints>
WARPFIT_TUNED_FUNCTION bool holds(const Tables& tables, const Candidate& row, const Constraints& constraints) {
  return row.constraint_form < 0 || constraints.warpfit_hold(row.constraint_form, tables.constants + row.first_constant);
}

// The first of the group's rows that applies is the default, whether or not it has failed.
template <class Constraints>
WARPFIT_TUNED_FUNCTION Choice default_row(const Tables& tables, const Group& group, int target, const Extent* asked,
                                          const Constraints& constraints) {
  int r = group.first_row;
  for (; r + 1 < group.end_row; ++r) {
    const bool same_words = distance_to(tables, tables.rows[r].size, asked, false).same_words;
    if (same_words && holds(tables, tables.rows[r], constraints)) break;
  }
  const Candidate& row = tables.rows[r];
  if (!is_among(tables, row.first_failure, row.end_failure, target, asked)) return {row.configuration, Match::defaults};
  the_default_configuration_failed_on_this_device_at_this_size();
  return {row.configuration, Match::failed};
}

// A target's last group holds its defaults.
template <class Constraints>
WARPFIT_TUNED_FUNCTION Choice best_row(const Tables& tables, Named named, const Extent* asked,
                                       const Constraints& constraints) {
  const Target& target = tables.targets[named.target];
  Choice choice{0, Match::defaults};
  Rank best{{static_cast<int>(Match::defaults)}};
  for (int g = target.first_group; g + 1 < target.end_group; ++g) {
    const Group& group = tables.groups[g];
    const int step = static_cast<int>(group.match);
    for (int r = group.first_row; r < group.end_row && step <= best.keys[0]; ++r) {
      const Candidate& row = tables.rows[r];
      Distance distance = distance_to(tables, row.size, asked, target.is_cpu);
      if (!distance.same_words) continue;
      if (group.match == Match::portable) distance = {true, false, 0};
      const Rank rank{
          {step, distance.other_size, row.trust_priority, distance.squared, group.device_priority, row.last_priority}};
      if (!(rank < best) || is_among(tables, row.first_failure, row.end_failure, named.target, asked)) continue;
      if (row.first_allowed >= 0 && !is_among(tables, row.first_allowed, row.end_allowed, named.target, asked)) continue;
      if (!holds(tables, row, constraints)) continue;
      best = rank;
      choice = {row.configuration, group.match};
      if (group.match == Match::exact && distance.other_size) choice.match = Match::nearest_size;
      if (group.match == Match::exact && named.by_label) choice.match = Match::same_architecture;
    }
  }
  if (choice.match != Match::defaults) return choice;
  return default_row(tables, tables.groups[target.end_group - 1], named.target, asked, constraints);
}

}  // namespace support
}  // namespace warpfit::tuned
#endif
