"""medmatch in pandas, datasets, spaCy and Spark. Each module imports its own library."""
