// How a word names a device. warpfit and its exported headers compile this same text, so they cannot disagree.
struct Text {
  const char* begin;
  const char* end;

  WARPFIT_TUNED_FUNCTION bool empty() const { return begin == end; }
};

WARPFIT_TUNED_FUNCTION Text text_of(const char* characters) {
  const char* end = characters;
  while (*end != '\0') ++end;
  return {characters, end};
}

WARPFIT_TUNED_FUNCTION char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
WARPFIT_TUNED_FUNCTION bool is_digit(char c) { return c >= '0' && c <= '9'; }
WARPFIT_TUNED_FUNCTION bool is_in_word(char c) {
  return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z') || static_cast<unsigned char>(c) >= 0x80;
}

WARPFIT_TUNED_FUNCTION bool is_digits(Text text) {
  for (const char* c = text.begin; c != text.end; ++c) {
    if (!is_digit(*c)) return false;
  }
  return !text.empty();
}

WARPFIT_TUNED_FUNCTION Text trimmed(Text text) {
  while (!text.empty() && static_cast<unsigned char>(*text.begin) <= ' ') ++text.begin;
  while (!text.empty() && static_cast<unsigned char>(text.end[-1]) <= ' ') --text.end;
  return text;
}

// Letter case never counts.
WARPFIT_TUNED_FUNCTION bool same_text(Text a, Text b) {
  if (a.end - a.begin != b.end - b.begin) return false;
  for (; !a.empty(); ++a.begin, ++b.begin) {
    if (lower(*a.begin) != lower(*b.begin)) return false;
  }
  return true;
}

WARPFIT_TUNED_FUNCTION bool is(Text text, const char* word) { return same_text(text, text_of(word)); }

// Whether the text is these three characters and at least one more.
WARPFIT_TUNED_FUNCTION bool has_prefix(Text text, const char* prefix) {
  return text.end - text.begin > 3 && is({text.begin, text.begin + 3}, prefix);
}

WARPFIT_TUNED_FUNCTION Text before_colon(Text text) {
  const char* end = text.begin;
  while (end != text.end && *end != ':') ++end;
  return {text.begin, end};
}

// An architecture without its feature flags: sm_90a is sm_90, and gfx90a:xnack- is gfx90a.
WARPFIT_TUNED_FUNCTION Text chip_of(Text architecture) {
  Text chip = before_colon(architecture);
  if (has_prefix(chip, "sm_") && !is_digit(chip.end[-1])) --chip.end;
  return chip;
}

WARPFIT_TUNED_FUNCTION bool is_architecture(Text word) {
  const Text chip = chip_of(word);
  return (has_prefix(chip, "sm_") && is_digits({chip.begin + 3, chip.end})) ||
         (has_prefix(chip, "gfx") && is_digit(chip.begin[3]));
}

// "cuda" for cuda or cuda:1. It is empty for a word that is no back end's label.
WARPFIT_TUNED_FUNCTION Text backend_of(Text label) {
  const Text backend = before_colon(label);
  const bool numbered = backend.end == label.end || is_digits({backend.end + 1, label.end});
  const bool known = is(backend, "cuda") || is(backend, "hip") || is(backend, "opencl") || is(backend, "cpu");
  return numbered && known ? backend : Text{label.end, label.end};
}

// The words of a name, one by one. Drivers and other tuners differ in punctuation and in whether they name the
// vendor, so a vendor's words are skipped unless the name has no others.
class Words {
 public:
  WARPFIT_TUNED_FUNCTION explicit Words(Text name) : rest_(name) {
    skips_vendor_ = !next().empty();
    rest_ = name;
  }

  // Empty after the last.
  WARPFIT_TUNED_FUNCTION Text next() {
    while (true) {
      while (!rest_.empty() && !is_in_word(*rest_.begin)) ++rest_.begin;
      const char* begin = rest_.begin;
      while (!rest_.empty() && is_in_word(*rest_.begin)) ++rest_.begin;
      const Text word{begin, rest_.begin};
      const bool vendor = is(word, "nvidia") || is(word, "amd") || is(word, "intel") || is(word, "r") || is(word, "tm");
      if (!vendor || !skips_vendor_) return word;
    }
  }

 private:
  Text rest_;
  bool skips_vendor_ = true;
};

WARPFIT_TUNED_FUNCTION bool same_words(Text a, Text b) {
  for (Words ours(a), theirs(b);;) {
    const Text word = ours.next();
    if (!same_text(word, theirs.next())) return false;
    if (word.empty()) return true;
  }
}

WARPFIT_TUNED_FUNCTION bool has_every_word(Text name, Text wanted) {
  Words words(wanted);
  Text word = words.next();
  if (word.empty()) return false;
  for (; !word.empty(); word = words.next()) {
    Words own(name);
    Text other = own.next();
    while (!other.empty() && !same_text(other, word)) other = own.next();
    if (other.empty()) return false;
  }
  return true;
}

// The ways in which a word can name devices. The first way that names any device decides.
enum class Naming { whole_name, label, same_words, some_words };
constexpr int naming_count = 4;

WARPFIT_TUNED_FUNCTION bool names_device(Naming naming, Text word, Text name, Text architecture, Text backend) {
  const bool is_label = !backend_of(word).empty() || is_architecture(word);
  if (naming == Naming::whole_name) return same_text(word, name) && !is_label;
  if (naming == Naming::label) {
    return same_text(word, name) || (!backend.empty() && same_text(backend_of(word), backend)) ||
           (!architecture.empty() && same_text(chip_of(word), chip_of(architecture)));
  }
  return !is_label && (naming == Naming::same_words ? same_words(word, name) : has_every_word(name, word));
}
