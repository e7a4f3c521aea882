"""A module for each group of commands. A command is a function that returns data, its options and its printer."""
