#pragma once
#define TUNE(name, value) (static_cast<double>(value))
