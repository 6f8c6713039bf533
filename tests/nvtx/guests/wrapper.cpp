// Uses NVIDIA's C++ wrapper.
#include <nvtx3/nvtx3.hpp>

struct solver {
    static constexpr const char *name = "solver";
};

struct sweep {
    static constexpr const char *message = "sweep";
};

struct algebra {
    static constexpr const char *name = "algebra";
    static constexpr uint32_t id = 3;
};

static void relax(int level)
{
    NVTX3_FUNC_RANGE_IN(solver);
    nvtx3::scoped_range_in<solver> range{ nvtx3::registered_string_in<solver>::get<sweep>(),
                                          nvtx3::named_category_in<solver>::get<algebra>(), nvtx3::rgb{ 1, 2, 3 },
                                          nvtx3::payload{ level } };
}

int main()
{
    nvtx3::unique_range whole{ "whole" };
    for (int level = 0; level < 3; level++)
        relax(level);
    nvtx3::mark_in<solver>(L"converged");
    return 0;
}
