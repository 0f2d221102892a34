#include "runtime/answers.hpp"

#include <cstring>
#include <span>

#include "core/verified.hpp"

namespace warpfit::runtime {

static_assert(static_cast<int>(MatchKind::defaults) == WARPFIT_MATCH_DEFAULT);

const std::string& Answers::key_of(const warpfit_request& request, bool allow_stale) {
  thread_local std::string kept;
  std::string& key = kept;
  const auto add_text = [&](const char* text) {
    text == nullptr ? key += '\0' : key.append(text, std::strlen(text) + 1);
  };
  const auto add_number = [&](const auto& number) {
    key.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  key.clear();
  const warpfit_device& device = request.device;
  for (const char* text :
       {request.problem, device.name, device.arch, device.driver, request.objective, request.fingerprint}) {
    add_text(text);
  }
  add_number(device.units);
  add_number(allow_stale);
  for (const warpfit_size& size : std::span(request.sizes, request.size_count)) {
    add_text(size.name);
    key += size.word == nullptr ? 'n' : 'w';
    if (size.word == nullptr) {
      add_number(size.number);
    } else {
      add_text(size.word);
    }
  }
  return key;
}

const Answers::Entry* Answers::find(const std::string& key) const {
  const Entry* entry = buckets_[std::hash<std::string>()(key) % buckets_.size()].load(std::memory_order_acquire);
  while (entry != nullptr && entry->key != key) entry = entry->next;
  return entry;
}

const warpfit_tuned* Answers::add(const std::string& key, const Answer& answer) {
  const std::scoped_lock lock(mutex_);
  warpfit_tuned* tuned = nullptr;
  if (answer.match != MatchKind::defaults) {
    const void* source = answer.profile != nullptr ? static_cast<const void*>(answer.profile) : answer.fallback;
    warpfit_tuned made{static_cast<warpfit_match>(answer.match), answer.is_stale(), {}};
    made.verified = answer.profile != nullptr && answer.was_run && is_verified(answer.profile->context);
    for (const auto& [name, value] : answer.config) made.parameters.push_back({name, value, value.text()});
    tuned = &configurations_.try_emplace({source, answer.match, answer.is_stale()}, std::move(made)).first->second;
  }
  if (entries_.size() < most_entries && find(key) == nullptr) {
    std::atomic<const Entry*>& bucket = buckets_[std::hash<std::string>()(key) % buckets_.size()];
    entries_.push_back({key, tuned, bucket.load(std::memory_order_relaxed)});
    bucket.store(&entries_.back(), std::memory_order_release);
  }
  return tuned;
}

}  // namespace warpfit::runtime
