#include "launch/result_rules.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>

#include "launch/expression_text.hpp"
#include "source/placeholders.hpp"

namespace warpfit::settling {
namespace {

std::optional<ElementType> number_type_of(const BufferSpec& buffer, const NamedValues& scope) {
  const Value* named_by_size = scope.find(buffer.type);
  return parse_element_type(named_by_size != nullptr ? named_by_size->text() : buffer.type);
}

// A buffer's content before and after the given launch, where both are known.
class SavedContent {
 public:
  static std::optional<SavedContent> of(const BufferSpec& buffer, const NamedValues& scope) {
    const auto* before = buffer.fill ? std::get_if<FileFill>(&*buffer.fill) : nullptr;
    const auto* after = buffer.expected ? std::get_if<FileFill>(&*buffer.expected) : nullptr;
    if (before == nullptr || after == nullptr) return std::nullopt;
    // Structs are read as words.
    const std::size_t element_bytes = size_of(number_type_of(buffer, scope).value_or(ElementType::u32));
    return SavedContent(path_of(*before, scope), path_of(*after, scope), element_bytes);
  }

  std::int64_t count() const { return static_cast<std::int64_t>(std::filesystem::file_size(after_) / element_bytes_); }

  bool was_changed() const {
    bool found = false;
    for_each_change(0, [&found](const std::string& /*element*/) {
      found = true;
      return false;
    });
    return found;
  }

  // Calls `visit` with each element from `first` on that the launch changed, until that returns false.
  void for_each_change(std::int64_t first, const std::function<bool(const std::string&)>& visit) const {
    std::ifstream before(before_, std::ios::binary);
    std::ifstream after(after_, std::ios::binary);
    const auto width = static_cast<std::streamsize>(element_bytes_);
    before.seekg(first * width);
    after.seekg(first * width);
    std::string was(element_bytes_, '\0');
    std::string is(element_bytes_, '\0');
    while (before.read(was.data(), width) && after.read(is.data(), width)) {
      if (was != is && !visit(is)) return;
    }
  }

 private:
  SavedContent(std::string before, std::string after, std::size_t element_bytes)
      : before_(std::move(before)), after_(std::move(after)), element_bytes_(element_bytes) {}

  static std::string path_of(const FileFill& file, const NamedValues& scope) {
    if (file.pattern.empty()) return file.path;
    return std::filesystem::path(file.path) / fill_placeholders(file.pattern, scope);
  }

