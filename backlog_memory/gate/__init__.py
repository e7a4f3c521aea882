"""The one scanner that guards writing, committing, pushing, CI and whatever is shown to an agent."""
