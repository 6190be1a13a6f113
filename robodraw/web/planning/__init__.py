"""Planning in a process of its own, which keeps its models warm and cannot hold up the machine's sender."""
