"""Pure statistics on arrays: agreement and intervals."""
