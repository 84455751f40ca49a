"""The ways in which a request gets answered."""
