"""Reading a user's file as records, in the same way for the app, the command line and the API."""

from batteries.formats.records import Read, ReadOptions, read_file, read_records

__all__ = ["Read", "ReadOptions", "read_file", "read_records"]
