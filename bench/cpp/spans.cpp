// The loop of src/spans/contenders.rs, through the C++ header.
#include <chrono>
#include <cstdio>

#include "frametrace.hpp"

int main() {
    using Clock = std::chrono::steady_clock;
    constexpr int spans_per_frame = 10000;
    long long spans = 0;
    std::chrono::duration<double, std::nano> busy{};
    frametrace_frame();
    while (busy < std::chrono::seconds(1)) {
        const auto start = Clock::now();
        for (int index = 0; index < spans_per_frame; ++index) {
            FRAMETRACE_SCOPE(span, "span");
        }
        busy += Clock::now() - start;
        spans += spans_per_frame;
        frametrace_frame();
    }
    std::printf("{\"spans\":%lld,\"ns\":%.0f}\n", spans, busy.count());
}
