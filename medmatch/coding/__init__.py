"""The stage that codes: in a classification, a term becomes the billable code that claims no more."""
