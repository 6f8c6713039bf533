#include "runtime/support/domain.h"

struct lapse_domain lapse_global_domain;
