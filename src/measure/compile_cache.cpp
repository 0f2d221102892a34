#include "measure/compile_cache.hpp"

#include "measure/messages.hpp"
#include "system/files.hpp"

namespace warpfit {

CompileCache CompileCache::usual() {
  const Value megabytes = Value::parse(environment_variable("WARPFIT_CACHE_MB").value_or("2048"));
  if (!megabytes.is_number() || megabytes.as_double() < 0 || megabytes.as_double() > 1e12) {
    throw InputError("WARPFIT_CACHE_MB must be a number of megabytes, not '" + megabytes.text() + "'");
  }
  return {cache_folder() + "/compiled", static_cast<std::int64_t>(megabytes.as_double() * 0x1p20)};
}

std::optional<CompileResult> CompileCache::find(const std::string& key) const {
  const std::optional<std::string> entry = entries_.find(key);
  if (!entry) return std::nullopt;
  try {
    return std::get<CompileResult>(decode_message(*entry));
  } catch (const std::exception&) {
    return std::nullopt;  // Another build of warpfit wrote it.
  }
}

void CompileCache::put(const std::string& key, const CompileResult& result) {
  entries_.put(key, encode_message(result));
}

}  // namespace warpfit
