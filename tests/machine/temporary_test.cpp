#include "machine/temporary.h"

#include "machine/sysfs.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

TEST(Temporary, RemovesWhatAKilledRunLeftAndNothingElse) {
  TempFolder folder;
  const std::filesystem::path users = folder.write(".rvvgemm-tune.notes", "");
  {
    const Temporary alive(folder.path(), Temporary::Kind::file);
    folder.write(".rvvgemm-tune.1.tmp", "half a report");
    folder.write(".rvvgemm-tune.2.0.tmp/0/runner", "");
    const Temporary next(folder.path(), Temporary::Kind::folder);
    EXPECT_EQ(entries_of(folder.path(), ""), (std::vector{alive.path(), next.path(), users}));
  }
  EXPECT_EQ(entries_of(folder.path(), ""), std::vector{users});
}

}  // namespace
}  // namespace rvvtune::test
