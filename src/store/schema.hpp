// The tables of state.db, and their versions.
#pragma once

#include "store/database.hpp"

namespace ct::store {

// Checks the file, and brings it to this release's version in one transaction. One of a later
// version gives COTENANT_VERSION, and a damaged one COTENANT_INVALID.
Result<void> prepare_schema(Database& database, bool may_be_new);

}  // namespace ct::store
