#include "web/access.hpp"

#include <gtest/gtest.h>

namespace ct::web {
namespace {

TEST(Access, OnlyTheWholeTokenCounts) {
  for (const char* header : {"Bearer sesame", "bearer  sesame "})
    EXPECT_EQ(credential_in(header, "sesame"), Credential::token) << header;
  for (const char* header : {"Bearer", "Bearer sesam", "Bearer sesame1", "Bearer SESAME"})
    EXPECT_EQ(credential_in(header, "sesame"), Credential::wrong) << header;
  for (const char* header : {"", "sesame", "Basic sesame"})
    EXPECT_EQ(credential_in(header, "sesame"), Credential::none) << header;
  EXPECT_EQ(credential_in(std::nullopt, "sesame"), Credential::none);
  EXPECT_EQ(credential_in("Bearer ", ""), Credential::wrong);
}

TEST(Access, NamesThatAnOutsiderCouldOwnAreTold) {
  for (const char* host :
       {"localhost", "LOCALHOST.:80", "a.localhost:1", "127.0.0.1:9400", "[::1]:9400"})
    EXPECT_TRUE(is_beyond_rebinding(host)) << host;
  for (const char* host : {"a.example", "localhost.example:80", "127.0.0.1.example", "notlocalhost",
                           "localhost:80@a.example", "[::1].example"})
    EXPECT_FALSE(is_beyond_rebinding(host)) << host;
}

}  // namespace
}  // namespace ct::web
