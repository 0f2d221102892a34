#include "online/incidents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>

namespace warpfit::online {

std::string Incident::text() const {
  std::string line = fmt::format("{} {:d} {}", static_cast<int>(kind), job_had_worked, winners_step);
  for (const std::uint32_t index : point) line += " " + std::to_string(index);
  return line;
}

std::optional<Incident> Incident::parse(const std::string& text) {
  std::istringstream words(text);
  unsigned kind_number = 0;
  Incident incident;
  if (!(words >> kind_number >> incident.job_had_worked >> incident.winners_step)) return std::nullopt;
  if (kind_number > static_cast<unsigned>(Kind::died_as_winner)) return std::nullopt;
  incident.kind = static_cast<Kind>(kind_number);
  incident.point.assign(std::istream_iterator<std::uint32_t>(words), {});
  return incident;
}

bool is_at_fault(std::span<const Incident> incidents) {
  const auto came_twice = [incidents](const Incident& incident) {
    const auto is_alike = [&incident](const Incident& other) {
      const bool both_are_early = std::max(incident.winners_step, other.winners_step) <= winners_early_steps;
      return both_are_early || incident.winners_step == other.winners_step;
    };
    return std::ranges::count_if(incidents, is_alike) >= 2;
  };
  return std::ranges::any_of(incidents, [&](const Incident& incident) {
    // A job in which nothing worked says nothing about a configuration.
    if (!incident.job_had_worked) return false;
    const bool is_plain = incident.kind == Incident::Kind::rejected || incident.kind == Incident::Kind::died_in_trial;
    return is_plain || came_twice(incident);
  });
}

}  // namespace warpfit::online
