"""What a sheet says: which labels are common, where they differ, and what is rising."""
