"""Running a plan's jobs in other processes. They plan the same suite, and hand back results through the cache."""
