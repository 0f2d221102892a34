#include "db/mounts.hpp"

#include "tests/db/store_fixture.hpp"

namespace warpfit::testing {
namespace {

TEST(Mounts, NameTheOptionThatKeepsLocksOnOneNode) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "mounts", R"(/dev/sda1 / ext4 rw 0 0
mds@o2ib:/a /made-up/scratch lustre rw,localflock,lazystatfs 0 0
tmpfs /made-up/scratch/fast tmpfs rw 0 0
mds@o2ib:/b /made-up/project lustre rw,flock 0 0
server:/c /made-up/my\040home nfs rw,vers=3,nolock,local_lock=all 0 0
server:/d /made-up/posix nfs4 rw,local_lock=posix 0 0
server:/e /made-up/flock nfs4 rw,local_lock=flock 0 0
server:/f /made-up/sound nfs4 rw,local_lock=all 0 0
server:/f /made-up/sound nfs4 rw,local_lock=none 0 0
)");
  const auto mount_of = [&](const std::string& place) {
    return db::mount_with_local_locks("/made-up/" + place + "/warpfit.db", folder / "mounts").value_or("");
  };
  EXPECT_EQ(mount_of("scratch/run"), "/made-up/scratch (lustre, localflock)");
  EXPECT_EQ(mount_of("my home"), "/made-up/my home (nfs, nolock)");
  EXPECT_EQ(mount_of("posix"), "/made-up/posix (nfs4, local_lock=posix)");
  for (const char* sound : {"scratch/fast", "scratch2", "project", "flock", "sound"})
    EXPECT_EQ(mount_of(sound), "") << sound;
  EXPECT_FALSE(db::mount_with_local_locks("warpfit.db", folder / "no such table"));
}

}  // namespace
}  // namespace warpfit::testing
