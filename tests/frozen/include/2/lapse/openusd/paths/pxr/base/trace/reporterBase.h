#include <lapse/openusd/reporter.hpp>
#include <pxr/base/trace/collectionNotice.h>
