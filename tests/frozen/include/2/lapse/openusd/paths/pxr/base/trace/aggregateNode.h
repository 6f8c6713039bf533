#include <lapse/openusd/aggregate_tree.hpp>
#include <lapse/openusd/drop_in.hpp>
