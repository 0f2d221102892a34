// The counts of launches, which live in files of the spool that are mapped into the program.
#pragma once

#include "capture/bundle.hpp"
#include "capture/injected/kernel_identity.hpp"
#include "capture/injected/observed_launch.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {

// These records last as long as the process. If the disk is full they are private, and those launches go unreported.

// For launches of any shape.
TallyRecord& new_tally(const KernelIdentity& kernel);
// For launches with the shape of this one.
TallyRecord& new_tally(const KernelIdentity& kernel, const ObservedLaunch& launch, bool is_first_launch);
// For the launches that this row, at `index` in the bundle, replaces.
TallyRecord& new_tally(const KernelIdentity& kernel, const BundleRow& row, std::size_t index);

// Marks the bytes of the arguments that differ from those of the record's first launch.
void note_varied_arguments(TallyRecord& record, const ObservedLaunch& launch);
// Adds the values of the integers that the row guards to the row's record.
void note_guarded_integers(TallyRecord& record, const BundleRow& row, const ObservedLaunch& launch);

}  // namespace warpfit::capture
