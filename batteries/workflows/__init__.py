"""Each of a user's jobs, put together once. The app, the command line and the API all call these."""
