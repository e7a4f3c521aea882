"""The one scanner that guards writing, committing, pushing, CI and whatever goes out to an agent."""
