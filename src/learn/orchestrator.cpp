#include "learn/orchestrator.hpp"
