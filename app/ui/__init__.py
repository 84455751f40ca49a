"""What the views share: the session, fields that save themselves, and small widgets."""
