#include <lapse/openusd/drop_in.hpp>
