// Which of the store's trials `portability` and `report` look at.
#pragma once

#include <string>
#include <vector>

#include "analysis/study.hpp"
#include "db/store.hpp"

namespace warpfit {

// For each device and size of these problems, the context that the store trusts most. `devices` are the words of
// --device and `sizes` the values of --size; an empty list allows any.
std::vector<Context> study_contexts(const Store& store, const std::vector<std::string>& problems,
                                    const std::vector<std::string>& devices, const std::vector<Size>& sizes);

// `words` are the command's PROBLEM arguments. Trials that the problem no longer allows are left out.
Study load_study(const Store& store, const std::vector<Context>& contexts, const std::vector<std::string>& words,
                 const Store::Notice& notice);

}  // namespace warpfit
