"""From a suite to a plan of jobs, and from the plan to records."""
