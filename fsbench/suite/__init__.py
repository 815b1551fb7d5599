"""Suite files: from YAML to validated benchmarks and entries."""
