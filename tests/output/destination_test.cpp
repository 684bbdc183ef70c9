#include "output/destination.h"

#include "support/files.h"

namespace rvvtune::test {
namespace {

TEST(Destination, IsReplacedWholeThroughALink) {
  TempFolder folder;
  const std::string real = folder.write("real", "old");
  std::filesystem::create_symlink("real", folder / "link");
  std::ifstream reader(real);
  Destination(folder / "link").write("new");
  EXPECT_EQ(read_file(real, 10), "new");
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), "old");
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_TRUE(refuses([&] { Destination{folder / "no/such.json"}; }, "No such file"));
  EXPECT_TRUE(refuses([&] { Destination{folder.path()}; }, "Is a directory"));
  EXPECT_TRUE(refuses<std::runtime_error>([] { Destination("/dev/full").write("x"); }, "No space"));
}

}  // namespace
}  // namespace rvvtune::test
