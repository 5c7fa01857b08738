// Scope guards over frametrace.h, for C++11 and later. MIT OR Apache-2.0.
#ifndef FRAMETRACE_HPP
#define FRAMETRACE_HPP

#include <type_traits>

#include "frametrace.h"

// Declares the guard `variable`, which times work until it goes out of scope. Names are string literals.
#define FRAMETRACE_SCOPE(variable, name) ::frametrace::Scope variable(FRAMETRACE_STATIC_(FRAMETRACE_SITE(name "")))
// Likewise, for time in which the thread waits.
#define FRAMETRACE_WAIT(variable, name) ::frametrace::Scope variable(FRAMETRACE_STATIC_(FRAMETRACE_WAIT_SITE(name "")))
// Ends a stage of a guard, which began at the previous stage's end or at the guard's start.
#define FRAMETRACE_STAGE(variable, name) (variable).stage(FRAMETRACE_STATIC_(FRAMETRACE_SITE(name "")))
// Likewise, for a stage in which the thread waited.
#define FRAMETRACE_WAIT_STAGE(variable, name) (variable).stage(FRAMETRACE_STATIC_(FRAMETRACE_WAIT_SITE(name "")))
// Sets a counter.
#define FRAMETRACE_COUNTER(name, value) ::frametrace::count(FRAMETRACE_STATIC_(FRAMETRACE_SITE(name "")), value)
// Counts bytes into and out of a memory tag.
#define FRAMETRACE_ALLOCATED(tag, bytes) ::frametrace::allocated(FRAMETRACE_STATIC_(FRAMETRACE_SITE(tag "")), bytes)
#define FRAMETRACE_FREED(tag, bytes) ::frametrace::freed(FRAMETRACE_STATIC_(FRAMETRACE_SITE(tag "")), bytes)
// Whether the change that this switch stands for is to run now. False unless FRAMETRACE_AB names it.
#define FRAMETRACE_SWITCH(name) ::frametrace::is_on(FRAMETRACE_STATIC_(FRAMETRACE_SITE(name "")))

#define FRAMETRACE_STATIC_(...) ([]() -> frametrace_site & { static frametrace_site site = __VA_ARGS__; return site; }())

namespace frametrace {

inline bool is_off(const frametrace_site &site) noexcept {
#ifdef __GNUC__
    return __builtin_expect(__atomic_load_n(&site.is_off, __ATOMIC_RELAXED), true);
#else
    return static_cast<const volatile bool &>(site.is_off);
#endif
}

template <typename Number> void count(frametrace_site &counter, Number value) noexcept {
    if (!is_off(counter)) frametrace_counter(&counter, static_cast<double>(value));
}

inline void allocated(frametrace_site &tag, size_t bytes) noexcept {
    if (!is_off(tag)) frametrace_live_bytes(&tag, static_cast<int64_t>(bytes));
}

inline void freed(frametrace_site &tag, size_t bytes) noexcept {
    if (!is_off(tag)) frametrace_live_bytes(&tag, -static_cast<int64_t>(bytes));
}

inline bool is_on(frametrace_site &name) noexcept { return !is_off(name) && frametrace_switch(&name); }

// A span that ends with its guard. Every member may be called whether or not it is being recorded.
class Scope {
public:
    explicit Scope(frametrace_site &site) noexcept : is_recording_(!is_off(site) && frametrace_begin(&span_, &site)) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { end(); }

    bool is_recording() const noexcept { return is_recording_; }

    // Ends the span early.
    void end() noexcept {
        if (is_recording_) frametrace_end(&span_);
        is_recording_ = false;
    }

    void stage(frametrace_site &stage) noexcept {
        if (is_recording_) frametrace_stage(&span_, &stage);
    }

    void arg(const char *key, const char *text) noexcept {
        if (is_recording_) frametrace_arg_text(&span_, key, text);
    }

    template <typename Number, typename = typename std::enable_if<std::is_arithmetic<Number>::value>::type>
    void arg(const char *key, Number value) noexcept {
        if (!is_recording_) return;
        if (std::is_same<Number, bool>::value) frametrace_arg_bool(&span_, key, static_cast<bool>(value));
        else if (std::is_floating_point<Number>::value) frametrace_arg_float(&span_, key, static_cast<double>(value));
        else if (std::is_signed<Number>::value) frametrace_arg_int(&span_, key, static_cast<int64_t>(value));
        else frametrace_arg_uint(&span_, key, static_cast<uint64_t>(value));
    }

    void ended_by(const frametrace_signal &signal) noexcept {
        if (is_recording_) frametrace_ended_by(&span_, &signal);
    }

    void ended_by_batch(uint64_t batch_id) noexcept {
        if (is_recording_) frametrace_ended_by_batch(&span_, batch_id);
    }

private:
    frametrace_span span_;
    bool is_recording_;
};

} // namespace frametrace

#endif
