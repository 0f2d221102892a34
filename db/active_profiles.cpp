#include "db/active_profiles.hpp"

#include <map>
#include <tuple>

#include "core/compilers.hpp"
#include "db/staleness.hpp"

namespace warpfit::db {
namespace {

auto competed_place(const Profile& profile) {
  const Context& context = profile.context;
  const DeviceIdentity& device = context.device;
  return std::tuple(device.name, device.arch, device.units, device.backend, device.is_cpu, context.size.key(),
                    context.timing, context.origin, profile.objective, compiler_kind(context.compiler));
}

// The greater claim wins. Of equal ones, the first row does, and the rows' order depends only on their content.
auto claim_of(const ProfileRow& row, const Definition& problem) {
  const bool has_current_source = !staleness_of(row.profile.context, problem).any();
  const bool is_fresh = !staleness_of(row.profile, problem).any();
  return std::tuple(has_current_source, is_fresh, row.chosen_us);
}

}  // namespace

std::vector<bool> choose_active(const std::vector<ProfileRow>& rows, const Definition& problem) {
  std::map<decltype(competed_place(Profile())), std::size_t> holders;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [holder, is_new] = holders.try_emplace(competed_place(rows[i].profile), i);
    if (!is_new && claim_of(rows[i], problem) > claim_of(rows[holder->second], problem)) holder->second = i;
  }
  std::vector<bool> active(rows.size());
  for (const auto& [place, index] : holders) active[index] = true;
  return active;
}

}  // namespace warpfit::db
