// Ranks may differ in size and device, yet all run one configuration. So it must meet every rank's constraints.
#pragma once

#include <string>
#include <vector>

#include "workload/workload.hpp"

namespace warpfit::online {

// The constraints that read a size or a `device.*`, with this rank's values written in, for sending to another rank.
std::string own_constraints_text(const Instance& instance);

// `instance` with the constraints of all those texts, and a default that meets them. Throws JobError if none does.
Instance valid_on_all_ranks(Instance instance, const std::vector<std::string>& constraint_texts);

}  // namespace warpfit::online
