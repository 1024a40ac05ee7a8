"""libcbench in the forms that drop into a project, one for each language."""
