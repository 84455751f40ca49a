"""The Monitor page: `adding` takes logs, `alarms` and `periods` show them, and `auditing` labels a few."""
