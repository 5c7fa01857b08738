//! Shows two builds' traces side by side. It draws what `trace_digest` computes, and computes no statistic itself.
