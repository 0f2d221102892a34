// Results that change with the block although the kernel is right: one partial result for each block, and elements
// that are appended in the order in which threads arrive.
#pragma once

#include <functional>
#include <vector>

#include "launch/launch_rule.hpp"

namespace warpfit::settling {

using ResultRules = std::vector<ResultRule>;

// Ways to compare that are worth trying, the strictest first. Each forgives much, so it is proposed only for a kernel
// that could need it.
std::vector<ResultRules> appended_result_rules(const GivenLaunch& given);
// It is asked about a buffer that the given launch left as it was.
using IsWrittenByEachBlock = std::function<bool(const ResultRule&)>;
std::vector<ResultRules> partial_result_rules(const GivenLaunch& given, const IsWrittenByEachBlock& is_written);

// Whether the given launch shows that most of its threads had work. Where few had, a short grid passes by luck.
bool most_threads_had_work(const GivenLaunch& given, std::size_t size);

}  // namespace warpfit::settling
