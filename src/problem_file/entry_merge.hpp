// Writing a generated problem file again without losing what its user has made of it.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace warpfit {

// By name: "constraints", "launch.grid", and for an inline table each of its keys, as in "buffers.y.file".
using EntryHashes = std::vector<std::pair<std::string, std::string>>;

// Of every entry outside [capture], and of the whole text outside it. Throws InputError if the text is not TOML.
EntryHashes hash_entries(const std::string& text);

// Whether only line endings and [capture] differ from the text that had these hashes.
bool is_as_written(const std::string& text, const EntryHashes& written);

struct MergedText {
  std::string text;
  std::vector<std::string> conflicts;  // Entries that both changed, as the fresh text has them. The user's stay.
};

// `edited` began as a text that had the hashes `written`, and `fresh` is what would be written now. An entry that the
// user left alone becomes the fresh one, and so does all of [capture]. Everything else stays, comments too.
MergedText merge_entries(const std::string& edited, const EntryHashes& written, const std::string& fresh);

}  // namespace warpfit
