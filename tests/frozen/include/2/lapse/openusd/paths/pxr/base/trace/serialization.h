#include <lapse/openusd/drop_in.hpp>
#include <lapse/openusd/serialization.hpp>
