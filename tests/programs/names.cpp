// C++ functions whose names the report must demangle and shorten.
#include "support.h"

#include <map>
#include <string>
#include <vector>

namespace solver
{
struct Grid {
    __attribute__((noinline)) void operator()(double seconds) const
    {
        COMPUTE_FOR(seconds);
    }
};

template <typename Value> __attribute__((noinline)) Value smooth(Value value)
{
    COMPUTE_FOR(0.06);
    return value;
}

namespace
{
__attribute__((noinline)) void hidden(const std::string &)
{
    COMPUTE_FOR(0.06);
}
} // namespace
} // namespace solver

int main()
{
    solver::Grid()(0.06);
    solver::smooth(1.0);
    solver::smooth(std::map<std::string, std::vector<int>>());
    solver::hidden("text");
    auto kernel = []() __attribute__((always_inline))
    {
        COMPUTE_FOR(0.06);
    };
    kernel();
    return 0;
}
