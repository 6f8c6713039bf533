#include <lapse/openusd/drop_in.hpp>
#include <lapse/openusd/event_tree.hpp>
