"""The steps from a file that a person saved to records. `workflows.records` puts them together.

    table = source.read_source(data, "tickets.csv", battery, options)
    given = roles.assign_roles(table, battery, options)
    arranged = build.from_table(table, given, battery, options, notes)

A step raises `options.Unclear` where the file could be read in two ways.
"""
