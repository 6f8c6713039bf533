#include <pxr/base/trace/collectionNotice.h>
