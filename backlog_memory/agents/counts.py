"""The names under which the agents' hooks count what they did, for `stats`."""

from backlog_memory.agents.hosts import FILE, PROMPT, START

NOTES_DELIVERED = {event: f"agent:notes:{event}" for event in (START, PROMPT, FILE)}
REMINDERS = "agent:reminders"
NOTES_AFTER_REMINDER = "agent:notes-after-reminder"
