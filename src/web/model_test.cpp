#include "web/model.hpp"

#include <gmock/gmock.h>

namespace ct::web {
namespace {

TEST(HeatMap, KeepsTheBestKnownWorksWithTheirOwnFigures) {
  constexpr std::size_t kWorks = 100;
  Json pairs{{"devices", {"cpu"}}, {"slots", 4}};
  for (std::size_t row = 0; row < kWorks; ++row) {
    pairs["names"].push_back("work" + std::to_string(row));
    for (std::size_t column = 0; column < kWorks; ++column) {
      pairs["slowdown"][row].push_back(1000 * row + column);
      pairs["slots_beside"][row].push_back(1);
      pairs["observations"][row].push_back(row);
    }
  }
  const Views views = model(Json::array(), Json::array({pairs}));
  const Json map = Json::parse(views.with_token)["maps"][0];
  EXPECT_EQ(map["works"], kWorks);
  EXPECT_EQ(map["names"].size(), kWorksShown);
  EXPECT_EQ(map["names"].back(), "work99");
  EXPECT_EQ(map["slowdown"].back().front(), 99'000 + kWorks - kWorksShown);
  EXPECT_THAT(views.for_anyone, testing::Not(testing::HasSubstr("work")));
}

}  // namespace
}  // namespace ct::web
