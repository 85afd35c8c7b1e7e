"""Links a phrase to one code of a terminology, or to none."""