  std::string before_;
  std::string after_;
  std::size_t element_bytes_;
};

// Without those that the given launch is known to have left alone.
std::vector<const BufferSpec*> result_buffers(const GivenLaunch& given) {
  std::vector<const BufferSpec*> results;
  for (const BufferSpec& buffer : given.kernel().buffers) {
    if (buffer.role != Role::output && buffer.role != Role::inout) continue;
    const std::optional<SavedContent> content = SavedContent::of(buffer, given.scope(0));
    if (!content || content->was_changed()) results.push_back(&buffer);
  }
  return results;
}

// What the given launch did to a buffer beyond one element for each block.
enum class Beyond : std::uint8_t { nothing_there, untouched, one_filler, more_results };

Beyond beyond_the_blocks(const SavedContent& content, std::int64_t blocks) {
  if (content.count() == blocks) return Beyond::nothing_there;
  Beyond found = Beyond::untouched;
  std::string filler;
  content.for_each_change(blocks, [&](const std::string& element) {
    found = filler.empty() || element == filler ? Beyond::one_filler : Beyond::more_results;
    filler = element;
    return found == Beyond::one_filler;
  });
  return found;
}

// Nothing unless the buffer's length and content allow that it holds one result for each block, at every size.
std::optional<ResultRule> as_partial_results(const GivenLaunch& given, const BufferSpec& buffer) {
  if (!buffer.symbol.empty() || !buffer.parts.empty()) return std::nullopt;
  ResultRule rule{.buffer = buffer.name, .combine = Combine::sum};
  std::vector<std::string> counts;
  bool is_filled = false;
  for (std::size_t size = 0; size < given.sizes().size(); ++size) {
    const NamedValues scope = given.scope(size);
    const std::int64_t blocks = given.numbers(size).blocks();
    const std::optional<SavedContent> content = SavedContent::of(buffer, scope);
    if (!number_type_of(buffer, scope) || (!content && !buffer.count)) return std::nullopt;
    const std::int64_t count = content ? content->count() : given.value_of(buffer.count->text(), size);
    if (count < blocks || (!content && count != blocks)) return std::nullopt;

    const Beyond beyond = content ? beyond_the_blocks(*content, blocks) : Beyond::nothing_there;
    if (beyond == Beyond::more_results) return std::nullopt;
    rule.keeps_expected &= beyond == Beyond::nothing_there;
    is_filled |= beyond == Beyond::one_filler;
    counts.push_back(std::to_string(count));
  }
  if (is_filled) rule.least_count = choice_by_size(given.sizes(), counts);
  return rule;
}

// Each buffer may have its own operation, as the two ends of a range have. With more than two, all have the same.
std::vector<ResultRules> with_each_operation(const ResultRules& partial) {
  constexpr std::array operations = {Combine::sum, Combine::min, Combine::max};
  std::vector<ResultRules> choices;
  for (const Combine operation : operations) {
    for (ResultRule& rule : choices.emplace_back(partial)) rule.combine = operation;
  }
  if (partial.size() != 2) return choices;
  for (const Combine first : operations) {
    for (const Combine second : operations) {
      if (first == second) continue;
      ResultRules& mixed = choices.emplace_back(partial);
      mixed[0].combine = first;
      mixed[1].combine = second;
    }
  }
  return choices;
}

}  // namespace

std::vector<ResultRules> appended_result_rules(const GivenLaunch& given) {
  // Appending takes an atomic operation, and a counter that is itself a result.
  const std::vector<const BufferSpec*> results = result_buffers(given);
  const auto holds_floats = [&given](const BufferSpec* buffer) {
    const std::optional<ElementType> type = number_type_of(*buffer, given.scope(0));
    return type && is_floating(*type);
  };
  const bool has_atomics =
      given.code_contains("atomic") || given.code_contains("atom_") || given.code_contains("atom.");
  if (!has_atomics || std::ranges::all_of(results, holds_floats)) return {};

  constexpr std::int64_t longest_counter = 4;
  ResultRules all;
  for (const BufferSpec* buffer : results) {
    const std::optional<SavedContent> content = SavedContent::of(*buffer, given.scope(0));
    const bool is_counter = content ? content->count() <= longest_counter
                                    : buffer->count && given.value_of(buffer->count->text(), 0) <= longest_counter;
    if (!is_counter && buffer->parts.empty()) all.push_back({.buffer = buffer->name});
  }
  std::vector<ResultRules> choices;
  for (const ResultRule& one : all) choices.push_back({one});
  if (all.size() > 1) choices.push_back(all);
  return choices;
}

std::vector<ResultRules> partial_result_rules(const GivenLaunch& given, const IsWrittenByEachBlock& is_written) {
  if (given.is_left_to_driver() || given.numbers().blocks() < 2) return {};
  const std::vector<const BufferSpec*> changed = result_buffers(given);
  ResultRules partial;
  std::set<std::int64_t> lengths;
  for (const BufferSpec* buffer : changed) {
    const std::optional<ResultRule> rule = as_partial_results(given, *buffer);
    if (rule) partial.push_back(*rule);
    if (const auto content = SavedContent::of(*buffer, given.scope(0)); rule && content)
      lengths.insert(content->count());
  }
  // One of several sums may be all zeros before the launch and after it, as the kinetic energy of a fluid at rest is.
  for (const BufferSpec& buffer : given.kernel().buffers) {
    if (buffer.role != Role::inout || std::ranges::count(changed, &buffer) > 0) continue;
    const std::optional<SavedContent> content = SavedContent::of(buffer, given.scope(0));
    if (!content || !lengths.contains(content->count())) continue;
    if (const auto rule = as_partial_results(given, buffer); rule && is_written(*rule)) partial.push_back(*rule);
  }
  return partial.empty() ? std::vector<ResultRules>() : with_each_operation(partial);
}

bool most_threads_had_work(const GivenLaunch& given, std::size_t size) {
  const std::int64_t enough = given.numbers(size).threads(0) / 2;
  return std::ranges::any_of(result_buffers(given), [&](const BufferSpec* buffer) {
    const std::optional<SavedContent> content = SavedContent::of(*buffer, given.scope(size));
    // Data that is made up has no quiet part.
    if (!content) return true;
    std::int64_t changed = 0;
    content->for_each_change(0, [&](const std::string& /*element*/) { return ++changed < enough; });
    return changed >= enough;
  });
}

}  // namespace warpfit::settling
