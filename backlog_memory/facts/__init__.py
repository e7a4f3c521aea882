"""Values by key, in a session, a working and a knowledge tier."""
